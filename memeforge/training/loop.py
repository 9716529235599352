"""The one training loop, and inference."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from memeforge.errors import MemeforgeError
from memeforge.measure.precision import fast_dtype
from memeforge.progress import log, track
from memeforge.training.batches import Inputs
from memeforge.training.metrics import Flags, Probabilities, Scores
from memeforge.training.settings import TrainSettings

_WARM_UP = 0.1  # a share of all steps, so that a small dataset gets out of it
_SCORING_BATCH = 16


@dataclass(frozen=True)
class Validation:
    scores: Scores
    loss: float
    threshold: float

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better. The loss breaks ties, which are common on a small split."""
        return next(iter(self.scores.values())) or 0, -self.loss


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    validation: Validation | None


def train(
    model: nn.Module,
    inputs: Inputs,
    truth: Flags,
    multi_label: bool,
    settings: TrainSettings,
    validate: Callable[[], Validation] | None,
) -> tuple[list[Epoch], Epoch]:
    """Return every epoch and the best one, whose weights are left in the model."""
    device = next(model.parameters()).device
    dtype = fast_dtype(device)
    targets = torch.from_numpy(truth).float().to(device)
    optimiser = _optimiser(model, settings.learning_rate)
    steps = settings.epochs * math.ceil(len(inputs) / settings.batch_size)
    warm_up = math.ceil(_WARM_UP * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, (steps - step) / max(1, steps - warm_up))
    )
    scaler = torch.GradScaler(device.type, enabled=dtype == torch.float16)
    loss_of = functional.binary_cross_entropy_with_logits if multi_label else functional.cross_entropy
    generator = random.Random(settings.seed)
    history: list[Epoch] = []
    best_weights = {}

    for number in range(1, settings.epochs + 1):
        model.train()
        total = torch.zeros((), device=device)
        groups = inputs.shuffled(settings.batch_size, generator)
        for rows in track(groups, f"Epoch {number}", len(groups)):
            with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                logits = model(inputs.batch(rows, device))
            loss = loss_of(logits.float(), targets[rows])
            scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=device.type != "mps")
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            optimiser.zero_grad()
            total += loss.detach() * len(rows)
        if not total.isfinite():
            raise MemeforgeError(f"Training diverged in epoch {number}. Lower --learning-rate.")

        history.append(Epoch(number, total.item() / len(inputs), validate() if validate else None))
        _report(history[-1])
        if _best(history) is history[-1]:
            best_weights = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
        elif number - _best(history).number >= settings.patience and number < settings.epochs:
            log.info("Stopping early: epoch %d is still the best", _best(history).number)
            break
    model.load_state_dict(best_weights)
    return history, _best(history)


@torch.inference_mode()
def predict(model: nn.Module, inputs: Inputs, multi_label: bool) -> Probabilities:
    """Always in float32, so that a checkpoint gives the same answers on any device and in any batch."""
    device = next(model.eval().parameters()).device
    groups = inputs.by_length(_SCORING_BATCH)
    logits = torch.cat([model(inputs.batch(rows, device)) for rows in track(groups, "Scoring", len(groups))])
    probabilities: Probabilities = (logits.sigmoid() if multi_label else logits.softmax(dim=1)).cpu().numpy()
    return probabilities[np.argsort(np.concatenate(groups))]


def _optimiser(model: nn.Module, learning_rate: float) -> torch.optim.Optimizer:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [
        {"params": [parameter for parameter in trained if parameter.ndim > 1], "weight_decay": 0.01},
        {"params": [parameter for parameter in trained if parameter.ndim == 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, learning_rate, fused=True)


def _best(history: list[Epoch]) -> Epoch:
    """Without validation, the last."""
    return max(history, key=lambda epoch: epoch.validation.rank if epoch.validation else (epoch.number, 0))


def _report(epoch: Epoch) -> None:
    scores = epoch.validation.scores.items() if epoch.validation else {}
    shown = "".join(f", validation {name} {value:.3f}" for name, value in scores if value is not None)
    log.info("Epoch %d: loss %.3f%s", epoch.number, epoch.loss, shown)
