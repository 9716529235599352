"""Choose the memes to keep, and for each of the rest the kept meme that it duplicates."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import faiss
import numpy as np
from numpy.typing import NDArray

from memeforge.parallel import batches
from memeforge.progress import track

Vectors = NDArray[np.floating[Any]]

_BLOCK = 1024
_CELLS_SEARCHED = 16
_SAMPLES_PER_CELL = 40


class Judge(Protocol):
    def shortlisted(self, row: int, others: Sequence[int]) -> Sequence[int]:
        """Those worth asking about, the likeliest first."""

    def same(self, row: int, other: int) -> bool | None:
        """None where that would take long to say."""

    def settle(self, open_pairs: Mapping[int, Sequence[int]]) -> Iterable[int]:
        """Work out, all together, each row's answers as far as its first match. Return the rows that have one."""


class Found(NamedTuple):
    originals: dict[int, int]  # by the duplicate's row
    compared: list[tuple[int, int]]  # the pairs of kept rows that the judge has answered for


def find_originals(
    vectors: Vectors,
    keys: Sequence[Sequence[Hashable]],
    judge: Judge,
    order: Sequence[int],
    *,
    pinned: int,
    neighbours: int,
    min_score: float,
    exact: bool,
) -> Found:
    """Rows earlier in `order` are preferred, and its first `pinned` all stay.

    Only kept rows are indexed. So duplicates cannot crowd out their original, and each is confirmed against
    the original itself: A~B and B~C never make C a duplicate of A. Rows that share a key are proposed however
    many others are nearer.
    """
    index = faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1])) if exact else _inverted_index(vectors)
    proposals = _Proposals(keys, judge, set(order[:pinned]), neighbours, min_score)
    originals: dict[int, int] = {}
    compared = []
    for rows in track(batches(order, _BLOCK), "Finding duplicates", math.ceil(len(order) / _BLOCK)):
        block = vectors[rows].astype(np.float32)
        near, within = proposals.near(*index.search(block, neighbours)), block @ block.T
        originals |= proposals.settled(partial(proposals.of_block, rows, near, within))
        kept = [row for row in rows if row not in originals]
        compared += [(row, other) for row in kept for other in proposals.shortlists[row][1]]
        proposals.keep(kept)
        index.add_with_ids(vectors[kept].astype(np.float32), np.array(kept, np.int64))

    # With every kept row known, point each duplicate at its closest, so that the result ignores the order above.
    for some in batches(list(originals), _BLOCK):
        near = proposals.near(*index.search(vectors[some].astype(np.float32), neighbours))
        proposed = {row: (others, originals[row]) for row, others in zip(some, near, strict=True)}
        originals |= proposals.settled(partial(proposals.of_duplicates, proposed))
    return Found(originals, compared)


class _Proposals:
    """A round takes every unknown answer for "no". Rounds repeat until one has needed no unknown answer."""

    def __init__(
        self, keys: Sequence[Sequence[Hashable]], judge: Judge, pinned: set[int], neighbours: int, min_score: float
    ) -> None:
        self._keys, self._judge, self._pinned = keys, judge, pinned
        self._neighbours, self._min_score = neighbours, min_score
        self._namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
        self._open: dict[int, list[int]] = {}
        self._matched: set[int] = set()
        self.shortlists: dict[int, tuple[list[int], list[int]]] = {}  # each row's latest, after what it was made from

    def near(self, scores: Vectors, rows: NDArray[np.int64]) -> list[list[int]]:
        good = (rows >= 0) & (scores >= self._min_score)  # FAISS pads with -1
        return [found[wanted].tolist() for found, wanted in zip(rows, good, strict=True)]

    def keep(self, rows: Iterable[int]) -> None:
        for row in rows:
            for key in self._keys[row]:
                if len(self._namesakes[key]) < self._neighbours:
                    self._namesakes[key].append(row)

    def settled(self, round_: Callable[[], dict[int, int]]) -> dict[int, int]:
        self.shortlists = {}
        while True:
            self._open = {}
            found = round_()
            if not self._open:
                return found
            self._matched.update(self._judge.settle(self._open))

    def of_block(self, rows: Sequence[int], near: Sequence[list[int]], within: Vectors) -> dict[int, int]:
        kept, duplicates, by_offset = np.zeros(len(rows), bool), {}, np.array(rows)
        new_namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for offset, row in enumerate(rows):
            earlier = np.flatnonzero(kept & (within[offset] >= self._min_score))
            closest = by_offset[earlier[np.argsort(-within[offset, earlier], kind="stable")[: self._neighbours]]]
            proposed = [*near[offset], *closest.tolist()]
            for key in self._keys[row]:
                proposed += [*self._namesakes.get(key, ()), *new_namesakes[key][: self._neighbours]][: self._neighbours]
            if (original := self._first_match(row, self._shortlist(row, proposed))) is not None:
                duplicates[row] = original
            elif row in self._pinned or not (row in self._open and row in self._matched):  # else it will likely go
                kept[offset] = True
                for key in self._keys[row]:
                    new_namesakes[key].append(row)
        return duplicates

    def of_duplicates(self, proposed: Mapping[int, tuple[list[int], int]]) -> dict[int, int]:
        found = {}
        for row, (near, so_far) in proposed.items():
            namesakes = (other for key in self._keys[row] for other in self._namesakes.get(key, ()))
            found[row] = self._first_match(row, [*self._shortlist(row, [*near, so_far, *namesakes]), so_far])
        return {row: original for row, original in found.items() if original is not None}

    def _shortlist(self, row: int, proposed: list[int]) -> list[int]:
        """Pinned rows come first."""
        if row not in self.shortlists or self.shortlists[row][0] != proposed:
            chosen = self._judge.shortlisted(row, list(dict.fromkeys(proposed)))
            self.shortlists[row] = proposed, sorted(chosen, key=lambda other: other not in self._pinned)
        return self.shortlists[row][1]

    def _first_match(self, row: int, shortlist: list[int]) -> int | None:
        for other in dict.fromkeys(shortlist):
            if (same := self._judge.same(row, other)) and row not in self._pinned:
                return other
            if same is None:
                self._open.setdefault(row, []).append(other)
        return None


def _inverted_index(vectors: Vectors) -> Any:
    """A search visits only the nearest cells. A popular template gets many, divided by caption."""
    cells = max(1, min(round(4 * math.sqrt(len(vectors))), len(vectors) // _SAMPLES_PER_CELL))
    width, eight_bits = vectors.shape[1], faiss.ScalarQuantizer.QT_8bit
    index = faiss.IndexIVFScalarQuantizer(
        faiss.IndexFlatIP(width), width, cells, eight_bits, faiss.METRIC_INNER_PRODUCT, False
    )
    index.cp.niter, index.cp.min_points_per_centroid, index.nprobe = 6, 1, _CELLS_SEARCHED
    index.train(vectors[:: max(1, len(vectors) // (cells * _SAMPLES_PER_CELL))].astype(np.float32))
    return index
