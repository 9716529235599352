"""The memes that a build or a lone stage starts from."""

from collections.abc import Sequence
from dataclasses import replace

from memeforge.errors import MemeforgeError
from memeforge.meme import Drop, Meme, Outcome, meme_of
from memeforge.pipeline.settings import Pipeline
from memeforge.stages.merge import merge
from memeforge.workspace import Workspace
from memeforge.workspace.records import Source


def choose_sources(workspace: Workspace, only: Sequence[str] = (), without: Sequence[str] = ()) -> list[Source]:
    sources = workspace.db.sources()
    if unknown := [name for name in (*only, *without) if name not in sources]:
        raise MemeforgeError(f"There is no source {unknown[0]}. The sources are: {', '.join(sources) or 'none'}.")
    chosen = [source for name, source in sources.items() if (not only or name in only) and name not in without]
    for source in chosen:
        if not source.finished:
            raise MemeforgeError(
                f"The import of {source.name} from {source.origin} did not finish. "
                f"Run its `memeforge add` again, or build --without {source.name}."
            )
    return chosen


def merged(inputs: Sequence[Meme | Drop], sources: Sequence[str], pipeline: Pipeline) -> Outcome:
    """Mark what is held out. Memes without a picture take part, so that each is counted against its split."""
    memes = merge([meme_of(item) for item in inputs], sources, pipeline.merge)
    return Outcome.of(
        replace(item, meme=meme) if isinstance(item, Drop) else meme for item, meme in zip(inputs, memes, strict=True)
    )
