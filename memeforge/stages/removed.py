"""Keep out reposts of memes that were removed for good.

A removed meme leaves only a likeness, from which neither picture nor caption can be shown. Without its
thumbnail the test is looser than dedupe's, and errs on the side of dropping.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Drop, Meme, derive_id
from memeforge.stages.dedupe.captions import VECTOR_WIDTH, Caption

_HEAD = np.dtype([("phash", "<u8"), ("words", "S16"), ("given", "?"), ("caption", "<f2", VECTOR_WIDTH)])
_SAME_HASH = 8
_NEAR_HASH, _NEAR_FEATURES = 24, 0.8  # what a crop or a frame leaves; trusted only under a matching caption
_NEAR_CAPTION = 0.9


def likeness(meme: Meme, fingerprint: Fingerprint) -> bytes:
    caption = Caption.of(meme)
    head = np.array((fingerprint.phash, _digest(caption), caption.given, caption.vector()), _HEAD)
    return head.tobytes() + fingerprint.features.tobytes()


def without_reposts(
    memes: Sequence[Meme], fingerprint_of: Callable[[str], Fingerprint], removed: Sequence[tuple[bytes, bool]]
) -> Iterator[Meme | Drop]:
    """`removed` pairs each likeness with whether its features came from today's CNN."""
    if not removed:
        yield from memes
        return
    heads = np.frombuffer(b"".join(stored[: _HEAD.itemsize] for stored, _ in removed), _HEAD)
    vectors = heads["caption"].astype(np.float32)

    def is_repost(meme: Meme) -> bool:
        caption, fingerprint = Caption.of(meme), fingerprint_of(meme.sha256)
        distances = np.bitwise_count(heads["phash"] ^ np.uint64(fingerprint.phash))
        misread = (vectors @ caption.vector() >= _NEAR_CAPTION) & ~(heads["given"] & caption.given)
        for index in np.flatnonzero(((heads["words"] == _digest(caption)) | misread) & (distances <= _NEAR_HASH)):
            stored, comparable = removed[int(index)]
            features = np.frombuffer(stored, np.float16, offset=_HEAD.itemsize).astype(np.float32)
            alike = comparable and bool(caption.words) and features @ fingerprint.features >= _NEAR_FEATURES
            if alike or distances[index] <= _SAME_HASH:
                return True
        return False

    yield from (Drop(meme, "filter", "removed") if is_repost(meme) else meme for meme in memes)


def _digest(caption: Caption) -> bytes:
    return derive_id("".join(caption.words)).encode()
