"""Recorded replies where there are any. The block pages here are synthetic."""

import pytest

from memeforge.sources.providers import imgflip, searxng
from memeforge.sources.providers.base import Hit, SearchFailed
from tests.support.data import SHARED, needs_shared


@needs_shared
def test_imgflip_recording_gives_one_picture_for_each_entry():
    html = (SHARED / "search_responses/imgflip/listing_excerpt_2026-10.html").read_bytes()

    hits, more = imgflip.parse(html, "https://imgflip.com")

    names = ("b0mblg", "axvk0h", "ad2d4c")
    assert hits == [Hit(f"https://i.imgflip.com/{name}.jpg", f"https://imgflip.com/i/{name}") for name in names]
    assert more


@needs_shared
def test_searxng_recording_gives_its_pictures_without_the_icons():
    hits = searxng.parse((SHARED / "search_responses/searxng/images_2026-08.json").read_bytes())

    assert len(hits) == 67
    assert all(hit.url.startswith("http") for hit in hits)
    assert sum(hit.page_url is None for hit in hits) == 12


@pytest.mark.parametrize(("query", "tag"), [("Sarcasm Memes", "sarcasm"), ("meme war", "war"), ("memes", "memes")])
def test_imgflip_is_asked_for_a_tag(query, tag):
    assert imgflip.tag_for(query) == tag


@pytest.mark.parametrize(
    ("provider", "body", "status", "outcome"),
    [
        (imgflip.Imgflip, "<title>Just a moment...</title>", 200, "blocked"),
        (imgflip.Imgflip, "", 429, "blocked"),
        (imgflip.Imgflip, "<main>a new design</main>", 200, "layout not recognised"),
        (searxng.Searxng, "", 403, "blocked"),
        (searxng.Searxng, {"results": [], "unresponsive_engines": [["bing images", "CAPTCHA"]]}, 200, "blocked"),
        (searxng.Searxng, "<html>", 200, "layout not recognised"),
        (searxng.Searxng, "", 502, "unreachable"),
    ],
)
def test_a_failure_is_not_taken_for_no_results(site, provider, body, status, outcome):
    site.routes["/search"] = site.routes["/tag/cats"] = lambda request: request.reply(body, status)

    with pytest.raises(SearchFailed) as caught:
        next(provider().pages("cats"))

    assert caught.value.outcome == outcome
