"""A SearXNG server of the user's own: the keyless route to Google and Bing Images."""

import json
import os
from collections.abc import Iterator
from itertools import count

from memeforge.errors import MemeforgeError
from memeforge.sources.providers.base import Hit, SearchFailed, get

URL_VARIABLE = "MEMEFORGE_SEARXNG_URL"

# Asking for the images category instead would bring in icon sets.
_ENGINES = "bing images,google images,google cse images"
_ICON_ENGINES = ("lucide", "devicons")


class Searxng:
    name = "searxng"

    def __init__(self) -> None:
        self._base = os.environ.get(URL_VARIABLE, "").strip().rstrip("/").removesuffix("/search")
        if not self._base.startswith(("http://", "https://")):
            raise MemeforgeError(f"Set {URL_VARIABLE} to your SearXNG server, such as http://localhost:8888.")

    def pages(self, query: str) -> Iterator[list[Hit]]:
        for number in count(1):
            try:
                response = get(
                    f"{self._base}/search",
                    q=query,
                    format="json",
                    pageno=number,
                    safesearch=0,
                    engines=_ENGINES,
                )
            except SearchFailed as failure:
                remedy = "; is json listed under search.formats in its settings.yml?"
                raise SearchFailed(failure.outcome, f"{failure}{remedy * (failure.outcome == 'blocked')}") from None
            yield parse(response.content)

    def advice(self, query: str) -> str:
        return "A search engine gives a few hundred results at most: add more --query options."


def parse(body: bytes) -> list[Hit]:
    try:
        reply = json.loads(body)
        results = [result for result in reply["results"] if result.get("engine") not in _ICON_ENGINES]
        hits = [
            Hit(_absolute(result["img_src"]), result.get("url") or None) for result in results if result.get("img_src")
        ]
        failures = ", ".join(f"{engine}: {why}" for engine, why in reply.get("unresponsive_engines", []))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SearchFailed("layout not recognised", "the reply is not SearXNG's JSON") from error
    if not hits and failures:
        raise SearchFailed("blocked", failures)
    if results and not hits:
        raise SearchFailed("layout not recognised", f"no picture results; enable one of: {_ENGINES}")
    return hits


def _absolute(url: str) -> str:
    return f"https:{url}" if url.startswith("//") else url
