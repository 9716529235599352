"""VisualBERT with a classification head, started from BERT or from a VisualBERT checkpoint."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import VisualBertConfig, VisualBertModel

from memeforge.errors import MemeforgeError
from memeforge.measure.models import ModelFiles
from memeforge.measure.transformers_models import load_pretrained
from memeforge.training.batches import Batch

_PROJECTION = {"embeddings.visual_projection.weight", "embeddings.visual_projection.bias"}
_VISUAL_TABLES = {
    "embeddings.visual_token_type_embeddings.weight",
    "embeddings.visual_position_embeddings.weight",
}
_POOLER = {"pooler.dense.weight", "pooler.dense.bias"}
_SIZES = (
    *("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size"),
    *("hidden_act", "max_position_embeddings", "type_vocab_size", "layer_norm_eps"),
)


class VisualBert(nn.Module):
    def __init__(self, backbone: Any, outputs: int) -> None:
        super().__init__()
        self.visual_bert = backbone  # transformers' own name for it, so a run is a checkpoint for --init
        self.dropout = nn.Dropout(0.1)
        self.classifier = nn.Linear(backbone.config.hidden_size, outputs)
        # A fifth of the weights, of which a meme dataset touches few: updating them only costs time.
        backbone.embeddings.word_embeddings.requires_grad_(False)

    def forward(self, batch: Batch) -> torch.Tensor:
        segments = batch.text_ids.new_full(batch.visual.shape[:2], self.visual_bert.config.visual_segment)
        output = self.visual_bert(
            input_ids=batch.text_ids,
            attention_mask=batch.text_mask,
            visual_embeds=batch.visual / batch.visual.shape[2] ** 0.5,  # unit length, near a word embedding's
            visual_attention_mask=torch.ones_like(segments),
            visual_token_type_ids=segments,
        )
        logits: torch.Tensor = self.classifier(self.dropout(output.pooler_output))
        return logits

    @classmethod
    def start(cls, init: ModelFiles, visual_width: int, outputs: int) -> tuple[Self, str]:
        """A model to fine-tune, and a sentence on where its weights came from."""
        kind = init.config.get("model_type")
        if kind not in ("bert", "visual_bert"):
            raise MemeforgeError(f"--init {init.name} is neither a BERT nor a VisualBERT checkpoint.")
        sizes = {name: init.config[name] for name in _SIZES if name in init.config}
        # BERT knows a second sentence as segment 1. The authors' checkpoints know pictures as 0, and runs say.
        segment = init.config.get("visual_segment", 1 if kind == "bert" else 0)
        config = VisualBertConfig(**sizes, visual_embedding_dim=visual_width, visual_segment=segment, pad_token_id=0)
        backbone, note = (_from_bert if kind == "bert" else _from_visual_bert)(init, config)
        return cls(backbone, outputs), note

    def save(self, folder: Path) -> None:
        self.visual_bert.config.save_pretrained(folder)
        weights = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights = load_file(folder / "model.safetensors")
        config = VisualBertConfig.from_pretrained(folder, attn_implementation="eager")
        model = cls(VisualBertModel(config), len(weights["classifier.bias"]))
        model.load_state_dict(weights)
        return model


def _from_bert(init: ModelFiles, config: Any) -> tuple[Any, str]:
    from transformers import BertModel

    bert, unfilled = load_pretrained(BertModel, init, dtype=torch.float32)
    backbone = VisualBertModel(config)
    unfilled |= set(backbone.load_state_dict(bert.state_dict(), strict=False).missing_keys)
    _require_filled(init, unfilled - _PROJECTION - _VISUAL_TABLES)
    # Only now is the text table BERT's: the constructor's own copy came before it arrived.
    tables = backbone.embeddings
    tables.visual_token_type_embeddings.load_state_dict(tables.token_type_embeddings.state_dict())
    # Every visual token takes position 0. With BERT's own vector there, each would pose as [CLS] and slow learning.
    nn.init.zeros_(tables.visual_position_embeddings.weight)
    _start_projection_afresh(backbone)
    return backbone, f"Started from {init.name}, without multimodal pre-training."


def _from_visual_bert(init: ModelFiles, config: Any) -> tuple[Any, str]:
    backbone, unfilled = load_pretrained(
        VisualBertModel,
        init,
        config=config,
        dtype=torch.float32,
        attn_implementation="eager",
        ignore_mismatched_sizes=True,
    )
    _require_filled(init, unfilled - _PROJECTION)
    if not unfilled & _PROJECTION:
        return backbone, f"Started from {init.name}."
    _start_projection_afresh(backbone)
    return backbone, (
        f"Started from {init.name}. It expects features {init.config.get('visual_embedding_dim')} wide and the "
        f"encoder's are {config.visual_embedding_dim}, so the visual projection starts afresh."
    )


def _start_projection_afresh(backbone: Any) -> None:
    """From zero, pictures fade in. A random projection drowns the caption, and a small dataset never recovers."""
    for parameter in backbone.embeddings.visual_projection.parameters():
        nn.init.zeros_(parameter)


def _require_filled(init: ModelFiles, unfilled: set[str]) -> None:
    if lacking := sorted(unfilled - _POOLER):  # some checkpoints are saved without a pooler
        raise MemeforgeError(f"--init {init.name} lacks {len(lacking)} weights, such as {lacking[0]}.")
