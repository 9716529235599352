"""Which copy of a meme to keep."""

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Meme, Precedence

_SHARP_ENOUGH = 1000**2  # pixels; more are as likely to be an enlargement
_GREY = 2


def preference(meme: Meme, fingerprint: Fingerprint, precedence: Precedence) -> tuple[object, ...]:
    """Lowest first: held out by its source, kept before, seen before, labelled, captioned, and then the best."""
    known = (meme.label is None, meme.text_source != "review", meme.text_source == "ocr")
    return (not meme.protected, precedence, *known, -_quality(meme, fingerprint), meme.id)


def _quality(meme: Meme, fingerprint: Fingerprint) -> float:
    """The pixels of the meme itself, less for each sign that it has been reposted."""
    share = fingerprint.frame.area * (1 if meme.page else fingerprint.core.area)  # OCR tells a screenshot better
    quality = min(meme.width * meme.height * share, _SHARP_ENOUGH) * share**4 * fingerprint.crispness**0.5
    roles = {line.role for line in meme.page.lines} if meme.page else set()
    for blemished, factor in (
        (meme.page is not None and meme.page.mirrored, 0.1),
        ("interface" in roles, 0.1),
        (fingerprint.saturation < _GREY, 0.3),
        ("watermark" in roles, 0.7),
    ):
        quality *= factor if blemished else 1
    return float(quality)
