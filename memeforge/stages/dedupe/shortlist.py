"""Choose, among a meme's neighbours, the few whose pixels are worth comparing with its own."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memeforge.measure.pixels import Pixels
from memeforge.meme import Meme
from memeforge.stages.dedupe.captions import TELLING_LETTERS, captions_of
from memeforge.stages.dedupe.match import Promise
from memeforge.stages.dedupe.search import Vectors
from memeforge.stages.dedupe.settings import DedupeSettings

_NEUTRAL = 0.55  # the overlap of captions that neither helps nor hinders; "work from home" alone gives as much
_CONTAINED = 0.8  # two engines' readings of one caption overlap this much
_LIKELY = 0.5  # cosine of features, which one caption on two images seldom reaches
_LOOKALIKE = 0.85  # cosine at which images are compared though their captions have nothing in common
_SAME_LOOKS = 0.8  # correlation of their sketches, which a light crop leaves
_SAME_SUBJECT, _SAME_LAYOUT = 0.93, 0.4  # under this correlation, a cosine above this one is the CNN's confusion
_FLAT = 100  # the squared spread of a sketch that holds only noise
_MOST_BY_CAPTION, _MOST_BY_LOOKS = 6, 2  # or a popular template would have each of its memes compared with many


class Shortlist:
    """Memes are known by their rows."""

    def __init__(
        self,
        memes: Sequence[Meme],
        features: Vectors,
        sketches: Pixels,
        hashes: Sequence[int],
        settings: DedupeSettings,
        across: bool,
    ) -> None:
        """With `across`, a protected meme is compared only with those that are not."""
        self._memes, self._features, self._hashes, self._settings = memes, features, hashes, settings
        self._sketches, self._across = sketches, across
        self._trigrams = lru_cache(2**14)(lambda row: [caption.trigrams() for caption in captions_of(memes[row])])

    def of(self, row: int, others: Sequence[int]) -> list[int]:
        """The most promising first. What the captions share makes up for features that a screenshot has upset."""
        meme = self._memes[row]
        others = [other for other in others if self._may_match(meme, self._memes[other])]
        if not others:
            return []
        by_caption, by_looks = [], []
        for other, cosine, likeness in zip(
            others, self._cosines(row, others), self._correlations(row, others), strict=True
        ):
            lesser, greater = self._overlaps(row, other)
            if self._is_vouched(cosine, lesser) and (likeness >= _SAME_LAYOUT or cosine < _SAME_SUBJECT):
                by_caption.append((-cosine - lesser - greater, other))
            elif cosine >= max(_LOOKALIKE, self._settings.min_similarity) and likeness >= _SAME_LOOKS:
                by_looks.append((-likeness, other))
        return [other for _, other in (*sorted(by_caption)[:_MOST_BY_CAPTION], *sorted(by_looks)[:_MOST_BY_LOOKS])]

    def same_hash(self, row: int, other: int) -> bool:
        return (self._hashes[row] ^ self._hashes[other]).bit_count() <= self._settings.max_hash_distance

    def promise(self, row: int, other: int) -> Promise:
        (cosine,), (lesser, greater) = self._cosines(row, [other]), self._overlaps(row, other)
        if cosine >= _LIKELY and lesser >= _CONTAINED and greater >= _NEUTRAL:
            return Promise.LIKELY
        return Promise.CAPTIONS if self._is_vouched(cosine, lesser) else Promise.LOOKS

    def _is_vouched(self, cosine: float, overlap: float) -> bool:
        return cosine + overlap - _NEUTRAL >= self._settings.min_similarity

    def _cosines(self, row: int, others: Sequence[int]) -> list[float]:
        """Summed in double precision, so that a value does not depend on which others it is taken with."""
        cosines: list[float] = (
            (self._features[others].astype(float) @ self._features[row].astype(float)).round(6).tolist()
        )
        return cosines

    def _correlations(self, row: int, others: Sequence[int]) -> list[float]:
        """Of the sketches, mirrored or not. Flat ones count as alike."""
        sketches = self._sketches[[row, *others]].astype(float)
        sketches -= sketches.mean(axis=(1, 2), keepdims=True)
        products = np.maximum(
            *(np.einsum("nyx,yx->n", sketches[1:], own) for own in (sketches[0], sketches[0, :, ::-1]))
        )
        spreads = np.sqrt((sketches**2).sum(axis=(1, 2)))
        correlations: list[float] = ((products + _FLAT) / (spreads[0] * spreads[1:] + _FLAT)).round(6).tolist()
        return correlations

    def _may_match(self, a: Meme, b: Meme) -> bool:
        set_apart = a.id in b.apart_from or b.id in a.apart_from
        return not set_apart and not (self._across and a.protected == b.protected)

    def _overlaps(self, row: int, other: int) -> tuple[float, float]:
        """The share of the shorter caption that is in the longer, and of the longer in the shorter."""
        return max(_overlaps(a, b) for a in self._trigrams(row) for b in self._trigrams(other))


def _overlaps(a: frozenset[str], b: frozenset[str]) -> tuple[float, float]:
    """A brief caption says little either way."""
    shared, (shorter, longer) = len(a & b), sorted((len(a), len(b)))
    padding = max(0, TELLING_LETTERS - 2 - shorter)
    return (shared + _NEUTRAL * padding) / (shorter + padding), (shared + _NEUTRAL * padding) / (longer + padding)
