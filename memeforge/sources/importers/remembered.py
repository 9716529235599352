"""The options that a source was added with, which hold until they are given anew."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from memeforge.sources.importers.discover import default_name
from memeforge.sources.importers.listing import Listing, ReadOptions, Row, split_name
from memeforge.sources.importers.remote import hub_address
from memeforge.workspace.database import Database
from memeforge.workspace.records import AddOptions, Source


@dataclass(frozen=True)
class GivenOptions:
    """As one `add` was called. None says nothing, and an empty name takes the earlier option back."""

    columns: Mapping[str, str | None]
    class_folders: bool | None
    rename: Mapping[str, str]
    split: str | None

    def reading(self, earlier: AddOptions, scratch: Path) -> ReadOptions:
        given = {role: column for role, column in self.columns.items() if column is not None}
        columns = {role: column for role, column in {**earlier.columns, **given}.items() if column}
        class_folders = earlier.class_folders if self.class_folders is None else self.class_folders
        return ReadOptions(columns, class_folders, scratch, optional_roles=frozenset(columns.keys() - given.keys()))

    def laid_over(self, earlier: AddOptions, read: ReadOptions, listing: Listing) -> AddOptions:
        splits = dict(earlier.splits)
        if self.split is not None:
            name = self.split and split_name(self.split)
            splits |= {_part(row, listing): name for row in listing.rows}
        rename = {**earlier.rename, **{old.strip().casefold(): new for old, new in self.rename.items()}}
        return AddOptions(read.columns, read.class_folders, rename, {part: s for part, s in splits.items() if s})


def with_splits(listing: Listing, splits: Mapping[str, str]) -> Listing:
    """A --split belongs to the files that it was given for, so that a source's next manifest keeps its own."""
    if not splits:
        return listing
    return replace(
        listing, rows=[replace(row, split=splits.get(_part(row, listing), row.split)) for row in listing.rows]
    )


def _part(row: Row, listing: Listing) -> str:
    return row.manifest or listing.origin


def earlier_options(given: str | Path, name: str | None, db: Database) -> AddOptions:
    """Of the source that this path will update. They are needed to read it, so only its place can tell."""
    sources = db.sources()
    found = sources.get(name) if name else next((s for s in sources.values() if _came_from(s, given, db)), None)
    return found.options if found else AddOptions()


def _came_from(source: Source, given: str | Path, db: Database) -> bool:
    if address := hub_address(str(given)):
        return source.origin == address.partition("@")[0]
    path, origin = Path(given).expanduser(), Path(source.origin)
    if path.is_dir():  # its manifests may lie further down
        own = source.name == path.resolve().name
        return origin == path.resolve() or (own and origin.is_relative_to(path.resolve()))
    if origin == path.parent.resolve():
        return source.name == default_name(path) or path.name in db.manifests(source.name)
    return origin == path.resolve()
