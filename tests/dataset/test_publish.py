"""The real client, in a process of its own because it reads its endpoint on import, against a loopback stand-in."""

import io
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import memeforge
from tests.support.data import cli, json_lines, labelled, python, write_manifest
from tests.support.hub import Hub

REPO = "lab/memes"


@pytest.fixture
def hub():
    memeforge.add(write_manifest("d/memes.jsonl", [{**row, "worker": "private"} for row in labelled(range(20))]))
    memeforge.build("v1")
    with Hub() as server:
        yield server


def publish(hub, *arguments, **env):
    return cli("publish", *arguments, "--repo", REPO, "--json", env={**hub.environment(Path.cwd() / "home"), **env})


def published_rows(hub):
    shards = (data for name, data in hub.repos[REPO].files.items() if name.endswith(".parquet"))
    return [row for data in shards for row in pq.read_table(io.BytesIO(data)).to_pylist()]


def test_each_version_is_one_private_commit_whose_tag_keeps_loading(hub):
    (first,) = json_lines(publish(hub))
    memeforge.add(write_manifest("small.jsonl", labelled(range(30, 33))))
    memeforge.build("v2", only="small")

    json_lines(publish(hub, "v2"))

    repo = hub.repos[REPO]
    assert (repo.private, len(repo.commits), repo.tags) == (True, 3, {"v1": first["commit"], "v2": repo.head})
    assert sorted(repo.files) == [".gitattributes", "README.md", "data/train-00000-of-00001.parquet", "manifest.json"]
    assert "meta_worker" not in published_rows(hub)[0]
    program = f"""
import datasets
for tag in ("v1", "v2"):
    loaded = datasets.load_dataset("{REPO}", revision=tag)
    print(loaded.num_rows["train"], loaded["train"][0]["image"].mode)"""
    loaded = python("-c", program, env=hub.environment(Path.cwd() / "reader"))
    assert loaded.stdout == "32 RGB\n6 RGB\n", loaded.stderr


def test_a_rerun_repairs_a_missing_tag_and_a_tag_never_moves(hub):
    hub.refuse["tag"] = 403
    failed = publish(hub, "v1")
    assert (failed.returncode, hub.repos[REPO].tags) == (1, {})
    assert "may not write" in failed.stderr

    results = [json_lines(publish(hub, "v1"))[0]["already_published"] for _ in range(2)]
    different = publish(hub, "v1", "--meta", "worker")

    assert (results, len(hub.repos[REPO].commits)) == ([False, True], 2)
    assert "tags never move" in different.stderr


def test_rights_decide_what_is_sent(hub):
    secret = [{**row, "text": "secret caption"} for row in labelled(range(40, 42))]
    memeforge.add(write_manifest("closed.jsonl", secret), redistributable="no")
    memeforge.add(write_manifest("open.jsonl", labelled(range(50, 52))), redistributable="yes")
    memeforge.build("v2")

    def sent(*arguments):
        hub.repos.clear()
        json_lines(publish(hub, "v2", *arguments))
        assert not any(b"secret" in data for data in hub.repos[REPO].files.values())
        return {
            (row["source"], *(row[key] is not None for key in ("image", "text", "label")))
            for row in published_rows(hub)
        }

    always = {("closed", False, False, False), ("open", True, True, True)}
    assert sent() == {*always, ("memes", True, True, True)}
    assert sent("--public") == {*always, ("memes", False, False, True)}
    assert sent("--public", "--may-share") == {*always, ("memes", True, True, True)}


def test_an_existing_public_repository_gets_nothing_unless_asked(hub):
    hub.create(REPO, private=False)

    assert "Pass --public" in publish(hub, "v1").stderr
    assert (len(hub.repos[REPO].commits), hub.large_files) == (1, {})


def test_a_missing_token_is_reported_before_any_request(hub):
    assert "HF_TOKEN" in publish(hub, "v1", HF_TOKEN="").stderr
    assert hub.log == []
