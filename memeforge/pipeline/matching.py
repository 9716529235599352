"""The one test for duplicates and relatives, which every command that asks about them runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from memeforge.measure.fingerprint import Fingerprints
from memeforge.meme import Meme, Precedence
from memeforge.page import Page
from memeforge.pipeline.runner import Runner
from memeforge.pipeline.settings import Pipeline
from memeforge.stages.dedupe import Deduped, dedupe
from memeforge.stages.ocr import understood

Images = Callable[[Sequence[Meme]], Iterable[tuple[str, Path | bytes]]]  # hashes with their content


def _files_of(memes: Sequence[Meme]) -> Iterable[tuple[str, Path]]:
    return ((meme.sha256, meme.path) for meme in memes)


def match_memes(
    memes: Sequence[Meme],
    precedence: Callable[[Meme], Precedence],
    pipeline: Pipeline,
    runner: Runner,
    *,
    templates: bool = False,
    images: Images = _files_of,
) -> Deduped:
    """The memes must have their captions and fingerprints. With `templates`, memes of one template are linked too."""

    def read(unread: Sequence[Meme]) -> dict[str, Page]:
        if not unread:
            return {}
        ocr, hashes = pipeline.ocr.pages, {meme.sha256 for meme in unread}
        failed = runner.measure({ocr: hashes}, images(unread), "Reading possible duplicates")
        page_of = runner.values(ocr)
        # Where OCR fails, the image counts as showing no text, so that the given captions decide.
        return {
            sha256: Page(1, 1) if sha256 in failed else understood(page_of(sha256), pipeline.ocr) for sha256 in hashes
        }

    fingerprint_of = runner.values(Fingerprints(pipeline.dedupe.model))
    found = dedupe(memes, fingerprint_of, read, precedence, pipeline.dedupe, runner)
    if not templates:
        return found
    from memeforge.stages.dedupe.templates import template_links

    return replace(found, links=found.links + template_links(found.kept, fingerprint_of, pipeline.dedupe, runner))
