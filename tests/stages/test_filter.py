from dataclasses import replace

import pytest

from memeforge.meme import Drop, Meme
from memeforge.stages.filter import FilterSettings, filter_memes

SCRAPED = Meme("a", width=300, height=300, text_source="ocr")


def judged(meme, characters="punctuation"):
    (result,) = filter_memes([meme], FilterSettings(characters=characters, min_side=100))
    return result.reason if isinstance(result, Drop) else "kept"


@pytest.mark.parametrize(
    ("text", "by_default", "literally"),
    [
        ("MONDAY 9 AM", True, True),
        ("", True, True),
        ("café", True, True),
        ("it\u2019s \u201cfine\u201d\u2026 100%!", True, False),
        ("buy {now}", False, False),
        ("月曜日", False, False),
    ],
)
def test_character_rules(text, by_default, literally):
    meme = replace(SCRAPED, text=text)

    assert [judged(meme, rule) == "kept" for rule in ("punctuation", "alphanumeric", "any")] == [
        by_default,
        literally,
        True,
    ]


def test_only_unlabelled_memes_and_ocr_text_are_judged():
    odd = replace(SCRAPED, text="{}")

    assert judged(odd) == "disallowed_characters"
    assert judged(replace(odd, width=99)) == "too_small"
    for change in ({"label": ()}, {"text_source": "given"}, {"protected": True}):
        assert judged(replace(odd, **change)) == "kept"
