"""A frozen encoder's view of a picture, as a few tokens for a multimodal model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn import functional

from memeforge.errors import MemeforgeError
from memeforge.measure.models import ModelFiles
from memeforge.measure.precision import encoding_dtype

_CODE_VERSION = 1

# Takes pixels scaled to 0-1; gives one summary vector and a map of features for each picture.
Encode = Callable[[torch.Tensor], tuple[torch.Tensor, torch.Tensor]]


@dataclass(frozen=True)
class VisualTokens:
    """One token for the whole picture, then its feature map pooled to `grid` by `grid`."""

    model: ModelFiles
    grid: int
    device: torch.device

    @property
    def key(self) -> str:
        return f"tokens/{_CODE_VERSION}/{self.model.revision}/{self.grid}/{self._dtype}"

    @property
    def _dtype(self) -> torch.dtype:
        return encoding_dtype(self.device)

    def load(self, workers: int) -> Callable[[Image.Image], bytes]:
        encode, side = self._encoder()

        @torch.inference_mode()
        def measure(picture: Image.Image) -> bytes:
            square = np.array(picture.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=2))
            pixels = torch.from_numpy(square).to(self.device).permute(2, 0, 1)[None] / 255
            summary, feature_map = (output[0].float().cpu() for output in encode(pixels))
            cells = functional.adaptive_avg_pool2d(feature_map, self.grid).flatten(1).T
            tokens = torch.cat([summary[None], cells])
            return functional.layer_norm(tokens, tokens.shape[1:]).half().numpy().tobytes()

        return measure

    def parse(self, stored: bytes) -> NDArray[np.float16]:
        return np.frombuffer(stored, np.float16).reshape(1 + self.grid**2, -1)

    def _encoder(self) -> tuple[Encode, int]:
        if "architecture" in self.model.config:
            return self._timm()
        if self.model.config.get("model_type") in ("siglip", "siglip_vision_model"):
            return self._siglip()
        raise MemeforgeError(f"--encoder {self.model.name} is neither a SigLIP model nor a timm CNN.")

    def _siglip(self) -> tuple[Encode, int]:
        from transformers import SiglipVisionModel

        from memeforge.measure.transformers_models import load_pretrained

        network = load_pretrained(SiglipVisionModel, self.model, dtype=self._dtype)[0].to(self.device)
        cells = network.config.image_size // network.config.patch_size

        def encode(pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            output = network(pixel_values=(pixels * 2 - 1).to(self._dtype))
            return output.pooler_output, output.last_hidden_state.mT.unflatten(2, (cells, cells))

        return encode, network.config.image_size

    def _timm(self) -> tuple[Encode, int]:
        from memeforge.measure.timm_models import load_timm

        network = load_timm(self.model).to(self.device, self._dtype)
        config = network.pretrained_cfg
        if not config.get("pool_size"):
            raise MemeforgeError(f"--encoder {self.model.name} gives no grid of features. Name a CNN.")
        mean, std = (torch.tensor(config[name], device=self.device)[:, None, None] for name in ("mean", "std"))

        def encode(pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            feature_map = network.forward_features(((pixels - mean) / std).to(self._dtype))
            return feature_map.mean((2, 3)), feature_map

        return encode, config["input_size"][-1]
