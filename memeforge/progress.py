"""Progress of long work, on standard error."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("memeforge")

_SECONDS_BETWEEN_LINES = 20


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Show a bar on a terminal; elsewhere, log a line now and then."""
    if total and sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        console = Console(stderr=True)
        with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=description)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %d", description, done, total)
            last_line = time.monotonic()
        yield item
