"""More train rows from the ones there are: colour and shape variants, and redrawn captions."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import TYPE_CHECKING

from PIL import Image

from memeforge import images
from memeforge.errors import MemeforgeError
from memeforge.meme import TRAIN, Label, Meme, derive_id, forbids_derivatives
from memeforge.stages.augment.settings import MAX_COPIES, AugmentSettings
from memeforge.stages.augment.transforms import Transformer

if TYPE_CHECKING:
    from memeforge.stages.augment.recaption import Redrawing

__all__ = ["AugmentSettings", "Augmenter", "plan_variants"]


def plan_variants(memes: Sequence[Meme], settings: AugmentSettings) -> Iterator[Meme]:
    """Each copy points at its parent's picture until `Augmenter` draws it."""
    recipe = json.dumps(settings.model_dump(include={"seed", "max_side", "transforms", "also"}), sort_keys=True)
    train = [meme for meme in memes if meme.split == TRAIN]
    extra = _balancing(train, settings) if settings.balance else Counter()
    for meme in filterfalse(forbids_derivatives, train):
        for number in range(min(MAX_COPIES, settings.copies + extra[meme.id])):
            yield replace(meme, id=derive_id(meme.id, recipe, str(number)), parent_id=meme.id)


def _balancing(train: Sequence[Meme], settings: AugmentSettings) -> Counter[str]:
    """Further copies by meme, spread evenly, that give every class as many rows as the largest."""
    by_class: dict[Label, list[str]] = {}
    for meme in sorted(train, key=lambda meme: derive_id(str(settings.seed), meme.id)):
        if (label := meme.weak_label if meme.label is None else meme.label) is not None:
            by_class.setdefault(label, []).append(meme.id)
    if any(isinstance(label, tuple) for label in by_class):
        raise MemeforgeError("augment.balance needs one class for each meme, but these have lists of labels.")
    extra, largest = Counter[str](), max(map(len, by_class.values()), default=0)
    for ids in by_class.values():
        each, left_over = divmod((largest - len(ids)) * (1 + settings.copies), len(ids))
        extra.update({meme_id: each + (place < left_over) for place, meme_id in enumerate(ids)})
    return extra


class Augmenter:
    """Draws planned copies, from any thread. Making one checks the transforms."""

    def __init__(self, settings: AugmentSettings) -> None:
        self._max_side = settings.max_side
        self._transform = Transformer([*settings.also, *settings.transforms]) if settings.varies else None

    def __call__(self, copy: Meme, parent: bytes, redrawings: Mapping[str, "Redrawing"]) -> tuple[Meme, images.Picture]:
        pixels = images.decode(parent)
        if redrawing := redrawings.get(copy.id):
            pixels, record = redrawing.draw(pixels)
            pixels.thumbnail((self._max_side,) * 2, Image.Resampling.BILINEAR)
        else:
            assert self._transform is not None
            pixels.thumbnail((self._max_side,) * 2, Image.Resampling.BILINEAR)
            pixels, record = self._transform(pixels, int(copy.id[:8], 16))
        picture = images.encode(pixels, lossy=True)
        return replace(copy, sha256=picture.sha256, augmentation=json.dumps(record)), picture
