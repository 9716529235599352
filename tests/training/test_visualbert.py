import pytest
import torch
from transformers import BertModel, VisualBertConfig, VisualBertForPreTraining

from memeforge import MemeforgeError
from memeforge.measure.models import find_model
from memeforge.training.batches import Batch
from memeforge.training.visualbert import VisualBert
from tests.support.data import SMALL_MODELS


def test_a_start_from_bert_has_all_its_weights_and_pictures_as_a_silent_second_sentence():
    init = find_model(SMALL_MODELS["init"])
    bert = BertModel.from_pretrained(init.folder)

    backbone = VisualBert.start(init, visual_width=32, outputs=2)[0].visual_bert

    ours, tables = backbone.state_dict(), backbone.embeddings
    assert all(torch.equal(ours[name], weights) for name, weights in bert.state_dict().items())
    assert not tables.visual_position_embeddings.weight.any() and not tables.visual_projection.weight.any()
    assert torch.equal(tables.visual_token_type_embeddings.weight, bert.embeddings.token_type_embeddings.weight)
    assert (backbone.config.pad_token_id, backbone.config.visual_segment) == (0, 1)


@pytest.mark.parametrize("width", [24, 32])
def test_a_pretrained_checkpoint_keeps_its_projection_only_at_its_own_width(width):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    saved = VisualBertForPreTraining(VisualBertConfig(**sizes, visual_embedding_dim=24))
    torch.nn.init.normal_(saved.visual_bert.embeddings.visual_position_embeddings.weight)
    saved.config.save_pretrained("checkpoint")
    torch.save(saved.state_dict(), "checkpoint/pytorch_model.bin")  # as its authors published theirs

    model, note = VisualBert.start(find_model("checkpoint"), width, outputs=2)

    ours = model.visual_bert.state_dict()
    changed = {name for name, weights in saved.visual_bert.state_dict().items() if not torch.equal(ours[name], weights)}
    assert changed - {"embeddings.visual_projection.bias"} == (
        {"embeddings.visual_projection.weight"} if width == 32 else set()
    )
    assert ("starts afresh" in note) == (width == 32)
    assert model.visual_bert.config.visual_segment == 0


def test_padding_does_not_change_an_answer():
    model = VisualBert.start(find_model(SMALL_MODELS["init"]), 8, 2)[0].eval()
    ids, visual = torch.tensor([[101, 4937, 102, 0, 0]]), torch.randn(1, 4, 8)

    padded, exact = (model(Batch(ids[:, :end], (ids[:, :end] > 0).long(), visual)) for end in (5, 3))

    assert torch.allclose(padded, exact, atol=1e-5)


def test_another_kind_of_model_is_refused():
    with pytest.raises(MemeforgeError, match="neither a BERT nor a VisualBERT"):
        VisualBert.start(find_model(SMALL_MODELS["encoder"]), 8, 2)
