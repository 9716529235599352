"""Every query on the workspace database."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Literal

from memeforge.classes import Classes
from memeforge.errors import MemeforgeError
from memeforge.meme import Assignment, Drop, Label, Meme, names_in
from memeforge.workspace.browsing import Browser
from memeforge.workspace.decisions import Decisions, decided
from memeforge.workspace.outcomes import Outcomes
from memeforge.workspace.records import Entry, Sighting, Source
from memeforge.workspace.removals import Removals
from memeforge.workspace.sightings import Sightings
from memeforge.workspace.sqlite import compact, connect, transaction
from memeforge.workspace.store import ImageStore, StoredPicture

FORMAT_VERSION = 1

OutputKind = Literal["version", "run"]

_SOURCE_COLUMNS = ", ".join(column.name for column in fields(Source))


class Database:
    def __init__(self, path: Path, store: ImageStore) -> None:
        self._folder, self._store, self._db = path.parent, store, connect(path)
        self.sightings, self.removals = Sightings(self._db), Removals(self._db)
        self.decisions, self.outcomes, self.browser = Decisions(self._db), Outcomes(self._db), Browser(self._db)
        found = self._db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT_VERSION:
            raise MemeforgeError(
                f"{path.parent} has workspace format {found}, and this memeforge knows up to "
                f"{FORMAT_VERSION}. Upgrade memeforge."
            )
        if not found:
            schema = Path(__file__).with_name("schema.sql").read_text()
            self._db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def sources(self) -> dict[str, Source]:
        rows = self._db.execute(f"SELECT {_SOURCE_COLUMNS} FROM sources ORDER BY position")
        return {row["name"]: _source(row) for row in rows}

    def save_source(self, source: Source) -> None:
        values = ", ".join(f":{column.name}" for column in fields(Source))
        self._db.execute(
            f"INSERT INTO sources ({_SOURCE_COLUMNS}) VALUES ({values}) "
            f"ON CONFLICT (name) DO UPDATE SET ({_SOURCE_COLUMNS}) = ({values})",
            {**asdict(source), "numbered_classes": json.dumps(source.numbered_classes)},
        )

    def classes(self) -> Classes:
        row = self._db.execute("SELECT names, multi_label, positive FROM classes").fetchone()
        return Classes(tuple(json.loads(row[0])), bool(row[1]), row[2]) if row else Classes()

    def save_classes(self, classes: Classes) -> None:
        values = [json.dumps(classes.names), classes.multi_label, classes.positive]
        self._db.execute("INSERT OR REPLACE INTO classes VALUES (1, ?, ?, ?)", values)

    def given_class_names(self, except_source: str = "") -> set[str]:
        query = "SELECT label FROM memes WHERE source != ? UNION SELECT value FROM decisions WHERE kind = 'label'"
        rows = self._db.execute(query, [except_source])
        return {name for row in rows for name in names_in(_label(row[0]))}

    def query_class_names(self) -> set[str]:
        query = "SELECT DISTINCT value FROM memes, json_each(found_by) WHERE value NOT NULL"
        return self.sightings.class_names() | {row[0] for row in self._db.execute(query)}

    def entry(self, meme_id: str) -> Entry | None:
        row = self._db.execute(
            "SELECT * FROM memes LEFT JOIN pictures USING (sha256) WHERE id = ?", [meme_id]
        ).fetchone()
        return _entry(row) if row else None

    def ids_named(self, name: str) -> list[str]:
        """By id, or else by a source's own id or a URL."""
        query = """
            SELECT id FROM memes WHERE ?1 IN (source_id, url, page_url)
            UNION SELECT meme_id FROM sightings WHERE url = ?1
        """
        return [name] if self.entry(name) else [row[0] for row in self._db.execute(query, [name]) if row[0]]

    def picture(self, sha256: str | None) -> StoredPicture | None:
        row = self._db.execute("SELECT * FROM pictures WHERE sha256 = ?", [sha256]).fetchone()
        return StoredPicture(row[0], row[1], row[2], row[3], bool(row[4])) if row else None

    def picture_paths(self, sources: Iterable[str]) -> list[Path]:
        query = """
            SELECT sha256, suffix FROM memes JOIN pictures USING (sha256)
            WHERE source IN (SELECT value FROM json_each(?))
        """
        return [self._store.path(*row) for row in self._db.execute(query, [json.dumps(list(sources))])]

    def entries(self, source: str) -> dict[str, Entry]:
        query = "SELECT * FROM memes LEFT JOIN pictures USING (sha256) WHERE source = ?"
        return {row["id"]: _entry(row) for row in self._db.execute(query, [source])}

    def manifests(self, source: str) -> set[str]:
        query = "SELECT DISTINCT key FROM memes, json_each(listings) WHERE source = ?"
        return {row[0] for row in self._db.execute(query, [source])}

    def save_entries(self, entries: Iterable[Entry]) -> None:
        with self.transaction():
            for e in entries:
                if e.picture:
                    self._db.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?, ?, ?)", astuple(e.picture))
                sha256 = e.picture and e.picture.sha256
                label, listings, found_by, meta = map(json.dumps, (e.label, e.listings, e.found_by, e.meta))
                identity = (e.id, e.source, e.source_id, sha256, e.problem, e.problem_detail)
                origin = (e.url, e.page_url, e.license, e.redistributable, found_by)
                self._db.execute(
                    "INSERT OR REPLACE INTO memes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*identity, e.text, label, listings, *origin, meta),
                )

    def pictures_in_use(self) -> set[str]:
        """Forget the others."""
        self._db.execute("DELETE FROM pictures WHERE sha256 NOT IN (SELECT sha256 FROM memes WHERE sha256 NOT NULL)")
        return {row[0] for row in self._db.execute("SELECT sha256 FROM pictures")}

    def compact(self) -> None:
        compact(self._db)

    def delete_entries(self, ids: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM memes WHERE id = ?", ([meme_id] for meme_id in ids))

    def counts(self) -> dict[str, tuple[int, int, int]]:
        """For each source: its memes, those with a label and those without a picture."""
        query = """
            SELECT source, count(*), sum(label != 'null' OR id IN (
                SELECT meme_id FROM decisions WHERE kind = 'label' AND value != 'null'
            )), sum(sha256 IS NULL) FROM memes GROUP BY source
        """
        return {row[0]: (row[1], row[2], row[3]) for row in self._db.execute(query)}

    def memes(self) -> Iterator[Meme | Drop]:
        """Every meme in order of id; one without a picture comes as a drop."""
        sources = self.sources()
        sightings, decisions = self.sightings.by_meme(), self.decisions.standing()
        for row in self._db.execute("SELECT * FROM memes LEFT JOIN pictures USING (sha256) ORDER BY id"):
            entry = _entry(row)
            meme = self._meme(entry, sources[entry.source], sightings.get(entry.id, []))
            meme = decided(meme, decisions[meme.id]) if meme.id in decisions else meme
            yield (Drop(meme, "add", entry.problem, {"detail": entry.problem_detail}) if entry.problem else meme)

    def _meme(self, entry: Entry, source: Source, sightings: list[Sighting]) -> Meme:
        picture = entry.picture or StoredPicture("", "", 0, 0, animated=False)
        origin = sightings[0] if sightings else entry
        query_labels = {**entry.found_by, **{sighting.query: sighting.label for sighting in sightings}}
        return Meme(
            id=entry.id,
            source=entry.source,
            source_id=entry.source_id,
            path=self._store.path(picture.sha256, picture.suffix),
            sha256=picture.sha256,
            width=picture.width,
            height=picture.height,
            text=entry.text,
            text_source=None if entry.text is None else "given",
            label=entry.label,
            label_source=None if entry.label is None else "dataset",
            given_splits=tuple(sorted({split for split in entry.listings.values() if split})),
            url=origin.url,
            page_url=origin.page_url,
            queries=tuple(sorted(query_labels)),
            query_labels=tuple(sorted(label for label in query_labels.values() if label)),
            license=entry.license or source.license,
            redistributable="no" if source.redistributable == "no" else entry.redistributable or source.redistributable,
            meta=entry.meta,
        )

    def assignments(self) -> dict[str, Assignment]:
        return {row[0]: Assignment(row[1], bool(row[2])) for row in self._db.execute("SELECT * FROM assignments")}

    def save_assignments(self, assignments: Mapping[str, Assignment]) -> None:
        """A stored side never changes."""
        with self.transaction():
            self._db.executemany(
                "INSERT INTO assignments VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET kept = kept OR excluded.kept",
                ((meme_id, side.split, side.kept) for meme_id, side in assignments.items()),
            )

    def record_output(self, kind: OutputKind, folder: Path, data_checksum: str) -> None:
        path = os.path.relpath(folder.resolve(), self._folder)
        self._db.execute("INSERT INTO outputs VALUES (NULL, ?, ?, ?)", [kind, path, data_checksum])

    def outputs(self, kind: OutputKind) -> list[Path]:
        """Oldest first."""
        query = "SELECT path FROM outputs WHERE kind = ? GROUP BY path ORDER BY max(position)"
        return [Path(os.path.relpath(self._folder / row[0])) for row in self._db.execute(query, [kind])]


def _source(row: sqlite3.Row) -> Source:
    numbered = tuple(json.loads(row["numbered_classes"]))
    return Source(**{**row, "numbered_classes": numbered, "finished": bool(row["finished"])})


def _label(stored: str) -> Label | None:
    label: str | list[str] | None = json.loads(stored)
    return tuple(label) if isinstance(label, list) else label


def _entry(row: sqlite3.Row) -> Entry:
    picture = None
    if row["sha256"]:
        picture = StoredPicture(row["sha256"], row["suffix"], row["width"], row["height"], bool(row["animated"]))
    as_stored = (
        "id",
        "source",
        "source_id",
        "problem",
        "problem_detail",
        "text",
        "url",
        "page_url",
        "license",
    )
    return Entry(
        picture=picture,
        label=_label(row["label"]),
        listings=json.loads(row["listings"]),
        redistributable=row["redistributable"],
        found_by=json.loads(row["found_by"]),
        meta=json.loads(row["meta"]),
        **{name: row[name] for name in as_stored},
    )
