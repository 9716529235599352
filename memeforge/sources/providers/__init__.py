"""Image search providers, one module each."""

import os
from collections.abc import Callable, Sequence

from memeforge.errors import MemeforgeError
from memeforge.sources.providers.base import Provider
from memeforge.sources.providers.imgflip import Imgflip
from memeforge.sources.providers.searxng import URL_VARIABLE, Searxng

PROVIDERS: dict[str, Callable[[], Provider]] = {"searxng": Searxng, "imgflip": Imgflip}


def choose_providers(names: Sequence[str]) -> list[Provider]:
    """Without names: SearXNG where it is set up, then Imgflip."""
    names = [name.lower() for name in names] or [*["searxng"] * bool(os.environ.get(URL_VARIABLE)), "imgflip"]
    if unknown := [name for name in names if name not in PROVIDERS]:
        raise MemeforgeError(f"There is no --source {unknown[0]}. Choose from: {', '.join(PROVIDERS)}.")
    return [PROVIDERS[name]() for name in dict.fromkeys(names)]
