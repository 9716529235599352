"""Give a caption to memes that came without one."""

from dataclasses import replace

from pydantic import Field

from memeforge.measure.ocr import Engine
from memeforge.measure.ocr.lines import Line, in_reading_order
from memeforge.meme import Meme
from memeforge.stages import Settings

# EasyOCR gives correct lines far lower scores than PP-OCR does.
_USUAL_MIN_CONFIDENCE = {"ppocr": 0.85, "easyocr": 0.1}
_SURE = 0.95
_MARGIN = 0.12  # of the picture's side


class OcrSettings(Settings):
    engine: Engine
    min_line_confidence: float | None = Field(ge=0, le=1)

    @property
    def threshold(self) -> float:
        chosen = self.min_line_confidence
        return _USUAL_MIN_CONFIDENCE[self.engine] if chosen is None else chosen


def caption(meme: Meme, lines: list[Line], settings: OcrSettings) -> Meme:
    read = [line for line in in_reading_order(lines) if line.confidence >= settings.threshold]
    text = " ".join(line.text for line in read if not line.is_watermark)
    tallest = max((line.height for line in read), default=0)
    incidental = " ".join(line.text for line in lines if _is_incidental(line, meme, tallest, settings))
    return replace(meme, text=text, text_source="ocr", incidental_text=incidental)


def _is_incidental(line: Line, meme: Meme, tallest: float, settings: OcrSettings) -> bool:
    """A line that another copy of the meme might lack: doubtful, a watermark, or a small mark at an edge."""
    if line.is_watermark or line.confidence < settings.threshold:
        return True
    small = line.height < 0.7 * tallest
    x, y = line.centre
    at_edge = min(x / meme.width, 1 - x / meme.width, y / meme.height, 1 - y / meme.height) < _MARGIN
    scrap = len(line.text) <= 2 and line.confidence < _SURE
    return scrap or (small and at_edge and len(line.text.split()) <= 4)
