"""What is known of each proposed pair. Comparing pixels is slow, so it is shared out, and cached."""

import hashlib
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Protocol, TypeVar

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Meme
from memeforge.parallel import Job
from memeforge.stages.dedupe.captions import Caption, Verdict
from memeforge.stages.dedupe.match import Candidate, Evidence, Fit, Pair, verdict_on
from memeforge.stages.dedupe.settings import DedupeSettings
from memeforge.workspace.cache import Cache

T = TypeVar("T")
R = TypeVar("R")

_CODE_VERSION = 1  # of all that `Pair.fit` runs
_KIND = f"pair/{_CODE_VERSION}"
_STORED = struct.Struct("<dd??")
_RECENT_PAIRS = 2**16  # the search comes back to those of a block


class Runs(Protocol):
    @property
    def cache(self) -> Cache: ...

    def map(self, job: Job[T, R], items: Iterable[T], count: int) -> Iterator[R]: ...


class Pairs:
    """Memes are known by their rows."""

    def __init__(
        self,
        memes: Sequence[Meme],
        captions: Sequence[Caption],
        fingerprint_of: Callable[[str], Fingerprint],
        settings: DedupeSettings,
        runner: Runs,
    ) -> None:
        self._memes, self._captions, self._settings, self._runner = memes, captions, settings, runner
        self._candidate = lru_cache(512)(
            lambda row: Candidate(memes[row], captions[row], fingerprint_of(memes[row].sha256))
        )
        self._digest = cache(lambda row: self._candidate(row).digest())
        self._verdict = lru_cache(_RECENT_PAIRS)(self._by_text)
        self._settled: dict[tuple[int, int], Evidence | None] = {}

    def same(self, row: int, other: int) -> bool | None:
        """None until `settle` has compared their pixels."""
        if not self._verdict(row, other):
            return False
        if (row, other) not in self._settled:
            self._recall(row, other)
        return self._settled[row, other] is not None if (row, other) in self._settled else None

    def settle(self, open_pairs: Mapping[int, Sequence[int]]) -> list[int]:
        """Compare each row with these others, as far as the first that it matches. Return the rows that have one."""
        asked = ([self._pair(row, other) for other in others] for row, others in open_pairs.items())
        measured, matched = [], []
        answers = self._runner.map(_fitting, asked, len(open_pairs))
        for (row, others), fits in zip(open_pairs.items(), answers, strict=True):
            for other, fit in zip(others, fits, strict=False):
                pair = self._pair(row, other)
                self._settled[row, other] = pair.evidence(fit)
                measured.append((_KIND, self._key(row, other, pair), _STORED.pack(*fit)))
            matched += [row] * fits[-1].same
        self._runner.cache.put(measured)
        return matched

    def evidence(self, row: int, other: int) -> Evidence:
        found = self._settled[row, other]
        assert found is not None
        return found

    def _in_order(self, row: int, other: int) -> tuple[int, int]:
        return (row, other) if self._memes[row].id < self._memes[other].id else (other, row)

    def _by_text(self, row: int, other: int) -> Verdict | None:
        first, second = self._in_order(row, other)
        a, b = self._memes[first], self._memes[second]
        set_apart = a.id in b.apart_from or b.id in a.apart_from
        return None if set_apart else verdict_on(a, b, self._captions[first], self._captions[second])

    def _pair(self, row: int, other: int) -> Pair:
        verdict, (first, second) = self._verdict(row, other), self._in_order(row, other)
        assert verdict is not None
        return Pair(self._candidate(first), self._candidate(second), verdict, self._settings)

    def _key(self, row: int, other: int, pair: Pair) -> str:
        digests = b"".join(map(self._digest, self._in_order(row, other)))
        return hashlib.sha256(digests + f"{pair.verdict}/{pair.same_hash}".encode()).hexdigest()

    def _recall(self, row: int, other: int) -> None:
        """Settle what needs no pixels."""
        if self._memes[row].sha256 == self._memes[other].sha256:
            self._settled[row, other] = {"certainty": 1.0, "identical_picture": True}
        elif not (pair := self._pair(row, other)).is_alike:
            self._settled[row, other] = None
        elif stored := self._runner.cache.find(_KIND, self._key(row, other, pair)):
            fit = Fit(*_STORED.unpack(stored))
            if fit.missed < pair.threshold <= fit.agreement:
                self._settled[row, other] = pair.evidence(fit)


def _fitting(threads: int) -> Callable[[list[Pair]], list[Fit]]:
    def until_a_match(pairs: list[Pair]) -> list[Fit]:
        fits = []
        for pair in pairs:
            fits.append(pair.fit())
            if fits[-1].same:
                break
        return fits

    return until_a_match
