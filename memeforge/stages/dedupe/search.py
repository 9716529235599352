"""Choose the memes to keep, and for each of the rest the kept meme that it copies."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]

_BLOCK = 1024
_CELLS_SEARCHED = 16
_SAMPLES_PER_CELL = 40


def find_originals(
    vectors: Vectors,
    keys: Sequence[Hashable],
    same: Callable[[int, int], bool],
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
    namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
    originals: dict[int, int] = {}

    def first_match(row: int, scores: Vectors, rows: NDArray[np.int64], more: Iterable[int]) -> int | None:
        near = rows[(rows >= 0) & (scores >= min_score)].tolist()  # FAISS pads with -1
        proposed = dict.fromkeys([*near, *more, *namesakes.get(keys[row], ())])
        return next((other for other in sorted(proposed, key=lambda other: other >= pinned) if same(row, other)), None)

    for start in range(0, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK].astype(np.float32)
        scores, rows = index.search(block, neighbours)
        within = block @ block.T
        kept = np.zeros(len(block), bool)
        for offset, row in enumerate(range(start, start + len(block))):
            earlier = np.flatnonzero(kept & (within[offset] >= min_score))
            closest = start + earlier[np.argsort(-within[offset, earlier], kind="stable")[:neighbours]]
            original = None if row < pinned else first_match(row, scores[offset], rows[offset], closest.tolist())
            if original is not None:
                originals[row] = original
                continue
            kept[offset] = True
            if keys[row] and len(namesakes[keys[row]]) < neighbours:
                namesakes[keys[row]].append(row)
        index.add_with_ids(block[kept], start + np.flatnonzero(kept))

    # With every kept row known, point each copy at its closest, so that the result ignores the order above.
    copies = list(originals)
    for start in range(0, len(copies), _BLOCK):
        some = copies[start : start + _BLOCK]
        for row, scores, rows in zip(some, *index.search(vectors[some].astype(np.float32), neighbours), strict=True):
            closest_original = first_match(row, scores, rows, [originals[row]])
            originals[row] = originals[row] if closest_original is None else closest_original
    return originals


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
