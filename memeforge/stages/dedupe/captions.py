"""Do two memes carry the same caption? One changed word means no."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein

from memeforge.meme import Meme
from memeforge.stages.text import words

VECTOR_WIDTH = 256
_LETTERS_PER_MISREADING = 6  # shorter words must match exactly: "man" is not "men"
_LOOKALIKES = str.maketrans("l10", "iio")
_HELD_OUT_OVERLAP = 0.8


@dataclass(frozen=True, slots=True)
class Caption:
    words: tuple[str, ...]
    given: bool
    incidental: frozenset[str]

    @classmethod
    def of(cls, meme: Meme) -> Self:
        return cls(tuple(words(meme.text or "")), meme.text_source == "given", frozenset(words(meme.incidental_text)))

    def vector(self) -> NDArray[np.float32]:
        """Hashed letter triples, of unit length: near for near captions, whatever their order."""
        essential = "".join(word for word in self.words if word not in self.incidental)
        letters = np.frombuffer(f"^^{_folded(essential)}$".encode(), np.uint8).astype(np.uint32)
        hashes = (letters[:-2] << 16 | letters[1:-1] << 8 | letters[2:]) * np.uint32(2654435761)
        counts = np.bincount(hashes >> 24, np.where(hashes & (1 << 23), 1, -1), VECTOR_WIDTH)
        return (counts / max(float(np.linalg.norm(counts)), 1)).astype(np.float32)


def same_caption(a: Caption, b: Caption) -> bool:
    """Given captions may differ in case, spacing and punctuation; OCR may also misread a letter."""
    if "".join(a.words) == "".join(b.words):
        return True
    return not (a.given and b.given) and _same_but_for_misreading(a, b)


def could_be_same_caption(a: Caption, b: Caption) -> bool:
    """The looser test against held-out memes, where a missed copy does more harm than a lost row."""
    if _same_but_for_misreading(a, b):
        return True
    if a.given and b.given:
        return False
    # OCR reads panels in another order than a person, misses a word, or adds text from the scene.
    fewer, more = sorted((_share_found(a, b), _share_found(b, a)))
    return more >= _HELD_OUT_OVERLAP and fewer >= _HELD_OUT_OVERLAP / 2


def _same_but_for_misreading(a: Caption, b: Caption) -> bool:
    incidental = a.incidental | b.incidental
    only_a: list[str] = []
    only_b: list[str] = []
    for step in Indel.opcodes(a.words, b.words):
        if step.tag == "equal":
            if not _explained(only_a, only_b, incidental):
                return False
            only_a, only_b = [], []
        else:
            only_a += a.words[step.src_start : step.src_end]
            only_b += b.words[step.dest_start : step.dest_end]
    return _explained(only_a, only_b, incidental)


def _explained(only_a: list[str], only_b: list[str], incidental: frozenset[str]) -> bool:
    essential = ("".join(word for word in run if word not in incidental) for run in (only_a, only_b))
    return _misread("".join(only_a), "".join(only_b)) or _misread(*essential)


def _misread(a: str, b: str) -> bool:
    if a.isdigit() and b.isdigit():
        return a == b
    allowed = min(1, min(len(a), len(b)) // _LETTERS_PER_MISREADING)
    return Levenshtein.distance(_folded(a), _folded(b), score_cutoff=allowed) <= allowed


def _share_found(wanted: Caption, among: Caption) -> float:
    """The share of one caption's letters that are in words which the other has too."""
    joined = _folded("".join(among.words) + " ".join(among.incidental))
    essential = [word for word in wanted.words if word not in wanted.incidental]
    found = [word for word in essential if word in among.words or (len(word) > 3 and _folded(word) in joined)]
    return sum(map(len, found)) / max(1, sum(map(len, essential)))


def _folded(text: str) -> str:
    return text.translate(_LOOKALIKES)
