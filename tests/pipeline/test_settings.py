from pathlib import Path

import pytest

from memeforge import MemeforgeError
from memeforge.pipeline.settings import load_pipeline


def test_a_file_and_overrides_change_only_what_they_name(defaults):
    Path("mine.yaml").write_bytes("\ufefffilter:\r\n  min_side: 50\r\naugment:\r\n  copies: 3\r\n".encode())

    pipeline = load_pipeline("mine.yaml", {"augment.copies": 2})

    assert (pipeline.filter.min_side, pipeline.augment.copies) == (50, 2)
    assert (pipeline.filter.characters, pipeline.dedupe) == (defaults.filter.characters, defaults.dedupe)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("filter:\n  min_size: 5", r"no setting filter\.min_size\. Did you mean filter\.min_side"),
        ("filtr:", "no stage filtr"),
        ("dedupe:\n  min_similarity: 80", r"mine\.yaml: dedupe\.min_similarity is 80, but it should be less than"),
        ("filter:\n\tmin_side: 5", "line 2: not valid YAML"),
        ("filter:\n  min_side: 5\nfilter:\n  characters: any", "filter is given twice"),
        ("- filter", "must list stages"),
    ],
)
def test_a_mistake_is_named(content, message):
    Path("mine.yaml").write_text(content)

    with pytest.raises(MemeforgeError, match=message):
        load_pipeline("mine.yaml")


@pytest.mark.parametrize(
    ("file", "overrides", "always"),
    [
        ("{test: 0.1, validation: 0.1}", {}, ()),
        ("{test: 0.2, validation: 0.1}", {}, ("test",)),
        ("{test: 0.2}", {"split.validation": 0.1}, ("validation", "test")),
        ("{test: 0.2}", {"split.test": 0}, ()),
        ("{test: 0.2, always: []}", {}, ()),
        ("{test: 0.1, always: [test]}", {"split.seed": 1}, ("test",)),
    ],
)
def test_a_share_that_was_asked_for_is_always_drawn(file, overrides, always):
    Path("mine.yaml").write_text(f"split: {file}")

    assert load_pipeline("mine.yaml", overrides).split.always == always
