"""JSON files that describe a stored folder and carry a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from memeforge.errors import MemeforgeError

R = TypeVar("R", bound=BaseModel)


def read_record(path: Path, kind: type[R], what: str, remedy: str) -> R:
    known = kind.model_fields["format_version"].default
    try:
        document = json.loads(path.read_bytes())
        if (found := document["format_version"]) > known:
            raise MemeforgeError(
                f"{path.parent} has format {found}, and this memeforge knows up to {known}. Upgrade memeforge."
            )
        return kind.model_validate(document)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise MemeforgeError(f"{path.parent} is not {what}: it has no readable {path.name}. {remedy}") from error


def write_record(path: Path, record: BaseModel) -> None:
    path.write_bytes(record.model_dump_json(indent=2).encode() + b"\n")
