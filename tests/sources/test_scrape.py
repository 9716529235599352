import json
from functools import partial
from pathlib import Path

import pytest

import memeforge
from memeforge import MemeforgeError
from tests.support.data import (
    blobs,
    cli,
    contents,
    dropped_of,
    encoded,
    jpegs,
    json_lines,
    labelled,
    rows_of,
    write_manifest,
)
from tests.support.servers import Site

scrape = partial(memeforge.scrape, sources="searxng", allow_private_hosts=True)


def downloads(site):
    return sum(route.endswith(".jpg") for _, route in site.log)


def test_the_limit_is_exact_despite_failures_and_repeats(site):
    bad = site.host({"page.jpg": b"<html>", "again.jpg": encoded(blobs(0))})
    site.act_as_searxng({"cats": [*bad, f"{site.url}/gone.jpg", *site.host(jpegs(range(60)))]}, page_size=10)

    (search,) = scrape("cats", limit=25).searches

    assert (search.asked, search.found, search.stored) == (25, 28, 25)
    assert search.skipped == {"not_a_picture": 1, "http_error": 1, "same_picture": 1}
    assert (memeforge.status().sources[0].memes, downloads(site)) == (25, 28)


def test_a_rerun_fetches_only_what_is_new_or_may_work_now(site):
    urls = site.host({**jpegs(range(5)), "page.jpg": b"<html>"})
    site.act_as_searxng({"cats": urls})
    site.routes["/0.jpg"] = lambda request: request.reply(status=500)
    scrape("cats")
    site.act_as_searxng({"cats": [*urls, *site.host(jpegs([0, 5]))]})
    site.log.clear()

    result = scrape("cats")

    assert (result.memes, downloads(site)) == ({"cats": 6}, 2)


def test_a_meme_keeps_every_query_that_found_it_and_is_fetched_once(site):
    urls = site.host(jpegs(range(2)))
    site.act_as_searxng({"cats & dogs": urls, "pets": urls[:1]})

    scrape(["cats & dogs", "pets"], label="hateful")
    memeforge.build("v1", overrides={"augment.copies": 0})

    rows = {row["url"]: row for row in rows_of("v1")}
    assert [rows[url]["queries"] for url in urls] == [["cats & dogs", "pets"], ["cats & dogs"]]
    first = rows[urls[0]]
    assert (first["label"], first["weak_label"], first["label_source"]) == (None, 1, "query")
    assert (first["page_url"], first["text_source"], downloads(site)) == (f"{urls[0]}.html", "ocr", 2)


def test_imgflip_fills_in_when_searxng_is_blocked(site):
    site.routes["/search"] = lambda request: request.reply(status=403)
    site.routes["/w/api.php"] = b'{"batchcomplete": true}'
    site.act_as_imgflip("sarcasm", site.host(jpegs(range(20))))

    result = scrape("sarcasm memes", sources=())

    assert [(s.source, s.outcome, s.stored) for s in result.searches] == [
        ("searxng", "blocked", 0),
        ("imgflip", "ok", 20),
        ("commons", "no results", 0),
    ]
    assert not result.failed
    assert 'asked for "sarcasm"' in result.notes[0]


def test_paging_stops_when_a_page_repeats(site):
    page = {"results": [{"img_src": url} for url in site.host(jpegs(range(3)))]}
    site.routes["/search"] = lambda request: request.reply(page)

    assert (scrape("cats").memes, site.count("/search")) == ({"cats": 3}, 2)


def test_no_results_succeeds_but_refused_results_fail_with_the_remedy(site):
    site.act_as_searxng({"cats": site.host(jpegs(range(2)))})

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


def test_a_file_of_queries_gets_exactly_one_each(site):
    site.act_as_searxng({f"query {n}": site.host(jpegs(range(n * 10, n * 10 + 10))) for n in range(3)})
    Path("queries.txt").write_bytes("\ufeffquery 0\r\n\r\n# a comment\r\n query  1 \r\nquery 2\r\nquery 0".encode())

    assert scrape(query_file="queries.txt", limit=1).memes == {"query 0": 1, "query 1": 1, "query 2": 1}
    assert downloads(site) == 3


def test_after_a_challenge_a_provider_is_not_asked_again(site):
    site.routes["/tag/cats"] = lambda request: request.reply("<title>Just a moment...</title>", 503)

    result = scrape(["cats", "dogs"], sources="imgflip")

    assert ([search.outcome for search in result.searches], result.failed) == (["blocked"] * 2, True)
    assert len(site.log) == 1
    assert "SERPER_API_KEY" in result.notes[-1]


def test_placeholders_are_rejected_and_do_not_use_up_the_limit(site):
    dead = site.host({f"dead-{n}.jpg": encoded(blobs(99)) for n in range(6)})
    site.host({"removed.png": encoded(blobs(98))})
    site.routes["/moved.jpg"] = lambda request: request.reply(status=302, headers={"Location": "/removed.png"})
    site.act_as_searxng({"cats": [*dead, f"{site.url}/moved.jpg", *site.host(jpegs(range(9)))]})

    (search,) = scrape("cats", limit=4).searches
    memeforge.build("v1", overrides={"augment.copies": 0})

    assert (search.stored, search.found) == (4, 11)
    assert sorted(row["url"].rpartition("/")[2] for row in rows_of("v1")) == [f"{n}.jpg" for n in range(4)]
    assert [row["reason"] for row in dropped_of("v1")] == ["placeholder"]


def test_a_rate_limited_host_does_not_hold_up_another(site):
    with Site() as busy:
        busy.routes["/a.jpg"] = lambda request: request.reply(status=429, headers={"Retry-After": 3600})
        site.act_as_searxng({"cats": [*(f"{busy.url}/a.jpg?{n}" for n in range(40)), *site.host(jpegs(range(3)))]})

        (search,) = scrape("cats").searches

    assert (search.stored, search.skipped) == (3, {"rate_limited": 40})
    assert busy.count("/a.jpg") <= 4


def test_a_url_that_serves_other_bytes_later_does_not_change_the_meme(site):
    site.act_as_searxng({"cats": site.host(jpegs([1]))})
    scrape("cats")
    memeforge.build("v1")
    site.routes["/1.jpg"] = encoded(blobs(2))

    scrape("cats")

    assert memeforge.build("v1").already_built


def test_a_licence_reaches_the_version_and_the_contact_reaches_the_host(site, monkeypatch):
    monkeypatch.setenv("MEMEFORGE_CONTACT", "me@example.org\r\nX-Injected: 1")
    results = [{"url": site.host(jpegs([1]))[0], "license": "by-sa", "license_version": "4.0", "creator": "a name"}]
    site.routes["/v1/images/"] = json.dumps({"page": 1, "page_count": 1, "results": results}).encode()

    scrape("cats", sources="openverse")
    memeforge.build("v1")

    assert {(row["license"], row["meta_creator"]) for row in rows_of("v1")} == {("CC BY-SA 4.0", "a name")}
    assert ["(me@example.orgX-Injected: 1)" in agent for agent in site.agents] == [True]


@pytest.mark.parametrize(("variable", "route"), [("SERPAPI_API_KEY", "/search.json"), ("SERPER_API_KEY", "/images")])
def test_a_key_appears_in_no_output_workspace_or_version(site, variable, route):
    key, urls = "very-secret-key", site.host(jpegs([1]))

    def search(request):
        asked = f"{request.path} {request.body} {request.headers}"
        assert key in asked
        if "fine" in asked:
            request.reply({"images": [{"imageUrl": urls[0]}], "images_results": [{"original": urls[0]}]})
        elif "dropped" in asked:
            request.close_connection = True
        else:
            request.reply({"error": f"bad key {key}", "message": key}, 401)

    site.routes[route] = search
    queries = ("-q", "fine", "-q", "dropped", "-q", "refused")
    result = cli("scrape", "--source", "google", *queries, "--allow-private-hosts", "--json", env={variable: key})
    memeforge.build("v1")

    assert [search["outcome"] for search in json_lines(result)] == ["ok", "unreachable", "blocked"]
    assert key not in result.stdout + result.stderr
    assert not any(key.encode() in data for data in contents(".").values())


def test_an_engine_that_always_fails_does_not_turn_the_end_of_results_into_a_block(site):
    results = [{"img_src": url} for url in site.host(jpegs([1]))]
    site.routes["/search"] = lambda request: request.reply(
        {"results": results * (request.query["pageno"] == "1"), "unresponsive_engines": [["google images", "CAPTCHA"]]}
    )

    assert [scrape("cats").searches[0].outcome for _ in range(2)] == ["ok", "ok"]
