"""Hate-CLIPper's head (Kumar and Nandakumar, 2022): the product of frozen caption and picture embeddings."""

from typing import Any

from torch import nn
from torch.nn import functional

from memeforge.training.batches import Batch
from memeforge.training.models.base import Model
from memeforge.training.models.heads import Output, caption_vector, picture_vector
from memeforge.training.run import Shape

_WIDTH = 1024
_OFFSET = 1.0


class Align(Model):
    def __init__(self, config: Any, shape: Shape) -> None:
        super().__init__(config, shape)
        self.maps: Any = nn.ModuleList(
            nn.Sequential(vector, nn.Linear(vector.width, _WIDTH), nn.Dropout(0.2))
            for vector in (caption_vector(shape.text_width), picture_vector(shape.visual_width))
        )
        for (
            layers
        ) in self.maps:  # the embeddings are centred, so without this offset each half would only gate the other
            nn.init.constant_(layers[1].bias, _OFFSET)
        self.head = nn.Sequential(
            nn.Dropout(0.4), nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Dropout(0.1), Output(_WIDTH, shape.outputs)
        )

    def forward(self, batch: Batch) -> Any:
        caption, picture = (functional.normalize(layers(batch)) for layers in self.maps)
        return self.head(caption * picture * _WIDTH)  # of about unit size, so that a few hundred steps suffice


MODEL = Align
