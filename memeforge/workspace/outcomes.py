"""What the stages last made of each meme, so that it can be looked up without running them."""

import json
import sqlite3
from collections.abc import Iterable, Mapping

from memeforge.meme import Drop, Meme
from memeforge.workspace.sqlite import transaction

_COLUMNS = "split, label, label_source, weak_label, certainty, stage, reason, duplicate_of, evidence"
_SAVE = f"""
    INSERT INTO outcomes (meme_id, ocr_text, {_COLUMNS}) SELECT id, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11
    FROM memes WHERE id = ?1
    ON CONFLICT DO UPDATE SET ({_COLUMNS}) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11),
        ocr_text = coalesce(?2, ocr_text), doubt = iif(label = ?4, doubt, NULL)
"""


class Outcomes:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def save(self, kept: Iterable[Meme], dropped: Iterable[Drop]) -> None:
        with transaction(self._db):
            self._db.executemany(_SAVE, ((*_of(meme), meme.certainty, None, None, None, None) for meme in kept))
            self._db.executemany(
                _SAVE,
                (
                    (
                        *_of(d.meme),
                        d.evidence.get("certainty"),
                        d.stage,
                        d.reason,
                        d.duplicate_of,
                        json.dumps(d.evidence),
                    )
                    for d in dropped
                ),
            )

    def save_doubts(self, doubts: Mapping[str, float]) -> None:
        with transaction(self._db):
            self._db.executemany("UPDATE outcomes SET doubt = ?2 WHERE meme_id = ?1", doubts.items())

    def are_current(self) -> bool:
        """A meme that is new, or that its source has changed, has none."""
        query = "SELECT (SELECT count(*) FROM memes) = (SELECT count(*) FROM outcomes)"
        return bool(self._db.execute(query).fetchone()[0])


def _of(meme: Meme) -> tuple[object, ...]:
    read = meme.text if meme.text_source == "ocr" else None
    return meme.id, read, meme.split, json.dumps(meme.label), meme.label_source, json.dumps(meme.weak_label)
