"""Keep one of each set of memes whose picture and caption both match."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Drop, Meme, Precedence
from memeforge.stages.dedupe.captions import VECTOR_WIDTH, Caption
from memeforge.stages.dedupe.preference import preference
from memeforge.stages.dedupe.settings import DedupeSettings
from memeforge.stages.label import majority

if TYPE_CHECKING:
    from memeforge.stages.dedupe.pairs import Runs

__all__ = ["DedupeSettings", "dedupe"]


def dedupe(
    memes: Sequence[Meme],
    fingerprint_of: Callable[[str], Fingerprint],
    precedence: Callable[[Meme], Precedence],
    settings: DedupeSettings,
    runner: "Runs",
) -> Iterator[Meme | Drop]:
    from memeforge.stages.dedupe.pairs import Pairs
    from memeforge.stages.dedupe.search import find_originals

    if not memes:
        return
    ranked = sorted(memes, key=lambda meme: preference(meme, fingerprint_of(meme.sha256), precedence(meme)))
    captions = [Caption.of(meme) for meme in ranked]
    pairs = Pairs(ranked, captions, fingerprint_of, settings, runner)

    # Searching on picture and caption at once keeps a popular template from filling the neighbours.
    vectors = np.empty((len(ranked), len(fingerprint_of(ranked[0].sha256).features) + VECTOR_WIDTH), np.float16)
    for row, (meme, caption) in enumerate(zip(ranked, captions, strict=True)):
        vectors[row] = np.concatenate([fingerprint_of(meme.sha256).features, caption.search_vector()])
    originals = find_originals(
        vectors,
        [caption.joined for caption in captions],
        pairs,
        pinned=sum(meme.protected for meme in memes),
        neighbours=settings.neighbours,
        min_score=settings.min_similarity,
        exact=len(memes) <= settings.exact_up_to,
    )
    copies = defaultdict(list)
    for row, original in originals.items():
        copies[original].append(row)
    for original, rows in copies.items():
        conflict = _conflict([ranked[row] for row in (original, *rows)])
        yield from (_drop(ranked[row], ranked[original], pairs.evidence(row, original) | conflict) for row in rows)
    for row, meme in enumerate(ranked):
        if row not in originals:
            yield _absorbing(meme, [ranked[copy] for copy in copies.get(row, ())])


def _conflict(group: Sequence[Meme]) -> dict[str, Any]:
    """Every label of a group whose labels disagree."""
    labels = [meme.label for meme in group if meme.label is not None]
    return {"labels": [{"label": k, "memes": n} for k, n in Counter(labels).items()]} if len(set(labels)) > 1 else {}


def _drop(copy: Meme, original: Meme, evidence: dict[str, Any]) -> Drop:
    if original.protected:
        return Drop(copy, "dedupe", "leak", {**evidence, "split": original.split}, original.id)
    return Drop(copy, "dedupe", "duplicate", evidence, original.id)


def _absorbing(meme: Meme, copies: list[Meme]) -> Meme:
    """It takes its group's queries, a reviewer's label or else the commonest, and any ban on redistribution."""
    if not copies or meme.protected:
        return meme
    group = [meme, *copies]
    reviewed = [member.label for member in group if member.label_source == "review"]
    labels = reviewed or [member.label for member in group if member.label is not None]
    label = majority(labels)
    agreed = "review" if reviewed else "dataset"
    return replace(
        meme,
        label=label,
        label_source=None if not labels else "conflict" if label is None and len(set(labels)) > 1 else agreed,
        redistributable="no" if any(member.redistributable == "no" for member in group) else meme.redistributable,
        queries=tuple(sorted({query for member in group for query in member.queries})),
        query_labels=tuple(sorted(name for member in group for name in member.query_labels)),
    )
