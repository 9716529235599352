"""Say what, if anything, tells two memes apart."""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from memeforge.stages.dedupe.aligned import Aligned, aligned_by_scene, aligned_whole, colour_gap
from memeforge.stages.dedupe.candidate import Candidate
from memeforge.stages.dedupe.captions import TELLING_LETTERS, share_found
from memeforge.stages.dedupe.lettering import Change
from memeforge.stages.dedupe.preference import Cleaner, cleaner_of
from memeforge.stages.dedupe.symbols import has_a_symbol

# same: duplicates, if enough of their regions agree. The last two wait for OCR: of one image, and of both.
Finding = Literal[
    "same", "crop", "added_text", "doubtful_text", "symbol", "other_caption", "other_image", "one_image", "unread"
]
NOT_RELATED = ("other_caption", "other_image")

_PLAINLY_ONE_IMAGE, _PARTLY_ONE_IMAGE = 0.75, 0.35  # agreement outside the text
_WORTH_READING = 0.45  # agreement before the text is masked
_A_WATERMARK = 0.015  # of an image; another caption changes more
_TRIMMED = 0.04  # of an image, which leaves no room for a line of text
_MAX_UNSHARED = 0.23  # of a scene, beyond which people call a repost a crop
_MIN_SHARED_TEXT = 0.6  # a template's own signs, or a common phrase, make up less of a meme's text
_MOSTLY_SHARED_TEXT = 0.8  # two jokes on one template share less
_SAME_BLANK = 3  # levels of colour
_A_SIGN = 8  # letters


class Promise(IntEnum):
    """Why two memes are compared. The more promise, the less their pixels must show before OCR reads them."""

    LOOKS = auto()  # their captions have little in common
    CAPTIONS = auto()
    LIKELY = auto()  # their captions and features are both alike


class Fit(NamedTuple):
    """It depends on no setting, so it is cached for all."""

    finding: Finding
    agreement: float = 0
    mirrored: bool = False
    cleaner: Cleaner | None = None  # of two that are the same, unless they are equal


@dataclass(frozen=True)
class Pair:
    a: Candidate
    b: Candidate
    same_hash: bool
    promise: Promise

    def fit(self) -> Fit:
        a, b = self.a, self.b
        if a.sha256 == b.sha256:
            return Fit(by_captions(a, b), 1)
        if a.is_blank or b.is_blank:
            alike = a.is_blank and b.is_blank and colour_gap(a, b) <= _SAME_BLANK
            return Fit(by_captions(a, b), 1) if alike else Fit("other_image")
        aligned = aligned_whole(a, b, self.same_hash)
        if aligned and self._hides_no_text(aligned) and aligned.is_unchanged():
            return _fit_of(aligned, by_captions(a, b))
        is_read = a.page is not None and b.page is not None
        if (self.promise == Promise.LOOKS or not is_read) and not self._is_worth_reading(aligned):
            return Fit("other_image")
        if not is_read:
            return Fit("unread")
        aligned = aligned_by_scene(a, b, aligned)
        if aligned is None or not _shows_one_image(aligned):
            return Fit("other_image")
        finding = by_captions(a, b)
        return _fit_of(aligned, _by_images(aligned) if finding == "same" else finding)

    def _is_worth_reading(self, aligned: Aligned | None) -> bool:
        if self.promise == Promise.LIKELY:
            return True
        if aligned is None or aligned.agreement < _WORTH_READING:
            return False
        return self.promise == Promise.CAPTIONS or bool(aligned.overlay.changed.mean() < _A_WATERMARK)

    def _hides_no_text(self, aligned: Aligned) -> bool:
        """Neither beyond the other's edges, nor in print too fine for a thumbnail. Equal captions vouch for that."""
        a, b = self.a.captions[0], self.b.captions[0]
        if max(aligned.overlay.outside()) <= _TRIMMED:
            return a.joined == b.joined or not aligned.is_reduced
        return a.joined == b.joined and len(a.joined) >= TELLING_LETTERS and aligned.unshared <= _MAX_UNSHARED


def by_captions(a: Candidate, b: Candidate) -> Finding:
    """For two memes of one image. Given captions that differ decide only where the image does not show them."""
    if not (a.is_given and b.is_given) or any(one.joined == other.joined for one in a.captions for other in b.captions):
        return "same"
    if a.page is None or b.page is None:
        return "one_image"
    if a.shows_its_caption or b.shows_its_caption:
        return "same"
    # Both captions hold the little that the image shows: the rest may be another engine's noise.
    signs = (side for side in (a, b) if len(side.reading.joined) >= _A_SIGN)
    partly_shown = sum(share_found(side.reading, side.captions[0]) >= _MIN_SHARED_TEXT for side in signs)
    return "doubtful_text" if partly_shown == 2 else "other_caption"


def _shows_one_image(aligned: Aligned) -> bool:
    """Smooth shapes agree in part by chance, and a template with other insets does too."""
    if aligned.agreement >= _PLAINLY_ONE_IMAGE:
        return True
    return (
        aligned.agreement >= _PARTLY_ONE_IMAGE
        and aligned.lettering.shared() >= _MIN_SHARED_TEXT
        and aligned.shares_keypoints()
    )


def _fit_of(aligned: Aligned, finding: Finding) -> Fit:
    cleaner = cleaner_of(aligned) if finding in ("same", "one_image") else None
    return Fit(finding, aligned.agreement, aligned.is_mirrored, cleaner)


def _by_images(aligned: Aligned) -> Finding:
    change = aligned.lettering.change()
    is_crop = aligned.unshared > _MAX_UNSHARED
    if change == Change.NONE:
        return "crop" if is_crop else "symbol" if has_a_symbol(aligned) else "same"
    shared = aligned.lettering.shared()
    if change >= Change.REWORDED:  # a confounder changes the words alone
        retold = is_crop or (change == Change.REWORDED and aligned.lettering.is_in_another_font())
        return "doubtful_text" if retold and shared >= _MOSTLY_SHARED_TEXT else "other_caption"
    if shared < _MIN_SHARED_TEXT:
        return "other_caption"
    return "added_text" if change == Change.EXTENDED else "doubtful_text"
