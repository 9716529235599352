"""Put memes in groups of duplicates, each under the one to keep."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Link, Meme, Precedence
from memeforge.stages.dedupe.captions import VECTOR_WIDTH, captions_of
from memeforge.stages.dedupe.match import NOT_RELATED
from memeforge.stages.dedupe.pairs import Pairs, Read, Runs
from memeforge.stages.dedupe.preference import kept_because, quality, standing
from memeforge.stages.dedupe.search import find_originals
from memeforge.stages.dedupe.settings import DedupeSettings
from memeforge.stages.dedupe.shortlist import Shortlist


class Group(NamedTuple):
    kept: Meme
    duplicates: list[tuple[Meme, dict[str, Any]]]  # each with its evidence


def find_groups(
    memes: Sequence[Meme],
    fingerprint_of: Callable[[str], Fingerprint],
    read: Read,
    precedence: Callable[[Meme], Precedence],
    settings: DedupeSettings,
    runner: Runs,
) -> tuple[list[Group], list[Link]]:
    memes = sorted(memes, key=lambda meme: meme.id)
    width = len(fingerprint_of(memes[0].sha256).features)
    # Searching on image and caption at once keeps a popular template from filling the neighbours.
    vectors = np.empty((len(memes), width + VECTOR_WIDTH), np.float16)
    standings, qualities, hashes, keys = [standing(meme, precedence(meme)) for meme in memes], [], [], []
    for row, meme in enumerate(memes):
        fingerprint, captions = fingerprint_of(meme.sha256), captions_of(meme)
        vectors[row] = np.concatenate([fingerprint.features, captions[-1].search_vector()])
        qualities.append(quality(fingerprint))
        hashes.append(fingerprint.phash)
        keys.append((meme.sha256, *(caption.joined for caption in captions if caption.joined)))
    pairs = Pairs(memes, fingerprint_of, Shortlist(memes, vectors[:, :width], hashes, settings), read, settings, runner)
    search = partial(
        find_originals,
        vectors,
        keys,
        pairs,
        pinned=sum(meme.protected for meme in memes),
        neighbours=settings.neighbours,
        min_score=settings.min_similarity,
        exact=len(memes) <= settings.exact_up_to,
    )
    order = sorted(range(len(memes)), key=lambda row: (standings[row], -qualities[row]))
    found = search(order)
    if cleanest := _cleanest(found.originals, memes, standings, pairs):  # each must be confirmed against those
        found = search(sorted(order, key=lambda row: (standings[row], row not in cleanest)))

    duplicates = defaultdict(list)
    for row, original in sorted(found.originals.items()):
        reason = kept_because(memes[original], memes[row], pairs.fit(row, original).cleaner)
        duplicates[original].append((memes[row], pairs.evidence(row, original) | {"kept_because": reason}))
    links = [
        Link(memes[a].id, memes[b].id, "duplicate" if pairs.same(a, b) else "relative", pairs.evidence(a, b))
        for a, b in sorted(map(sorted, found.compared))
        if pairs.fit(a, b).finding not in NOT_RELATED
    ]
    return [Group(memes[row], duplicates.get(row, [])) for row in order if row not in found.originals], links


def _cleanest(
    originals: Mapping[int, int], memes: Sequence[Meme], standings: Sequence[tuple[int, ...]], pairs: Pairs
) -> set[int]:
    """The duplicates that proved cleaner than the meme that they were grouped under, one for each group at most."""

    def beats(row: int, other: int) -> bool:
        cleaner = pairs.fit(row, other).cleaner if pairs.same(row, other) else None
        return cleaner is not None and cleaner.sha256 == memes[row].sha256

    challengers = defaultdict(list)
    for row, original in sorted(originals.items()):
        if standings[row] == standings[original] and beats(row, original):
            challengers[original].append(row)
    fields = list(challengers.values())
    while duels := [(rows[n], rows[n + 1]) for rows in fields for n in range(0, len(rows) - 1, 2)]:
        pairs.settle({second: [first] for first, second in duels})
        beaten = {first if beats(second, first) else second for first, second in duels}
        fields = [[row for row in rows if row not in beaten] for rows in fields]
    return {rows[0] for rows in fields}
