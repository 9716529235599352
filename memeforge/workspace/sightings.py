"""Every search result that was tried, stored or not."""

import sqlite3
from collections import defaultdict

from memeforge.workspace.records import Sighting


class Sightings:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def of_query(self, query: str) -> list[Sighting]:
        return self._where("query = ?", query)

    def of_meme(self, meme_id: str) -> list[Sighting]:
        return self._where("meme_id = ?", meme_id)

    def stored_from(self, source: str, url: str) -> Sighting | None:
        return next((s for s in self._where("url = ?", url) if s.source == source and s.meme_id), None)

    def by_meme(self) -> dict[str | None, list[Sighting]]:
        found = defaultdict(list)
        for sighting in self._where("meme_id NOT NULL ORDER BY url, query"):
            found[sighting.meme_id].append(sighting)
        return found

    def memes_by_query(self) -> dict[str, int]:
        query = "SELECT query, count(DISTINCT meme_id) FROM sightings GROUP BY query ORDER BY query"
        return {row[0]: row[1] for row in self._db.execute(query)}

    def class_names(self) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT DISTINCT label FROM sightings WHERE label NOT NULL")}

    def save(self, sighting: Sighting) -> None:
        values = [getattr(sighting, name) for name in Sighting.__slots__]
        self._db.execute("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)

    def label_query(self, query: str, label: str) -> None:
        self._db.execute("UPDATE sightings SET label = ? WHERE query = ?", [label, query])

    def _where(self, condition: str, *values: str) -> list[Sighting]:
        return [Sighting(*row) for row in self._db.execute(f"SELECT * FROM sightings WHERE {condition}", values)]
