"""Do two fingerprints come from the same picture?"""

import cv2
import numpy as np
from numpy.typing import NDArray

from memeforge.measure.fingerprint import THUMBNAIL_SIDE, Fingerprint

Grey = NDArray[np.float32]

_TILES = 4  # along each side
_FLAT = 4  # a standard deviation in grey levels
_SAME_COLOUR = 3
_TILE_CORRELATION = 0.85
_MIN_OVERLAP = 0.5


def hash_distance(a: Fingerprint, b: Fingerprint) -> int:
    return (a.phash ^ b.phash).bit_count()


def is_blank(fingerprint: Fingerprint) -> bool:
    """Every blank picture has much the same hash and features."""
    return bool(fingerprint.thumbnail.std() < 1)


def same_colour(a: Fingerprint, b: Fingerprint) -> bool:
    return bool(np.abs(a.colour.astype(int) - b.colour).max() <= _SAME_COLOUR)


def agreement(a: Fingerprint, b: Fingerprint) -> float:
    """The share of regions that match once crops and stretches, which upset a hash, are undone.

    Regions are judged apart, so a shared caption cannot outweigh a different picture behind it.
    """
    first, second = _full_contrast(a.thumbnail), _full_contrast(b.thumbnail)
    warp = _alignment(first, second)
    if warp is None:
        return 0.0
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(second, warp, first.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones_like(second), warp, first.shape, flags=flags)
    if covered.mean() < _MIN_OVERLAP or not _MIN_OVERLAP < np.linalg.det(warp[:, :2]) < 1 / _MIN_OVERLAP:
        return 0.0
    weights = _tiles(covered)
    one, other = (_centred(_tiles(cv2.GaussianBlur(grey, (3, 3), 0)), weights) for grey in (first, moved))
    spreads = one.std(axis=1), other.std(axis=1)
    judged = (np.maximum(*spreads) > _FLAT) & (weights.mean(axis=1) > 0.5)
    correlation = (one * other).mean(axis=1) / (spreads[0] * spreads[1] + 1e-6)
    return float((correlation[judged] > _TILE_CORRELATION).mean()) if judged.any() else 0.0


def _full_contrast(thumbnail: NDArray[np.uint8]) -> Grey:
    """Otherwise most regions of a dark or faded picture would pass for flat, and go unjudged."""
    stretched: Grey = cv2.normalize(thumbnail, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_32F)
    return stretched


def _alignment(first: Grey, second: Grey) -> Grey | None:
    """The affine map from one thumbnail to the other, refined from coarse to fine."""
    warp = np.eye(2, 3, dtype=np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)
    for side, least_correlation in ((16, 0.5), (32, 0.6), (THUMBNAIL_SIDE, 0.6)):
        pair = (cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for grey in (first, second))
        warp[:, 2] *= 2
        try:
            correlation, warp = cv2.findTransformECC(*pair, warp, cv2.MOTION_AFFINE, stop, None, 3)
        except cv2.error:  # it did not converge
            return None
        if correlation < least_correlation:
            return None
    return warp


def _tiles(grey: Grey) -> Grey:
    side = THUMBNAIL_SIDE // _TILES
    return grey.reshape(_TILES, side, _TILES, side).swapaxes(1, 2).reshape(_TILES**2, -1)


def _centred(tiles: Grey, weights: Grey) -> Grey:
    mean = (tiles * weights).sum(axis=1, keepdims=True) / (weights.sum(axis=1, keepdims=True) + 1e-6)
    centred: Grey = (tiles - mean) * weights
    return centred
