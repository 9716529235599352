"""Measurements by kind and picture content. Deleting the cache loses only time."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from memeforge.workspace.sqlite import compact, connect, transaction


def text_key(text: str) -> str:
    """What stands in the place of a picture's hash, for a measurement of a caption."""
    return hashlib.sha256(b"text\0" + text.encode()).hexdigest()


class Cache:
    def __init__(self, path: Path | None = None) -> None:
        self._db = connect(path)
        self._db.execute(
            "CREATE TABLE IF NOT EXISTS measurements "
            "(kind TEXT NOT NULL, sha256 TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (kind, sha256))"
        )

    def measured(self, kind: str) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT sha256 FROM measurements WHERE kind = ?", [kind])}

    def has_any(self, kind: str) -> bool:
        return self._db.execute("SELECT 1 FROM measurements WHERE kind = ? LIMIT 1", [kind]).fetchone() is not None

    def get(self, kind: str, sha256: str) -> bytes:
        if (value := self.find(kind, sha256)) is None:
            raise KeyError(kind, sha256)
        return value

    def find(self, kind: str, sha256: str) -> bytes | None:
        row = self._db.execute(
            "SELECT value FROM measurements WHERE kind = ? AND sha256 = ?", [kind, sha256]
        ).fetchone()
        return row[0] if row else None

    def of_picture(self, sha256: str) -> dict[str, bytes]:
        """By kind. It steps from one kind to the next along the index, since a scan would take seconds."""
        query = """
            WITH RECURSIVE kinds (kind) AS (
                SELECT min(kind) FROM measurements
                UNION SELECT (SELECT min(kind) FROM measurements WHERE kind > kinds.kind) FROM kinds WHERE kind NOT NULL
            ) SELECT kind, value FROM kinds CROSS JOIN measurements USING (kind) WHERE sha256 = ?
        """
        return {row[0]: row[1] for row in self._db.execute(query, [sha256])}

    def put(self, measurements: Iterable[tuple[str, str, bytes]]) -> None:
        """Store (kind, sha256, value) rows. The first value stands, so that builds repeat."""
        with transaction(self._db):
            self._db.executemany("INSERT OR IGNORE INTO measurements VALUES (?, ?, ?)", measurements)

    def forget(self, hashes: Iterable[str]) -> None:
        forgotten = json.dumps(list(hashes))
        self._db.execute("DELETE FROM measurements WHERE sha256 IN (SELECT value FROM json_each(?))", [forgotten])
        compact(self._db)

    def clear(self) -> None:
        self._db.execute("DELETE FROM measurements")
        compact(self._db)

    def close(self) -> None:
        self._db.close()
