"""Understand the columns of a manifest."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from memeforge.errors import MemeforgeError
from memeforge.sources.importers.listing import RawLabel, Row, split_name, split_of_file
from memeforge.sources.importers.tables import records

# For each role, the column names that are recognised, in order of preference.
COLUMNS = {
    "image": (
        "image",
        "img",
        "image_path",
        "img_path",
        "file_name",
        "filename",
        "image_name",
        "file",
        "path",
    ),
    "id": ("id", "meme_id", "image_id"),
    "text": ("text", "caption", "transcription", "ocr_text"),
    "label": ("label", "labels", "class"),
    "split": ("split",),
    "url": ("url", "image_url"),
    "page_url": ("page_url",),
    "license": ("license", "licence"),
}
_PICTURE_FOLDERS = ("", "images", "img", "imgs")


def read_manifest(path: Path) -> Iterator[Row]:
    numbered = [(line, {_column(key): value for key, value in record.items()}) for line, record in records(path)]
    numbered = [(line, record) for line, record in numbered if not all(map(_is_blank, record.values()))]
    present = {key for _, record in numbered for key in record}
    roles = {role: next((name for name in names if name in present), "") for role, names in COLUMNS.items()}
    if numbered and not roles["image"]:
        raise MemeforgeError(
            f"{path} has no column for the picture's file. It has {', '.join(sorted(present))}; "
            f"name one of them {', '.join(COLUMNS['image'][:2])} or file_name."
        )
    for line, record in numbered:
        try:
            yield _row(path, line, {role: record.pop(name, None) for role, name in roles.items()}, record)
        except (ValueError, MemeforgeError) as error:
            raise MemeforgeError(f"{path}, line {line}: {error}") from error


@cache
def _column(key: str) -> str:
    return re.sub(r"\W+", "_", key.strip().lower()) or "unnamed"


def _row(manifest: Path, line: int, values: dict[str, Any], others: dict[str, Any]) -> Row:
    label = _label(values.pop("label"))
    given = {role: _text(role, value) for role, value in values.items()}
    listed = (given["image"] or "").replace("\\", "/")
    return Row(
        path=_find_picture(manifest.parent, listed),
        name=Path(listed).name if PureWindowsPath(listed).anchor or ".." in listed else listed,
        manifest=manifest.name,
        line=line,
        source_id=given["id"],
        split=split_name(given["split"]) if given["split"] else split_of_file(manifest),
        text=given["text"],
        label=label,
        url=given["url"],
        page_url=given["page_url"],
        license=given["license"],
        meta=others,
    )


def _find_picture(folder: Path, listed: str) -> Path:
    places = (folder / inner / listed for inner in _PICTURE_FOLDERS)
    return next((place for place in places if place.is_file()), folder / listed)


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(role: str, value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError(f"its {role} must be text, but is a {'list' if isinstance(value, list) else 'mapping'}.")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # a spreadsheet turns the id 7 into 7.0
    return None if _is_blank(value) else str(value).strip()


def _label(value: Any) -> RawLabel:
    if not isinstance(value, list):
        return _class(value)
    classes = [found for item in value if (found := _class(item)) is not None]
    if set(classes) <= {0, 1} and len(classes) > len(set(classes)):
        raise ValueError(f"its label {value} looks like one flag for each class. List the classes' names instead.")
    return tuple(classes)


def _class(value: Any) -> int | str | None:
    if isinstance(value, bool):
        return int(value)
    name = _text("label", value)
    if name is None or not re.fullmatch(r"-?\d+(\.\d*)?", name):
        return name
    if float(name) < -1 or not float(name).is_integer():
        raise ValueError(f"its label {name} is not a class. Use a name, a number from 0 up, or -1 for none.")
    return None if float(name) == -1 else int(float(name))
