"""A frozen text encoder's one vector for a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from memeforge.errors import MemeforgeError
from memeforge.measure.models import ModelFiles
from memeforge.measure.precision import encoding_dtype

_CODE_VERSION = 1


@dataclass(frozen=True)
class TextEmbeddings:
    model: ModelFiles
    device: torch.device

    @property
    def key(self) -> str:
        return f"text/{_CODE_VERSION}/{self.model.revision}/{encoding_dtype(self.device)}"

    def load(self) -> Callable[[Sequence[str]], list[bytes]]:
        from transformers import CLIPTextModel, SiglipTextModel

        from memeforge.measure.transformers_models import load_pretrained, load_tokenizer

        kind = self.model.config.get("model_type")
        if kind not in ("siglip", "clip"):
            raise MemeforgeError(f"{self.model.name} is neither a SigLIP nor a CLIP model.")
        tower = SiglipTextModel if kind == "siglip" else CLIPTextModel
        network = load_pretrained(tower, self.model, dtype=encoding_dtype(self.device))[0].to(self.device)
        length = network.config.max_position_embeddings
        tokenizer = load_tokenizer(self.model, length)
        end = tokenizer.encode("").ids[-1]
        tokenizer.enable_padding(pad_id=end, length=length)  # SigLIP reads its answer from the last position

        @torch.inference_mode()
        def measure(texts: Sequence[str]) -> list[bytes]:
            ids = torch.tensor([encoding.ids for encoding in tokenizer.encode_batch(texts)], device=self.device)
            return [vector.tobytes() for vector in network(input_ids=ids).pooler_output.half().cpu().numpy()]

        return measure

    def parse(self, stored: bytes) -> NDArray[np.float16]:
        return np.frombuffer(stored, np.float16)
