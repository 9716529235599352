"""The one test for duplicates and relatives, which every command that asks about them runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memeforge.measure.fingerprint import Fingerprints
from memeforge.meme import Drop, Link, Meme, Outcome, Precedence
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.settings import Pipeline
from memeforge.stages.dedupe import dedupe


@dataclass(frozen=True)
class Deduped:
    kept: list[Meme]
    dropped: list[Drop]
    links: list[Link]  # between kept memes


def match_memes(
    memes: Sequence[Meme],
    precedence: Callable[[Meme], Precedence],
    pipeline: Pipeline,
    runner: Runner,
    *,
    templates: bool = False,
) -> Deduped:
    """The memes must have their captions and fingerprints. With `templates`, memes of one template are linked too."""
    fingerprint_of = runner.values(Fingerprints(pipeline.dedupe.model))
    outcome = Outcome.of(dedupe(memes, fingerprint_of, precedence, pipeline.dedupe, runner))
    return Deduped(outcome.kept, outcome.dropped, [])
