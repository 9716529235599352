import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import memeforge
from memeforge import MemeforgeError
from memeforge.api.common import retry_if_cache_lost
from memeforge.workspace import Workspace
from memeforge.workspace.cache import Cache, CacheLost
from tests.support.data import contents, labelled, write_manifest

PAGE = 4096
VALUES = {f"key {n}": np.random.default_rng(n).bytes(10 + 900 * n) for n in range(12)}


def fill(path):
    with closing(Cache(path)) as cache:
        cache.put(("kind", key, value) for key, value in VALUES.items())
    return path.read_bytes()


@retry_if_cache_lost
def measure(cache, keys):
    """As a command does: store what is lacking, and count on all of it later."""
    keys, known = list(keys), cache.measured("kind")
    cache.put(("kind", key, VALUES[key]) for key in keys if key not in known)
    return {key: cache.get("kind", key) for key in keys}


def damaged_forms(sound):
    yield from (b"", b"not a database" * 99, sound[:50], sound[: len(sound) // 2], sound[:-PAGE])
    for start in range(0, len(sound), PAGE):
        for filling in (bytes(PAGE), np.random.default_rng(start).bytes(PAGE)):
            yield sound[:start] + filling + sound[start + PAGE :]
        for place in (start + 18, start + PAGE - 9, start + PAGE - 60):
            yield sound[:place] + bytes([sound[place] ^ 0x85]) + sound[place + 1 :]


def test_damage_anywhere_in_the_cache_changes_no_measurement():
    path = Path("cache.sqlite")
    for damaged in damaged_forms(fill(path)):
        path.write_bytes(damaged)

        with closing(Cache(path)) as cache:
            assert measure(cache, iter(VALUES)) == VALUES


def test_another_databases_log_changes_no_measurement():
    fill(Path("cache.sqlite"))
    with closing(Cache(Path("other.sqlite"))) as other:
        other.put(("kind", key, b"another value") for key in ("a", "b"))
        shutil.copy("other.sqlite-wal", "cache.sqlite-wal")

    with closing(Cache(Path("cache.sqlite"))) as cache:
        assert measure(cache, VALUES) == VALUES


def test_two_commands_that_meet_the_same_damage_share_one_new_cache():
    path = Path("cache.sqlite")
    path.write_bytes(fill(path).replace(VALUES["key 0"], bytes(10)))

    with closing(Cache(path)) as first, closing(Cache(path)) as second:
        assert measure(first, VALUES) == VALUES
        with pytest.raises(CacheLost, match=r"cache\.sqlite was damaged"):
            second.get("kind", "key 0")
        assert second.measured("kind") == set(VALUES)


def test_values_from_before_checksums_are_still_used():
    path = Path("cache.sqlite")
    fill(path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE checksums")

    with closing(Cache(path)) as cache:
        assert cache.get("kind", "key 3") == VALUES["key 3"]


def test_clean_replaces_a_truncated_cache():
    memeforge.add(write_manifest("m.jsonl", labelled(range(2))))
    os.truncate(".memeforge/cache.sqlite", len(fill(Path(".memeforge/cache.sqlite"))) // 2)

    memeforge.clean()

    with Workspace.open() as opened:
        assert (opened.cache.measured("kind"), len(list(opened.db.memes()))) == (set(), 2)


def test_a_damaged_lock_file_is_mended_and_still_locks():
    memeforge.add(write_manifest("m.jsonl", labelled(range(2))))

    with Workspace.open():
        Path(".memeforge/lock.sqlite").write_bytes(b"not a database" * 99)
        with pytest.raises(MemeforgeError, match="Another memeforge command"):
            memeforge.clean()


def test_commands_carry_on_when_damage_shows_at_a_later_read():
    memeforge.add(write_manifest("m.jsonl", labelled(range(12))))
    memeforge.build("v1")

    def damage():
        with closing(sqlite3.connect(".memeforge/cache.sqlite")) as db, db:
            assert db.execute("UPDATE measurements SET value = zeroblob(length(value))").rowcount

    damage()
    memeforge.build("v2")
    assert contents("v2/data") == contents("v1/data")
    damage()
    assert memeforge.verify("v2").ok
    damage()
    assert memeforge.dedupe(Path().glob("*.jsonl")) == memeforge.dedupe("m.jsonl")
    damage()
    assert [meme.source_id for meme in memeforge.remove("3").memes] == ["3"]
