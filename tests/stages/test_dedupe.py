import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import memeforge
from memeforge.demo.drawing import draw_meme, font
from memeforge.meme import Meme
from memeforge.stages.dedupe.captions import Caption, could_be_same_caption, same_caption
from memeforge.stages.dedupe.search import find_originals
from tests.support.data import SHARED, blobs, dropped_of, labelled, needs_shared, rows_of, write_manifest


def watermarked(picture, text):
    picture = picture.copy()
    ImageDraw.Draw(picture).text((4, 200), text, "white", font(15), stroke_width=1, stroke_fill="black")
    return picture


def groups(path="."):
    return sorted(sorted(p.stem for p in (group.keep, *group.duplicates)) for group in memeforge.dedupe(path).groups)


def test_edited_reposts_are_one_group_and_near_misses_are_not():
    meme = draw_meme("cat", "when it is monday", "and the coffee is gone")
    reposts = {
        "original": meme,
        "small": meme.resize((280, 210)),
        "stretched": meme.resize((480, 480)),
        "cropped": meme.crop((12, 8, 468, 352)),
        "letterboxed": ImageOps.expand(meme, (0, 250), "black"),
        "framed": ImageOps.expand(meme, 30, "white"),
        "grey": meme.convert("L"),
        "bright": ImageEnhance.Brightness(meme).enhance(1.25),
        "site": watermarked(meme, "example.com"),
        "logo": watermarked(meme, "LOLZ"),
    }
    others = {
        "other_word": draw_meme("cat", "when it is friday", "and the coffee is gone"),
        "added_word": draw_meme("cat", "when it is monday", "and the coffee is not gone"),
        "swapped": draw_meme("cat", "and the coffee is gone", "when it is monday"),
        "other_photo": draw_meme("coffee", "when it is monday", "and the coffee is gone"),
        "blank_template": draw_meme("cat"),
    }
    for name, picture in (reposts | others).items():
        picture.save(f"{name}.jpg", quality=70)

    assert groups() == [sorted(reposts)]


def test_one_caption_on_pictures_that_a_cnn_confuses_stays_apart():
    noise = [Image.fromarray(np.random.default_rng(n).integers(0, 256, (96, 96, 3), np.uint8)) for n in range(5)]
    flat = [Image.new("RGB", (96, 96), (shade, 90, 90)) for shade in (60, 70, 80)]
    half_shared = [blobs(0), blobs(0)]
    half_shared[1].paste(blobs(1).crop((0, 64, 128, 128)), (0, 64))

    manifest = write_manifest("m.jsonl", [{"picture": p, "text": "same"} for p in (*noise, *flat, *half_shared)])

    assert groups(manifest) == []


def test_dark_pictures_under_one_caption_stay_apart():
    dark = [ImageOps.colorize(blobs(seed).convert("L"), "black", "blue") for seed in range(120)]

    assert groups(write_manifest("m.jsonl", [{"picture": picture, "text": "same"} for picture in dark])) == []


def test_a_popular_template_does_not_crowd_out_a_true_copy():
    rows = [{"id": n, "picture": blobs(1), "text": f"joke {n} of {n * 7919}"} for n in range(80)]
    copy = {"id": "copy", "picture": blobs(1).resize((100, 100)), "text": "JOKE 63, of 498897!"}

    assert groups(write_manifest("m.jsonl", [*rows, copy])) == [["m-63", "m-copy"]]


@needs_shared
def test_the_known_cases_among_the_real_memes():
    memeforge.add(SHARED / "propaganda")

    result = memeforge.build("v1", overrides={"augment.copies": 0})

    kept = {row["id"]: row["source_id"] for row in rows_of("v1")}
    assert {(d.meme.source_id, d.reason, kept[d.duplicate_of]) for d in result.dropped} == {
        ("549_batch_2", "leak", "30_batch_2"),
        ("501_batch_2", "duplicate", "588_batch_2"),
    }
    assert {"93", "110"} <= set(kept.values())


@pytest.mark.parametrize(("labels", "expected"), [((0, 1, 1), 1), ((None, 0), 0), ((0, 1), None)])
def test_the_kept_copy_has_the_groups_most_common_label(labels, expected):
    rows = [
        {"id": n, "picture": blobs(1, (200 - n, 200)), "text": "same", "label": label} for n, label in enumerate(labels)
    ]
    memeforge.add(write_manifest("m.jsonl", rows))

    manifest = memeforge.build("v1", pipeline="paper").manifest

    assert [(row["label"], row["weak_label"]) for row in rows_of("v1")] == [(expected, None)]
    assert manifest.label_conflicts == (expected is None)


def test_a_scraped_copy_of_a_held_out_meme_is_dropped_and_the_split_is_untouched():
    meme = draw_meme("bike", "my new bike", "my old problems")
    held_out = [{"id": name, "picture": meme, "text": "my new bike, my old problems", "label": 0} for name in "ab"]
    write_manifest("d/val.jsonl", held_out)
    write_manifest("d/train.jsonl", labelled(range(2), (0, 1)))
    Path("found").mkdir()
    meme.resize((640, 480)).save("found/larger.jpg")
    memeforge.add("d")
    memeforge.add("found")

    memeforge.build("v1")

    assert sorted(row["source_id"] for row in rows_of("v1", "validation")) == ["a", "b"]
    (drop,) = dropped_of("v1")
    assert (drop["source_id"], drop["reason"], json.loads(drop["evidence"])["split"]) == (
        "larger.jpg",
        "leak",
        "validation",
    )


def caption(text, source):
    return Caption.of(Meme("a", text=text, text_source=source))


@pytest.mark.parametrize(
    ("a", "b", "if_given", "if_read"),
    [
        ("It's MONDAY...", "its monday", True, True),
        ("coffee time", "coffeetime", True, True),
        ("i will be there", "I WIII BE THERE", False, True),
        ("a wonderful day", "a wonderfal day", False, True),
        ("this is fine", "this is not fine", False, False),
        ("look at this man", "look at this van", False, False),
        ("top 1000000", "top 1000001", False, False),
        ("cats > dogs", "cats < dogs", False, False),
        ("monday 😀", "monday 😡", False, False),
    ],
)
def test_caption_comparison(a, b, if_given, if_read):
    assert same_caption(caption(a, "given"), caption(b, "given")) == if_given
    assert same_caption(caption(a, "given"), caption(b, "ocr")) == if_read


def test_against_held_out_memes_ocr_may_reorder_panels_but_a_given_word_still_counts():
    given = caption("first panel says hello second panel says goodbye", "given")

    assert could_be_same_caption(given, caption("first panel second panel says hello says goodbye EXIT", "ocr"))
    assert not could_be_same_caption(given, caption("first panel says hello second panel says nothing", "given"))


def test_likeness_does_not_chain():
    vectors = np.ones((3, 4), np.float32)

    assert find_originals(vectors, 0, 20, 0, same=lambda a, b: abs(a - b) == 1).keys() == {1}


def test_copies_are_found_across_blocks():
    distinct = np.random.default_rng(0).normal(size=(700, 32)).astype(np.float32)

    originals = find_originals(np.tile(distinct, (2, 1)), 0, 5, 0, same=lambda a, b: a % 700 == b % 700)

    assert originals == {row + 700: row for row in range(700)}


def test_a_copy_of_a_meme_that_may_not_be_redistributed_may_not_be_either():
    memeforge.add(write_manifest("open.jsonl", [{"picture": blobs(1, (200, 200)), "text": "same"}]))
    memeforge.add(write_manifest("closed.jsonl", [{"picture": 1, "text": "same"}]), redistributable="no")

    memeforge.build("v1")

    assert [(row["source"], row["redistributable"]) for row in rows_of("v1")] == [("open", "no")] * 2
