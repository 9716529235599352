from pathlib import Path

from tests.support.data import cli, json_lines


def test_the_demo_catches_what_it_planted_and_its_model_learns():
    result = cli("demo", "--json", env={"MEMEFORGE_WORKSPACE": "mine"})

    (demo,) = json_lines(result)
    assert {planted["file"]: planted["result"].removeprefix("dropped: ") for planted in demo["caught"]} == {
        "repost-small.jpg": "duplicate",
        "repost-framed.jpg": "duplicate",
        "repost-faded.jpg": "duplicate",
        "leak.jpg": "leak",
        "one-word-changed.jpg": "kept",
        "other-photo.jpg": "kept",
        "thumbnail.jpg": "too_small",
        "symbols.jpg": "disallowed_characters",
        "error-page.jpg": "not_a_picture",
    }
    assert demo["evaluation"]["scores"]["auroc"] >= 0.9
    assert [prediction["label"] for prediction in demo["predictions"]] == ["cheerful", "grumpy"]
    assert "memeforge build --out v1" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["memeforge-demo-1"]
