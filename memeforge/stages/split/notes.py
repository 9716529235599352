"""What a build should say about its splits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memeforge.meme import Assignment, Drop, Link, Meme
from memeforge.stages.split.draw import Shares
from memeforge.stages.split.families import Graph

_RESPLIT = "`memeforge build --resplit` draws the splits afresh"
_WORTH_SAYING = 3  # memes that a split should have; under that, having none is chance


def on_leaks(dropped: Sequence[Drop], earlier: Mapping[str, Assignment]) -> Iterator[str]:
    placed = Counter(
        earlier[drop.meme.id].split for drop in dropped if drop.reason == "leak" and drop.meme.id in earlier
    )
    for split, count in sorted(placed.items()):
        yield (
            f"Memes that an earlier build put in {split}, and that are now dropped as a leak, because a duplicate or "
            f"a relative is held out in another split: {count:,}."
        )


def on_links(kept: Sequence[Meme], links: Sequence[Link]) -> Iterator[str]:
    split_of = {meme.id: str(meme.split) for meme in kept}
    across = Counter(
        (*sorted((split_of[link.a], split_of[link.b])), link.relation)
        for link in links
        if link.relation != "template" and link.a in split_of and link.b in split_of
    )
    for (first, second, relation), count in sorted(across.items()):
        if first != second:
            yield f"Pairs of {relation}s between the given splits {first} and {second}, which all stay: {count:,}."
    templates = Graph(link for link in links if link.relation == "template").components(split_of)
    if spanning := sum(len({split_of[i] for i in members if i in split_of}) > 1 for members in templates):
        yield f"Templates that still span splits, because their memes were given or placed before: {spanning:,}."


def on_settings(kept: Sequence[Meme], earlier: Mapping[str, Assignment], shares: Shares) -> Iterator[str]:
    """Each setting that did not apply."""
    settings, free = shares.settings, [meme for meme in kept if not meme.protected]
    now = {source: shares.drawn_with(source) for source in shares.by_source}
    before = [(now[meme.source], earlier[meme.id].drawn_with) for meme in free if meme.id in earlier]
    for key in (*settings.shares, "seed", "by"):
        value = getattr(settings, key)
        if count := sum(1 for new, old in before if old and old.get(key) != new[key] == value):
            yield f"split.{key}={value} does not move the {count:,} memes that were placed before. {_RESPLIT}."
    drawn = {split for split in settings.shares if any(shares.apply_to(meme, split) for meme in free)}
    for split in settings.always:
        if settings.shares[split] and split not in drawn:
            yield f"split.{split} draws nothing: every source with memes to draw from gives a {split} split itself."
    if not drawn and settings.seed:
        yield "split.seed has no effect, because no split is drawn."
    if unsplit := _without_splits(kept, earlier, shares):
        yield (
            f"Nothing is held out of {', '.join(unsplit)}, because another source gives held-out splits. To change "
            "that, build with `--set split.test=0.1 --resplit`."
        )


def _without_splits(kept: Sequence[Meme], earlier: Mapping[str, Assignment], shares: Shares) -> list[str]:
    """The labelled sources that have just gone to train whole, though they gave no split and the shares are not 0."""
    if not any(shares.settings.shares.values()):
        return []
    new = {meme.source for meme in kept if meme.label is not None and meme.id not in earlier}
    new -= {meme.source for meme in kept if meme.given_splits or meme.protected}
    return sorted(source for source in new if not any(shares.by_source[source].values()))


def on_sizes(kept: Sequence[Meme], shares: Shares, names: Mapping[str, str]) -> Iterator[str]:
    """Each drawn split that is starved: of labelled memes, if there are any."""
    for split, share in shares.settings.shares.items():
        pool = [meme for meme in kept if not meme.protected and shares.apply_to(meme, split)]
        labelled = [meme for meme in pool if meme.label is not None]
        size = sum(meme.split == names[split] for meme in labelled or pool)
        expected = share * len(labelled or pool)
        empty = pool and split in shares.settings.always and all(meme.split != names[split] for meme in pool)
        if empty or (expected >= _WORTH_SAYING and size < expected / 2):
            yield (
                f"{names[split]} has only {size:,} of the {len(labelled or pool):,} "
                f"{'labelled memes' if labelled else 'memes'}, though its share is {share:.0%}. {_RESPLIT}, but "
                "models trained before may then have seen held-out memes."
            )
