"""Search, download and store, up to an exact number of memes for each query."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field, replace

from memeforge import images
from memeforge.errors import MemeforgeError, Rejected
from memeforge.meme import derive_id
from memeforge.progress import track
from memeforge.sources.class_names import classes_with_query_label
from memeforge.sources.download import PASSING, Downloader, Limits
from memeforge.sources.providers.base import Hit, Provider, SearchFailed
from memeforge.workspace import Workspace
from memeforge.workspace.records import Entry, Sighting, Source
from memeforge.workspace.store import StoredPicture

_THREADS = 32
_QUEUED = 4 * _THREADS


@dataclass
class Search:
    """One query on one provider."""

    query: str
    source: str
    asked: int  # what the query still lacked
    found: int = 0  # stored + skipped
    stored: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    outcome: str = "ok"  # or: no results, blocked, layout not recognised, unreachable
    detail: str | None = None

    @property
    def failed(self) -> bool:
        """Nothing came of it, and not for want of results."""
        could_not_fetch = self.found > 0 and PASSING.issuperset(self.skipped)
        return not self.stored and (could_not_fetch or self.outcome not in ("ok", "no results"))


@dataclass(frozen=True)
class ScrapeResult:
    searches: list[Search]
    memes: dict[str, int]  # that each query now has in the workspace
    notes: tuple[str, ...]

    @property
    def failed(self) -> bool:
        return bool(self.searches) and all(search.failed for search in self.searches)


def scrape(
    workspace: Workspace,
    queries: Sequence[str],
    providers: Sequence[Provider],
    limit: int,
    label: str | None,
    limits: Limits,
    allow_private_hosts: bool,
) -> ScrapeResult:
    """Providers are tried in order, each for what the query still lacks."""
    label = _register(workspace, queries, providers, label)
    searches, memes, notes = [], {}, []
    with closing(Downloader(limits, allow_private_hosts)) as downloader:
        for query in queries:
            collector = _Collector(workspace, downloader, query, label, limit)
            searches += [collector.collect(provider) for provider in providers if collector.lacking]
            memes[query] = len(collector.meme_ids)
            if collector.lacking:
                advice = " ".join(provider.advice(query) for provider in providers)
                notes.append(f'"{query}" has {memes[query]} memes of the {limit} asked for. {advice}')
    if any(search.skipped["private_address"] for search in searches):
        notes.append("Some results point at private addresses. If you trust them, pass --allow-private-hosts.")
    return ScrapeResult(searches, memes, tuple(notes))


def _register(
    workspace: Workspace, queries: Sequence[str], providers: Sequence[Provider], label: str | None
) -> str | None:
    db = workspace.db
    with db.transaction():
        for provider in providers:
            source = db.sources().get(provider.name, Source(provider.name, "search"))
            if source.kind != "search":
                raise MemeforgeError(f"An added source is already named {source.name}. Use another --source.")
            db.save_source(source)
        if label is not None:
            classes = classes_with_query_label(db, label)
            db.save_classes(classes)
            label = classes.spelling_of(label)
            for query in queries:
                db.label_query(query, label)
    return label


class _Collector:
    """Collects for one query. Threads download and store files; only the caller's thread writes rows."""

    def __init__(self, workspace: Workspace, downloader: Downloader, query: str, label: str | None, limit: int) -> None:
        self._workspace, self._downloader, self._query, self._limit = workspace, downloader, query, limit
        sightings = workspace.db.sightings(query)
        self._label = label or next((sighting.label for sighting in sightings), None)
        self._settled = {sighting.url: sighting.problem for sighting in sightings if sighting.problem not in PASSING}
        self.meme_ids = {sighting.meme_id for sighting in sightings if sighting.meme_id}

    @property
    def lacking(self) -> int:
        return max(0, self._limit - len(self.meme_ids))

    def collect(self, provider: Provider) -> Search:
        search = Search(self._query, provider.name, asked=self.lacking)
        for skipped in track(self._results(provider, search), f"{provider.name}: {self._query}", search.asked):
            search.found += 1
            if skipped:
                search.skipped[skipped] += 1
            else:
                search.stored += 1
        if not search.found and search.outcome == "ok":
            search.outcome = "no results"
        return search

    def _results(self, provider: Provider, search: Search) -> Iterator[str | None]:
        """For each hit tried, why it was skipped. No more are in flight than are lacking, so the limit is exact."""
        hits = self._hits(provider, search)
        running: set[Future[tuple[Sighting, StoredPicture | None]]] = set()
        pool = ThreadPoolExecutor(_THREADS)
        try:
            while True:
                while len(running) < min(self.lacking, _QUEUED) and (hit := next(hits, None)):
                    sighting = Sighting(provider.name, self._query, hit.url, hit.page_url, label=self._label)
                    if hit.url in self._settled:
                        yield self._settled[hit.url] or "already_stored"
                    elif known := self._workspace.db.stored_sighting(provider.name, hit.url):
                        yield self._record(replace(sighting, final_url=known.final_url, meme_id=known.meme_id), None)
                    else:
                        running.add(pool.submit(self._download, sighting))
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                with self._workspace.db.transaction():
                    skipped = [self._record(*future.result()) for future in done]
                yield from skipped
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _hits(self, provider: Provider, search: Search) -> Iterator[Hit]:
        seen: set[str] = set()
        try:
            for page in provider.pages(self._query):
                fresh = {hit.url: hit for hit in page if hit.url not in seen}
                if not fresh:  # some providers repeat their last page for ever
                    return
                seen.update(fresh)
                yield from fresh.values()
        except SearchFailed as failure:
            search.outcome, search.detail = failure.outcome, str(failure)

    def _download(self, sighting: Sighting) -> tuple[Sighting, StoredPicture | None]:
        try:
            data, final_url = self._downloader.fetch(sighting.url)
            picture = self._workspace.store.put(images.normalise(data))
        except Rejected as rejection:
            return replace(sighting, problem=rejection.reason), None
        return replace(sighting, final_url=final_url, meme_id=derive_id(sighting.source, picture.sha256)), picture

    def _record(self, sighting: Sighting, picture: StoredPicture | None) -> str | None:
        db, meme_id = self._workspace.db, sighting.meme_id
        if meme_id and picture and not db.has_meme(meme_id):
            db.save_entries([Entry(meme_id, sighting.source, picture.sha256, picture)])
        db.save_sighting(sighting)
        if meme_id is None:
            return sighting.problem
        repeated = meme_id in self.meme_ids
        self.meme_ids.add(meme_id)
        return "same_picture" if repeated else None
