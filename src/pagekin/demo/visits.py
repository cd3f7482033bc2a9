"""The demo's access log: seeded visits by readers who each come for one subject, and by crawlers."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pagekin.demo.website import FOOTER, MENU, STYLESHEET, Page

ORIGIN = "https://www.example.org"
# The simulation's size: enough visits for every planted fault to show, and quick to analyse.
START = datetime(2026, 5, 4, tzinfo=UTC)
DAYS = 28
VISITS = 3000
READERS = 2400
# The search engine must be a real one to be recognised. It is only ever text in the log.
SEARCH = "https://www.google.com/"
FORUM = "https://forum.example.net/t/first-hive"
MOVED_PAGE = "/beekeeping/getting-started.html"  # what the forum still links to
BROWSERS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:138.0) Gecko/20100101 Firefox/138.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/136.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/136.0.0.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/18.4 Mobile/15E148 Safari/604.1",
)
CRAWLERS = ("Googlebot/2.1", "bingbot/2.0", "GPTBot/1.2")


class Subject(NamedTuple):
    visits: float  # as a share of all
    searched: float  # the share of arrivals that a search engine brings
    leads_to: str  # what its readers sometimes go on to


SUBJECTS = {
    "bread": Subject(0.26, 0.9, "preserves"),
    "hens": Subject(0.21, 0.8, "vegetables"),
    "vegetables": Subject(0.18, 0.7, "preserves"),
    "bees": Subject(0.14, 0.5, "orchard"),
    "preserves": Subject(0.12, 0.85, "orchard"),
    "orchard": Subject(0.09, 0.6, "bees"),
}


class Request(NamedTuple):
    second: int
    address: str
    url: str
    referrer: str
    agent: str


def log_lines(pages: dict[str, Page]) -> Iterator[str]:
    """The log, in the combined format and in order of time."""
    chance = random.Random(0)
    sizes = {url: 600 + len(page.body) for url, page in pages.items()} | {STYLESHEET: 200, "/robots.txt": 24}
    dates = [START + timedelta(days=day) for day in range(DAYS + 1)]
    days = [f"{date.day:02}/May/{date.year}" for date in dates]  # %b would follow the locale
    for request in sorted([*_readers(pages, chance), *_crawlers(pages, chance)]):
        day, second = divmod(request.second, 86_400)
        time = f"{days[day]}:{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02} +0000"
        outcome = f"200 {sizes[request.url]}" if request.url in sizes else "404 153"
        yield (
            f'{request.address} - - [{time}] "GET {request.url} HTTP/1.1" {outcome} '
            f'"{request.referrer}" "{request.agent}"\n'
        )


def _readers(pages: dict[str, Page], chance: random.Random) -> Iterator[Request]:
    routes = {url: _routes_from(url, pages) for url in pages}
    for _ in range(VISITS):
        reader = chance.randrange(READERS)
        address, agent = f"2001:db8:{reader + 1:x}::1", BROWSERS[reader % len(BROWSERS)]
        second = chance.randrange(DAYS) * 86_400 + int(chance.triangular(5, 22, 19) * 3600)
        for count, (url, referrer) in enumerate(_visit(pages, routes, chance)):
            yield Request(second, address, url, referrer, agent)
            if count == 0 and url in pages:
                yield Request(second + 1, address, STYLESHEET, ORIGIN + url, agent)
            is_read = url in pages and pages[url].subject and pages[url].trait != "stub"
            second += chance.randint(25, 170) if is_read else chance.randint(3, 9)


def _visit(
    pages: dict[str, Page], routes: dict[str, dict[str, list[str]]], chance: random.Random
) -> Iterator[tuple[str, str]]:
    """Each URL that one reader opens, with its referrer."""
    subject = chance.choices(list(SUBJECTS), [one.visits for one in SUBJECTS.values()])[0]
    if subject == "bees" and chance.random() < 0.08:
        yield MOVED_PAGE, FORUM
        return
    here = _wanted(pages, subject, chance) if chance.random() < 0.8 else "/"
    yield here, SEARCH if chance.random() < (0.3 if here == "/" else SUBJECTS[subject].searched) else "-"
    seen = {here}
    while chance.random() < (0.95 if here == "/" else 0.7):
        if chance.random() < 0.06:
            subject = SUBJECTS[subject].leads_to
        goal = _next_goal(pages, pages[here], subject, chance)
        for url in () if goal in seen else routes[here].get(goal, ()):
            yield url, ORIGIN + here
            seen.add(url)
            # Going back is served from the browser's cache, so it leaves no line.
            if url in pages and pages[url].trait != "stub":
                here = url


def _next_goal(pages: dict[str, Page], page: Page, subject: str, chance: random.Random) -> str:
    if page.missing and chance.random() < 0.4:
        return chance.choice(page.missing)
    links = [url for url in page.links if url not in pages or pages[url].subject == subject]
    if links and chance.random() < 0.85:
        return chance.choice(links)
    return _wanted(pages, subject, chance)


def _wanted(pages: dict[str, Page], subject: str, chance: random.Random) -> str:
    """A page on the subject, or now and then one on no subject, by popularity."""
    fitting = [page for page in pages.values() if page.subject in (subject, "")]
    weights = [page.popularity * (1 if page.subject else 0.2) for page in fitting]
    return chance.choices(fitting, weights)[0].url


def _routes_from(start: str, pages: dict[str, Page]) -> dict[str, list[str]]:
    """The fewest clicks to each URL that can be reached."""
    routes: dict[str, list[str]] = {start: []}
    queue = [start]
    for url in queue:
        if url in pages and pages[url].trait != "bare":
            for target in (*MENU, *pages[url].links, *FOOTER):
                if target not in routes:
                    routes[target] = [*routes[url], target]
                    queue.append(target)
    return routes


def _crawlers(pages: dict[str, Page], chance: random.Random) -> Iterator[Request]:
    for number, crawler in enumerate(CRAWLERS, 1):
        for day in range(number, DAYS, 3 * number):
            second = day * 86_400 + chance.randrange(40_000)
            for url in ("/robots.txt", *pages):
                second += chance.randint(2, 40)
                yield Request(second, f"192.0.2.{number}", url, "-", f"Mozilla/5.0 (compatible; {crawler})")
