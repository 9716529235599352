"""Imgflip's tag pages. No key is needed."""

import os
import re
import time
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote_plus, urljoin

from bs4 import BeautifulSoup

from memeforge.sources.providers.base import Hit, SearchFailed, get


class Imgflip:
    name = "imgflip"
    seconds_between_pages = 1.0

    def __init__(self) -> None:
        self._base = os.environ.get("MEMEFORGE_IMGFLIP_URL", "https://imgflip.com").rstrip("/")
        self._last_request = -self.seconds_between_pages

    def pages(self, query: str) -> Iterator[list[Hit]]:
        for number in count(1):
            time.sleep(max(0, self._last_request + self.seconds_between_pages - time.monotonic()))
            self._last_request = time.monotonic()
            response = get(f"{self._base}/tag/{quote_plus(tag_for(query))}", page=number)
            if response.status_code == 404:
                return
            hits, more = parse(response.content, self._base)
            yield hits
            if not more:
                return

    def advice(self, query: str) -> str:
        return (
            f'Imgflip looks up tags, and was asked for "{tag_for(query)}". '
            "To search the whole web, point MEMEFORGE_SEARXNG_URL at your own SearXNG."
        )


def tag_for(query: str) -> str:
    """Everything on Imgflip is a meme, so `sarcasm memes` is the tag `sarcasm`."""
    return " ".join(re.sub(r"\bmemes?\b", "", query.lower()).split()) or "memes"


def parse(html: bytes, base: str) -> tuple[list[Hit], bool]:
    """The pictures on a page, and whether another page follows."""
    page = BeautifulSoup(html, "html.parser")
    if page.title and "just a moment" in page.title.get_text().lower():
        raise SearchFailed("blocked", "a challenge page")
    if page.select_one("#base-left") is None:
        raise SearchFailed("layout not recognised", "no list of memes on the page")
    units = page.select("#base-left div.base-unit")
    hits = []
    for unit in units:
        link = unit.select_one("h2.base-unit-title a[href]")
        if picture := unit.select_one("img.base-img[src], div.base-img[data-src]"):  # videos have neither
            address = str(picture.get("src") or picture["data-src"])
            hits.append(Hit(urljoin(base, address), urljoin(base, str(link["href"])) if link else None))
    if units and not hits and not page.select_one("#base-left video"):
        raise SearchFailed("layout not recognised", "no pictures in the list of memes")
    return hits, page.select_one("a.pager-next[href]") is not None
