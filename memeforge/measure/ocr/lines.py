"""Lines of text, and how they become a caption."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

Box = tuple[tuple[int, int], ...]  # four corners in picture pixels, clockwise from the top left

_SITE_OR_HANDLE = re.compile(r"\S*\w\.(com|net|org|co|me|io|us|tv)(/\S*)?|www\.\S+|@\w[\w.]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    confidence: float
    box: Box

    @property
    def centre(self) -> tuple[float, float]:
        return sum(x for x, _ in self.box) / 4, sum(y for _, y in self.box) / 4

    @property
    def height(self) -> float:
        return math.dist(self.box[0], self.box[3])

    @property
    def is_watermark(self) -> bool:
        return _SITE_OR_HANDLE.fullmatch(self.text) is not None


def in_reading_order(lines: Iterable[Line]) -> list[Line]:
    """Top to bottom, and left to right among lines that share a row."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.centre[1]):
        if rows and _share_a_row(rows[-1][0], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.centre[0])]


def _share_a_row(upper: Line, lower: Line) -> bool:
    return lower.centre[1] - upper.centre[1] < 0.4 * min(upper.height, lower.height)
