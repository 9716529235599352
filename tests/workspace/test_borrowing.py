import os
import subprocess
import sys
from pathlib import Path

import pytest

import memeforge
from memeforge import MemeforgeError
from memeforge.api.common import borrowed_runner
from memeforge.workspace import Workspace
from tests.support.data import contents, labelled, write_manifest

# Root writes to read-only files unless it gives up that right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
COMMANDS = "import memeforge; print(memeforge.verify().faults, len(memeforge.dedupe('m.jsonl').groups))"


@pytest.mark.parametrize("change", ["a-w", "a-rwx"])
def test_commands_that_only_borrow_the_cache_work_beside_a_read_only_workspace(change):
    memeforge.add(write_manifest("m.jsonl", labelled(range(12))))
    memeforge.build("v1", overrides={"augment.copies": 0})
    memeforge.clean()  # so that there is something to measure
    before = contents(".memeforge")
    script = COMMANDS if change == "a-w" else COMMANDS.replace("verify()", "verify('v1')")

    subprocess.run(["chmod", "-R", change, ".memeforge"], check=True)
    result = subprocess.run([*AS_A_USER, sys.executable, "-c", script], capture_output=True, text=True, check=False)
    subprocess.run(["chmod", "-R", "u+rwx", ".memeforge"], check=True)

    assert result.stdout == "[] 0\n", result.stderr
    assert contents(".memeforge") == before


def test_borrowing_uses_the_cache_and_the_lock_but_not_the_database():
    with Workspace.open() as opened:
        opened.cache.put([("kind", "key", b"value")])
    database = Path(".memeforge/workspace.sqlite")
    sound = database.read_bytes()
    database.write_bytes(b"not a database" * 99)

    with borrowed_runner(None) as runner:
        assert runner.cache.get("kind", "key") == b"value"
        database.write_bytes(sound)
        with pytest.raises(MemeforgeError, match="Another memeforge command"):
            memeforge.clean()
