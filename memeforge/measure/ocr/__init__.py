"""Read the lines of text in a picture."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from importlib.metadata import version
from typing import Literal

from PIL import Image

from memeforge.measure.ocr.lines import Line

Engine = Literal["ppocr", "easyocr"]

_CODE_VERSION = 1


@dataclass(frozen=True)
class TextLines:
    """Every line that an engine finds, however doubtful: the caption stage decides which count."""

    engine: Engine

    @property
    def key(self) -> str:
        package = "rapidocr" if self.engine == "ppocr" else "easyocr"
        return f"ocr/{_CODE_VERSION}/{self.engine}/{package}-{version(package)}"

    def load(self, workers: int) -> Callable[[Image.Image], bytes]:
        read: Callable[[Image.Image], list[Line]]
        if self.engine == "ppocr":
            from memeforge.measure.ocr.ppocr import PPOcr

            read = PPOcr(workers)
        else:
            from memeforge.measure.ocr.easy import EasyOcr

            read = EasyOcr()
        return lambda picture: json.dumps([astuple(line) for line in read(picture)]).encode()

    def parse(self, stored: bytes) -> list[Line]:
        return [Line(text, score, tuple(map(tuple, box))) for text, score, box in json.loads(stored)]
