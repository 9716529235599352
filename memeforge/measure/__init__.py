"""Pixels in, values out. Nothing here knows about memes, caches or threads."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from PIL import Image

T = TypeVar("T", covariant=True)


class Measurer(Protocol[T]):
    """One kind of cacheable measurement of a picture."""

    @property
    def key(self) -> str:
        """Names the kind, model revision, settings and code version: all that the result depends on."""

    def load(self, workers: int) -> Callable[[Image.Image], bytes]:
        """Load the model, and return a function that this many threads may call at once."""

    def parse(self, stored: bytes) -> T: ...


class TextMeasurer(Protocol[T]):
    """The same for captions, which it takes in batches."""

    @property
    def key(self) -> str: ...

    def load(self) -> Callable[[Sequence[str]], list[bytes]]: ...

    def parse(self, stored: bytes) -> T: ...
