"""What becomes of each meme: every stage before any copy is drawn or any file is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memeforge.classes import Classes
from memeforge.errors import MemeforgeError
from memeforge.meme import TRAIN, Assignment, Drop, Meme, Outcome
from memeforge.pipeline.inputs import choose_sources, merged
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.selection import select
from memeforge.pipeline.settings import Pipeline
from memeforge.pipeline.summary import count_drops
from memeforge.pipeline.teaching import Teaching
from memeforge.stages.label import classes_for, weak_labels
from memeforge.stages.split import assign_sides, split
from memeforge.workspace import Workspace
from memeforge.workspace.records import Source
from memeforge.workspace.removals import Removals


@dataclass(frozen=True)
class Judgement:
    sources: list[Source]
    classes: Classes
    kept: list[Meme]  # each with its split and any weak label
    dropped: list[Drop]
    sides: dict[str, str]
    earlier: dict[str, Assignment]


def judge_workspace(
    workspace: Workspace, pipeline: Pipeline, runner: Runner, only: Sequence[str] = (), without: Sequence[str] = ()
) -> Judgement:
    db = workspace.db
    with db.transaction():  # one consistent view, whatever else is writing
        sources = choose_sources(workspace, only, without)
        inputs = merged(list(db.memes()), list(db.sources()), pipeline)
        earlier, classes = db.assignments(), classes_for(db.classes(), pipeline.label)
    selected = _select_from({source.name for source in sources}, inputs, earlier, db.removals, pipeline, runner)
    sides = assign_sides(selected.kept, earlier, pipeline.split)
    placed = split(selected.kept, sides)
    kept = weak_labels(placed, classes, pipeline.label, Teaching(placed, classes, pipeline.label, runner).opinions)
    db.outcomes.save(kept, selected.dropped)
    return Judgement(sources, classes, kept, selected.dropped, sides, earlier)


def require_memes(judgement: Judgement) -> None:
    if not judgement.kept:
        dropped = count_drops(judgement.dropped)
        counts = [f"{n} {reason}" for reasons in dropped.values() for reason, n in reasons.items()]
        why = f"All were dropped: {', '.join(counts)}." if dropped else "The chosen sources are empty."
        raise MemeforgeError(f"There are no memes to build from. {why} Add or scrape some.")


def _select_from(
    sources: set[str],
    inputs: Outcome,
    earlier: Mapping[str, Assignment],
    removals: Removals,
    pipeline: Pipeline,
    runner: Runner,
) -> Outcome:
    """Held-out memes of the other sources still keep their copies out, so that versions stay comparable."""

    def held_out(meme: Meme) -> bool:
        return meme.protected or (meme.id in earlier and earlier[meme.id].kept and earlier[meme.id].split != TRAIN)

    taking_part = [meme for meme in inputs.kept if meme.source in sources or held_out(meme) or meme.keep is False]
    selected = select(taking_part, earlier, pipeline, runner, removals=removals)
    kept = [meme for meme in selected.kept if meme.source in sources]
    return Outcome(kept, [drop for drop in (*inputs.dropped, *selected.dropped) if drop.meme.source in sources])
