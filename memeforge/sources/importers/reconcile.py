"""Give listed rows their ids, and work out what they change in the workspace."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from memeforge.errors import MemeforgeError, Rejected
from memeforge.meme import TRAIN, Label, derive_id
from memeforge.sources.importers.listing import Row
from memeforge.workspace.records import Entry
from memeforge.workspace.store import StoredPicture


def check_ids(rows: Iterable[Row]) -> None:
    seen: dict[tuple[str, str | None, str], Row] = {}
    for row in rows:
        first = seen.setdefault((row.manifest, row.split, row.source_id), row) if row.source_id else row
        if (first.name, first.text, first.label) != (row.name, row.text, row.label):
            raise MemeforgeError(
                f"{row.where} reuses the id {row.source_id} of line {first.line} for something else. "
                "Give each meme its own id."
            )


def reconcile(
    source: str,
    incoming: Sequence[tuple[Row, Label | None, StoredPicture | Rejected]],
    before: Mapping[str, Entry],
) -> tuple[dict[str, Entry], list[str]]:
    """The source's entries after the import, and each row's id.

    A manifest replaces what it listed before; a folder only adds.
    """
    replaced = {row.manifest for row, _, _ in incoming if row.manifest}
    after = {}
    for entry in before.values():
        listings = {name: split for name, split in entry.listings.items() if name not in replaced}
        if listings and (entry.picture or "" not in listings):  # a folder's bad files are judged afresh
            after[entry.id] = replace(entry, listings=listings)

    occurrences: Counter[str] = Counter()
    listed = []
    for row, label, picture in incoming:
        key = row.source_id or (row.name if isinstance(picture, Rejected) else picture.sha256)
        if row.source_id is None:  # one picture may be listed under several captions
            occurrences[key] += 1
            key += f"#{occurrences[key]}" if occurrences[key] > 1 else ""
        entry = _entry(derive_id(source, key), source, row, label, picture, before)
        qualified = qualified_id(source, row, key)
        twin = after.get(entry.id)
        if row.manifest and (qualified in before or (twin and _content(twin) != _content(entry))):
            entry = _entry(qualified, source, row, label, picture, before)
            twin = after.get(qualified)
        after[entry.id] = _listed_again(twin, row) if twin and row.manifest else entry
        listed.append(entry.id)
    return after, listed


def qualified_id(source: str, row: Row, key: str) -> str:
    """For a row whose plain id is taken: some datasets count ids from 1 in each split."""
    return derive_id(source, row.split or PurePath(row.manifest).stem, key)


def _listed_again(entry: Entry, row: Row) -> Entry:
    """Within one manifest, a held-out listing outranks a train one."""
    earlier = entry.listings.get(row.manifest)
    split = earlier if earlier and row.split in (None, TRAIN) else row.split
    return replace(entry, listings={**entry.listings, row.manifest: split})


def _content(entry: Entry) -> tuple[object, ...]:
    return entry.picture, entry.text, entry.label


def _entry(
    meme_id: str,
    source: str,
    row: Row,
    label: Label | None,
    picture: StoredPicture | Rejected,
    before: Mapping[str, Entry],
) -> Entry:
    entry = Entry(
        id=meme_id,
        source=source,
        source_id=row.source_id or row.name,
        picture=None,
        text=row.text,
        label=label,
        listings={row.manifest: row.split},
        url=row.url,
        page_url=row.page_url,
        license=row.license,
        redistributable=row.redistributable,
        found_by=row.found_by,
        meta=row.meta,
    )
    if isinstance(picture, StoredPicture):
        return replace(entry, picture=picture)
    if picture.reason == "missing_picture" and meme_id in before and before[meme_id].picture:
        return replace(entry, picture=before[meme_id].picture)  # the user has since tidied the original away
    return replace(entry, problem=picture.reason, problem_detail=f"{row.name}: {picture.detail}")
