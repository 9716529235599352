import json
import shutil
from pathlib import Path

import datasets
import pyarrow.parquet as pq
import pytest

import memeforge
from memeforge import MemeforgeError
from memeforge.dataset.reader import Version
from tests.support.data import blobs, labelled, rows_of, write_manifest

COLUMNS = [
    *("id", "image", "text", "label", "weak_label", "label_source", "text_source", "source", "source_id"),
    *("weak_score", "parent_id", "augmentation", "url", "page_url", "queries", "license", "redistributable", "sha256"),
]


def build(rows, **options):
    memeforge.add(write_manifest("d/memes.jsonl", rows), **options)
    memeforge.build("v1", overrides={"augment.copies": 0})


def load():
    return datasets.load_dataset("v1", cache_dir="cache")


def test_datasets_loads_decoded_pictures_after_the_workspace_is_gone():
    build(labelled(range(20)))
    shutil.rmtree(".memeforge")
    shutil.rmtree("d")

    loaded = load()

    assert {name: len(split) for name, split in loaded.items()} == {"train": 16, "validation": 2, "test": 2}
    row = loaded["train"][0]
    assert list(row) == COLUMNS
    assert row["image"].tobytes() == blobs(int(row["source_id"])).tobytes()
    assert loaded["train"].features["label"].names == ["not_hateful", "hateful"]


def test_multi_label_rows_load_as_lists_of_classes():
    build(labelled(range(3), (["b", "a"], [], None)))

    train = load()["train"]

    assert dict(zip(train["source_id"], train["label"], strict=True)) == {"0": [0, 1], "1": [], "2": None}
    assert train.features["label"].feature.names == ["a", "b"]


def test_a_rebuilt_folder_of_the_same_name_is_not_served_from_a_stale_cache():
    for text in ("one", "two"):
        build([{"id": 1, "picture": 1, "text": text}])
        assert (load()["train"][0]["text"], load()["train"][0]["label"]) == (text, None)
        shutil.rmtree("v1")


def test_other_columns_are_kept_whatever_they_hold():
    extras = [{"votes": 3, "tags": ["a"], "Odd One": {"k": 1}}, {"votes": 4.5, "tags": [], "Odd One": "text"}]
    build([{**row, **extra} for row, extra in zip(labelled(range(2)), extras, strict=True)])

    rows = load()["train"].sort("source_id").select_columns(["meta_votes", "meta_tags", "meta_odd_one"]).to_list()

    assert [tuple(row.values()) for row in rows] == [(3, ["a"], '{"k": 1}'), (4.5, [], "text")]


def test_large_splits_are_sharded_into_small_row_groups(monkeypatch):
    monkeypatch.setattr("memeforge.dataset.writer.SHARD_BYTES", 1000)
    build([{"id": n, "picture": blobs(n, (16, 16)), "text": str(n), "label": n % 2} for n in range(200)])

    shards = sorted(Path("v1/data").glob("train-*"))

    assert [shard.name for shard in shards] == [f"train-0000{n}-of-00002.parquet" for n in range(2)]
    assert [pq.read_metadata(shard).row_group(0).num_rows for shard in shards] == [100, 60]
    assert len(load()["train"]) == len(rows_of("v1", "train")) == 160


def test_users_words_stay_text_in_the_card():
    build(labelled(range(2), ("<b>x</b>", "a | [b](c)")), name="my *set*", license="line\n---\nbreak")

    page = Path("v1/README.md").read_text().split("\n---\n")[1]

    assert not any(markup in page for markup in ("<b>", "[b]", "*set*"))
    assert "| a &#124; &#91;b&#93;(c) | 1 |" in page
    assert load()["train"].features["label"].names == ["<b>x</b>", "a | [b](c)"]


def test_a_changed_file_or_a_newer_format_is_refused():
    build(labelled(range(2)))
    next(Path("v1/data").iterdir()).write_bytes(b"")

    with pytest.raises(MemeforgeError, match="has changed"):
        Version.open(Path("v1")).checked()
    Path("v1/manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(MemeforgeError, match="Upgrade"):
        Version.open(Path("v1"))
