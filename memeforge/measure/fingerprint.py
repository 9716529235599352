"""What dedupe needs to know about a picture: CNN features, a perceptual hash and a thumbnail."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memeforge.files import draft_of, user_cache
from memeforge.measure.models import ModelFiles, find_model
from memeforge.measure.runtime import CpuModel, taking_pixels
from memeforge.progress import log

_CODE_VERSION = 1
THUMBNAIL_SIDE = 64
_CNN_SIDE = 224
_WORKING_SIDE = 320
_BORDER_TOLERANCE = 0.055  # of the picture's contrast: what JPEG noise does to a flat border


@dataclass(frozen=True, slots=True)
class Fingerprint:
    phash: int
    colour: NDArray[np.uint8]  # mean red, green and blue
    thumbnail: NDArray[np.uint8]  # grey
    features: NDArray[np.float16]  # of unit length


@dataclass(frozen=True)
class Fingerprints:
    model_name: str

    @cached_property
    def model(self) -> ModelFiles:
        return find_model(self.model_name)

    @property
    def key(self) -> str:
        return f"fingerprint/{_CODE_VERSION}/{self.model.revision}"

    def load(self, workers: int) -> Callable[[Image.Image], bytes]:
        import imagehash

        cnn = CpuModel(self._converted(), workers)

        def measure(picture: Image.Image) -> bytes:
            content = _without_borders(picture)
            pixels = np.asarray(content)
            thumbnail = content.convert("L").resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.HAMMING)
            features = cnn(pixels)[0]
            parts = (
                np.packbits(imagehash.phash(thumbnail).hash),
                pixels[::4, ::4].mean(axis=(0, 1)).astype(np.uint8),
                thumbnail,
                (features / max(np.linalg.norm(features), 1e-6)).astype(np.float16),
            )
            return b"".join(part.tobytes() for part in parts)

        return measure

    def parse(self, stored: bytes) -> Fingerprint:
        phash, colour, thumbnail, features = np.split(
            np.frombuffer(stored, np.uint8), np.cumsum([8, 3, THUMBNAIL_SIDE**2])
        )
        square = thumbnail.reshape(THUMBNAIL_SIDE, THUMBNAIL_SIDE)
        return Fingerprint(int.from_bytes(phash.tobytes()), colour, square, features.copy().view(np.float16))

    def _converted(self) -> Any:
        """The CNN in OpenVINO's form. It is converted once, so that later builds never load torch."""
        import openvino as ov

        graph = user_cache() / f"cnn-{_CODE_VERSION}-{self.model.revision}-{ov.__version__.split('-')[0]}.xml"
        if not graph.exists():
            log.info("Preparing %s for this machine, once", self.model_name)
            with draft_of(graph) as draft:
                ov.save_model(_convert(self.model), draft / "cnn.xml", compress_to_fp16=False)
                (draft / "cnn.bin").replace(graph.with_suffix(".bin"))
                (draft / "cnn.xml").replace(graph)
        return ov.Core().read_model(graph)


def _convert(model: ModelFiles) -> Any:
    import openvino as ov
    import torch

    from memeforge.measure.timm_models import load_timm

    cnn = load_timm(model)
    example = torch.zeros(1, 3, _CNN_SIDE, _CNN_SIDE)
    with warnings.catch_warnings(action="ignore"):
        converted = ov.convert_model(cnn, example_input=example, input=list(example.shape))
    mean, scale = ([255 * value for value in cnn.pretrained_cfg[name]] for name in ("mean", "std"))
    return taking_pixels(converted, mean, scale)


def _without_borders(picture: Image.Image) -> Image.Image:
    """Cut away frames and letterbox bars, and squash what is left to the CNN's square."""
    small = picture.resize((_WORKING_SIDE,) * 2, Image.Resampling.BILINEAR, reducing_gap=1.5)
    grey = np.asarray(small.convert("L"))
    tolerance = _BORDER_TOLERANCE * np.ptp(grey)
    left, top, right, bottom = 0, 0, _WORKING_SIDE, _WORKING_SIDE
    for _ in range(3):  # bars of one colour can hide a frame of another
        inner = grey[top:bottom, left:right]
        columns, rows = (np.flatnonzero(np.ptp(inner, axis=axis) > tolerance) for axis in (0, 1))
        if min(len(columns), len(rows)) < 8:
            break
        left, top, right, bottom = (
            left + columns[0],
            top + rows[0],
            left + columns[-1] + 1,
            top + rows[-1] + 1,
        )
    return small.resize((_CNN_SIDE,) * 2, Image.Resampling.BILINEAR, box=(left, top, right, bottom))
