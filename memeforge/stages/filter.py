"""Drop unlabelled memes that are too small, or whose OCR text would teach a model little."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from memeforge.meme import Drop, Meme
from memeforge.stages import Settings
from memeforge.stages.ocr import OcrSettings
from memeforge.stages.text import plain

_DISALLOWED = {
    "alphanumeric": re.compile(r"[^A-Za-z0-9\s]"),
    "punctuation": re.compile(
        r"""[^A-Za-z0-9\s.,:;!?'"()\[\]\-_/&%$£€#@*+=<>~\u2022\u00b7\u2044]"""
    ),  # with bullets and ½
}
_USUAL_MIN_CONFIDENCE = {"ppocr": 0.8, "easyocr": 0.2}


class FilterSettings(Settings):
    characters: Literal["alphanumeric", "punctuation", "any"]
    min_side: int = Field(ge=0)
    min_confidence: float | None = Field(ge=0, le=1)
    max_plain_background: float = Field(ge=0, le=1)


def filter_memes(memes: Iterable[Meme], settings: FilterSettings, ocr: OcrSettings) -> Iterator[Meme | Drop]:
    """A meme that someone labelled, held out or restored is theirs to judge, and so is a given caption."""
    floor = _USUAL_MIN_CONFIDENCE[ocr.engine] if settings.min_confidence is None else settings.min_confidence
    for meme in memes:
        if meme.label is not None or meme.protected or meme.keep is not None:
            yield meme
        elif min(meme.width, meme.height) < settings.min_side:
            yield Drop(meme, "filter", "too_small", {"width": meme.width, "height": meme.height})
        elif meme.text_source != "ocr" or meme.page is None:
            yield meme
        elif (confidence := meme.page.confidence) is not None and confidence < floor:
            yield Drop(meme, "filter", "low_confidence", {"confidence": confidence, "text": meme.text})
        elif found := _disallowed(meme.text or "", settings):
            yield Drop(meme, "filter", "disallowed_characters", {"characters": found, "text": meme.text})
        elif meme.text and meme.page.plain > settings.max_plain_background:
            yield Drop(meme, "filter", "plain_background", {"plain": meme.page.plain, "text": meme.text})
        else:
            yield meme


def _disallowed(text: str, settings: FilterSettings) -> str:
    rule = _DISALLOWED.get(settings.characters)
    return "".join(sorted(set(rule.findall(plain(text))))) if rule else ""
