import pytest

import memeforge  # noqa: F401  (switches telemetry off before any test imports a library)
from memeforge.pipeline.settings import load_pipeline
from tests.support.servers import Site


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """Every test works in an empty folder, with every search provider pointed at its own loopback server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MEMEFORGE_WORKSPACE", raising=False)
    with Site() as server:
        monkeypatch.setenv("MEMEFORGE_IMGFLIP_URL", server.url)
        monkeypatch.setenv("MEMEFORGE_SEARXNG_URL", server.url)
        yield server


@pytest.fixture(scope="session")
def defaults():
    return load_pipeline()
