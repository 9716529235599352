"""What every search provider gives, and how it fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

import requests

from memeforge.sources.http import USER_AGENT

Failure = Literal["blocked", "layout not recognised", "unreachable"]


@dataclass(frozen=True)
class Hit:
    url: str
    page_url: str | None


class SearchFailed(Exception):
    """The provider gave no answer, which is not the same as no results."""

    def __init__(self, outcome: Failure, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class Provider(Protocol):
    name: str

    def pages(self, query: str) -> Iterator[list[Hit]]:
        """Fetch result pages one at a time, as they are asked for."""

    def advice(self, query: str) -> str:
        """What to tell a user who got fewer results than they asked for."""


def get(url: str, **params: Any) -> requests.Response:
    """Messages name the host alone: a provider's URL may hold a password or a key."""
    try:
        response = requests.get(url, params, headers={"User-Agent": USER_AGENT}, timeout=30)
    except requests.RequestException as error:
        raise SearchFailed("unreachable", f"{urlsplit(url).hostname}: {type(error).__name__}") from None
    if response.status_code in (401, 403, 429):
        raise SearchFailed("blocked", f"HTTP {response.status_code}")
    if response.status_code >= 500:
        raise SearchFailed("unreachable", f"HTTP {response.status_code}")
    return response
