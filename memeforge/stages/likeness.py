"""Know a meme's reposts once the meme itself is gone: after a takedown, or from inside a trained model's folder.

A likeness can show neither picture nor caption. Without a thumbnail the test is looser than dedupe's, and errs on
the side of calling a meme a repost.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from memeforge.measure.fingerprint import Fingerprint
from memeforge.meme import Drop, Meme, derive_id
from memeforge.stages.dedupe.captions import VECTOR_WIDTH, Caption, captions_of

_HEAD = np.dtype([("phash", "<u8"), ("words", "S16"), ("given", "?"), ("caption", "<f2", VECTOR_WIDTH)])
_SAME_HASH = 8
_NEAR_HASH, _NEAR_FEATURES = 24, 0.8  # what a crop or a frame leaves; trusted only under a matching caption
_NEAR_CAPTION = 0.9


def likeness(meme: Meme, fingerprint: Fingerprint) -> bytes:
    caption = captions_of(meme)[-1]
    head = np.array((fingerprint.phash, _digest(caption), meme.text_source != "ocr", caption.vector()), _HEAD)
    return head.tobytes() + fingerprint.features.tobytes()


def repost_test(known: Sequence[tuple[bytes, bool]]) -> Callable[[Meme, Fingerprint], bool]:
    """`known` pairs each likeness with whether its features came from today's CNN."""
    heads = np.frombuffer(b"".join(stored[: _HEAD.itemsize] for stored, _ in known), _HEAD)
    vectors = heads["caption"].astype(np.float32)

    def is_repost(meme: Meme, fingerprint: Fingerprint) -> bool:
        caption = captions_of(meme)[-1]
        distances = np.bitwise_count(heads["phash"] ^ np.uint64(fingerprint.phash))
        misread = (vectors @ caption.vector() >= _NEAR_CAPTION) & ~(heads["given"] & (meme.text_source != "ocr"))
        for index in np.flatnonzero(((heads["words"] == _digest(caption)) | misread) & (distances <= _NEAR_HASH)):
            stored, comparable = known[int(index)]
            features = np.frombuffer(stored, np.float16, offset=_HEAD.itemsize).astype(np.float32)
            alike = comparable and bool(caption.words) and features @ fingerprint.features >= _NEAR_FEATURES
            if alike or distances[index] <= _SAME_HASH:
                return True
        return False

    return is_repost


def without_reposts(
    memes: Sequence[Meme], fingerprint_of: Callable[[str], Fingerprint], removed: Sequence[tuple[bytes, bool]]
) -> Iterator[Meme | Drop]:
    is_repost = repost_test(removed)
    for meme in memes:
        yield Drop(meme, "filter", "removed") if removed and is_repost(meme, fingerprint_of(meme.sha256)) else meme


def _digest(caption: Caption) -> bytes:
    return derive_id("".join(caption.words)).encode()
