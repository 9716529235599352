from types import SimpleNamespace

import numpy as np
import pytest

from memeforge.stages.dedupe.search import find_originals


class SlowJudge:
    """It knows an answer only once it has been asked to settle it."""

    def __init__(self, rule):
        self.rule, self.known, self.rounds = rule, {}, 0

    def shortlisted(self, row, others):
        return others

    def same(self, row, other):
        return self.known.get((row, other))

    def settle(self, open_pairs):
        self.rounds += 1
        for row, others in open_pairs.items():
            for other in others:
                if self.known.setdefault((row, other), self.rule(row, other)):
                    yield row
                    break


def originals_in(vectors, same, keys=None, exact=True):
    keys, judge = [(key,) for key in keys] if keys else [()] * len(vectors), SlowJudge(same) if callable(same) else same
    return find_originals(
        vectors, keys, judge, range(len(vectors)), pinned=0, neighbours=5, min_score=0, exact=exact
    ).originals


@pytest.mark.parametrize("seed", range(3))
def test_answers_that_come_late_give_the_groups_of_answers_at_once(seed):
    places = np.random.default_rng(seed).normal(size=(1300, 3)).astype(np.float32)
    places /= np.linalg.norm(places, axis=1, keepdims=True)
    keys = [str(row % 400) for row in range(1300)]

    def near(a, b):
        return bool(places[a] @ places[b] > (0.5 if keys[a] == keys[b] else 0.995))

    at_once = originals_in(places, SimpleNamespace(same=near, shortlisted=lambda row, others: others), keys)

    assert originals_in(places, near, keys) == at_once
    assert 500 < len(at_once) < 1200


def test_a_much_reposted_meme_is_settled_in_a_few_rounds():
    judge = SlowJudge(lambda a, b: True)

    found = originals_in(np.random.default_rng(0).uniform(1, 2, (1000, 8)).astype(np.float32), judge)

    assert found == dict.fromkeys(range(1, 1000), 0)
    assert judge.rounds <= 3


def test_likeness_does_not_chain():
    assert originals_in(np.ones((3, 4), np.float32), lambda a, b: abs(a - b) == 1).keys() == {1}


@pytest.mark.parametrize("exact", [True, False])
def test_copies_are_found_across_blocks_with_few_comparisons(exact):
    distinct = np.random.default_rng(0).normal(size=(1500, 64)).astype(np.float32)
    compared = []

    def same(a, b):
        compared.append((a, b))
        return a % 1500 == b % 1500

    assert originals_in(np.tile(distinct, (2, 1)), same, exact=exact) == {row + 1500: row for row in range(1500)}
    assert len(compared) < 3000 * 12
    assert min(map(min, compared)) == 0  # and never FAISS's padding


def test_the_same_caption_is_proposed_however_many_memes_are_nearer():
    vectors = np.float32([[0.5, 0], *[[1, 0]] * 30, [1, 0]])
    keys = ["joke", *map(str, range(30)), "joke"]

    assert originals_in(vectors, lambda a, b: keys[a] == keys[b], keys) == {31: 0}
