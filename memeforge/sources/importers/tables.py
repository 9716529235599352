"""Read a manifest file as numbered records."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memeforge.errors import MemeforgeError

SUFFIXES = (".jsonl", ".ndjson")


def records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise MemeforgeError(f"{path} is not UTF-8 text. Save it as UTF-8 and add it again.") from error
    for number, line in enumerate(text.split("\n"), 1):  # not splitlines: a caption may hold U+2028
        if line.strip():
            yield number, _record(line, f"{path}, line {number}")


def _record(line: str, where: str) -> dict[str, Any]:
    try:
        record = json.loads(line, parse_constant=lambda _: None)  # pandas users write NaN for "none"
        json.dumps(record, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise MemeforgeError(
            f"{where} is not valid JSON ({error.msg}, at column {error.colno}). Each line must be one whole object."
        ) from error
    except UnicodeEncodeError as error:
        raise MemeforgeError(f"{where} holds half of an escaped emoji. Complete or remove it.") from error
    if not isinstance(record, dict):
        raise MemeforgeError(f'{where} must be one object, such as {{"image": "a.png", "text": "..."}}.')
    return record
