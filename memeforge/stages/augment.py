"""Colour and shape variants of train memes. The only module that touches albumentations."""

import json
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field

from memeforge import images
from memeforge.errors import MemeforgeError
from memeforge.meme import TRAIN, Meme, derive_id
from memeforge.stages import Settings

_LONGEST_RECORDED_ARRAY = 16  # a matrix is recorded; a noise map follows from the seed


class Transform(BaseModel):
    """An albumentations transform by name. The other keys are its arguments."""

    model_config = ConfigDict(extra="allow", frozen=True)
    name: str


class AugmentSettings(Settings):
    copies: int = Field(ge=0, le=100)
    seed: int
    max_side: int = Field(ge=32)
    transforms: tuple[Transform, ...] = Field(min_length=1)


def plan_copies(memes: Iterable[Meme], settings: AugmentSettings) -> Iterator[Meme]:
    """Each copy points at its parent's picture until `Augmenter` draws it."""
    recipe = json.dumps(settings.model_dump(exclude={"copies"}), sort_keys=True)
    for meme in memes:
        for number in range(settings.copies if meme.split == TRAIN else 0):
            yield replace(meme, id=derive_id(meme.id, recipe, str(number)), parent_id=meme.id)


class Augmenter:
    """Draws planned copies, from any thread. A copy's id is its seed, so the order of work is immaterial."""

    def __init__(self, settings: AugmentSettings) -> None:
        self._settings = settings
        self._thread = threading.local()
        if settings.copies:
            _check(settings.transforms)

    def __call__(self, copy: Meme, parent: bytes) -> tuple[Meme, images.Picture]:
        import albumentations

        if not hasattr(self._thread, "compose"):
            steps = [_make(transform) for transform in self._settings.transforms]
            self._thread.compose = albumentations.Compose(steps, save_applied_params=True)
        pixels = images.decode(parent)
        pixels.thumbnail((self._settings.max_side,) * 2, Image.Resampling.BILINEAR)
        seed = int(copy.id[:8], 16)
        self._thread.compose.set_random_seed(seed)
        result = self._thread.compose(image=np.asarray(pixels))
        picture = images.encode(Image.fromarray(result["image"]), lossy=True)
        applied = [{"name": name, **_recordable(drawn)} for name, drawn in result["applied_transforms"]]
        record = json.dumps({"seed": seed, "transforms": applied})
        return replace(copy, sha256=picture.sha256, augmentation=record), picture


def _make(transform: Transform) -> Any:
    import albumentations

    kind = getattr(albumentations, transform.name, None)
    if not (isinstance(kind, type) and issubclass(kind, albumentations.BasicTransform)):
        raise ValueError("albumentations 2.0.8 has no such transform")
    return kind(**(transform.model_extra or {}))


def _check(transforms: Iterable[Transform]) -> None:
    import albumentations  # noqa: F401  (first, so that warnings on import are not taken for errors)

    for transform in transforms:
        try:
            with warnings.catch_warnings(action="error", category=UserWarning):  # unknown arguments only warn
                _make(transform)
        except (ValueError, TypeError, UserWarning) as error:
            cause = " ".join(str(error).partition("For further information")[0].split())
            raise MemeforgeError(f"augment.transforms: {transform.name}: {cause}") from error


def _recordable(drawn: Mapping[str, Any]) -> dict[str, Any]:
    recorded = {}
    for name, value in drawn.items():
        if isinstance(value, Mapping):
            recorded[name] = _recordable(value)
        elif name != "bbox_matrix" and (array := np.asarray(value, dtype=object)).size <= _LONGEST_RECORDED_ARRAY:
            recorded[name] = json.loads(json.dumps(array.tolist(), default=_plain_value))
    return recorded


def _plain_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else type(value).__name__
