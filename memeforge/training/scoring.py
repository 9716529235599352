"""Use a saved run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer

from memeforge.errors import MemeforgeError
from memeforge.measure.models import find_model
from memeforge.measure.visual_tokens import VisualTokens
from memeforge.meme import Label, Meme
from memeforge.training import loop, metrics
from memeforge.training.batches import Inputs, TokensOf
from memeforge.training.run import Run
from memeforge.training.visualbert import VisualBert


@dataclass(frozen=True)
class Scorer:
    run: Run
    device: torch.device

    def encoder(self) -> VisualTokens:
        """The very encoder that the run learned from: another's features would mean nothing to it."""
        record = self.run.record
        model = find_model(record.settings.encoder, record.encoder_revision)
        if model.revision != record.encoder_revision:
            raise MemeforgeError(f"{model.name} has changed since {self.run.folder} was trained. Restore it.")
        return VisualTokens(model, record.settings.grid, self.device)

    def probabilities(self, memes: Sequence[Meme], tokens_of: TokensOf) -> metrics.Probabilities:
        for name in ("model.safetensors", "config.json", "tokenizer.json"):
            if not (self.run.folder / name).is_file():
                raise MemeforgeError(f"{self.run.folder} lacks {name}. Copy the whole run folder.")
        model = VisualBert.load(self.run.folder).to(self.device)
        inputs = Inputs(memes, Tokenizer.from_file(str(self.run.folder / "tokenizer.json")), tokens_of)
        return loop.predict(model, inputs, self.run.record.classes.multi_label)

    def labels(self, probabilities: metrics.Probabilities) -> list[Label]:
        classes = self.run.record.classes
        answers = metrics.decide(probabilities, classes, self.run.record.threshold)
        names = [tuple(classes.names[index] for index in np.flatnonzero(row)) for row in answers]
        return [row if classes.multi_label else row[0] for row in names]

    def scores(self, memes: Sequence[Meme], tokens_of: TokensOf) -> tuple[metrics.Scores, metrics.Scores]:
        """The model's scores, and those of always answering train's commonest labels."""
        record = self.run.record
        truth = metrics.flags([meme.label for meme in memes], record.classes)
        constant = metrics.flags([record.commonest_labels] * len(memes), record.classes).astype(np.float32)
        model, baseline = (
            metrics.score(truth, answers, record.classes, record.threshold)
            for answers in (self.probabilities(memes, tokens_of), constant)
        )
        return model, baseline
