"""Fine-tune a model on prepared examples, and save the run."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import BertTokenizer

from memeforge import __version__
from memeforge.classes import Classes
from memeforge.dataset.reader import Version
from memeforge.files import draft_of, require_free
from memeforge.measure.models import ModelFiles, find_model
from memeforge.measure.precision import fast_dtype
from memeforge.measure.visual_tokens import VisualTokens
from memeforge.progress import log
from memeforge.records import write_record
from memeforge.training import metrics
from memeforge.training.batches import Inputs, TokensOf
from memeforge.training.examples import Examples
from memeforge.training.loop import Epoch, Validation, predict, train
from memeforge.training.run import RECORD, TRAINED_ON, Run, RunRecord, trace_of
from memeforge.training.settings import BERT, TrainSettings
from memeforge.training.visualbert import VisualBert

_DEFAULT_THRESHOLD = 0.5


def fit(
    version: Version,
    examples: Examples,
    held_out: Examples,
    init: ModelFiles,
    encoder: VisualTokens,
    tokens_of: TokensOf,
    settings: TrainSettings,
    out: Path,
) -> Run:
    classes, device = version.manifest.classes, encoder.device
    torch.manual_seed(settings.seed)
    tokenizer = _tokenizer(init, settings)
    truth = metrics.flags([meme.label for meme in examples.memes], classes)
    model, origin = VisualBert.start(init, tokens_of(examples.memes[0].sha256).shape[1], len(classes.names))
    _start_at_base_rates(model.classifier, truth, classes)
    model.to(device)
    precision = str(fast_dtype(device)).removeprefix("torch.")
    log.info("%s Training on %s in %s.", origin, device, precision)

    validate = _validator(model, held_out, classes, tokenizer, tokens_of) if held_out.memes else None
    inputs = Inputs(examples.memes, tokenizer, tokens_of)
    history, best = train(model, inputs, truth, classes.multi_label, settings, validate)

    record = RunRecord(
        memeforge=__version__,
        settings=replace(settings, init=init.name, encoder=encoder.model.name),
        init_revision=init.revision,
        encoder_revision=encoder.model.revision,
        data=os.path.relpath(version.folder.resolve(), out.resolve()),
        data_checksum=version.manifest.data_checksum,
        classes=classes,
        device=device.type,
        precision=precision,
        labelled_rows=len(examples.memes) - examples.weak,
        weak_rows=examples.weak,
        epochs_run=len(history),
        best_epoch=best.number,
        threshold=best.validation.threshold if best.validation else _DEFAULT_THRESHOLD,
        validation=best.validation.scores if best.validation else None,
        validated_against=held_out.column,
        commonest_labels=metrics.commonest(truth, classes),
        origin=origin,
    )
    inherited = Run.open(init.folder).trained_on() if (init.folder / RECORD).exists() else set()
    seen = inherited.union(map(trace_of, examples.memes))
    with draft_of(out) as draft:
        model.save(draft)
        tokenizer.save(str(draft / "tokenizer.json"))
        (draft / TRAINED_ON).write_text("".join(f"{trace}\n" for trace in sorted(seen)))
        _write_history(draft / "history.csv", history)
        write_record(draft / RECORD, record)
        require_free(out)
        draft.replace(out.resolve())
    return Run(out, record)


def _tokenizer(init: ModelFiles, settings: TrainSettings) -> Any:
    # The authors' VisualBERT checkpoints ship without one, and use BERT's.
    has_own = any((init.folder / name).exists() for name in ("tokenizer.json", "vocab.txt"))
    tokenizer = BertTokenizer.from_pretrained((init if has_own else find_model(BERT)).folder).backend_tokenizer
    tokenizer.enable_truncation(settings.max_text_tokens)
    tokenizer.no_padding()
    return tokenizer


@torch.no_grad()
def _start_at_base_rates(classifier: torch.nn.Linear, truth: metrics.Flags, classes: Classes) -> None:
    """Otherwise the first epochs go on learning that rare labels are rare."""
    rates = torch.from_numpy((truth.sum(axis=0) + 1) / (len(truth) + 2))
    classifier.bias.copy_(rates.logit() if classes.multi_label else rates.log())


def _validator(
    model: VisualBert, held_out: Examples, classes: Classes, tokenizer: Any, tokens_of: TokensOf
) -> Callable[[], Validation]:
    inputs = Inputs(held_out.memes, tokenizer, tokens_of)
    truth = metrics.flags([meme.label for meme in held_out.memes], classes)

    def validate() -> Validation:
        probabilities = predict(model, inputs, classes.multi_label)
        threshold = metrics.best_threshold(truth, probabilities) if classes.multi_label else _DEFAULT_THRESHOLD
        right = np.where(truth, probabilities, 1 - probabilities) if classes.multi_label else probabilities[truth]
        loss = float(-np.log(right.clip(1e-7)).mean())
        return Validation(metrics.score(truth, probabilities, classes, threshold), loss, threshold)

    return validate


def _write_history(path: Path, history: list[Epoch]) -> None:
    rows = []
    for epoch in history:
        scores = {"loss": epoch.validation.loss, **epoch.validation.scores} if epoch.validation else {}
        rows.append({"epoch": epoch.number, "loss": epoch.loss, **{f"validation_{k}": v for k, v in scores.items()}})
    pd.DataFrame(rows).to_csv(path, index=False)
