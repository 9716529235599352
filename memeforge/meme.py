"""The records that flow through every stage."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path
from typing import Any, Literal, Self

from memeforge.errors import Rejected
from memeforge.page import Page

Label = str | tuple[str, ...]  # a class name, or several in a multi-label set
Rights = Literal["yes", "no", "unknown"]

TRAIN, VALIDATION, TEST = "train", "validation", "test"

_NO_DERIVATIVES = re.compile(r"(?<![a-z])nd(?![a-z])|no.?deriv", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Meme:
    """A picture, its caption, its label and where it came from."""

    id: str
    source: str = ""
    source_id: str = ""
    path: Path = Path()  # where the picture can be read
    sha256: str = ""
    width: int = 0
    height: int = 0
    text: str | None = None  # None until someone gives it or OCR reads it
    text_source: Literal["given", "ocr", "review", "drawn"] | None = None
    uncorrected_text: str | None = None  # its source's caption, where a reviewer has replaced that
    page: Page | None = None  # what OCR found, if it read the picture
    label: Label | None = None
    weak_label: Label | None = None
    weak_score: float | None = None
    label_source: str | None = None
    certainty: float | None = None  # the teacher's, also where it abstained
    keep: bool | None = None  # as a reviewer decided
    apart_from: frozenset[str] = frozenset()  # memes that a reviewer said this is not a copy of
    given_splits: tuple[str, ...] = ()  # as its source names them
    split: str | None = None
    protected: bool = False  # in a validation or test split that its source gave
    parent_id: str | None = None
    augmentation: str | None = None
    url: str | None = None
    page_url: str | None = None
    queries: tuple[str, ...] = ()
    query_labels: tuple[str, ...] = ()  # one for each labelled query that found it
    license: str | None = None
    redistributable: Rights = "unknown"
    meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Drop:
    """Why a meme is not in a version."""

    meme: Meme
    stage: str
    reason: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    duplicate_of: str | None = None

    @classmethod
    def rejected(cls, meme: Meme, stage: str, rejection: Rejected) -> Self:
        return cls(meme, stage, rejection.reason, {"detail": rejection.detail})


@dataclass(frozen=True)
class Outcome:
    kept: list[Meme]
    dropped: list[Drop]

    @classmethod
    def of(cls, results: Iterable[Meme | Drop]) -> "Outcome":
        results = list(results)
        return cls([r for r in results if isinstance(r, Meme)], [r for r in results if isinstance(r, Drop)])


@dataclass(frozen=True, slots=True)
class Assignment:
    """The side that a meme was given in an earlier build."""

    split: str
    kept: bool  # false for a duplicate, which took the side of the copy that was kept


class Precedence(IntEnum):
    """What a meme's history says about which of its duplicates to keep. The lowest stays."""

    EXCLUDED = auto()  # it stands for its group, so that no duplicate takes its place
    HELD_OUT_BEFORE = auto()
    KEPT_BEFORE = auto()
    SEEN_BEFORE = auto()
    NEW = auto()

    @classmethod
    def of(cls, meme: Meme, earlier: Assignment | None) -> "Precedence":
        if meme.keep is False:
            return cls.EXCLUDED
        if earlier is None or not earlier.kept:
            return cls.NEW if earlier is None else cls.SEEN_BEFORE
        return cls.KEPT_BEFORE if earlier.split == TRAIN else cls.HELD_OUT_BEFORE


@dataclass(frozen=True, slots=True)
class Link:
    """Two memes, by id, that are both kept and belong in one split."""

    a: str
    b: str
    relation: Literal["duplicate", "relative", "template"]  # duplicates both stay only in given held-out splits
    evidence: Mapping[str, Any] = field(default_factory=dict)


def meme_of(result: Meme | Drop) -> Meme:
    return result.meme if isinstance(result, Drop) else result


def derive_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def trace_of(meme: Meme) -> str:
    """A hash by which to know a meme in another version. Its id would not do: two workspaces may share one."""
    return derive_id(meme.sha256, meme.text or "")


def forbids_derivatives(meme: Meme) -> bool:
    return bool(meme.license and _NO_DERIVATIVES.search(meme.license))


def strictest(rights: Iterable[Rights]) -> Rights:
    return min(rights, key=("no", "unknown", "yes").index)


def names_in(label: Label | None) -> tuple[str, ...]:
    return () if label is None else (label,) if isinstance(label, str) else label
