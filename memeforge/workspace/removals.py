"""What has been taken out for good. Only hashes are kept: no picture, caption or URL."""

import sqlite3
from collections.abc import Iterable

from memeforge.meme import Meme, derive_id


def url_key(url: str) -> str:
    return derive_id("url", url)


class Removals:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def keys(self) -> set[str]:
        """The ids, picture hashes and URL keys that must not come back."""
        return {row[0] for row in self._db.execute("SELECT key FROM removals")}

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM removals WHERE kind = 'id'").fetchone()[0])

    def likenesses(self, measured_by: str) -> list[tuple[bytes, bool]]:
        """Each likeness, and whether it was taken with this model."""
        query = "SELECT likeness, measured_by = ? FROM removals WHERE likeness NOT NULL ORDER BY key"
        return [(row[0], bool(row[1])) for row in self._db.execute(query, [measured_by])]

    def take_out(self, meme: Meme, likeness: bytes | None, measured_by: str) -> None:
        urls = [row[0] for row in self._db.execute("SELECT url FROM sightings WHERE meme_id = ?", [meme.id])]
        self._record("picture", [meme.sha256] if meme.sha256 else [])
        self._record("url", [url_key(url) for url in (*urls, meme.url) if url])
        self._db.execute(
            "INSERT OR REPLACE INTO removals VALUES (?, 'id', ?, ?, datetime())", [meme.id, likeness, measured_by]
        )
        for table, column in (("sightings", "meme_id"), ("decisions", "meme_id"), ("memes", "id")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", [meme.id])

    def forget_searches(self, queries: Iterable[str], sources: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM sightings WHERE query = ?", ([query] for query in queries))
        for source in sources:
            self._db.execute("DELETE FROM sightings WHERE source = ?", [source])
            self._db.execute("DELETE FROM sources WHERE name = ?", [source])

    def _record(self, kind: str, keys: Iterable[str]) -> None:
        insert = "INSERT OR IGNORE INTO removals VALUES (?, ?, NULL, NULL, datetime())"
        self._db.executemany(insert, ((key, kind) for key in keys))
