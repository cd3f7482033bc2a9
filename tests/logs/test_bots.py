"""Bots and assets are planted among people, who must all stay."""

import json

import polars as pl
import pytest
from samples import BROWSER, line, write

from pagekin.logs import read_logs
from pagekin.logs.identify.agents import describe_agents
from pagekin.settings import Settings

SITE = "https://example.org"
OLD = "Mozilla/5.0 (Macintosh; rv:22.0) Gecko/20100101 Firefox/22.0"


def people(assets=True, referrers=True, agent=BROWSER, first=0, start=0):
    lines = []
    for client in range(first, first + 40):
        for n in range(3):
            referrer = f"{SITE}/p/{n - 1}" if n and referrers else "-"
            lines.append(line(start + 60 * n, f"/p/{n}", client, referrer=referrer, agent=agent))
        if assets:
            lines.append(line(start, "/site.css", client, referrer=f"{SITE}/p/0", agent=agent))
    return lines


def walk(count, gap, client=999, referred=False, **options):
    def referrer(n):
        return f"{SITE}/p/{n - 1}" if referred else "-"

    return [line(int(n * gap), f"/p/{n}", client, referrer=referrer(n), **options) for n in range(count)]


def read(*lines, known=(), **settings):
    return read_logs(write("access.log", *lines), Settings(**settings), known=known)


BOTS = {
    "too fast": walk(300, 0.2, referred=True),
    "read robots.txt": [line(0, "/robots.txt", 999), *walk(3, 60)],
    "scanner": [line(0, "/.env", 999, 404), line(1, "/p/0", 999)],
    "not a browser": walk(2, 60, agent="-"),
    "polling": [line(3600 * n + n % 3, "/p/0", 999) for n in range(30)],
    "pages only": walk(12, 60),
    "many agents": [line(60 * n, f"/p/{n}", 999, agent=f"{OLD} {n}") for n in range(30)],
    "swarm": people(assets=False, agent=OLD, first=100),
}


@pytest.mark.parametrize("reason", BOTS)
def test_bots_go_by_behaviour(reason):
    traffic = read(*people(), *BOTS[reason])
    assert traffic.summary["views"] == 120
    assert set(traffic.crawlers["bot"]) == {f"undeclared ({reason})"}
    assert traffic.crawlers["hits"].sum() == traffic.summary["dropped"]["bot by behaviour"]


@pytest.mark.parametrize(("count", "gap"), [(50, 0.3), (250, 2)])
def test_a_scraper_stands_out_even_without_assets_or_referrers(count, gap):
    assert read(*people(False, False), *walk(count, gap)).summary["dropped"] == {"bot by behaviour": count}


def test_bots_can_be_kept():
    assert (
        read(*people(), *walk(300, 0.2), *walk(2, 9, agent="curl/8"), keep_bots=True).summary["views"] == 422
    )


CROWDS = {
    "a fast clicker": [*people(assets=False), *walk(100, 1, referred=True)],
    "a fast clicker in a log without referrers": [*people(False, False), *walk(100, 1)],
    "a reader whose assets are cached": [*people(), *walk(150, 20, referred=True)],
    "a reader with images off, where there are no referrers": [*people(referrers=False), *walk(150, 20)],
    "a reader who withholds referrers": [*people(), *walk(30, 60), line(0, "/site.css", 999)],
    "assets on a CDN": [*people(assets=False), *people(assets=False, agent=OLD, first=100)],
    "assets that moved to a CDN": [*people(), *people(assets=False, agent=OLD, first=100, start=200_000)],
    "only icons at home": [
        *people(assets=False),
        *(line(0, "/favicon.ico", client) for client in range(40)),
        *people(assets=False, agent=OLD, first=100),
    ],
    "a text browser": [*people(), *people(assets=False, agent="Lynx/2.9.0 libwww-FM/2.14", first=100)],
    "no agents at all": people(agent="-"),
    "tabs opened at once": [
        *people(assets=False),
        *(line(5, f"/leaf/{n}", 0, referrer=f"{SITE}/p/0") for n in range(5)),
    ],
}


@pytest.mark.parametrize("name", CROWDS)
def test_people_stay(name):
    files = sum(".css" in text or ".ico" in text for text in CROWDS[name])
    assert read(*CROWDS[name]).summary["dropped"] == ({"asset": files} if files else {})


def test_agents():
    android = "Mozilla/5.0 (Linux; Android 15; {}) AppleWebKit/537.36 Chrome/130.0 Mobile Safari/537.36"
    agents = {
        android.format("CUBOT P60"): None,
        android.format("Pixel 8 Build/AP3A.240617.008"): None,
        android.format("SM-S918B") + " [FB_IAB/FB4A;FBAV/480.0;] Instagram 350.0": None,
        android.format("Nexus 5X")
        + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)": "Googlebot",
        "Mozilla/5.0 (compatible; UnheardOfBot/1.0)": "UnheardOfBot",
        "Mozilla/5.0 (compatible; Peeker/1.0; ada@example.org)": "Peeker",
        "python-requests/2.32": "python-requests",
    }
    assert describe_agents(pl.Series(list(agents)))["bot"].to_list() == list(agents.values())


def test_what_crawlers_fetched_is_kept_apart():
    bot = "Mozilla/5.0 (compatible; bingbot/2.0)"
    lines = [line(n, url, agent=bot) for n, url in enumerate(["/docs/a?token=x", "/docs/b.png", "/about"])]
    assert read(line(0, "/"), *lines, lines[0]).crawlers.rows() == [
        ("bingbot", "/docs/", 200, 2),
        ("bingbot", "/", 200, 1),
    ]


@pytest.mark.parametrize("cut", [lambda text: text, lambda text: text.partition(' 900 "')[0] + " 900"])
def test_assets_without_a_suffix_are_known_by_their_bursts(cut):
    images = [
        line(1, f"/image/{c + n}/200x200", c, referrer=f"{SITE}/p/0") for c in range(9) for n in range(6)
    ]
    hot_linked = line(0, "/image/7", 500, referrer="https://forum.example.net/")
    traffic = read(*map(cut, [*people(assets=False), *images, hot_linked]))
    assert traffic.urls["url"].to_list() == ["/p/0", "/p/1", "/p/2"]


def test_pages_that_look_like_files():
    lines = line(0, "/tags/vue.js"), line(9, "/wiki/Node.js"), line(19, "/app.js"), line(29, "/notes.txt")
    assert read(*lines, known=["/tags/vue.js"]).urls["url"].to_list() == [
        "/notes.txt",
        "/tags/vue.js",
        "/wiki/Node.js",
    ]


def test_logged_headers_tell_assets_prefetches_and_redirects():
    def entry(second, uri, status=200, sent=None, **headers):
        request = {"client_ip": "192.0.2.1", "method": "GET", "uri": uri, "headers": headers}
        return json.dumps(
            {"ts": 1780308000 + second, "request": request, "status": status, "resp_headers": sent or {}}
        )

    traffic = read(
        entry(0, "/tags/vue.js", sent={"Content-Type": ["text/html; charset=utf-8"]}),
        entry(9, "/avatar", sent={"Content-Type": ["image/png"]}),
        entry(19, "/avatar", 304),
        entry(29, "/widget", **{"Sec-Fetch-Dest": ["iframe"]}),
        entry(39, "/next", **{"Sec-Purpose": ["prefetch;prerender"]}),
        entry(49, "/old", 301, sent={"Location": ["/new"]}),
    )
    assert traffic.summary["dropped"] == {"asset": 3, "prefetch": 1, "redirect": 1}
    assert traffic.redirects.rows() == [("/old", "/new", 1)]
