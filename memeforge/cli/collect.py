"""add, scrape and status."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import memeforge
from memeforge.cli.options import Json, Workspace
from memeforge.cli.output import Output, tally
from memeforge.errors import MemeforgeError


def add(
    path: Annotated[Path, typer.Argument(help="Hateful Memes, a JSON Lines manifest, or a folder.")],
    name: Annotated[str | None, typer.Option(help="The source's name. Default: the folder's or file's.")] = None,
    split: Annotated[str | None, typer.Option(help="Put every row in this split.")] = None,
    classes: Annotated[str | None, typer.Option(help="Names for the labels 0, 1, 2..., with commas between.")] = None,
    positive: Annotated[str | None, typer.Option(help="The positive class of two.")] = None,
    license: Annotated[str | None, typer.Option(help="The source's licence.")] = None,
    redistributable: Annotated[
        Literal["yes", "no", "unknown"] | None, typer.Option(help="May its memes be published?")
    ] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Add a dataset, manifest or folder of pictures."""
    result = memeforge.add(
        path,
        name=name,
        split=split,
        classes=classes.split(",") if classes else (),
        positive=positive,
        license=license,
        redistributable=redistributable,
        workspace=workspace,
    )
    out = Output(as_json)
    out.record(result)
    rows = [(split, count, tally(result.unusable.get(split, {})) or None) for split, count in result.splits.items()]
    out.table(["split", "rows", "unusable"], rows)
    changes = {"new": result.new, "updated": result.updated, "unchanged": result.unchanged}
    out.say(
        f"{result.source}: {tally({**changes, 'listed twice': result.repeated, 'no longer listed': result.removed})}."
    )
    if result.changed_fields:
        out.say(f"Changed: {tally(result.changed_fields)}.")
    if result.classes:
        out.say(f"Classes: {', '.join(result.classes) if len(result.classes) <= 8 else len(result.classes)}.")
    out.say(*result.notes)


def scrape(
    query: Annotated[list[str], typer.Option("--query", "-q", help="What to search for. May be repeated.")],
    source: Annotated[
        list[str] | None,
        typer.Option(help="searxng or imgflip. Default: SearXNG if it is set up, then Imgflip."),
    ] = None,
    limit: Annotated[int, typer.Option(help="Memes to have for each query.")] = 500,
    label: Annotated[str | None, typer.Option(help="A weak label for all that these queries find.")] = None,
    allow_private_hosts: Annotated[
        bool, typer.Option("--allow-private-hosts", help="Let results point at private addresses.")
    ] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Collect memes from keyword image searches."""
    result = memeforge.scrape(
        query,
        sources=source or (),
        limit=limit,
        label=label,
        allow_private_hosts=allow_private_hosts,
        workspace=workspace,
    )
    out = Output(as_json)
    rows = []
    for search in result.searches:
        out.record(search)
        outcome = f"{search.outcome} ({search.detail})" if search.detail else search.outcome
        counts = (search.asked, search.found, search.stored, tally(search.skipped) or None)
        rows.append((search.query, search.source, *counts, outcome))
    if rows:
        out.table(["query", "source", "asked", "found", "stored", "skipped", "outcome"], rows)
    out.say(*(f'"{query}" has {count:,} memes.' for query, count in result.memes.items() if count >= limit))
    out.say(*result.notes)
    if result.failed:
        raise MemeforgeError(
            "Every search failed, for the reasons in the table. Run the command again, or try another --source."
        )


def status(workspace: Workspace = None, as_json: Json = False) -> None:
    """Show what the workspace holds."""
    result = memeforge.status(workspace=workspace)
    out = Output(as_json)
    out.record(result)
    out.table(
        ["source", "memes", "labelled", "without picture", "redistributable", "import"],
        [
            (
                s.name,
                s.memes,
                s.labelled,
                s.without_picture,
                s.redistributable,
                "done" if s.finished else "unfinished",
            )
            for s in result.sources
        ],
    )
    out.say(f"Workspace: {result.workspace}", f"Classes: {result.classes.listed()}")
    for title, paths in (("Versions", result.versions), ("Runs", result.runs)):
        out.say(f"{title}: {', '.join(map(str, paths)) or 'none'}")
