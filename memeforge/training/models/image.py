"""The picture alone, through a frozen encoder."""

from typing import Any

from memeforge.training.batches import Batch
from memeforge.training.models.base import Model
from memeforge.training.models.heads import mlp_head, picture_vector
from memeforge.training.run import Shape


class Image(Model):
    def __init__(self, config: Any, shape: Shape) -> None:
        super().__init__(config, shape)
        self.picture, self.head = picture_vector(shape.visual_width), mlp_head(shape.visual_width, shape.outputs)

    def forward(self, batch: Batch) -> Any:
        return self.head(self.picture(batch))


MODEL = Image
