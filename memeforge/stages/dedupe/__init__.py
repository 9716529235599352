"""Keep one of each set of memes whose picture and caption both match."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import TRAIN, Assignment, Drop, Meme
from memeforge.stages.dedupe.captions import Caption
from memeforge.stages.dedupe.settings import DedupeSettings
from memeforge.stages.label import majority

__all__ = ["DedupeSettings", "dedupe"]

_MIN_CAPTION_SIMILARITY = 0.3  # of a proposal; the caption check itself is far stricter


def dedupe(
    memes: Sequence[Meme],
    fingerprint_of: Callable[[str], Fingerprint],
    earlier: Mapping[str, Assignment],
    settings: DedupeSettings,
) -> Iterator[Meme | Drop]:
    from memeforge.stages.dedupe.match import Candidate, match
    from memeforge.stages.dedupe.search import find_originals

    if not memes:
        return
    ranked = sorted(memes, key=lambda meme: _preference(meme, earlier.get(meme.id)))
    candidates = [Candidate(meme, fingerprint_of(meme.sha256), Caption.of(meme)) for meme in ranked]

    @cache
    def evidence(row: int, other: int) -> dict[str, Any] | None:
        a, b = sorted((candidates[row], candidates[other]), key=lambda candidate: candidate.meme.id)
        return match(a, b, settings)

    # Searching on picture and caption at once keeps a popular template from filling the neighbours.
    vectors = np.stack([np.concatenate([c.fingerprint.features, c.caption.vector()]) for c in candidates])
    originals = find_originals(
        vectors,
        pinned=sum(meme.protected for meme in memes),
        neighbours=settings.neighbours,
        min_score=settings.min_similarity + _MIN_CAPTION_SIMILARITY,
        same=lambda row, other: evidence(row, other) is not None,
    )
    copies = defaultdict(list)
    for row, original in originals.items():
        copies[original].append(ranked[row])
        yield _drop(ranked[row], ranked[original], evidence(row, original) or {})
    yield from (_absorbing(meme, copies[row]) for row, meme in enumerate(ranked) if row not in originals)


def _preference(meme: Meme, earlier: Assignment | None) -> tuple[object, ...]:
    """Lowest first: held out by its source, kept before, seen before, labelled, captioned, large."""
    history = 3 if earlier is None else 2 if not earlier.kept else 1 if earlier.split == TRAIN else 0
    quality = (meme.label is None, meme.text_source != "given", -meme.width * meme.height)
    return (not meme.protected, history, *quality, meme.id)


def _drop(copy: Meme, original: Meme, evidence: dict[str, Any]) -> Drop:
    if copy.label is not None and copy.label != original.label:
        evidence = {**evidence, "label": copy.label, "label_of_kept": original.label}
    if original.protected:
        return Drop(copy, "dedupe", "leak", {**evidence, "split": original.split}, original.id)
    return Drop(copy, "dedupe", "duplicate", evidence, original.id)


def _absorbing(meme: Meme, copies: list[Meme]) -> Meme:
    """The kept meme takes its group's queries, its most common label and any ban on redistribution."""
    if not copies or meme.protected:
        return meme
    group = [meme, *copies]
    labels = [member.label for member in group if member.label is not None]
    label = majority(labels)
    return replace(
        meme,
        label=label,
        label_source=None if not labels else "conflict" if label is None else "dataset",
        redistributable="no" if any(member.redistributable == "no" for member in group) else meme.redistributable,
        queries=tuple(sorted({query for member in group for query in member.queries})),
        query_labels=tuple(sorted(name for member in group for name in member.query_labels)),
    )
