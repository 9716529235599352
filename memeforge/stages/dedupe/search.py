"""Choose the memes to keep, and for each of the rest the kept meme that it copies."""

from collections.abc import Callable, Iterable

import faiss
import numpy as np
from numpy.typing import NDArray

_BLOCK = 512


def find_originals(
    vectors: NDArray[np.float32],
    pinned: int,
    neighbours: int,
    min_score: float,
    same: Callable[[int, int], bool],
) -> dict[int, int]:
    """Map each copy's row to its original's. Earlier rows are preferred, and the first `pinned` all stay.

    Only kept rows are indexed. So copies cannot crowd out their original, and each is confirmed against
    the original itself: A~B and B~C never make C a copy of A.
    """
    index = faiss.IndexIDMap(faiss.IndexFlatIP(vectors.shape[1]))
    index.add_with_ids(vectors[:pinned], np.arange(pinned))
    originals: dict[int, int] = {}

    def near(scores: NDArray[np.float32], rows: NDArray[np.int64]) -> list[int]:
        return [int(row) for row in rows[(rows >= 0) & (scores >= min_score)]]  # FAISS pads with -1

    def first_match(row: int, candidates: Iterable[int]) -> int | None:
        pinned_first = sorted(candidates, key=lambda other: other >= pinned)
        return next((other for other in pinned_first if same(row, other)), None)

    for start in range(pinned, len(vectors), _BLOCK):
        block = vectors[start : start + _BLOCK]
        scores, rows = index.search(block, neighbours)
        within = block @ block.T
        kept = np.zeros(len(block), bool)
        for offset in range(len(block)):
            earlier = np.flatnonzero(kept & (within[offset] >= min_score))
            closest = earlier[np.argsort(-within[offset, earlier], kind="stable")[:neighbours]]
            original = first_match(start + offset, [*near(scores[offset], rows[offset]), *(start + closest).tolist()])
            if original is None:
                kept[offset] = True
            else:
                originals[start + offset] = original
        index.add_with_ids(block[kept], start + np.flatnonzero(kept))

    # With every kept row known, point each copy at its closest, so that the result ignores the order above.
    copies = list(originals)
    for row, scores, rows in zip(copies, *index.search(vectors[copies], neighbours), strict=True):
        closest_original = first_match(row, [*near(scores, rows), originals[row]])
        originals[row] = originals[row] if closest_original is None else closest_original
    return originals
