"""Guess labels for memes that have none. A guess goes in `weak_label`, never in `label`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from pydantic import Field

from memeforge.classes import HATEFUL_PAIR, Classes
from memeforge.errors import MemeforgeError
from memeforge.meme import Label, Meme
from memeforge.stages import Settings
from memeforge.stages.label.teacher import Opinion

T = TypeVar("T")

Rule = Literal["query", "teacher", "has-text"]
Opinions = Callable[[Sequence[Meme]], Mapping[str, Opinion]]


class LabelSettings(Settings):
    rules: tuple[Rule, ...]
    model: str
    min_confidence: float | None = Field(ge=0, le=1)
    device: str = Field(exclude=True)


def majority(votes: Iterable[T]) -> T | None:
    """The commonest vote; None for a tie or no votes."""
    top = Counter(votes).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def query_label(meme: Meme) -> str | None:
    return majority(meme.query_labels)


def classes_for(classes: Classes, settings: LabelSettings) -> Classes:
    """The has-text rule brings the paper's two classes to a workspace that has none."""
    return classes.extended(HATEFUL_PAIR) if "has-text" in settings.rules and not classes.names else classes


def weak_labels(memes: Sequence[Meme], classes: Classes, settings: LabelSettings, teacher: Opinions) -> list[Meme]:
    """The first rule with an answer wins. No guess follows a tie of labels, or a reviewer's "cannot tell"."""
    guessed = {meme.id: meme for meme in memes}
    for rule in settings.rules:
        waiting = [meme for meme in guessed.values() if not (meme.label_source or meme.protected)]
        if rule == "teacher":
            guessed |= {id_: _taught(guessed[id_], opinion) for id_, opinion in teacher(waiting).items()}
        else:
            guesses = ((meme, (_by_query if rule == "query" else _by_text)(meme, classes)) for meme in waiting)
            guessed |= {
                m.id: replace(m, weak_label=guess, label_source=rule) for m, guess in guesses if guess is not None
            }
    return list(guessed.values())


def _taught(meme: Meme, opinion: Opinion) -> Meme:
    meme = replace(meme, certainty=opinion.confidence)
    if not opinion.is_sure:
        return meme
    return replace(meme, weak_label=opinion.label, weak_score=opinion.confidence, label_source="teacher")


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
