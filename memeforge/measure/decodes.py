"""That a picture decodes. Asking for this finds the broken ones before any model is loaded."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image


@dataclass(frozen=True)
class Decodes:
    key = "decodes/1"

    def load(self, workers: int) -> Callable[[Image.Image], bytes]:
        return lambda picture: b""

    def parse(self, stored: bytes) -> None:
        return None
