"""Give every meme a side, carving validation and test where no source gave them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from memeforge.meme import TEST, TRAIN, VALIDATION, Assignment, Meme, derive_id
from memeforge.stages import Settings
from memeforge.stages.label import query_label

_SMALLEST_TO_CARVE = 5  # memes of one class


class SplitSettings(Settings):
    validation: float = Field(ge=0, lt=0.5)
    test: float = Field(ge=0, lt=0.5)
    seed: int


def assign_sides(memes: Sequence[Meme], earlier: Mapping[str, Assignment], settings: SplitSettings) -> dict[str, str]:
    """The side of each meme that its source did not hold out. An earlier side stands."""
    given = {meme.split for meme in memes if meme.protected}
    shares = {
        VALIDATION: 0 if VALIDATION in given else settings.validation,
        TEST: 0 if given else settings.test,
    }
    free = [meme for meme in memes if not meme.protected]
    sides = {meme.id: earlier[meme.id].split if meme.id in earlier else TRAIN for meme in free}
    for stratum in _strata(free):
        new = [meme.id for meme in stratum if meme.id not in earlier]
        new.sort(key=lambda meme_id: derive_id(str(settings.seed), meme_id))
        sizes = Counter(sides[meme.id] for meme in stratum)
        for side, share in shares.items():
            if share and len(stratum) >= _SMALLEST_TO_CARVE:
                short = max(0, max(1, round(share * len(stratum))) - sizes[side])
                sides.update(dict.fromkeys(new[:short], side))
                del new[:short]
    return sides


def split(memes: Sequence[Meme], sides: Mapping[str, str]) -> list[Meme]:
    """A given split is never added to: memes carved before it came get a split of their own."""
    given = {meme.split for meme in memes if meme.protected}
    names = {side: f"{side}_carved" if side in given else side for side in (TRAIN, VALIDATION, TEST)}
    return [meme if meme.protected else replace(meme, split=names[sides[meme.id]]) for meme in memes]


def _strata(memes: Sequence[Meme]) -> list[list[Meme]]:
    """The memes that may be carved, by class: the labelled ones if there are any."""
    labelled = [meme for meme in memes if meme.label is not None]
    strata = defaultdict(list)
    for meme in labelled or memes:
        label = meme.label if labelled else query_label(meme)
        strata[label if isinstance(label, str) else None].append(meme)
    return list(strata.values())
