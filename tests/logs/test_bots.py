"""Bots and assets are planted among people, who must all stay."""

import json
import random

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


def posted(second, url, client, status=200):
    return line(second, url, client, status, referrer=SITE + url).replace("GET", "POST")


def visit(start, client, pick, assets=True, came_from="https://www.google.com/", pages=4, agent=BROWSER):
    """A coherent walk among 200 pages."""
    lines = []
    for n, page in enumerate(pick.sample(range(200), pages)):
        lines.append(
            line(start + 30 * n + pick.randrange(25), f"/q/{page}", client, referrer=came_from, agent=agent)
        )
        came_from = f"{SITE}/q/{page}"
    return lines + [line(start, "/site.css", client, referrer=came_from, agent=agent)] * assets


BOTS = {
    "too fast": walk(300, 0.2, referred=True),
    "read robots.txt": [line(0, "/robots.txt", 999), *walk(3, 60)],
    "scanner": [line(0, "/.env", 999, 404), line(1, "/p/0", 999)],
    "not a browser": walk(2, 60, agent="-"),
    "polling": [line(3600 * n + n % 3, "/p/0", 999) for n in range(30)],
    "pages only": walk(12, 60),
    "many agents": [line(60 * n, f"/p/{n}", 999, agent=f"{OLD} {n}") for n in range(30)],
    "swarm": [
        line(n, url, client, referrer=f"{SITE}/p/0", agent=OLD)
        for client in range(100, 140)
        for n, url in enumerate(["/p/0", "/p/1"])
    ],
    "password guessing": [line(0, "/p/login", 999), posted(1, "/p/login", 999)],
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


def test_suspected_bots_are_warned_of_and_can_be_kept_without_the_declared():
    lines = *people(), *walk(300, 0.2), *walk(2, 9, agent="curl/8")
    assert any(
        "71% of page views" in text and "--keep-suspected" in text
        for text in read(*lines).summary["warnings"]
    )
    assert read(*lines, keep_suspected=True).summary["views"] == 420
    assert read(*lines, keep_bots=True).summary["views"] == 422


def test_a_burst_costs_only_its_own_episode():
    pick = random.Random(0)
    week = [text for day in range(1, 6) for text in visit(day * 86_400, 999, pick)]
    assert read(*people(), *week, *walk(3000, 0.2)).summary["views"] == 120 + 20


@pytest.mark.parametrize("assets", [True, False])
@pytest.mark.parametrize(("visits", "seconds"), [(1400, 36_000), (130, 50)], ids=["office", "class"])
def test_many_people_behind_one_address_stay_and_are_told_apart(visits, seconds, assets):
    pick = random.Random(0)
    crowd = [visit(pick.randrange(seconds), 999, pick, assets and n % 4 == 0) for n in range(visits)]
    summary = read(*people(assets), *(text for lines in crowd for text in lines)).summary
    assert "bot by behaviour" not in summary["dropped"]
    assert summary["sessions"] > visits * 0.9 and any("office" in text for text in summary["warnings"])


def test_a_slow_crawler_that_never_rests():
    assert read(*people(), *walk(1500, 60, referred=True)).summary["views"] == 120


def test_a_mirror_that_sends_referrers_and_takes_assets_is_no_crowd():
    images = [line(n // 5, f"/{n}.png", 999, referrer=f"{SITE}/p/{n}") for n in range(0, 900, 5)]
    assert read(*people(), *walk(900, 0.2, referred=True), *images).summary["views"] == 120


@pytest.mark.parametrize("came_from", ["-", "https://www.google.com/"])
@pytest.mark.parametrize("assets", [True, False])
def test_a_scraper_with_a_new_address_for_each_page(assets, came_from):
    pick = random.Random(0)
    readers = [visit(pick.randrange(9000), n, pick, assets, pages=1 + n % 4) for n in range(200)]
    scraper = [visit(pick.randrange(9000), n, pick, False, came_from, pages=1) for n in range(200, 1200)]
    summary = read(*(text for lines in readers + scraper for text in lines)).summary
    doubted = any("may be by scrapers" in text for text in summary["warnings"])
    # Where no one fetches assets, nothing tells one such visitor from a person.
    assert (summary["views"], doubted) == ((500, False) if assets else (1500, came_from == "-"))


@pytest.mark.parametrize("through", [None, "172.70.0.1"], ids=["directly", "through a CDN"])
def test_scanners_and_password_guessers_leave_no_pages_or_broken_links(through):
    def bot(client, *lines):
        lines = (text.replace(BROWSER, f"{OLD} {client}") for text in lines)
        return [through + text[text.index(" ") :] if through else text for text in lines]

    guessers = [bot(n, line(0, "/entry", n), posted(1, "/entry", n)) for n in range(100, 110)]
    lookers = [bot(n, line(0, "/entry", n)) for n in range(110, 120)]
    prober = bot(200, line(0, "/p/0", 200), *(line(n, f"/x{n}.php", 200, 404) for n in range(1, 6)))
    traffic = read(
        *people(assets=False), *(text for lines in [*guessers, *lookers, prober] for text in lines)
    )
    assert (traffic.summary["views"], len(traffic.broken)) == (120, 0)


def test_a_server_that_answers_every_probe_with_a_page():
    probes = [line(n, url, 999) for n, url in enumerate(["/.env", "/old/shell.php", "/.git/config"])]
    assert read(*people(assets=False), *probes).summary["views"] == 120


CROWDS = {
    "a fast clicker": [*people(assets=False), *walk(100, 1, referred=True)],
    "a fast clicker in a log without referrers": [*people(False, False), *walk(100, 1)],
    "a reader whose assets are cached": [*people(), *walk(150, 20, referred=True)],
    "a reader with images off, where there are no referrers": [*people(referrers=False), *walk(150, 20)],
    "a reader who withholds referrers": [*people(), *walk(30, 60), line(0, "/site.css", 999)],
    "regular readers with warm caches": [*people(), *people(assets=False, agent=OLD, first=100)],
    "regulars who read one page a day from a warm cache": [
        *people(),
        *(line(day * 86_400 + n, "/p/0", n, agent=OLD) for n in range(100, 160) for day in range(4)),
    ],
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


def test_people_who_send_forms_stay():
    login = [line(0, "/login", 999), *(posted(9 * n, "/login", 999) for n in range(1, 4))]
    beacons = [posted(n, "/api/track", 998) for n in range(40)]
    lines = *people(assets=False), *login, line(0, "/p/0", 998), *beacons
    assert read(*lines).summary["views"] == 122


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


def test_crawlers_name_no_excluded_or_secret_section():
    urls = "/launch/a", "/docs/draft", "/docs/b", "/9f8e7d6c5b4a39281706f5e4/", "/ada@example.org/orders"
    lines = [line(n, url, agent="Slackbot 1.0") for n, url in enumerate(urls)]
    crawlers = read(line(0, "/"), *lines, exclude=["^/launch/", "draft"]).crawlers
    assert crawlers.select("section", "hits").rows() == [("(private)", 2), ("/docs/", 1)]


@pytest.mark.parametrize("cut", [lambda text: text, lambda text: text.partition(' 900 "')[0] + " 900"])
def test_assets_without_a_suffix_are_known_by_their_bursts(cut):
    images = [
        line(1, f"/image/{c + n}/200x200", c, referrer=f"{SITE}/p/0") for c in range(9) for n in range(6)
    ]
    hot_linked = line(0, "/image/7", 500, referrer="https://forum.example.net/")
    traffic = read(*map(cut, [*people(assets=False), *images, hot_linked]))
    assert traffic.urls["url"].to_list() == ["/p/0", "/p/1", "/p/2"]


def test_folders_that_served_assets():
    urls = {"/a": 200, "/img/a.png?v=1/2": 304, "/files/2019/05/01/b.pdf": 206, "/gone/c.png": 404}
    traffic = read(*(line(0, url, status=status) for url, status in urls.items()))
    assert traffic.asset_folders == ["/files/2019/05/", "/img/"]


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
