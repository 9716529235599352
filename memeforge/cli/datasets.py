"""build and publish."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import memeforge
from memeforge.cli.options import Engine, Json, Pipeline, Set, Workers, Workspace, overrides
from memeforge.cli.output import Output, tally

if TYPE_CHECKING:
    from memeforge.dataset.manifest import Manifest

_WITHHELD = {
    "ids_only": "rows may not be redistributed, and went as ids only.",
    "urls_only": "rows have unknown rights, and went without picture or caption. If you may share them, "
    "publish under a new --tag with --may-share.",
}


def build(
    out: Annotated[Path | None, typer.Option(help="The version's folder and name. Default: v1, v2...")] = None,
    pipeline: Pipeline = "default",
    settings: Set = None,
    only: Annotated[list[str] | None, typer.Option(help="Use only this source. May be repeated.")] = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave out this source. May be repeated.")] = None,
    engine: Engine = None,
    workers: Workers = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Read, filter, dedupe, split, label and augment into a version."""
    from memeforge.training.examples import LABEL_ADVICE

    result = memeforge.build(
        out,
        pipeline=pipeline,
        overrides=overrides(settings, engine),
        only=only or (),
        without=without or (),
        workers=workers,
        workspace=workspace,
    )
    output, manifest = Output(as_json), result.manifest
    output.record({"path": result.path, "already_built": result.already_built, **manifest.model_dump()})
    show_manifest(output, manifest)
    output.say(f"{result.path} already holds exactly this." if result.already_built else f"Built {result.path}.")
    if any(split.labelled or split.weak_labels for split in manifest.splits.values()):
        output.say(f"Next: memeforge finetune visualbert --data {shlex.quote(str(result.path))}")
    else:
        output.say("No meme in it has a label, so there is nothing to train on yet.", LABEL_ADVICE)


def show_manifest(output: Output, manifest: "Manifest") -> None:
    output.funnel(manifest.inputs, sum(map(Counter, manifest.dropped.values()), Counter[str]()))
    output.table(
        ["split", "rows", "originals", "copies", "labelled", "weak labels"],
        [
            (
                name,
                split.rows,
                split.originals,
                split.copies,
                split.labelled,
                tally(split.weak_labels) or None,
            )
            for name, split in manifest.splits.items()
        ],
    )
    if manifest.missing_pictures:
        output.say(f"Missing or unreadable pictures, by split: {tally(manifest.missing_pictures)}.")
    if manifest.label_conflicts:
        output.say(f"Memes left unlabelled because their duplicates' labels tie: {manifest.label_conflicts:,}.")


def publish(
    repo: Annotated[str, typer.Option(metavar="OWNER/NAME", help="The dataset repository.")],
    version: Annotated[Path | None, typer.Argument(help="The version's folder. Default: the latest build.")] = None,
    tag: Annotated[str | None, typer.Option(help="Default: the version's name.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Publish for everyone to see.")] = False,
    may_share: Annotated[
        bool,
        typer.Option("--may-share", help="State that you may publish the memes whose rights are unknown."),
    ] = False,
    meta: Annotated[list[str] | None, typer.Option(help="Also send this meta_ column. May be repeated.")] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Send a version to the Hugging Face Hub, privately by default."""
    result = memeforge.publish(
        version, repo=repo, tag=tag, public=public, may_share=may_share, meta=meta or (), workspace=workspace
    )
    out = Output(as_json)
    out.record(result)
    done = "Already published" if result.already_published else "Published"
    out.say(f"{done}: {result.rows:,} rows at {result.url} ({'private' if result.private else 'public'}).")
    out.say(*(f"{count:,} {_WITHHELD[kind]}" for kind, count in result.withheld.items()))
    out.say(f'Load it with datasets.load_dataset("{repo}", revision="{result.tag}").')
