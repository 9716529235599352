"""Time a whole process, and find the peak of the memory that it and its children hold together."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float  # resident, sampled 20 times a second; a library that processes share counts for each
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


def timed(*arguments, folder, env=None, until_first_line=False):
    """Run Python. `until_first_line` is for a server, which is stopped once it has printed its address."""
    command, peaks = [sys.executable, *map(str, arguments)], [0]
    with tempfile.TemporaryFile("w+") as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors, "text": True}
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, env={**os.environ, **(env or {})}, **streams) as process:
            threading.Thread(target=_watch, args=(psutil.Process(process.pid), peaks), daemon=True).start()
            output = process.stdout.readline() if until_first_line else process.stdout.read()
            if until_first_line and output:
                process.terminate()
            elif process.wait():
                errors.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
        return Timing(time.perf_counter() - started, max(peaks) / 1e9, output)


def memeforge(*arguments, **options):
    return timed("-m", "memeforge", *arguments, **options)


def _watch(process, peaks):
    family = [process]
    while process.is_running():
        with suppress(psutil.Error):
            if len(peaks) % 10 == 0:
                family = [process, *process.children(recursive=True)]
            peaks.append(sum(map(_resident, family)))
        time.sleep(0.05)


def _resident(process):
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0
