"""Confirm or reject one proposed pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Meme
from memeforge.stages.dedupe import pictures
from memeforge.stages.dedupe.captions import Caption, could_be_same_caption, same_caption
from memeforge.stages.dedupe.settings import DedupeSettings

_HELD_OUT_SLACK = 0.1  # taken off both picture thresholds


@dataclass(frozen=True, slots=True)
class Candidate:
    meme: Meme
    fingerprint: Fingerprint
    caption: Caption


def match(a: Candidate, b: Candidate, settings: DedupeSettings) -> dict[str, Any] | None:
    """The evidence that picture and caption both match, or None."""
    identical = a.meme.sha256 == b.meme.sha256
    held_out = a.meme.protected or b.meme.protected
    # What OCR reads from the very same file cannot tell it from its twin.
    if not identical or (a.caption.given and b.caption.given):
        captions_match = could_be_same_caption if held_out else same_caption
        if not captions_match(a.caption, b.caption):
            return None
    if identical:
        return {"identical_picture": True}
    return _picture_match(a.fingerprint, b.fingerprint, settings, _HELD_OUT_SLACK if held_out else 0)


def _picture_match(a: Fingerprint, b: Fingerprint, settings: DedupeSettings, slack: float) -> dict[str, Any] | None:
    similarity = float(a.features.astype(np.float32) @ b.features.astype(np.float32))
    distance = pictures.hash_distance(a, b)
    evidence = {"similarity": round(similarity, 3), "hash_distance": distance}
    if similarity < settings.min_similarity - slack:
        return None
    if pictures.is_blank(a) or pictures.is_blank(b):
        return evidence if pictures.is_blank(a) and pictures.is_blank(b) and pictures.same_colour(a, b) else None
    if distance <= settings.max_hash_distance:
        return evidence
    agreement = pictures.agreement(a, b)
    return {**evidence, "agreement": round(agreement, 3)} if agreement >= settings.min_agreement - slack else None
