import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import memeforge
from memeforge import MemeforgeError
from memeforge.workspace import Workspace
from tests.support.data import labelled, write_manifest


def test_workspace_is_found_from_a_subfolder_and_ignored_by_git(tmp_path, monkeypatch):
    memeforge.add(write_manifest("data/memes.jsonl", labelled(range(2))))
    monkeypatch.chdir("data")

    assert memeforge.status().workspace == tmp_path / ".memeforge"
    assert (tmp_path / ".memeforge/.gitignore").read_text() == "*\n"


def test_naming_a_folder_of_other_files_does_not_take_it_over(monkeypatch):
    manifest = write_manifest("project/memes.jsonl", labelled(range(2)))
    monkeypatch.setenv("MEMEFORGE_WORKSPACE", "project")

    memeforge.add(manifest)

    assert memeforge.status().workspace == Path("project/.memeforge").resolve()
    assert not Path("project/.gitignore").exists()


def test_one_picture_is_stored_once():
    memeforge.add(write_manifest("memes.jsonl", [{"id": n, "picture": 7, "text": str(n)} for n in range(3)]))

    assert len(list(Path(".memeforge/images").rglob("*.png"))) == 1


def test_a_newer_format_is_refused():
    with Workspace.open(), closing(sqlite3.connect(".memeforge/workspace.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")

    with pytest.raises(MemeforgeError, match=r"format 99.*Upgrade"):
        memeforge.status()
