"""The settings of the split stage."""

from typing import Literal

from pydantic import Field

from memeforge.meme import TEST, VALIDATION
from memeforge.stages import Settings


class SplitSettings(Settings):
    validation: float = Field(ge=0, lt=0.5)
    test: float = Field(ge=0, lt=0.5)
    always: tuple[Literal["validation", "test"], ...]
    by: Literal["family", "template"]
    seed: int

    @property
    def shares(self) -> dict[str, float]:
        return {VALIDATION: self.validation, TEST: self.test}
