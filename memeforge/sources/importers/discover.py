"""Tell what kind of dataset a path is, and list it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memeforge.errors import MemeforgeError
from memeforge.meme import VALIDATION
from memeforge.sources.importers import tables
from memeforge.sources.importers.listing import HATEFUL_MEMES_SPLITS, Listing, Row, split_of_file
from memeforge.sources.importers.manifest import read_manifest

HATEFUL_MEMES = "hateful-memes"

_PICTURE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".gif", ".bmp"),
    *(".tif", ".tiff", ".avif", ".heic", ".heif"),
}
_UNREAD_SUFFIXES = {".csv", ".tsv", ".json", ".xlsx", ".parquet", ".zip", ".txt"}
_ONLY_JSON_LINES = "Captions and labels come from JSON Lines manifests (.jsonl)."
_GENERIC_STEMS = {"manifest", "metadata", "labels", "annotations", "data"}
_HATEFUL_MEMES_PICTURE = re.compile(r"img/\d{5}\.png")


def discover(path: Path) -> Listing:
    if not path.exists():
        raise MemeforgeError(f"{path} does not exist. Give a folder, a picture or a JSON Lines manifest.")
    if path.is_dir():
        return _folder(path)
    if path.suffix.lower() in tables.SUFFIXES:
        generic = split_of_file(path) or path.stem.lower() in _GENERIC_STEMS
        return _manifests(path.resolve().parent.name if generic else path.stem, [path])
    if path.suffix.lower() in _UNREAD_SUFFIXES:
        raise MemeforgeError(f"{path} is not a kind of file that memeforge reads. {_ONLY_JSON_LINES}")
    return Listing(path.resolve().parent.name, "folder", path.parent, [Row(path, _printable(path.name))])


def _folder(folder: Path) -> Listing:
    files = list(_files_under(folder))
    name = folder.resolve().name
    manifests = [file for file in files if file.suffix.lower() in tables.SUFFIXES]
    homes = sorted({manifest.parent for manifest in manifests})
    if folder in homes or len(homes) == 1:  # an archive often unpacks into one more folder
        return _manifests(name, [manifest for manifest in manifests if manifest.parent == homes[0]])
    if homes:
        raise MemeforgeError(f"{folder} holds several datasets: {homes[0]}, {homes[1]}. Give one at a time.")
    pictures = [file for file in files if file.suffix.lower() in _PICTURE_SUFFIXES or not file.suffix]
    if not pictures:
        raise MemeforgeError(f"{folder} holds no pictures and no JSON Lines manifest.")
    rows = [Row(file, _printable(file.relative_to(folder).as_posix())) for file in pictures]
    unread = [file.name for file in files if file.suffix.lower() in _UNREAD_SUFFIXES]
    notes = (f"{unread[0]} was not read. {_ONLY_JSON_LINES}",) if unread else ()
    return Listing(name, "folder", folder, rows, notes)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _manifests(name: str, manifests: list[Path]) -> Listing:
    rows = [row for manifest in manifests for row in read_manifest(manifest)]
    folder = manifests[0].parent
    if not rows:
        raise MemeforgeError(f"{manifests[0]} has no rows.")
    if any(row.split in HATEFUL_MEMES_SPLITS for row in rows) or all(
        _HATEFUL_MEMES_PICTURE.fullmatch(row.name) for row in rows
    ):
        return Listing(HATEFUL_MEMES, "hateful-memes", folder, [_as_hateful_meme(row) for row in rows])
    return Listing(name, "manifest", folder, rows)


def _as_hateful_meme(row: Row) -> Row:
    """Releases differ: ids are numbers or padded strings, and the first calls dev_seen `dev`."""
    padded = row.source_id.zfill(5) if row.source_id and row.source_id.isdigit() else row.source_id
    return replace(row, source_id=padded, split="dev_seen" if row.split == VALIDATION else row.split)
