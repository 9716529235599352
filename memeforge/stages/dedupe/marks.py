"""Tell the text that reposters and apps add from a meme's own, with the other image to compare it with."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from memeforge.page import Line, Page
from memeforge.stages.dedupe.alignment import Outline
from memeforge.stages.dedupe.colour import Mask
from memeforge.stages.dedupe.overlay import Overlay

_SMALL = 0.06  # a line's thickness, as a share of the image's width; captions are mostly larger
_MARK_WORDS = 4  # "made with mematic app"
_MARK_WIDTH = 0.45  # of the image's
_APP_LETTERS = 40  # names and buttons that no rule knows; more are a comment
_MARGIN = 0.1  # of the width; a few small words further in may label something in the scene


@dataclass(frozen=True, eq=False)
class Placed:
    """A line of one of the two images, and where it lies on their overlay."""

    line: Line
    page: Page
    outline: Outline

    @property
    def width(self) -> float:
        return max(1.0, float(np.linalg.norm(self.outline[1] - self.outline[0])))

    @property
    def height(self) -> float:
        return max(1.0, float(np.linalg.norm(self.outline[3] - self.outline[0])))

    @property
    def is_small(self) -> bool:
        return bool(self.line.thickness < _SMALL * max(self.page.width, (self.page.width * self.page.height) ** 0.5))

    @property
    def is_brief(self) -> bool:
        line = self.line
        return self.is_small and len(line.text.split()) <= _MARK_WORDS and line.width < _MARK_WIDTH * self.page.width

    def share_under(self, others: Sequence["Placed"], overlay: Overlay) -> float:
        here = overlay.mask([self.outline])
        return float((here & overlay.mask(other.outline for other in others)).sum() / max(1, here.sum()))


def is_mark(placed: Placed, own: Sequence[Placed], others: Sequence[Placed], overlay: Overlay) -> bool:
    """A known watermark, an account's name, or small words that the other lacks and that are illegible or at a side."""
    if placed.line.role in ("watermark", "interface") or _is_account_name(placed.line, own):
        return True
    if not placed.is_brief:
        return False
    rivals = [other for other in others if other.line.role == "caption"]
    if placed.line.role == "doubtful" and placed.share_under(others, overlay) < 0.4:
        return True
    if placed.share_under(rivals, overlay) > 0.6:
        return False
    left, _, width, _ = overlay.extent
    from_a_side = min(placed.outline[:, 0].min() - left, left + width - placed.outline[:, 0].max()) / width
    lesser = not rivals or placed.line.thickness < 0.85 * max(other.line.thickness for other in own)
    return bool(from_a_side < (_MARGIN if lesser else _MARGIN / 4))


def corner_stamps(changed: Mask, overlay: Overlay) -> Mask:
    """A watermark that runs into the caption is not read by itself, but is low and hard in a corner."""
    left, top, width, height = overlay.extent
    stamps, reach = np.zeros_like(changed), 7 + 0.02 * width
    blots = cv2.dilate(changed.astype(np.uint8), np.ones((1, 15), np.uint8))
    for contour in cv2.findContours(blots, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, across, down = cv2.boundingRect(contour)
        at_a_side = min(x - left, left + width - x - across) < reach
        if at_a_side and top + height - y < reach + 0.05 * width and across < _MARK_WIDTH * width:
            stamps[y : y + down, x : x + across] = True
    return stamps


def is_surround(outside: Sequence[Placed], shared: Sequence[Placed], side: Sequence[Placed]) -> bool:
    """Text beyond the shared image is an app's or a credit, and not a caption written above or below it."""
    largest = max((placed.line.thickness for placed in shared), default=0)
    own, common = (sum(len(placed.line.text) for placed in some) for some in (outside, shared))
    if any(placed.line.role == "interface" for placed in side):
        return own <= max(common, _APP_LETTERS) and all(p.is_small if largest else p.is_brief for p in outside)
    return own <= common and all(p.is_small and p.line.thickness < 0.7 * largest for p in outside)


def _is_account_name(line: Line, own: Sequence[Placed]) -> bool:
    """A handle, or what stands just above one and starts where it does."""
    handles = (other.line for other in own if other.line.text.startswith("@") and " " not in other.line.text)
    return len(line.text.split()) <= _MARK_WORDS and any(
        abs(handle.box[0][0] - line.box[0][0]) < line.height
        and 0 <= handle.centre[1] - line.centre[1] < 1.6 * line.height
        for handle in handles
    )
