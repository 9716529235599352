"""What a command on versions, runs or loose files takes from a workspace, which may be absent or read-only."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from memeforge.workspace import _CACHE, _DATABASE, _LOCK, Workspace, exists, locate
from memeforge.workspace.cache import Cache
from memeforge.workspace.database import OutputKind
from memeforge.workspace.lock import Lock
from memeforge.workspace.sqlite import connect_read_only, is_writable


@contextmanager
def borrowed_cache(named: Path | str | None) -> Iterator[Cache]:
    """The workspace's cache if it can be written to, and else a temporary one. The database stays unopened."""
    with ExitStack() as held:
        path = None
        with suppress(PermissionError, sqlite3.OperationalError):  # one that cannot be locked is left alone
            if exists(named):
                root = locate(named).resolve()
                held.enter_context(closing(Lock(root / _LOCK))).share()
                path = root / _CACHE if is_writable(root / _CACHE) else None
        yield held.enter_context(closing(Cache(path)))


def latest_output(kind: OutputKind, named: Path | str | None) -> Path | None:
    if not exists(named):
        return None
    root = locate(named).resolve()
    if is_writable(root / _DATABASE):
        with Workspace.open(named) as opened:
            return next(reversed(opened.db.outputs(kind)), None)
    with closing(connect_read_only(root / _DATABASE)) as db:  # it cannot be migrated, but every format has this table
        row = db.execute("SELECT path FROM outputs WHERE kind = ? ORDER BY position DESC", [kind]).fetchone()
    return Path(os.path.relpath(root / row[0])) if row else None
