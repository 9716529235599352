"""The meaning of one cell of a manifest. A ValueError says what is wrong with it."""

import ast
import json
import math
import re
from typing import Any

from memeforge.sources.importers.listing import RawLabel

_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "-"}
_TRUTH = {"false": 0, "true": 1}


def is_blank(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, str) and not value.strip())
        or (isinstance(value, float) and math.isnan(value))
    )


def text(role: str, value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise ValueError(f"its {role} must be text, but is a {'list' if isinstance(value, list) else 'mapping'}.")
    if is_blank(value):
        return None
    written = str(value).strip()
    # A spreadsheet turns the id 7 into 7.0.
    return re.sub(r"^(\d+)\.0$", r"\1", written) if role == "id" or isinstance(value, float) else written


def label(value: Any, column: str) -> RawLabel:
    """In a column named `labels`, semicolons, bars or commas divide a list."""
    if isinstance(value, str) and value.strip().startswith("["):
        value = _written_list(value.strip())
    elif isinstance(value, str) and column == "labels" and (mark := next((m for m in ";|," if m in value), None)):
        value = value.split(mark)
    if not isinstance(value, list):
        return _class(value)
    classes = [found for item in value if (found := _class(item)) is not None]
    if set(classes) <= {0, 1} and len(classes) > len(set(classes)):
        raise ValueError(f"its label {value} looks like one flag for each class. List the classes' names instead.")
    return tuple(classes)


def other(value: Any) -> Any:
    """A value of any other column, in a form that JSON can hold."""
    return None if is_blank(value) else json.loads(json.dumps(value, default=str))


def _written_list(cell: str) -> Any:
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, MemoryError, RecursionError):
        raise ValueError(f'its label {cell} is not a whole list. Write it as ["one", "two"].') from None


def _class(value: Any) -> int | str | None:
    name = text("label", value)
    if name is None or name.lower() in _NO_LABEL:
        return None
    if not re.fullmatch(r"[-+]?\d+([.,]\d*)?([eE][-+]\d\d?)?", name):
        return _TRUTH.get(name.lower(), name)
    number = float(name.replace(",", "."))
    if number < -1 or not number.is_integer():
        raise ValueError(f"its label {name} is not a class. Use a name, a number from 0 up, or -1 for none.")
    return None if number == -1 else int(number)
