"""What the workspace database holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from memeforge.meme import Label, Rights
from memeforge.workspace.store import StoredPicture

SourceKind = Literal["hateful-memes", "manifest", "folder", "version", "search"]


@dataclass(frozen=True)
class Source:
    name: str
    kind: SourceKind
    origin: str = ""
    license: str | None = None
    redistributable: Rights = "unknown"
    numbered_classes: tuple[str, ...] = ()
    finished: bool = True
    credit: str | None = None  # whom to name on a dataset card


@dataclass(frozen=True, slots=True)
class Entry:
    """A meme as its source gave it, before any stage."""

    id: str
    source: str
    source_id: str
    picture: StoredPicture | None
    problem: str | None = None
    problem_detail: str | None = None
    text: str | None = None
    label: Label | None = None
    listings: Mapping[str, str | None] = field(default_factory=dict)
    url: str | None = None
    page_url: str | None = None
    license: str | None = None
    redistributable: Rights | None = None
    found_by: Mapping[str, str | None] = field(default_factory=dict)
    meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Sighting:
    source: str
    query: str
    url: str
    page_url: str | None = None
    final_url: str | None = None
    label: str | None = None
    meme_id: str | None = None
    problem: str | None = None
