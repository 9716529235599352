"""List a memeforge version as a source: its originals, and only what was given about them."""

from pathlib import Path
from typing import Any

from memeforge.classes import Classes
from memeforge.dataset.reader import Version
from memeforge.dataset.schema import META_PREFIX
from memeforge.meme import names_in
from memeforge.sources.importers.listing import Listing, ReadOptions, Row, unpack


def list_version(folder: Path, options: ReadOptions) -> Listing:
    version = Version.open(folder).checked()
    classes, columns = version.manifest.classes, version.schema().names
    rows = [
        _row(record, split, number, classes, options)
        for split in version.manifest.splits
        for number, record in enumerate(version.rows(split, columns), 1)
        if record["parent_id"] is None
    ]
    return Listing(version.name, "version", str(folder.resolve()), rows, classes.names, classes.positive)


def _row(record: dict[str, Any], split: str, number: int, classes: Classes, options: ReadOptions) -> Row:
    guessed = names_in(classes.to_names(record["weak_label"])) if record["label_source"] == "query" else ()
    meta = {name.removeprefix(META_PREFIX): value for name, value in record.items() if name.startswith(META_PREFIX)}
    return Row(
        path=unpack(record["image"]["bytes"], options) if record["image"] else None,
        name=record["id"],
        manifest=split,
        line=number,
        source_id=record["id"],
        split=split,
        text=record["text"] if record["text_source"] in ("given", "review") else None,
        label=tuple(record["label"]) if isinstance(record["label"], list) else record["label"],
        url=record["url"],
        page_url=record["page_url"],
        license=record["license"],
        redistributable=None if record["redistributable"] == "unknown" else record["redistributable"],
        found_by={
            query: guessed[n % len(guessed)] if guessed else None for n, query in enumerate(record["queries"] or ())
        },
        meta={"original_source": record["source"], "original_id": record["source_id"], **meta},
    )
