"""Work on several threads, which the decoders and models allow by releasing the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Given the number of threads that will share it, a job loads what it needs and returns the work to do on each item.
# It can be pickled, as can its items and results.
Job = Callable[[int], Callable[[T], R]]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(work: Callable[[T], R], items: Iterable[T], workers: int | None = None, ahead: int = 8) -> Iterator[R]:
    """Like `map`, on threads, with only `ahead` results for each held in memory at a time."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    try:
        for future in ahead_by(ahead * workers, (pool.submit(work, item) for item in items)):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def ahead_by(count: int, tasks: Iterable[T]) -> Iterator[T]:
    """Give each task only once `count` have been started."""
    started: deque[T] = deque()
    for task in tasks:
        started.append(task)
        if len(started) >= count:
            yield started.popleft()
    yield from started


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class lazy(Generic[T, R]):
    """`functools.cached_property` without the lock that, in Python 3.11, makes every instance wait for the others."""

    def __init__(self, work: Callable[[T], R]) -> None:
        self._work = work

    def __get__(self, instance: T, owner: type | None = None) -> R:
        value = vars(instance)[self._work.__name__] = self._work(instance)
        return value
