"""Let the duplicates of a former meme take over its decisions and its split, even once its image is gone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from memeforge.measure.fingerprint import Fingerprints
from memeforge.meme import Assignment, Drop, Meme, Precedence, purpose_of
from memeforge.pipeline.matching import Deduped, match_memes
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.selection import with_captions
from memeforge.pipeline.settings import Pipeline
from memeforge.stages.likeness import likeness, repost_test
from memeforge.workspace.database import Database


def hand_on_decisions(
    db: Database, former: Sequence[Meme], selected: Deduped, pipeline: Pipeline, runner: Runner
) -> bool:
    """Bind the decisions on former memes to their listed duplicates. Return whether any meme gained one."""
    decided = db.decisions.contents() & {meme.content for meme in former}

    def bears_decision(meme: Meme) -> bool:
        return meme.presence == "former" and meme.content in decided

    excluded = [drop.meme for drop in selected.dropped if drop.stage == "review"]
    heirs = {meme.id: meme for meme in (*selected.kept, *excluded) if meme.presence != "former"}
    matched = [drop for drop in selected.dropped if bears_decision(drop.meme) and drop.duplicate_of in heirs]
    pairs = [(drop.meme.content, heirs[str(drop.duplicate_of)].content) for drop in matched]

    # A decision may be just what keeps its meme from being filtered out, or from being taken for a duplicate.
    lost = [drop.meme for drop in selected.dropped if drop.stage in ("filter", "dedupe")]
    unmatched = {meme.id: meme for meme in (*selected.kept, *lost) if bears_decision(meme)}
    for drop in matched:
        del unmatched[drop.meme.id]
    if unmatched and (lost := [meme for meme in lost if meme.presence == "listed"]):
        groups = defaultdict(list)
        for drop in match_memes([*unmatched.values(), *lost], _former_first, pipeline, runner).dropped:
            groups[drop.duplicate_of].append(drop.meme)
        for first in unmatched.values():
            group = [first, *groups[first.id]]
            pairs += [
                (a.content, b.content) for a in group if a.id in unmatched for b in group if b.id not in unmatched
            ]
    with db.transaction():
        return db.decisions.hand_on(pairs) > 0


def _former_first(meme: Meme) -> Precedence:
    return Precedence.SEEN_BEFORE if meme.presence == "former" else Precedence.NEW


def matched_by_signature(
    memes: Sequence[Meme],
    former: Sequence[Meme],
    earlier: Mapping[str, Assignment],
    db: Database,
    pipeline: Pipeline,
    runner: Runner,
) -> Iterator[Drop]:
    """Former memes without an image, as duplicates of the memes that match them. One stands for all of its split."""
    if not (placed := [meme for meme in former if not meme.sha256 and (meme.split or meme.id in earlier)]):
        return
    kind = Fingerprints(pipeline.dedupe.model)
    signatures, fingerprint_of = db.former.signatures(kind.key), runner.values(kind)
    by_split = defaultdict(list)
    for meme in placed:
        if meme.content in signatures:
            by_split[meme.split, meme.split or earlier[meme.id].split].append(meme)
    for (given, _), group in by_split.items():
        is_repost = repost_test([signatures[meme.content] for meme in group])
        for meme in memes:
            # A meme that has taken a place in a given split must be matched again, to keep that split's name.
            is_open = meme.id not in earlier or (given and earlier[meme.id].split == purpose_of(given))
            if is_open and not meme.split and is_repost(meme, fingerprint_of(meme.sha256)):
                yield Drop(group[0], "dedupe", "duplicate", {"by_signature": True}, meme.id)


def signatures_of(memes: Sequence[Meme], pipeline: Pipeline, runner: Runner) -> tuple[dict[str, bytes | None], str]:
    """By content, with None for an image that cannot be read; and the key of the model that measured them."""
    kind = Fingerprints(pipeline.dedupe.model)
    read, fingerprint_of = with_captions(memes, pipeline, runner, kind).kept, runner.values(kind)
    signatures = {meme.content: likeness(meme, fingerprint_of(meme.sha256)) for meme in read}
    return {meme.content: signatures.get(meme.content) for meme in memes}, kind.key
