"""Measure pictures once: in parallel, from one decode each, and only what the cache lacks."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from memeforge import images
from memeforge.errors import Rejected
from memeforge.measure import Measurer, TextMeasurer
from memeforge.parallel import batches, cores, ordered_map
from memeforge.progress import track
from memeforge.workspace.cache import Cache, text_key

T = TypeVar("T")

_SAVED_TOGETHER = 32  # what an interruption can cost


@dataclass(frozen=True)
class Runner:
    cache: Cache
    workers: int = field(default_factory=cores)

    def measure(
        self,
        wanted: Mapping[Measurer[Any], set[str]],
        pictures: Iterable[tuple[str, Path | bytes]],
        description: str,
    ) -> dict[str, Rejected]:
        """Cache each measurement for the hashes that want it, and return the pictures that failed.

        `pictures` pairs hashes with their content. It is not read, and no model is loaded, if nothing is lacking.
        """
        lacking = [(kind, hashes - self.cache.measured(kind.key)) for kind, hashes in wanted.items() if hashes]
        tools = [(kind.key, hashes, kind.load(self.workers)) for kind, hashes in lacking if hashes]
        waiting = set().union(*(hashes for _, hashes in lacking))
        failed: dict[str, Rejected] = {}

        def first_sight(sha256: str) -> bool:
            wanted_now = sha256 in waiting
            waiting.discard(sha256)
            return wanted_now

        def work(picture: tuple[str, Path | bytes]) -> list[tuple[str, str, bytes]]:
            sha256, content = picture
            try:
                pixels = images.decode(images.read_file(content) if isinstance(content, Path) else content)
                return [(key, sha256, tool(pixels)) for key, hashes, tool in tools if sha256 in hashes]
            except Rejected as rejection:  # not cached, so the next run tries again
                failed[sha256] = rejection
                return []

        if total := len(waiting):
            results = ordered_map(work, (picture for picture in pictures if first_sight(picture[0])), self.workers)
            for batch in batches(track(results, description, total), _SAVED_TOGETHER):
                self.cache.put(row for rows in batch for row in rows)
        return failed

    def measure_texts(self, kind: TextMeasurer[T], texts: Iterable[str]) -> Callable[[str], T]:
        """Cache what is lacking, and return a lookup by text."""
        key = kind.key
        known = self.cache.measured(key)
        if lacking := sorted({text for text in texts if text_key(text) not in known}, key=lambda t: (len(t), t)):
            tool, groups = kind.load(), list(batches(lacking, _SAVED_TOGETHER))
            for group in track(groups, "Encoding captions", len(groups)):
                self.cache.put([(key, text_key(text), value) for text, value in zip(group, tool(group), strict=True)])
        return lambda text: kind.parse(self.cache.get(key, text_key(text)))

    def values(self, kind: Measurer[T]) -> Callable[[str], T]:
        """Look up a measurement by picture hash, after `measure`."""
        key = kind.key
        return lambda sha256: kind.parse(self.cache.get(key, sha256))
