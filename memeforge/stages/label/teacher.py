"""A quick classifier on frozen embeddings, which knows how sure it may be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memeforge.classes import Classes
from memeforge.meme import Label, names_in

Matrix = NDArray[np.float32]

_FOLDS = 5
_PENALTIES = (1.0, 4.0, 16.0)
_USUAL_MIN_CONFIDENCE = {False: 0.8, True: 0.6}  # by whether the set is multi-label


@dataclass(frozen=True)
class Opinion:
    label: Label
    confidence: float  # the chance that the label is right; for a list of labels, its expected F1
    is_sure: bool


def can_teach(labels: Sequence[Label], classes: Classes) -> bool:
    seen = {name for label in labels for name in names_in(label)}
    return len(set(labels)) > 1 and (classes.multi_label or seen >= set(classes.names))


class Teacher:
    """Ridge regression, whose scores become probabilities by how they fared on rows that it had not seen."""

    def __init__(self, features: Matrix, labels: Sequence[Label], classes: Classes) -> None:
        from sklearn.linear_model import Ridge

        self._classes = classes
        self._truth = np.array([[name in names_in(label) for name in classes.names] for label in labels], np.float32)
        self._rates = self._truth.mean(axis=0)
        folds = np.empty(len(labels), int)
        folds[sorted(range(len(labels)), key=lambda row: names_in(labels[row]))] = np.arange(len(labels)) % _FOLDS
        unseen = np.zeros((len(_PENALTIES), *self._truth.shape), np.float32)
        for fold in np.unique(folds):
            held = folds == fold
            # One fit serves every penalty, each on its own copy of the targets.
            targets = np.tile(self._truth[~held] - self._truth[~held].mean(axis=0), len(_PENALTIES))
            scores = (
                Ridge(np.repeat(_PENALTIES, len(classes.names))).fit(features[~held], targets).predict(features[held])
            )
            unseen[:, held] = np.stack(np.hsplit(scores, len(_PENALTIES)))
        best = int(((unseen - (self._truth - self._rates)) ** 2).mean(axis=(1, 2)).argmin())
        self._unseen = unseen[best]
        self._ridge = Ridge(_PENALTIES[best]).fit(features, self._truth - self._rates)
        self._curves = np.array([_calibration(*pair) for pair in zip(self._unseen.T, self._truth.T, strict=True)])

    def opinions(self, features: Matrix, min_confidence: float | None) -> list[Opinion]:
        floor = _USUAL_MIN_CONFIDENCE[self._classes.multi_label] if min_confidence is None else min_confidence
        opinions = []
        for row in self._probabilities(self._ridge.predict(features).reshape(len(features), -1)):
            if self._classes.multi_label:
                label, confidence = self._best_list(row)
                opinions.append(Opinion(label, round(confidence, 4), confidence >= floor))
            else:
                # Where nine memes in ten are harmless, 90% sure of "harmless" says nothing about this one.
                best = int(row.argmax())
                is_sure = row[best] >= max(floor, (1 + self._rates[best]) / 2 if floor else 0)
                opinions.append(Opinion(self._classes.names[best], round(float(row[best]), 4), bool(is_sure)))
        return opinions

    def doubts(self) -> list[tuple[float, Label]]:
        """For each row that it learned from, when that row was left out: doubt in its label, and a better one."""
        found: list[tuple[float, Label]] = []
        for row, truth in zip(self._probabilities(self._unseen), self._truth, strict=True):
            if self._classes.multi_label:
                agreement = 2 * (row @ truth) / (row.sum() + truth.sum()) if truth.any() else np.prod(1 - row)
                found.append((round(float(1 - agreement), 4), self._best_list(row)[0]))
            else:
                found.append((round(float(1 - row @ truth), 4), self._classes.names[row.argmax()]))
        return found

    def _probabilities(self, scores: Matrix) -> Matrix:
        each = 1 / (1 + np.exp(-np.clip(scores * self._curves[:, 0] + self._curves[:, 1], -30, 30)))
        probabilities: Matrix = each if self._classes.multi_label else each / each.sum(axis=1, keepdims=True)
        return probabilities

    def _best_list(self, row: Matrix) -> tuple[tuple[str, ...], float]:
        order = np.argsort(-row, kind="stable")
        expected = [np.prod(1 - row), *(2 * row[order].cumsum() / (np.arange(1, len(row) + 1) + row.sum()))]
        count = int(np.argmax(expected))
        return tuple(sorted(self._classes.names[index] for index in order[:count])), float(expected[count])


def _calibration(scores: Matrix, truth: Matrix) -> tuple[float, float]:
    """The slope and offset of a logistic curve. Scores with no skill get a flat one, at the base rate."""
    from sklearn.linear_model import LogisticRegression

    rate, spread = (truth.sum() + 0.5) / (len(truth) + 1), float(scores.std())
    if min(truth.sum(), len(truth) - truth.sum()) >= _FOLDS and spread > 0:
        curve = LogisticRegression().fit(scores[:, None] / spread, truth)
        if curve.coef_[0, 0] > 0:
            return float(curve.coef_[0, 0] / spread), float(curve.intercept_[0])
    return 0.0, float(np.log(rate / (1 - rate)))
