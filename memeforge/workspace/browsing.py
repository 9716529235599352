"""Search memes as a reviewer sees them: the last outcome, with every later decision laid over it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any, Literal

Order = Literal["uncertain", "suspect", "duplicates"]

KEPT, UNLABELLED, REVIEWED = "(kept)", "(none)", "(reviewed)"

_LATEST = """(
    SELECT {} FROM decided b CROSS JOIN decisions USING (position)
    WHERE b.content = m.content AND b.apart = 0 AND kind = '{}' ORDER BY made_at DESC, made_by DESC LIMIT 1
)"""
_SET_APART = """EXISTS (
    SELECT 1 FROM memes kept, decided a, decided b
    WHERE kept.id = o.duplicate_of AND a.content = m.content AND b.content = kept.content
        AND a.position = b.position AND a.apart != b.apart
)"""
_KEEP, _LABEL, _TEXT = (_LATEST.format("value", kind) for kind in ("keep", "label", "text"))
_SHOWN = f"""
    SELECT m.id, m.source, m.source_id, m.sha256, m.found_by, o.split, o.weak_label, o.label_source, o.certainty,
        o.doubt, o.duplicate_of, o.evidence, o.stage, o.reason AS stage_reason,
        {_LATEST.format("made_by", "label")} AS labelled_by,
        coalesce(json_extract({_TEXT}, '$'), m.text, o.ocr_text, '') AS text,
        coalesce({_LABEL}, iif(o.label_source = 'review', NULL, o.label), m.label) AS label,
        CASE
            WHEN {_KEEP} = 'false' THEN 'excluded'
            WHEN o.reason IS NULL OR o.reason = 'excluded' THEN NULL
            WHEN o.stage = 'filter' AND o.reason != 'removed'
                AND ({_KEEP} = 'true' OR coalesce({_LABEL}, 'null') != 'null') THEN NULL
            WHEN o.stage = 'dedupe' AND {_SET_APART} THEN NULL
            ELSE o.reason
        END AS reason
    FROM memes m LEFT JOIN outcomes o ON o.meme_id = m.id
"""
_ORDERS = {
    "uncertain": "label != 'null' OR labelled_by NOT NULL, coalesce(certainty, iif(weak_label = 'null', 0, 0.5))",
    "suspect": "labelled_by NOT NULL, doubt DESC",
    "duplicates": "duplicate_of IS NULL, certainty",
}


@dataclass(frozen=True)
class Search:
    """An empty field matches every meme."""

    words: str = ""
    source: str = ""
    query: str = ""
    split: str = ""
    label: str = ""  # a class, UNLABELLED or REVIEWED
    reason: str = ""  # a drop reason, or KEPT
    order: Order = "uncertain"


class Browser:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        connection.create_function("folded", 1, str.casefold, deterministic=True)

    def ids(self, search: Search) -> list[str]:
        """Every match, in order. A page keeps this list, so that its place holds while decisions change the order."""
        labelled = {UNLABELLED: "label = 'null'", REVIEWED: "labelled_by NOT NULL"}
        conditions = {
            "words": "(instr(folded(text), :words) OR id = :words OR instr(folded(source_id), :words))",
            "source": "source = :source",
            "query": "(id IN (SELECT meme_id FROM sightings WHERE query = :query) "
            "OR :query IN (SELECT key FROM json_each(found_by)))",
            "split": "split = :split",
            "label": labelled.get(
                search.label,
                ":label IN (SELECT value FROM json_each(iif(label = 'null', coalesce(weak_label, 'null'), label)))",
            ),
            "reason": "reason IS NULL" if search.reason == KEPT else "reason = :reason",
        }
        values = {**vars(search), "words": search.words.strip().casefold()}
        where = " AND ".join(["1", *(condition for name, condition in conditions.items() if values[name])])
        query = f"SELECT id FROM ({_SHOWN}) WHERE {where} ORDER BY {_ORDERS[search.order]}, id"
        return [row[0] for row in self._db.execute(query, values)]

    def memes(self, ids: list[str]) -> list[dict[str, Any]]:
        query = f"""
            SELECT s.*, suffix, width, height, (SELECT count(*) FROM outcomes WHERE duplicate_of = s.id) AS copies
            FROM ({_SHOWN}) s LEFT JOIN pictures USING (sha256) WHERE id IN (SELECT value FROM json_each(?))
        """
        found = {row["id"]: _shown(row) for row in self._db.execute(query, [json.dumps(ids)])}
        return [found[meme_id] for meme_id in ids if meme_id in found]

    def group_of(self, meme_id: str) -> list[str]:
        """The kept meme, and then its copies from the least certain."""
        row = self._db.execute("SELECT duplicate_of FROM outcomes WHERE meme_id = ?", [meme_id]).fetchone()
        kept = row[0] if row and row[0] else meme_id
        copies = self._db.execute("SELECT meme_id FROM outcomes WHERE duplicate_of = ? ORDER BY certainty, 1", [kept])
        return [kept, *(copy[0] for copy in copies)]

    def duplicates_of(self, meme_id: str) -> list[str]:
        """The others of its group, without leaks and without those that a reviewer has set apart."""
        query = f"""
            SELECT m.id, o.duplicate_of FROM outcomes o JOIN memes m ON m.id = o.meme_id
            WHERE o.duplicate_of = ? AND o.reason = 'duplicate' AND NOT {_SET_APART}
        """
        members = {member for row in self._db.execute(query, [self.group_of(meme_id)[0]]) for member in row}
        return sorted(members - {meme_id}) if meme_id in members else []

    def choices(self) -> dict[str, list[str]]:
        queries = {
            "source": "SELECT name FROM sources",
            "query": "SELECT query FROM sightings UNION SELECT key FROM memes, json_each(found_by)",
            "split": "SELECT DISTINCT split FROM outcomes WHERE split NOT NULL",
            "reason": "SELECT reason FROM outcomes WHERE reason NOT NULL UNION SELECT 'excluded'",
        }
        return {name: sorted(row[0] for row in self._db.execute(query)) for name, query in queries.items()}


def _shown(row: sqlite3.Row) -> dict[str, Any]:
    parsed = {name: json.loads(row[name] or "null") for name in ("label", "weak_label", "evidence")}
    return {name: value for name, value in {**row, **parsed}.items() if name != "found_by"}
