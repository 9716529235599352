"""Compare two thumbnails pixel by pixel, once one is laid on the other."""

from collections.abc import Iterable
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from memeforge.measure.pixels import Pixels
from memeforge.parallel import lazy
from memeforge.stages.dedupe.alignment import Warp

T = TypeVar("T", np.uint8, np.float32)
Mask = NDArray[np.bool_]
Shades = NDArray[np.float32]
Outline = NDArray[np.float64]  # the corners of a line of text, in a thumbnail's pixels

_TILES = 6  # along each side
_TILE_SIDE = 14
_FLAT = 4  # a standard deviation in grey levels
_TILE_CORRELATION = 0.8
_LETTER = 7  # the side of the window in which strokes are compared
_FAINT = 18**2  # strokes with less variance than this do not count as changed
_NOISE = 16  # in pure white or black, which matching the tones would magnify
_CHANGED = 0.3
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-3)


class Overlay:
    """Everything is in the pixels of `base`, which should be the coarser of the two."""

    def __init__(self, base: Pixels, other: Pixels, warp: Warp) -> None:
        self.base, self.warp = base, warp
        blurs = [0.45 * max(abs(warp[axis, axis]) ** 2 - 1, 0.01) ** 0.5 for axis in (0, 1)]
        self.moved = _moved(cv2.GaussianBlur(other, (0, 0), blurs[0], sigmaY=blurs[1]), warp, base)
        self.covered = _covered(other, warp, base)
        self.inner = _shrunk(self.covered, _LETTER // 2 + 2)  # where strokes can be compared
        self.extent: tuple[int, int, int, int] = cv2.boundingRect(self.covered.astype(np.uint8))
        self.unshared = max(
            _share_outside(base, self.covered), _share_outside(other, _covered(base, np.linalg.inv(warp), other))
        )

    def mask(self, outlines: Iterable[Outline], margin: int = 0) -> Mask:
        drawn = np.zeros_like(self.base)
        for outline in outlines:
            corners = outline.round().astype(np.int32)
            cv2.fillConvexPoly(drawn, corners, 1)
            if margin:
                cv2.polylines(drawn, [corners], True, 1, 2 * margin)
        return drawn > 0

    def agreement(self, ignored: Mask) -> float | None:
        """The share of regions that match, or None if all are flat.

        Regions are judged apart, so a shared caption cannot outweigh a different picture behind it.
        """
        left, top, width, height = self.extent
        if min(width, height) < _TILES:
            return 0.0
        part = np.s_[top : top + height, left : left + width]
        counted = _tiles((_shrunk(self.covered, 2) & ~ignored)[part].astype(np.float32)) > 0.95
        sizes = np.maximum(counted.sum(axis=1, keepdims=True), 1)
        one, other = (_tiles(shades[part].astype(np.float32)) * counted for shades in (self.base, self.moved))
        one, other = ((tiles - tiles.sum(axis=1, keepdims=True) / sizes) * counted for tiles in (one, other))
        spreads = [np.sqrt((tiles**2).sum(axis=1) / sizes[:, 0]) for tiles in (one, other)]
        judged = (np.maximum(*spreads) > _FLAT) & (counted.mean(axis=1) > 0.3)
        correlation = (one * other).sum(axis=1) / sizes[:, 0] / (spreads[0] * spreads[1] + 1e-6)
        return float((correlation[judged] > _TILE_CORRELATION).mean()) if judged.any() else None

    @lazy
    def changed(self) -> Mask:
        """Where one has bold strokes that the other lacks. Tone, blur and compression noise do not count."""
        one, other = (cv2.GaussianBlur(shades, (0, 0), 0.8) for shades in self._fitted())
        means = _local(one), _local(other)
        variances = [np.maximum(_local(x * x) - mean**2, 0) for x, mean in zip((one, other), means, strict=True)]
        covariance = _local(one * other) - means[0] * means[1]
        weaker, bolder = np.minimum(*variances), np.maximum(*variances)
        # One may have half the other's contrast; beyond that, the stroke is missing from it.
        likeness = covariance / np.sqrt(bolder * np.maximum(weaker, bolder / 4) + 1e-3)
        changed: Mask = ((1 - likeness) * bolder / (bolder + _FAINT) > _CHANGED) & self.inner
        return changed

    def _fitted(self) -> tuple[Shades, Shades]:
        """Both in the same tones, and nudged into place: a stroke is only a pixel or two wide."""
        own, other = (shades.clip(_NOISE, 255 - _NOISE) for shades in (self.base, self.moved))
        toned = _ranked_as(other, own, self.covered).astype(np.float32)
        # There and back again, so that highlights which the other has lost are lost here too.
        there = _ranked_as(own, other, self.covered)
        base = _ranked_as(there, own, self.covered).astype(np.float32)
        left, top, width, height = self.extent
        nudge = np.array([[1, 0, left + 3], [0, 1, top + 3]], np.float32)
        inner = base[top + 3 : top + height - 3, left + 3 : left + width - 3]
        try:
            nudge = cv2.findTransformECC(inner, toned, nudge, cv2.MOTION_AFFINE, _STOP, None, 3)[1]
        except cv2.error:  # it did not converge
            return base, toned
        nudge[:, 2] -= nudge[:, :2] @ [left + 3, top + 3]
        return base, _moved(toned, nudge, self.base)


def _ranked_as(shades: Pixels, model: Pixels, where: Mask) -> Pixels:
    """Change the tones so that their histogram is the model's."""
    own, wanted = (np.bincount(some[where], minlength=256) for some in (shades, model))
    table = np.searchsorted(wanted.cumsum(), own.cumsum() - own / 2).clip(0, 255).astype(np.uint8)
    ranked: Pixels = table[shades]
    return ranked


def _moved(other: NDArray[T], warp: NDArray[Any], base: Pixels) -> NDArray[T]:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved: NDArray[T] = cv2.warpAffine(other, warp[:2], base.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return moved


def _covered(other: Pixels, warp: Warp, base: Pixels) -> Mask:
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    covered: Mask = cv2.warpAffine(np.ones_like(other), warp[:2], base.shape[::-1], flags=flags) > 0
    return covered


def _shrunk(mask: Mask, by: int) -> Mask:
    inner: Mask = cv2.erode(mask.astype(np.uint8), np.ones((2 * by + 1,) * 2, np.uint8), borderValue=0) > 0
    return inner


def _share_outside(shades: Pixels, covered: Mask) -> float:
    """How much of a picture the other lacks, not counting flat margins."""
    outside = np.bincount(shades[~covered] // 8, minlength=32)
    lacking = outside.sum() - np.convolve(outside, [1, 1]).max()
    return float(lacking / max(1, lacking + covered.sum()))


def _tiles(shades: Shades) -> Shades:
    square: Shades = cv2.resize(shades, (_TILES * _TILE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    return square.reshape(_TILES, _TILE_SIDE, _TILES, _TILE_SIDE).swapaxes(1, 2).reshape(_TILES**2, -1)


def _local(values: Shades) -> Shades:
    means: Shades = cv2.blur(values, (_LETTER, _LETTER))
    return means
