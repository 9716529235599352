"""Choose, among a meme's neighbours, the few whose pixels are worth comparing with its own."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memeforge.meme import Meme
from memeforge.stages.dedupe.captions import TELLING_LETTERS, captions_of
from memeforge.stages.dedupe.search import Vectors
from memeforge.stages.dedupe.settings import DedupeSettings

_NEUTRAL = 0.55  # the overlap of captions that neither helps nor hinders; "work from home" alone gives as much
_CONTAINED = 0.8  # two engines' readings of one caption overlap this much
_LIKELY = 0.5  # cosine of features, which one caption on two images seldom reaches
_LOOKALIKE = 0.85  # cosine at which images are compared though their captions have nothing in common
_MOST_BY_CAPTION, _MOST_BY_LOOKS = 6, 2  # or a popular template would have each of its memes compared with many


class Shortlist:
    """Memes are known by their rows."""

    def __init__(
        self, memes: Sequence[Meme], features: Vectors, hashes: Sequence[int], settings: DedupeSettings
    ) -> None:
        self._memes, self._features, self._hashes, self._settings = memes, features, hashes, settings
        self._trigrams = lru_cache(2**14)(lambda row: [caption.trigrams() for caption in captions_of(memes[row])])

    def of(self, row: int, others: Sequence[int]) -> list[int]:
        """The most promising first. What the captions share makes up for features that a screenshot has upset."""
        meme = self._memes[row]
        others = [
            o for o in others if meme.id not in self._memes[o].apart_from and self._memes[o].id not in meme.apart_from
        ]
        cosines = self._features[others].astype(np.float32) @ self._features[row].astype(np.float32)
        by_caption, by_looks = [], []
        for other, cosine in zip(others, cosines.tolist(), strict=True):
            lesser, greater = self._overlaps(row, other)
            if cosine + lesser - _NEUTRAL >= self._settings.min_similarity:
                by_caption.append((-cosine - lesser - greater, other))
            elif cosine >= max(_LOOKALIKE, self._settings.min_similarity):
                by_looks.append((self._memes[other].sha256 != meme.sha256, -cosine, other))
        return [found[-1] for found in (*sorted(by_caption)[:_MOST_BY_CAPTION], *sorted(by_looks)[:_MOST_BY_LOOKS])]

    def same_hash(self, row: int, other: int) -> bool:
        return (self._hashes[row] ^ self._hashes[other]).bit_count() <= self._settings.max_hash_distance

    def is_likely(self, row: int, other: int) -> bool:
        cosine = self._features[row].astype(np.float32) @ self._features[other].astype(np.float32)
        lesser, greater = self._overlaps(row, other)
        return bool(cosine >= _LIKELY and lesser >= _CONTAINED and greater >= _NEUTRAL)

    def _overlaps(self, row: int, other: int) -> tuple[float, float]:
        """The share of the shorter caption that is in the longer, and of the longer in the shorter."""
        return max(_overlaps(a, b) for a in self._trigrams(row) for b in self._trigrams(other))


def _overlaps(a: frozenset[str], b: frozenset[str]) -> tuple[float, float]:
    """A brief caption says little either way."""
    shared, (shorter, longer) = len(a & b), sorted((len(a), len(b)))
    padding = max(0, TELLING_LETTERS - 2 - shorter)
    return (shared + _NEUTRAL * padding) / (shorter + padding), (shared + _NEUTRAL * padding) / (longer + padding)
