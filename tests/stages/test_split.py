from collections import Counter

from memeforge.meme import Assignment, Meme
from memeforge.stages.split import assign_sides, split


def memes(numbers, label=None):
    return [Meme(str(number), label=label) for number in numbers]


def test_each_class_is_carved_and_unlabelled_memes_stay_in_train(defaults):
    everything = [*memes(range(80), "a"), *memes(range(80, 100), "b"), *memes(range(100, 200))]

    sides = assign_sides(everything, {}, defaults.split)

    held_out = Counter((meme.label, sides[meme.id]) for meme in everything if sides[meme.id] != "train")
    assert held_out == {("a", "validation"): 8, ("a", "test"): 8, ("b", "validation"): 2, ("b", "test"): 2}


def test_sides_stand_as_the_data_grows_even_under_another_seed(defaults):
    first = assign_sides(memes(range(50)), {}, defaults.split)
    earlier = {meme_id: Assignment(side, kept=True) for meme_id, side in first.items()}

    second = assign_sides(memes(range(100)), earlier, defaults.split.model_copy(update={"seed": 5}))

    assert first.items() <= second.items()
    assert Counter(second.values()) == {"train": 80, "validation": 10, "test": 10}


def test_nothing_is_carved_into_a_given_split(defaults):
    everything = [Meme("given", split="validation", protected=True), *memes(range(30), "a")]

    sides = assign_sides(everything, {"0": Assignment("validation", kept=True)}, defaults.split)

    assert Counter(meme.split for meme in split(everything, sides)) == {
        "validation": 1,
        "validation_carved": 1,
        "train": 29,
    }
