"""Guess labels for memes that have none. A guess goes in `weak_label`, never in `label`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from memeforge.classes import HATEFUL_PAIR, Classes
from memeforge.errors import MemeforgeError
from memeforge.meme import Label, Meme
from memeforge.stages import Settings

T = TypeVar("T")

Rule = Literal["query", "has-text"]


class LabelSettings(Settings):
    rules: tuple[Rule, ...]


def majority(votes: Iterable[T]) -> T | None:
    """The commonest vote; None for a tie or no votes."""
    top = Counter(votes).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def query_label(meme: Meme) -> str | None:
    return majority(meme.query_labels)


def classes_for(classes: Classes, settings: LabelSettings) -> Classes:
    """The has-text rule brings the paper's two classes to a workspace that has none."""
    return classes.extended(HATEFUL_PAIR) if "has-text" in settings.rules and not classes.names else classes


def weak_labels(memes: Sequence[Meme], classes: Classes, settings: LabelSettings) -> list[Meme]:
    """The first rule with an answer wins. A meme whose given labels conflict gets no guess."""
    return [meme if meme.label_source or meme.protected else _guessed(meme, classes, settings) for meme in memes]


def _guessed(meme: Meme, classes: Classes, settings: LabelSettings) -> Meme:
    for rule in settings.rules:
        guess = _by_query(meme, classes) if rule == "query" else _by_text(meme, classes)
        if guess is not None:
            return replace(meme, weak_label=guess, label_source=rule)
    return meme


def _by_query(meme: Meme, classes: Classes) -> Label | None:
    if classes.multi_label:
        return tuple(sorted(set(meme.query_labels))) or None
    return query_label(meme)


def _by_text(meme: Meme, classes: Classes) -> str:
    if classes.task != "binary" or len(classes.names) != 2:
        raise MemeforgeError(
            f"The has-text rule needs two exclusive classes, but this workspace has: {classes.listed()}. "
            "Use the default pipeline, or add --set 'label.rules=[query]'."
        )
    if classes.positive is None:
        raise MemeforgeError(
            f"The has-text rule must know which of {classes.listed()} is the positive class. "
            "Run `memeforge add` on the labelled source again, with --positive NAME."
        )
    return next(name for name in classes.names if (name == classes.positive) == bool(meme.text))
