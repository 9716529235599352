"""Compare two captions as text. One changed word makes a new meme, but OCR changes words too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein

from memeforge.meme import Meme
from memeforge.page import Line
from memeforge.stages.text import words

VECTOR_WIDTH = 256
TELLING_LETTERS = 16  # a shorter caption may be only a mark or a sign, or be shared by chance

_NO_CAPTION = 0.5  # how near two memes without captions lie in the search
_SURE = 0.9  # OCR's confidence in a word, under which one of its letters may be wrong
_LETTERS_PER_MISREADING = 5  # shorter words must match exactly: "man" is not "men"


@dataclass(frozen=True, slots=True)
class Caption:
    words: tuple[str, ...]
    joined: str  # the same for captions that differ only in case, spacing and punctuation

    @classmethod
    def of(cls, text: str | None) -> Self:
        found = words(text or "")
        return cls(tuple(found), "".join(found))

    def trigrams(self) -> frozenset[str]:
        letters = folded(self.joined)
        return frozenset(letters[start : start + 3] for start in range(max(len(letters) - 2, bool(letters))))

    def vector(self) -> NDArray[np.float32]:
        """Hashed letter triples, of unit length: near for near captions, whatever their order."""
        letters = np.frombuffer(f"^^{folded(self.joined)}$".encode(), np.uint8).astype(np.uint32)
        hashes = (letters[:-2] << 16 | letters[1:-1] << 8 | letters[2:]) * np.uint32(2654435761)
        counts = np.bincount(hashes >> 24, np.where(hashes & (1 << 23), 1, -1), VECTOR_WIDTH)
        return (counts / max(float(np.linalg.norm(counts)), 1)).astype(np.float32)

    def search_vector(self) -> NDArray[np.float32]:
        """A brief caption lies near to none, and counts for less."""
        weight = min(1, len(self.joined) / TELLING_LETTERS)
        vector = weight * self.vector()
        vector[0] += (1 - weight) * _NO_CAPTION
        return vector


def captions_of(meme: Meme) -> tuple[Caption, ...]:
    """Its caption, and then any that a reviewer replaced, which its reposts still have."""
    return tuple(map(Caption.of, (meme.text, meme.uncorrected_text) if meme.uncorrected_text else (meme.text,)))


def share_found(wanted: Caption, among: Caption) -> float:
    """The share of one caption's letter triples that the other has too."""
    own = wanted.trigrams()
    return len(own & among.trigrams()) / len(own) if own else 1


class Word(NamedTuple):
    text: str
    confidence: float
    line: int  # its index among the lines that were read

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE


def words_in(lines: Sequence[Line]) -> list[Word]:
    return [
        Word(word, confidence, index)
        for index, line in enumerate(lines)
        if line.role == "caption"
        for spelling, confidence in zip(line.text.split(), line.word_confidences, strict=True)
        for word in words(spelling)
    ]


class Difference(NamedTuple):
    """What each of two readings has between two words that they share."""

    a: Sequence[Word]
    b: Sequence[Word]

    @property
    def letters(self) -> tuple[str, str]:
        return "".join(word.text for word in self.a), "".join(word.text for word in self.b)

    @property
    def edits(self) -> int:
        """Letters to change, not counting spaces or look-alikes."""
        a, b = self.letters
        return Levenshtein.distance(a, b, processor=lambda text: folded(text).replace("rn", "m"))

    @property
    def is_slight(self) -> bool:
        """A letter or so in a long word, and no digit."""
        is_number = any(letters.isdigit() for letters in self.letters)
        return not is_number and self.edits <= min(map(len, self.letters)) // _LETTERS_PER_MISREADING

    @property
    def is_misreading(self) -> bool:
        return self.is_slight and not all(word.is_sure for side in self for word in side)


def differences(a: Sequence[Word], b: Sequence[Word]) -> Iterator[Difference]:
    from_a = from_b = 0
    for shared in Indel.editops([word.text for word in a], [word.text for word in b]).as_matching_blocks():
        if from_a < shared.a or from_b < shared.b:
            yield Difference(a[from_a : shared.a], b[from_b : shared.b])
        from_a, from_b = shared.a + shared.size, shared.b + shared.size


def folded(text: str) -> str:
    return text.replace("l", "i").replace("1", "i").replace("0", "o")  # look-alikes; `translate` is slower
