import json
from pathlib import Path

import pytest
from PIL import Image

import memeforge
from memeforge import MemeforgeError
from memeforge.demo.drawing import draw_meme
from tests.support.data import blobs, contents


def test_default_copies_differ_stay_legible_and_record_their_parameters():
    draw_meme("coffee", "a caption from edge to edge", "and another one down here").save("meme.png")
    original = Path("meme.png").read_bytes()

    copies = memeforge.augment("meme.png", out="copies", overrides={"augment.copies": 4}).copies

    assert len(set(contents("copies").values())) == 4
    assert {r.text for r in memeforge.ocr("copies")} == {"A CAPTION FROM EDGE TO EDGE AND ANOTHER ONE DOWN HERE"}
    colour, shape = json.loads(copies[0].augmentation)["transforms"]
    assert 0.8 <= colour["brightness"] <= 1.2
    assert Image.open(copies[0].path).size == tuple(reversed(shape["output_shape"]))
    assert Path("meme.png").read_bytes() == original


@pytest.mark.parametrize(
    "name", ["GaussNoise", "Perspective", "ChannelShuffle", "ImageCompression", "Sharpen", "ToGray"]
)
def test_other_transforms_can_be_named(name):
    blobs(1).save("a.png")

    (copy,) = memeforge.augment(
        "a.png", out="copies", overrides={"augment.transforms": [{"name": name, "p": 1}]}
    ).copies

    assert [step["name"] for step in json.loads(copy.augmentation)["transforms"]] == [name]
    assert len(copy.augmentation) < 1000


@pytest.mark.parametrize(
    ("transform", "message"),
    [({"name": "Sparkle"}, "no such transform"), ({"name": "GaussNoise", "var_limit": 5}, "var_limit")],
)
def test_a_wrong_name_or_argument_is_an_error(transform, message):
    blobs(1).save("a.png")

    with pytest.raises(MemeforgeError, match=message):
        memeforge.augment("a.png", out="copies", overrides={"augment.transforms": [transform]})
