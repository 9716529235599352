import numpy as np
import pytest

from memeforge.classes import Classes
from memeforge.training import metrics

MULTI = Classes(("a", "b", "c", "unused"), multi_label=True)


def test_auroc_comes_from_the_positive_class_wherever_it_stands():
    classes = Classes(("rude", "kind"), positive="rude")
    rude = np.array([0.9, 0.4, 0.45, 0.1])
    truth = metrics.flags(["rude", "rude", "kind", "kind"], classes)

    scores = metrics.score(truth, np.stack([rude, 1 - rude], axis=1), classes, 0.5)

    assert scores == pytest.approx({"auroc": 0.75, "accuracy": 0.75, "f1": 2 / 3})
    assert metrics.score(truth[:2], np.full((2, 2), 0.5), classes, 0.5)["auroc"] is None


def test_multi_label_f1_counts_labels_not_cells():
    truth = metrics.flags([("a", "b"), ("a",), ()], MULTI)
    probabilities = np.array([[0.9, 0.3, 0.1, 0], [0.8, 0.1, 0.6, 0], [0.1, 0.1, 0.1, 0]])

    assert metrics.score(truth, probabilities, MULTI, 0.5) == pytest.approx({"micro_f1": 2 / 3, "macro_f1": 1 / 3})
    assert metrics.best_threshold(truth, probabilities) == 0.3


def test_the_baseline_gives_as_many_common_labels_as_help():
    truth = metrics.flags([("a", "b")] * 5 + [("b",)] * 4 + [("c",)], MULTI)

    assert metrics.commonest(truth, MULTI) == ("b", "a")
    assert metrics.commonest(truth, Classes(MULTI.names)) == ("b",)
