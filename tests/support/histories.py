"""Short words for tests that add, build and review several times over."""

import json
from pathlib import Path

import memeforge
from memeforge.workspace.decisions import timestamp
from tests.support.data import blobs, rows_of, write_manifest

QUICK = {"augment.copies": 0, "label.rules": []}


def listed(numbers, suffix="png", **columns):
    """Labelled rows whose images are on disk. Another suffix gives the same memes, re-encoded."""
    Path("images").mkdir(exist_ok=True)
    rows = []
    for number in numbers:
        path = Path(f"images/{number}.{suffix}")
        if not path.exists():
            blobs(number).save(path)
        row = {"id": f"m{number}", "image": str(path), "text": caption(number), "label": ("kind", "rude")[number % 2]}
        rows.append(row | columns)
    return rows


def caption(number):
    return f"caption number {number}"


def renumbered(rows):
    """Each row takes the id of the one before it."""
    return [row | {"id": rows[index - 1]["id"]} for index, row in enumerate(rows)]


def add(manifest, rows, **options):
    return memeforge.add(write_manifest(manifest, rows), **options)


def build(overrides=None, **options):
    return memeforge.build(overrides=QUICK | (overrides or {}), workers=1, **options)


def by_caption(built, column="split"):
    return {row["text"]: row[column] for row in rows_of(built.path)}


def reasons(built):
    return {drop.meme.text: drop.reason for drop in built.dropped}


def decide(meme_id, kind, value, workspace=None):
    """As a file of the first format does: by id alone."""
    decision = {"id": meme_id, "kind": kind, "value": value, "made_by": "tester", "made_at": timestamp()}
    Path("decision.jsonl").write_text(json.dumps(decision))
    return memeforge.import_decisions("decision.jsonl", workspace=workspace)


def stored_images():
    return len(list(Path(".memeforge/images").glob("*/*")))
