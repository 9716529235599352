"""Drop unlabelled memes that are too small or whose OCR text is not plain language."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from memeforge.meme import Drop, Meme
from memeforge.stages import Settings
from memeforge.stages.text import plain

_DISALLOWED = {
    "alphanumeric": re.compile(r"[^A-Za-z0-9\s]"),
    "punctuation": re.compile(r"""[^A-Za-z0-9\s.,:;!?'"()\[\]\-_/&%$£€#@*+=<>~]"""),
}


class FilterSettings(Settings):
    characters: Literal["alphanumeric", "punctuation", "any"]
    min_side: int = Field(ge=0)


def filter_memes(memes: Iterable[Meme], settings: FilterSettings) -> Iterator[Meme | Drop]:
    """A meme that someone labelled or held out is theirs to judge, and so is a given caption."""
    for meme in memes:
        if meme.label is not None or meme.protected:
            yield meme
        elif min(meme.width, meme.height) < settings.min_side:
            yield Drop(meme, "filter", "too_small", {"width": meme.width, "height": meme.height})
        elif meme.text_source == "ocr" and (found := _disallowed(meme.text or "", settings)):
            yield Drop(meme, "filter", "disallowed_characters", {"characters": found, "text": meme.text})
        else:
            yield meme


def _disallowed(text: str, settings: FilterSettings) -> str:
    rule = _DISALLOWED.get(settings.characters)
    return "".join(sorted(set(rule.findall(plain(text))))) if rule else ""
