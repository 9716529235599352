"""Choose the memes to keep, and for each of the rest the kept meme that it copies."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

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
    def same(self, row: int, other: int) -> bool | None:
        """None where that would take long to say."""

    def settle(self, open_pairs: Mapping[int, Sequence[int]]) -> Iterable[int]:
        """Work out, all together, each row's answers as far as its first match. Return the rows that have one."""


def find_originals(
    vectors: Vectors,
    keys: Sequence[Hashable],
    judge: Judge,
    *,
    pinned: int,
    neighbours: int,
    min_score: float,
    exact: bool,
) -> dict[int, int]:
    """Map each copy's row to its original's. Earlier rows are preferred, and the first `pinned` all stay.

    Only kept rows are indexed. So copies cannot crowd out their original, and each is confirmed against
    the original itself: A~B and B~C never make C a copy of A. Rows with one key are proposed however many
    others are nearer, unless the key is empty.
    """
    index = faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1])) if exact else _inverted_index(vectors)
    proposals = _Proposals(keys, judge, pinned, neighbours, min_score)
    originals: dict[int, int] = {}
    for start in track(range(0, len(vectors), _BLOCK), "Finding duplicates", math.ceil(len(vectors) / _BLOCK)):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        near, within = proposals.near(*index.search(block, neighbours)), block @ block.T
        copies = proposals.settled(partial(proposals.of_block, start, near, within))
        originals |= copies
        kept = [row for row in range(start, start + len(block)) if row not in copies]
        proposals.keep(kept)
        index.add_with_ids(vectors[kept].astype(np.float32), np.array(kept, np.int64))

    # With every kept row known, point each copy at its closest, so that the result ignores the order above.
    for some in batches(list(originals), _BLOCK):
        near = proposals.near(*index.search(vectors[some].astype(np.float32), neighbours))
        rows = {row: [*others, originals[row]] for row, others in zip(some, near, strict=True)}
        originals |= proposals.settled(partial(proposals.of_copies, rows))
    return originals


class _Proposals:
    """A round takes every unknown answer for "no". Rounds repeat until one has needed no unknown answer."""

    def __init__(self, keys: Sequence[Hashable], judge: Judge, pinned: int, neighbours: int, min_score: float) -> None:
        self._keys, self._judge, self._pinned = keys, judge, pinned
        self._neighbours, self._min_score = neighbours, min_score
        self._namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
        self._open: dict[int, list[int]] = {}
        self._matched: set[int] = set()

    def near(self, scores: Vectors, rows: NDArray[np.int64]) -> list[list[int]]:
        good = (rows >= 0) & (scores >= self._min_score)  # FAISS pads with -1
        return [found[wanted].tolist() for found, wanted in zip(rows, good, strict=True)]

    def keep(self, rows: Iterable[int]) -> None:
        for row in rows:
            if self._keys[row] and len(self._namesakes[self._keys[row]]) < self._neighbours:
                self._namesakes[self._keys[row]].append(row)

    def settled(self, round_: Callable[[], dict[int, int]]) -> dict[int, int]:
        while True:
            self._open = {}
            found = round_()
            if not self._open:
                return found
            self._matched.update(self._judge.settle(self._open))

    def of_block(self, start: int, near: Sequence[list[int]], within: Vectors) -> dict[int, int]:
        kept, copies = np.zeros(len(near), bool), {}
        new_namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for offset, row in enumerate(range(start, start + len(near))):
            key = self._keys[row]
            earlier = np.flatnonzero(kept & (within[offset] >= self._min_score))
            closest = start + earlier[np.argsort(-within[offset, earlier], kind="stable")[: self._neighbours]]
            namesakes = [*self._namesakes.get(key, ()), *new_namesakes[key][: self._neighbours]] if key else []
            proposed = [*near[offset], *closest.tolist(), *namesakes[: self._neighbours]]
            if row >= self._pinned and (original := self._first_match(row, proposed)) is not None:
                copies[row] = original
            elif not (row in self._open and row in self._matched):  # else it will most likely be a copy
                kept[offset] = True
                new_namesakes[key].append(row)
        return copies

    def of_copies(self, proposed: Mapping[int, list[int]]) -> dict[int, int]:
        found = {
            row: self._first_match(row, [*others, *self._namesakes.get(self._keys[row], ())])
            for row, others in proposed.items()
        }
        return {row: original for row, original in found.items() if original is not None}

    def _first_match(self, row: int, proposed: list[int]) -> int | None:
        for other in sorted(dict.fromkeys(proposed), key=lambda other: other >= self._pinned):
            if same := self._judge.same(row, other):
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
