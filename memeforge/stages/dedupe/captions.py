"""Compare two captions as text. One changed word makes a new meme, but OCR changes words too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein

from memeforge.meme import Meme
from memeforge.stages.text import words

# equal: but for case, spacing, punctuation and, in OCR, look-alike letters.
# misread: but for letters that OCR doubted.
# unclear: only the pixels can tell. conflicting: each clearly has a word of its own.
Verdict = Literal["equal", "misread", "unclear", "conflicting", "different"]

VECTOR_WIDTH = 256
_NUMBER = r"\d\d+"
_SURE = 0.97
_DOUBTFUL = 0.8
_LETTERS_PER_MISREADING = 5  # shorter words must match exactly: "man" is not "men"
_MIN_SHARE_FOUND = 0.5
_TELLING_LETTERS, _NO_CAPTION = 16, 0.5
_MARK_LETTERS = 30  # as many as a watermark or an app's screen may add to a picture without a caption


@dataclass(frozen=True, slots=True)
class Caption:
    words: tuple[str, ...]
    joined: str
    confidences: tuple[float, ...] | None  # None for a caption that a dataset or a person gave
    other_text: str = ""  # watermarks and doubtful lines, joined

    @classmethod
    def of(cls, meme: Meme) -> Self:
        if meme.text_source != "ocr" or meme.page is None:
            given = words(meme.uncorrected_text or meme.text or "")  # its copies still have the uncorrected one
            return cls(tuple(given), "".join(given), None)
        read = [
            (word, confidence)
            for line in meme.page.caption
            for spelling, confidence in zip(line.text.split(), line.word_confidences, strict=True)
            for word in words(spelling)
        ]
        others = "".join(word for line in meme.page.lines if line.role != "caption" for word in words(line.text))
        found = tuple(word for word, _ in read)
        return cls(found, "".join(found), tuple(confidence for _, confidence in read), others)

    @property
    def given(self) -> bool:
        return self.confidences is None

    def vector(self) -> NDArray[np.float32]:
        """Hashed letter triples, of unit length: near for near captions, whatever their order."""
        letters = np.frombuffer(f"^^{_folded(self.joined)}$".encode(), np.uint8).astype(np.uint32)
        hashes = (letters[:-2] << 16 | letters[1:-1] << 8 | letters[2:]) * np.uint32(2654435761)
        counts = np.bincount(hashes >> 24, np.where(hashes & (1 << 23), 1, -1), VECTOR_WIDTH)
        return (counts / max(float(np.linalg.norm(counts)), 1)).astype(np.float32)

    def search_vector(self) -> NDArray[np.float32]:
        """A few letters may be only a mark or a sign, so a brief caption lies near to none, and counts for less."""
        weight = min(1, len(self.joined) / _TELLING_LETTERS)
        vector = weight * self.vector()
        vector[0] += (1 - weight) * _NO_CAPTION
        return vector


@dataclass(frozen=True, slots=True)
class _Difference:
    """What each caption has between two words that they share."""

    a: str
    b: str
    confidence: float  # of the least certain word in it

    @property
    def is_misreading(self) -> bool:
        if self.a.isdigit() and self.b.isdigit():
            return self.a == self.b
        allowed = min(len(self.a), len(self.b)) // _LETTERS_PER_MISREADING if self.confidence < _DOUBTFUL else 0
        return Levenshtein.distance(_folded(self.a), _folded(self.b)) <= min(allowed, 2)

    @property
    def is_conflict(self) -> bool:
        """A crop shortens a word, and OCR skips or adds one, but it seldom puts one clear word for another."""
        shorter, longer = sorted((_folded(self.a), _folded(self.b)), key=len)
        return self.confidence >= _SURE and Indel.distance(shorter, longer) > len(longer) - len(shorter)


def compare(a: Caption, b: Caption) -> Verdict:
    if a.joined == b.joined:
        return "equal"
    if a.given and b.given:
        return "different"
    if _folded(a.joined) == _folded(b.joined) and re.findall(_NUMBER, a.joined) == re.findall(_NUMBER, b.joined):
        return "equal"
    differences = list(_differences(a, b))
    if all(difference.is_misreading for difference in differences):
        return "misread"
    if (
        max(share_found(a, b), share_found(b, a)) < _MIN_SHARE_FOUND
        and min(len(a.joined), len(b.joined)) > _MARK_LETTERS
    ):
        return "different"
    # Words that the other has elsewhere may only have been read in another order.
    own = (found for found in differences if found.a not in b.joined or found.b not in a.joined)
    return "conflicting" if any(found.is_conflict for found in own) else "unclear"


def could_be_a_typo(a: Caption, b: Caption) -> bool:
    """Two people who copy one caption may still differ by a letter in a long word."""
    return all(_Difference(found.a, found.b, 0).is_misreading for found in _differences(a, b))


def share_found(wanted: Caption, among: Caption) -> float:
    """The share of one caption's letters that are in words which the other picture has too."""
    letters = _folded(among.joined + among.other_text)
    found = [word for word in wanted.words if word in among.words or (len(word) > 2 and _folded(word) in letters)]
    return sum(map(len, found)) / len(wanted.joined) if wanted.joined else 1


def _differences(a: Caption, b: Caption) -> Iterator[_Difference]:
    from_a = from_b = 0
    for shared in Indel.editops(a.words, b.words).as_matching_blocks():
        in_a, in_b = slice(from_a, shared.a), slice(from_b, shared.b)
        if a.words[in_a] or b.words[in_b]:
            confidences = (*(a.confidences or ())[in_a], *(b.confidences or ())[in_b])
            yield _Difference("".join(a.words[in_a]), "".join(b.words[in_b]), min(confidences, default=1))
        from_a, from_b = shared.a + shared.size, shared.b + shared.size


def _folded(text: str) -> str:
    return text.replace("l", "i").replace("1", "i").replace("0", "o")  # look-alikes; `translate` is slower
