"""The page in a real browser, and who may use its API."""

import json
import shutil
from contextlib import closing
from http.client import HTTPConnection

import pytest
from live import basket, fetch
from playwright.sync_api import expect, sync_playwright

from stream_miner.daemon import web
from stream_miner.daemon.web import serving

MARKUP = "</script><img src=x onerror=alert(1)>"
TOKEN = "a-token-of-some-length"
QUERIES = {"bundles": {"min_support": 1, "per_group": True}, "pairs": {"by": "support", "min_support": 2}}
SALES = [basket(tea=2, jam=3) | {"group": "east"}] * 3 + [basket(**{MARKUP: 1, "oil": 1}) | {"group": MARKUP}]


@pytest.fixture
def page(chromium):
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=shutil.which(chromium))) as browser,
    ):
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on(
            "request",
            lambda request: (
                request.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(request.url)
            ),
        )
        expect.set_options(timeout=60_000)
        yield page
        assert faults == []


def explore(page):
    expect(page.locator("#bundles tr").first).to_contain_text("jamtea15.003")
    expect(page.locator("#bundles")).to_contain_text(MARKUP)
    expect(page.locator("#rules tr")).to_have_count(4)
    expect(page.locator("#graph line")).to_have_count(2)
    assert page.locator("img").count() == 0
    page.fill("#item", "tea")
    page.keyboard.press("Enter")
    expect(page.locator("#offers li").first).to_have_text("jamin 3 of the 3 baskets with tea")
    page.select_option("#group", MARKUP)
    expect(page.locator("#bundles tr")).to_have_count(1)
    expect(page.locator("#window")).to_contain_text("1 baskets")


def test_the_live_page(pipeline, page):
    pipeline.send(*SALES)
    with pipeline.running(queries=QUERIES) as daemon, serving("127.0.0.1", 0, daemon, TOKEN) as port:
        pipeline.result()
        page.goto(f"http://127.0.0.1:{port}/")
        page.fill("#token", TOKEN)
        page.keyboard.press("Enter")
        explore(page)
        expect(page.locator("#lag")).to_have_text("Lag: 0 records")
        page.select_option("#query", "pairs")
        pipeline.send({"baskets": [basket(gin=1, lime=1)] * 5})
        expect(page.locator("#changes")).to_contain_text("entered at 2 lime")


def test_the_saved_report(cli, tmp_path, page):
    (tmp_path / "sales.jsonl").write_text("\n".join(map(json.dumps, SALES)))
    cli(
        "mine",
        tmp_path / "sales.jsonl",
        "--min-support",
        1,
        "--group-by",
        "group",
        "--output",
        tmp_path / "report.html",
    )
    page.goto((tmp_path / "report.html").as_uri())
    explore(page)


def status(port, path, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def test_items_are_shown_only_on_loopback_or_with_the_token(pipeline, monkeypatch):
    with pipeline.running() as daemon:
        with serving("127.0.0.1", 0, daemon) as port:
            paths = [
                "view",
                "offers?item=tea",
                "view?group=none",
                "view?query=none",
                "offers?count=x",
                "other",
            ]
            assert [fetch(port, f"/api/{path}")[0] for path in paths] == [200, 200, 400, 400, 400, 404]
            assert status(port, "/api/view", Host="shop.example") == 403
        with serving("127.0.0.1", 0, daemon, TOKEN) as port:
            tokens = (TOKEN, "wrong", "")
            assert [status(port, "/api/view", Authorization=f"Bearer {each}") for each in tokens] == [
                200,
                401,
                401,
            ]
        monkeypatch.setattr(
            web, "_is_loopback", lambda host: host == "localhost"
        )  # as if it listened elsewhere
        with serving("127.0.0.1", 0, daemon) as port:
            assert (status(port, "/api/view", Host="localhost"), status(port, "/metrics")) == (403, 200)


def test_groups_levels_and_measures_reach_subscribers_as_mine_writes_them(pipeline, cli, tmp_path):
    (tmp_path / "sales.jsonl").write_text(
        "\n".join(map(json.dumps, [*SALES, basket(tea=1, oil=-4) | {"group": "=1+1", "id": "7"}]))
    )
    (tmp_path / "products.csv").write_text("sku,aisle\ntea,drinks\njam,\n")
    flags = ["--group-by", "group", "--taxonomy", tmp_path / "products.csv", "--levels", "aisle"]
    flags += ["--min-support", 1, "--measures", "all", "--closed"]
    brokers = ["--brokers", pipeline.broker.address]
    cli("feed", tmp_path / "sales.jsonl", *brokers, "--topic", pipeline.input, "--pace", "100/s")
    pipeline.spawn(*flags)
    for ending in ("csv", "parquet", "txt"):
        mined, watched = (
            [tmp_path / f"{name}-{kind}.{ending}" for kind in "ir"] for name in ("mined", "watched")
        )
        cli("mine", tmp_path / "sales.jsonl", *flags, "--output", mined[0], "--rules", mined[1])
        waiting = ["--topic", pipeline.output, "--once", "--caught-up", "--timeout", "120s"]
        cli("watch", *brokers, *waiting, "--output", watched[0], "--rules", watched[1])
        assert [path.read_bytes() for path in watched] == [path.read_bytes() for path in mined]
    written = (tmp_path / "mined-i.csv").read_text()
    assert '"[""[drinks]"", ""jam""]",15,3' in written
    assert '"[""7""]","\'=1+1"' in written
