"""Bring memes into the workspace."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, get_args

from memeforge.api.common import Names, PathLike, as_names, retry_if_cache_lost
from memeforge.errors import MemeforgeError
from memeforge.files import listed_lines
from memeforge.meme import Rights
from memeforge.parallel import cores
from memeforge.sources.importers.discover import discover, require_findable
from memeforge.sources.importers.remembered import GivenOptions, earlier_options
from memeforge.sources.importers.remote import HATEFUL_MEMES_TERMS, needs_acceptance
from memeforge.workspace import Workspace

if TYPE_CHECKING:
    from memeforge.sources.importers.importer import AddResult
    from memeforge.sources.intake import Intake
    from memeforge.sources.scraper import ScrapeResult


@retry_if_cache_lost
def add(
    path: PathLike,
    *,
    name: str | None = None,
    split: str | None = None,
    image_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    id_column: str | None = None,
    class_folders: bool | None = None,
    classes: Names = (),
    rename: Mapping[str, str] | None = None,
    positive: str | None = None,
    license: str | None = None,
    credit: str | None = None,
    redistributable: Rights | None = None,
    accept_license: bool = False,
    allow_private_hosts: bool = False,
    per_host: int = 4,
    workspace: PathLike | None = None,
) -> "AddResult":
    """Add a folder, zip, manifest, URL list, version or Hub dataset. Adding it again updates it.

    A source keeps the options that it was added with, until they are given anew.
    """
    from memeforge.sources.class_names import renamed
    from memeforge.sources.importers.importer import describe_source, import_listing

    names = [name.strip() for name in as_names(classes)]
    if "" in names or len({name.casefold() for name in names}) < len(names):
        raise MemeforgeError(f"--classes {','.join(names)} must list each class once, with commas between.")
    if redistributable not in (None, *get_args(Rights)):
        raise MemeforgeError(f"--redistributable is {redistributable}, but must be yes, no or unknown.")
    if needs_acceptance(str(path)) and not accept_license:
        raise MemeforgeError(f"{HATEFUL_MEMES_TERMS} To accept, pass --accept-license.")
    require_findable(path)  # before a workspace is made for it
    columns = {"image": image_column, "text": text_column, "label": label_column, "id": id_column}
    given = GivenOptions(columns, class_folders, rename or {}, split)
    with (
        Workspace.open(workspace) as opened,
        _intake(opened, per_host, allow_private_hosts) as intake,
        TemporaryDirectory(dir=opened.scratch) as scratch,
    ):
        earlier = earlier_options(path, name, opened.db)
        reading = given.reading(earlier, Path(scratch))
        listing = renamed(discover(path, reading), given.rename, earlier.rename)
        source = describe_source(listing, opened.db, name, names, license, credit, redistributable)
        source = replace(source, options=given.laid_over(source.options, reading, listing))
        return import_listing(opened, intake, listing, source, positive)


def scrape(
    queries: Names = (),
    *,
    query_file: PathLike | None = None,
    sources: Names = (),
    limit: int = 500,
    label: str | None = None,
    allow_private_hosts: bool = False,
    per_host: int = 4,
    workspace: PathLike | None = None,
) -> "ScrapeResult":
    """Search for each query and store up to `limit` memes for it. A rerun fetches only what is lacking."""
    from memeforge.sources import scraper
    from memeforge.sources.providers import choose_providers

    from_file = [line for _, line in listed_lines(Path(query_file).expanduser())] if query_file else []
    cleaned = list(dict.fromkeys(" ".join(query.split()) for query in (*as_names(queries), *from_file)))
    if not cleaned or "" in cleaned:
        raise MemeforgeError('Say what to search for, as in --query "sarcasm memes".')
    if limit < 1:
        raise MemeforgeError(f"--limit is {limit}, but must be at least 1.")
    if label is not None and not label.strip():
        raise MemeforgeError("--label is empty. Give a class name, or leave the option out.")
    providers = choose_providers(as_names(sources))
    with Workspace.open(workspace) as opened, _intake(opened, per_host, allow_private_hosts) as intake:
        return scraper.scrape(opened, intake, cleaned, providers, limit, label and label.strip())


@contextmanager
def _intake(workspace: Workspace, per_host: int, allow_private_hosts: bool) -> Iterator["Intake"]:
    from memeforge.sources.download import Downloader, Limits
    from memeforge.sources.intake import Intake

    downloader = Downloader(Limits(per_host=per_host), allow_private_hosts)
    with closing(downloader), ThreadPoolExecutor(cores()) as decoders:
        yield Intake(workspace.store, downloader, decoders, workspace.db.removals.keys())
