"""What people decided about memes. For each meme and kind, the latest stands."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from memeforge.meme import Meme

# label: a class name, a list of them, or None for "cannot tell". text: the caption.
# keep: True to pass the filter, False to exclude. apart: the ids of memes that this one is not a copy of.
Kind = Literal["label", "text", "keep", "apart"]


@dataclass(frozen=True)
class Decision:
    id: str  # the meme's
    kind: Kind
    value: Any
    made_by: str
    made_at: str  # UTC, in ISO 8601


def timestamp(moment: datetime | None = None) -> str:
    """Of fixed width, so that text order is time order."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="microseconds")


class Decisions:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, decisions: Iterable[Decision]) -> int:
        """Return how many were new."""
        rows = ((d.id, d.kind, json.dumps(d.value), d.made_by, d.made_at) for d in decisions)
        return self._db.executemany("INSERT OR IGNORE INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)", rows).rowcount

    def next_time(self, meme_id: str) -> str:
        """Now, unless a colleague's clock ran ahead: a new decision must follow those that it corrects."""
        latest = self._db.execute("SELECT max(made_at) FROM decisions WHERE meme_id = ?", [meme_id]).fetchone()[0]
        return max(timestamp(), timestamp(datetime.fromisoformat(latest) + datetime.resolution) if latest else "")

    def undo(self, made_by: str) -> Decision | None:
        query = (
            "DELETE FROM decisions WHERE position = (SELECT max(position) FROM decisions WHERE made_by = ?) RETURNING *"
        )
        return next(map(_decision, self._db.execute(query, [made_by]).fetchall()), None)

    def every(self) -> Iterator[Decision]:
        return map(_decision, self._db.execute("SELECT * FROM decisions ORDER BY made_at, made_by"))

    def about(self, meme_id: str) -> list[Decision]:
        query = "SELECT * FROM decisions WHERE meme_id = ? ORDER BY made_at, made_by"
        return [_decision(row) for row in self._db.execute(query, [meme_id])]

    def standing(self) -> dict[str, dict[Kind, Any]]:
        by_meme: dict[str, dict[Kind, Any]] = defaultdict(dict)
        for decision in self.every():
            earlier = by_meme[decision.id].get("apart", []) if decision.kind == "apart" else None
            by_meme[decision.id][decision.kind] = decision.value if earlier is None else earlier + decision.value
        return dict(by_meme)


def decided(meme: Meme, standing: Mapping[Kind, Any]) -> Meme:
    if "label" in standing:
        label = standing["label"]
        meme = replace(meme, label=tuple(label) if isinstance(label, list) else label, label_source="review")
    if "text" in standing:
        meme = replace(meme, text=standing["text"], text_source="review", uncorrected_text=meme.text)
    return replace(meme, keep=standing.get("keep"), apart_from=frozenset(standing.get("apart", ())))


def _decision(row: sqlite3.Row) -> Decision:
    return Decision(row["meme_id"], row["kind"], json.loads(row["value"]), row["made_by"], row["made_at"])
