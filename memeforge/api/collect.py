"""Bring memes into the workspace, and see what it holds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from memeforge.api.common import Names, PathLike, as_names
from memeforge.classes import Classes
from memeforge.errors import MemeforgeError
from memeforge.meme import Rights
from memeforge.sources.importers.discover import discover
from memeforge.sources.importers.importer import AddResult, describe_source, import_listing
from memeforge.sources.importers.listing import split_name
from memeforge.workspace import Workspace

if TYPE_CHECKING:
    from memeforge.sources.scraper import ScrapeResult


@dataclass(frozen=True)
class SourceStatus:
    name: str
    memes: int
    labelled: int
    without_picture: int
    redistributable: Rights
    finished: bool


@dataclass(frozen=True)
class Status:
    workspace: Path
    sources: list[SourceStatus]
    classes: Classes
    versions: list[Path]
    runs: list[Path]


def add(
    path: PathLike,
    *,
    name: str | None = None,
    split: str | None = None,
    classes: Names = (),
    positive: str | None = None,
    license: str | None = None,
    redistributable: Rights | None = None,
    workspace: PathLike | None = None,
) -> AddResult:
    """Add Hateful Memes, a JSON Lines manifest or a folder of pictures. Adding it again updates it."""
    names = [name.strip() for name in as_names(classes)]
    if "" in names or len({name.casefold() for name in names}) < len(names):
        raise MemeforgeError(f"--classes {','.join(names)} must list each class once, with commas between.")
    if redistributable not in (None, *get_args(Rights)):
        raise MemeforgeError(f"--redistributable is {redistributable}, but must be yes, no or unknown.")
    listing = discover(Path(path).expanduser())
    if split is not None:
        listing = replace(listing, rows=[replace(row, split=split_name(split)) for row in listing.rows])
    with Workspace.open(workspace) as opened:
        source = describe_source(listing, opened.db.sources(), name, names, license, redistributable)
        return import_listing(opened, listing, source, positive)


def scrape(
    queries: Names,
    *,
    sources: Names = (),
    limit: int = 500,
    label: str | None = None,
    allow_private_hosts: bool = False,
    workspace: PathLike | None = None,
) -> "ScrapeResult":
    """Search for each query and store up to `limit` memes for it. A rerun fetches only what is lacking."""
    from memeforge.sources import scraper
    from memeforge.sources.download import Limits
    from memeforge.sources.providers import choose_providers

    cleaned = list(dict.fromkeys(" ".join(query.split()) for query in as_names(queries)))
    if not cleaned or "" in cleaned:
        raise MemeforgeError('Say what to search for, as in --query "sarcasm memes".')
    if limit < 1:
        raise MemeforgeError(f"--limit is {limit}, but must be at least 1.")
    if label is not None and not label.strip():
        raise MemeforgeError("--label is empty. Give a class name, or leave the option out.")
    providers = choose_providers(as_names(sources))
    with Workspace.open(workspace) as opened:
        return scraper.scrape(opened, cleaned, providers, limit, label and label.strip(), Limits(), allow_private_hosts)


def status(*, workspace: PathLike | None = None) -> Status:
    """What the workspace holds."""
    with Workspace.existing(workspace) as opened:
        db = opened.db
        counts = db.counts()
        sources = [
            SourceStatus(name, *counts.get(name, (0, 0, 0)), source.redistributable, source.finished)
            for name, source in db.sources().items()
        ]
        versions, runs = ([path for path in db.outputs(kind) if path.is_dir()] for kind in ("version", "run"))
        return Status(opened.root, sources, db.classes(), versions, runs)
