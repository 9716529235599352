from functools import partial

import pytest

import memeforge
from memeforge import MemeforgeError
from memeforge.sources.providers.imgflip import Imgflip
from tests.support.data import blobs, cli, encoded, labelled, rows_of, write_manifest

scrape = partial(memeforge.scrape, sources="searxng", allow_private_hosts=True)


def pictures(numbers):
    return {f"{number}.jpg": encoded(blobs(number)) for number in numbers}


def downloads(site):
    return sum(route.endswith(".jpg") for _, route in site.log)


def test_the_limit_is_exact_despite_failures_and_repeats(site):
    bad = site.host({"page.jpg": b"<html>", "again.jpg": encoded(blobs(0))})
    site.act_as_searxng({"cats": [*bad, f"{site.url}/gone.jpg", *site.host(pictures(range(60)))]}, page_size=10)

    (search,) = scrape("cats", limit=25).searches

    assert (search.asked, search.found, search.stored) == (25, 28, 25)
    assert search.skipped == {"not_a_picture": 1, "http_error": 1, "same_picture": 1}
    assert (memeforge.status().sources[0].memes, downloads(site)) == (25, 28)


def test_a_rerun_fetches_only_what_is_new_or_may_work_now(site):
    urls = site.host({**pictures(range(5)), "page.jpg": b"<html>"})
    site.act_as_searxng({"cats": urls})
    site.routes["/0.jpg"] = lambda request: request.reply(status=500)
    scrape("cats")
    site.act_as_searxng({"cats": [*urls, *site.host(pictures([0, 5]))]})
    site.log.clear()

    result = scrape("cats")

    assert (result.memes, downloads(site)) == ({"cats": 6}, 2)


def test_a_meme_keeps_every_query_that_found_it_and_is_fetched_once(site):
    urls = site.host(pictures(range(2)))
    site.act_as_searxng({"cats & dogs": urls, "pets": urls[:1]})

    scrape(["cats & dogs", "pets"], label="hateful")
    memeforge.build("v1", overrides={"augment.copies": 0})

    rows = {row["url"]: row for row in rows_of("v1")}
    assert [rows[url]["queries"] for url in urls] == [["cats & dogs", "pets"], ["cats & dogs"]]
    first = rows[urls[0]]
    assert (first["label"], first["weak_label"], first["label_source"]) == (None, 1, "query")
    assert (first["page_url"], first["text_source"], downloads(site)) == (f"{urls[0]}.html", "ocr", 2)


def test_imgflip_fills_in_when_searxng_is_blocked(site, monkeypatch):
    monkeypatch.setattr(Imgflip, "seconds_between_pages", 0)
    site.routes["/search"] = lambda request: request.reply(status=403)
    site.act_as_imgflip("sarcasm", site.host(pictures(range(20))))

    result = scrape("sarcasm memes", sources=())

    assert [(s.source, s.outcome, s.stored) for s in result.searches] == [
        ("searxng", "blocked", 0),
        ("imgflip", "ok", 20),
    ]
    assert not result.failed
    assert 'asked for "sarcasm"' in result.notes[0]


def test_paging_stops_when_a_page_repeats(site):
    page = {"results": [{"img_src": url} for url in site.host(pictures(range(3)))]}
    site.routes["/search"] = lambda request: request.reply(page)

    assert (scrape("cats").memes, site.count("/search")) == ({"cats": 3}, 2)


def test_no_results_succeeds_but_refused_results_fail_with_the_remedy(site):
    site.act_as_searxng({"cats": site.host(pictures(range(2)))})

    empty, refused = (cli("scrape", "--source", "searxng", "--query", query) for query in ("nothing", "cats"))

    assert (empty.returncode, refused.returncode, downloads(site)) == (0, 1, 0)
    assert "no results" in empty.stdout
    assert "--allow-private-hosts" in refused.stdout
    assert scrape("cats").memes == {"cats": 2}


def test_a_mistyped_label_is_refused_before_any_request(site):
    memeforge.add(write_manifest("m.jsonl", labelled(range(2))))

    with pytest.raises(MemeforgeError, match="not_hateful, hateful"):
        scrape("cats", label="hatefull")
    assert site.log == []
