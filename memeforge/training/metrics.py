"""Scores, from probabilities with one column for each class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from memeforge.classes import Classes
from memeforge.meme import Label, names_in

Flags = NDArray[np.bool_]
Probabilities = NDArray[np.float32]
Scores = dict[str, float | None]


def flags(labels: Sequence[Label | None], classes: Classes) -> Flags:
    return np.array([[name in names_in(label) for name in classes.names] for label in labels], bool)


def decide(probabilities: Probabilities, classes: Classes, threshold: float) -> Flags:
    if classes.multi_label:
        return probabilities >= threshold
    chosen: Flags = np.eye(len(classes.names), dtype=bool)[probabilities.argmax(axis=1)]
    return chosen


def score(truth: Flags, probabilities: Probabilities, classes: Classes, threshold: float) -> Scores:
    """The first score is the one that training selects on. AUROC is None where only one class is present."""
    answers = decide(probabilities, classes, threshold)
    accuracy = float((answers == truth).all(axis=1).mean())
    if classes.task == "binary":
        column = classes.names.index(str(classes.positive))
        positives = truth[:, column]
        auroc = float(roc_auc_score(positives, probabilities[:, column])) if len(set(positives)) == 2 else None
        return {"auroc": auroc, "accuracy": accuracy, "f1": _f1(positives, answers[:, column])}
    present = np.flatnonzero((truth | answers).any(axis=0))
    macro = float(np.mean([_f1(truth[:, i], answers[:, i]) for i in present])) if len(present) else 0.0
    if classes.multi_label:
        return {"micro_f1": _f1(truth, answers), "macro_f1": macro}
    return {"macro_f1": macro, "micro_f1": _f1(truth, answers), "accuracy": accuracy}


def best_threshold(truth: Flags, probabilities: Probabilities) -> float:
    """One threshold for all labels: a validation split is too small to choose one for each."""
    return max((step / 20 for step in range(18, 0, -1)), key=lambda at: _f1(truth, probabilities >= at))


def commonest(truth: Flags, classes: Classes) -> tuple[str, ...]:
    """The best answer that ignores the meme: the commonest class, or as many as give the best micro-F1."""
    counts = truth.sum(axis=0)
    order = np.argsort(-counts, kind="stable")
    f1_of_top = 2 * counts[order].cumsum() / (len(truth) * np.arange(1, len(order) + 1) + counts.sum())
    return tuple(classes.names[index] for index in order[: f1_of_top.argmax() + 1 if classes.multi_label else 1])


def _f1(truth: Flags, answers: Flags) -> float:
    return float(f1_score(truth.ravel(), answers.ravel(), zero_division=0))
