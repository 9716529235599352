"""Settle by the pixels whether two pictures carry the same text, whatever OCR made of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from memeforge.page import Line, Page
from memeforge.parallel import lazy
from memeforge.stages.dedupe.overlay import Mask, Outline, Overlay

_CHANGED_PIXELS = 12  # about half a letter
_UNREAD_PIXELS = 120
_RESTYLED = 0.3  # the share of a line that changes when it is set in another font or place
_SMALL = 0.06  # a line's thickness, as a share of the picture's width
_MARK_WORDS = 4
_MARK_WIDTH = 0.45
_MARGIN = 0.1


@dataclass(frozen=True, eq=False)
class Placed:
    """A line of one of the two pictures, and where it lies on their overlay."""

    line: Line
    page: Page
    outline: Outline

    @property
    def is_small(self) -> bool:
        return bool(self.line.thickness < _SMALL * max(self.page.width, (self.page.width * self.page.height) ** 0.5))

    @property
    def is_brief(self) -> bool:
        line = self.line
        return self.is_small and len(line.text.split()) <= _MARK_WORDS and line.width < _MARK_WIDTH * self.page.width


@dataclass(frozen=True)
class Lettering:
    overlay: Overlay
    sides: tuple[Sequence[Placed], Sequence[Placed]]

    def legible(self, margin: int) -> Mask:
        return self.overlay.mask((p.outline for side in self.sides for p in side if p.line.role != "doubtful"), margin)

    def lines_match(self) -> bool:
        """Every line of each is in the other too, but for what a repost adds."""
        for side in self.sides:
            lines = [placed for placed in side if placed not in self._marks]
            shared = [placed for placed in lines if self._is_inside(placed)]
            if any((self._changed & self.overlay.mask([p.outline])).sum() >= _CHANGED_PIXELS for p in shared):
                return False
            if not _is_surround([placed for placed in lines if placed not in shared], shared, side):
                return False
        return True

    def is_restyled(self) -> bool:
        captions = [placed for side in self.sides for placed in side if placed.line.role == "caption"]
        masks = (self.overlay.mask([placed.outline]) for placed in captions)
        return all((self._changed & mask).sum() > _RESTYLED * mask.sum() for mask in masks)

    def differs_anywhere(self) -> bool:
        return bool(self._changed.sum() >= 4 * _CHANGED_PIXELS)

    def differs_where_unread(self) -> bool:
        """One has something that OCR did not make out: a smudged line, a lone digit, another face."""
        unread = self._changed & ~self.legible(margin=4)
        left, top, width, height = self.overlay.extent
        middle = unread[top + height // 5 : top + height * 4 // 5, left + width // 5 : left + width * 4 // 5]
        smudged = (placed.outline for side in self.sides for placed in side if placed.line.role == "doubtful")
        return bool(
            (unread & self.overlay.mask(smudged)).sum() >= 2 * _CHANGED_PIXELS
            or middle.sum() >= _UNREAD_PIXELS
            or unread.sum() >= 6 * _UNREAD_PIXELS
        )

    @lazy
    def _marks(self) -> set[Placed]:
        a, b = self.sides
        return {placed for own, others in ((a, b), (b, a)) for placed in own if self._is_mark(placed, own, others)}

    @lazy
    def _changed(self) -> Mask:
        changed = self.overlay.changed & ~self.overlay.mask((placed.outline for placed in self._marks), margin=4)
        return changed & ~self._corner_stamps(changed)

    def _corner_stamps(self, changed: Mask) -> Mask:
        """A watermark that runs into the caption is not read by itself, but is low and hard in a corner."""
        left, top, width, height = self.overlay.extent
        stamps, reach = np.zeros_like(changed), 7 + 0.02 * width
        blots = cv2.dilate(changed.astype(np.uint8), np.ones((1, 15), np.uint8))
        for contour in cv2.findContours(blots, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            x, y, across, down = cv2.boundingRect(contour)
            at_a_side = min(x - left, left + width - x - across) < reach
            if at_a_side and top + height - y < reach + 0.05 * width and across < _MARK_WIDTH * width:
                stamps[y : y + down, x : x + across] = True
        return stamps

    def _is_mark(self, placed: Placed, own: Sequence[Placed], others: Sequence[Placed]) -> bool:
        """A known watermark, or a few small words at a side where the other picture has nothing."""
        if placed.line.role in ("watermark", "interface"):
            return True
        if not placed.is_brief:
            return False
        here = self.overlay.mask([placed.outline])
        rivals = [other.outline for other in others if other.line.role == "caption"]
        if (here & self.overlay.mask(rivals)).sum() > 0.6 * here.sum():
            return False
        left, _, width, _ = self.overlay.extent
        from_a_side = min(placed.outline[:, 0].min() - left, left + width - placed.outline[:, 0].max()) / width
        lesser = not rivals or placed.line.thickness < 0.85 * max(other.line.thickness for other in own)
        return bool(from_a_side < (_MARGIN if lesser else _MARGIN / 4))

    def _is_inside(self, placed: Placed) -> bool:
        area = cv2.contourArea(placed.outline.astype(np.float32))
        return bool((self.overlay.inner & self.overlay.mask([placed.outline])).sum() > 0.15 * area)


def _is_surround(outside: Sequence[Placed], shared: Sequence[Placed], side: Sequence[Placed]) -> bool:
    """Text beyond the shared picture is an app's or a credit, and not a caption written above or below it."""
    outside, shared = ([placed for placed in some if placed.line.role == "caption"] for some in (outside, shared))
    largest = max((placed.line.thickness for placed in shared), default=0)
    if any(placed.line.role == "interface" for placed in side):
        return all(placed.is_small if largest else placed.is_brief for placed in outside)
    letters = [sum(len(placed.line.text) for placed in some) for some in (outside, shared)]
    return letters[0] <= letters[1] and all(p.is_small and p.line.thickness < 0.7 * largest for p in outside)
