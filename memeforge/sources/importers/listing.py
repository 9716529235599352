"""What a path on disk says it holds, before any picture is opened."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memeforge.errors import MemeforgeError
from memeforge.meme import TEST, TRAIN, VALIDATION
from memeforge.workspace.records import SourceKind

RawLabel = int | str | tuple[int | str, ...] | None

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}
HATEFUL_MEMES_SPLITS = ("dev_seen", "dev_unseen", "test_seen", "test_unseen")


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    name: str  # of the picture, with nothing in it about this machine
    manifest: str = ""  # empty for a picture found in a folder
    line: int = 0
    source_id: str | None = None
    split: str | None = None
    text: str | None = None
    label: RawLabel = None
    url: str | None = None
    page_url: str | None = None
    license: str | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return f"{self.manifest}, line {self.line}"


@dataclass(frozen=True)
class Listing:
    name: str
    kind: SourceKind
    folder: Path
    rows: list[Row]
    notes: tuple[str, ...] = ()


def split_name(given: str) -> str:
    """A split's name in a form that `datasets` accepts."""
    name = "_".join(re.findall(r"[a-z0-9]+", given.lower()))
    if name in ("", "all"):
        raise MemeforgeError(f"{given!r} cannot name a split. Use a name such as train, validation or test.")
    return _SPLIT_WORDS.get(name, name)


def split_of_file(path: Path) -> str | None:
    """The split that a name such as `val.jsonl` or `memes_train.jsonl` speaks of."""
    words = re.findall(r"[a-z]+", path.stem.lower())
    if "_".join(words) in HATEFUL_MEMES_SPLITS:
        return "_".join(words)
    splits = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None
