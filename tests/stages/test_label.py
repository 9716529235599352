import pytest

from memeforge import MemeforgeError
from memeforge.classes import Classes
from memeforge.meme import Meme
from memeforge.stages.label import LabelSettings, weak_labels

BINARY = Classes(("rude", "kind"), positive="rude")


def guess(meme, *rules, classes=BINARY):
    (result,) = weak_labels([meme], classes, LabelSettings(rules=rules))
    assert result.label == meme.label
    return result.weak_label


def test_has_text_gives_the_positive_class_to_captioned_memes():
    assert [guess(Meme("a", text=text), "has-text") for text in ("hello", "")] == ["rude", "kind"]


def test_queries_vote_and_a_tie_falls_to_the_next_rule():
    assert guess(Meme("a", text="x", query_labels=("kind", "kind", "rude")), "query", "has-text") == "kind"
    assert guess(Meme("a", text="x", query_labels=("kind", "rude")), "query", "has-text") == "rude"
    assert guess(Meme("a", query_labels=("kind", "rude")), "query") is None


@pytest.mark.parametrize(
    "known", [{"label": "kind", "label_source": "dataset"}, {"label_source": "conflict"}, {"protected": True}]
)
def test_no_guess_is_made_over_given_labels_or_in_a_given_split(known):
    assert guess(Meme("a", text="hello", **known), "has-text") is None


def test_a_query_label_is_a_list_in_a_multi_label_set():
    assert guess(Meme("a", query_labels=("x",)), "query", classes=Classes(("x", "y"), multi_label=True)) == ("x",)


@pytest.mark.parametrize(("names", "remedy"), [(("cat", "dog"), "--positive"), (("a", "b", "c"), "default pipeline")])
def test_has_text_does_not_guess_which_class_is_positive(names, remedy):
    with pytest.raises(MemeforgeError, match=remedy):
        guess(Meme("a", text="hello"), "has-text", classes=Classes(names))
