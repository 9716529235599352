"""Confirm or reject one proposed pair."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Meme
from memeforge.parallel import lazy
from memeforge.stages.dedupe.alignment import View, Warp, alignments
from memeforge.stages.dedupe.captions import Caption, Verdict, compare, could_be_a_typo, share_found
from memeforge.stages.dedupe.lettering import Lettering, Placed
from memeforge.stages.dedupe.overlay import Overlay
from memeforge.stages.dedupe.settings import DedupeSettings

Evidence = dict[str, Any]

_HELD_OUT_SLACK = 0.1  # taken off both picture thresholds
_HELD_OUT_SHARE_FOUND = 0.8
_GIVEN_SHARE_FOUND = 0.6
_NO_ROOM_FOR_A_CAPTION = 0.02
_VOUCHING_LETTERS = 12  # a shared caption this long makes up for features that a screenshot has upset
_VOUCHING_SHARE = 0.8
_VOUCHING_SLACK = 0.5
_MAX_UNSHARED = 0.42
_SAME_BLANK, _SAME_GROUND = 3, 30  # levels of colour


@dataclass(frozen=True)
class Candidate:
    meme: Meme
    caption: Caption
    fingerprint: Fingerprint

    @lazy
    def view(self) -> View:
        return View.of(self.fingerprint)

    @lazy
    def is_blank(self) -> bool:
        """Every blank picture has much the same hash and features."""
        return bool(self.fingerprint.thumbnail().std() < 1)

    def digest(self) -> bytes:
        """Of all that `fit` looks at."""
        seen = self.fingerprint
        described = (self.meme.page, self.meme.protected, self.caption, seen.colour, seen.frame, seen.core)
        return hashlib.sha256(repr(described).encode() + seen.jpeg).digest()

    def placed(self, warp: Warp) -> list[Placed]:
        """Its lines, carried by `warp` from its thumbnail to an overlay."""
        if (page := self.meme.page) is None:
            return []
        to_overlay = (warp @ self.view.from_picture(page.width, page.height))[:2]
        # The detector sometimes takes a whole figure for one huge letter.
        lines = (
            line for line in page.lines if line.role != "doubtful" or line.text[2:] or line.width > 3 * line.height
        )
        return [Placed(line, page, np.array(line.box) @ to_overlay[:, :2].T + to_overlay[:, 2]) for line in lines]


def verdict_on(a: Meme, b: Meme, of_a: Caption, of_b: Caption) -> Verdict | None:
    """What the captions say as text, or None if that rules the pair out. This needs no pixels."""
    verdict = compare(of_a, of_b)
    if of_a.given and of_b.given and verdict == "different":
        return "misread" if (a.protected or b.protected) and could_be_a_typo(of_a, of_b) else None
    if a.sha256 == b.sha256:  # what OCR reads from the very same file cannot tell it from its twin
        return verdict
    # A person who copies a caption may correct it, so against a given one the pixels decide.
    return None if verdict == "different" or (verdict == "conflicting" and of_a.given == of_b.given) else verdict


class Fit(NamedTuple):
    """What the pixels say. It is the same for any threshold above `missed` and up to `agreement`."""

    missed: float  # the best agreement among the overlays that fell short
    agreement: float  # of the first that did not
    same: bool
    mirrored: bool


@dataclass(frozen=True)
class Pair:
    a: Candidate
    b: Candidate
    verdict: Verdict
    settings: DedupeSettings

    @property
    def similarity(self) -> float:
        return float(self.a.fingerprint.features.astype(np.float32) @ self.b.fingerprint.features.astype(np.float32))

    @property
    def is_alike(self) -> bool:
        """By their features, and so worth laying on each other."""
        return self.similarity >= self.settings.min_similarity - self._slack - _VOUCHING_SLACK * self._is_vouched

    @property
    def same_hash(self) -> bool:
        return self._distance <= self.settings.max_hash_distance

    @property
    def threshold(self) -> float:
        return self.settings.min_agreement - self._slack

    def fit(self) -> Fit:
        a, b, verdict, missed = self.a, self.b, self.verdict, -math.inf
        for agreement, lettering in _overlays(a, b, self.same_hash):
            if agreement >= self.threshold:
                same = _same_caption(a, b, verdict, lettering) or (self._slack and _could_be_a_leak(a, b, verdict))
                return Fit(missed, agreement, bool(same), bool(lettering.overlay.warp[0, 0] < 0))
            missed = max(missed, agreement)
        return Fit(missed, math.inf, same=False, mirrored=False)

    def evidence(self, fit: Fit) -> Evidence | None:
        """That picture and caption both match, or None."""
        if not fit.same:
            return None
        wording = Indel.normalized_similarity(self.a.caption.joined, self.b.caption.joined)
        return {
            "certainty": round(fit.agreement * (1 + wording) / 2 * (3 + min(1, self.similarity)) / 4, 3),
            "similarity": round(self.similarity, 3),
            "hash_distance": self._distance,
            "agreement": round(fit.agreement, 3),
            "caption_similarity": round(wording, 3),
            "mirrored": fit.mirrored,
        }

    @property
    def _is_vouched(self) -> bool:
        a, b = self.a.caption, self.b.caption
        if min(len(a.joined), len(b.joined)) < _VOUCHING_LETTERS:
            return False
        if self._slack or self.verdict in ("equal", "misread"):
            return True
        return max(share_found(a, b), share_found(b, a)) >= _VOUCHING_SHARE

    @property
    def _slack(self) -> float:
        return _HELD_OUT_SLACK if self.a.meme.protected or self.b.meme.protected else 0

    @property
    def _distance(self) -> int:
        return (self.a.fingerprint.phash ^ self.b.fingerprint.phash).bit_count()


def _overlays(a: Candidate, b: Candidate, same_hash: bool) -> Iterator[tuple[float, Lettering]]:
    """Each way that one picture may lie on the other, and how well they then agree outside their text."""
    colours = max(abs(x - y) for x, y in zip(a.fingerprint.colour, b.fingerprint.colour, strict=True))
    if a.is_blank or b.is_blank:
        if a.is_blank and b.is_blank and colours <= _SAME_BLANK:
            yield 1.0, Lettering(Overlay(a.view.shades, a.view.shades, np.eye(3)), ([], []))
        return
    for warp in alignments(a.view, b.view, same_hash):
        coarse, fine = a, b
        if abs(np.linalg.det(warp)) < 1:
            coarse, fine, warp = b, a, np.linalg.inv(warp)
        overlay = Overlay(coarse.view.shades, fine.view.shades, warp)
        if overlay.unshared <= _MAX_UNSHARED:
            lettering = Lettering(overlay, (coarse.placed(np.eye(3)), fine.placed(np.linalg.inv(warp))))
            agreement = overlay.agreement(lettering.legible(margin=2))
            if agreement is None and colours <= _SAME_GROUND:  # nothing but text, on one colour
                agreement = overlay.agreement(overlay.mask([]))
            yield agreement or 0.0, lettering


def _same_caption(a: Candidate, b: Candidate, verdict: Verdict, lettering: Lettering) -> bool:
    given = [share_found(own.caption, other.caption) for own, other in ((a, b), (b, a)) if own.caption.given]
    if len(given) == 2 or (verdict == "equal" and given and a.caption.joined):
        return True
    if verdict == "equal":
        return not lettering.differs_where_unread()
    if verdict == "misread" and lettering.is_restyled():
        return True
    if not given:
        return lettering.lines_match() and not lettering.differs_where_unread()
    # A given caption has no boxes, so its words that OCR did not find in the other could be anywhere.
    if given[0] < _GIVEN_SHARE_FOUND and lettering.overlay.unshared > _NO_ROOM_FOR_A_CAPTION:
        return False
    return lettering.lines_match() and (given[0] == 1 or not lettering.differs_anywhere())


def _could_be_a_leak(a: Candidate, b: Candidate, verdict: Verdict) -> bool:
    """Against a held-out meme, a missed copy does more harm than a lost row."""
    alike = min(share_found(a.caption, b.caption), share_found(b.caption, a.caption)) >= _HELD_OUT_SHARE_FOUND
    return verdict in ("equal", "misread") or (verdict == "unclear" and alike)
