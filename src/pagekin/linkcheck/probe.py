"""Asks live servers about what a source cannot answer for: other sites, and a crawled site's files."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial

import httpx
from protego import Protego

from pagekin._utils import progress
from pagekin.linkcheck.server import MAX_HOPS, UNREACHABLE, Answer, State, of_status
from pagekin.pages.crawl.fetcher import AGENT, NO_CONNECTION, Fetcher, Reply, new_client
from pagekin.pages.crawl.robots import fetch_robots, text_of
from pagekin.pages.crawl.safety import may_act, may_reach, parsed, same_origin

# Judgements.
SITES_AT_ONCE = 8
EXTERNAL_DELAY = 0.5  # seconds between two requests to someone else's server
EXTERNAL_WAIT = 60.0  # the longest Retry-After that is worth keeping a build waiting for
MAX_SILENCES = 3  # in a row, after which a server is left alone

_UNKNOWN = Answer(State.UNKNOWN)
_EXAMPLES = (".example.com", ".example.net", ".example.org", ".example")  # RFC 2606


@dataclass
class _Server:
    """One origin, which gets one request at a time."""

    fetcher: Fetcher
    lock: threading.Lock = field(default_factory=threading.Lock)
    robots: Protego | None = None
    replies: dict[httpx.URL, Reply] = field(default_factory=dict)
    silences: int = 0
    last: Reply = field(default_factory=Reply)

    def ask(self, url: httpx.URL) -> Reply:
        with self.lock:
            if url not in self.replies:
                self.replies[url] = self._ask(url)
            return self.replies[url]

    def _ask(self, url: httpx.URL) -> Reply:
        if self.robots is None:
            self.robots = Protego.parse(text_of(fetch_robots(self.fetcher, url)[1]))
            self.fetcher.delay = max(self.fetcher.delay, self.robots.crawl_delay(AGENT) or 0)
        if not self.robots.can_fetch(str(url), AGENT):
            return Reply()
        if self.silences < MAX_SILENCES:
            self.last = self.fetcher.get(url, method="HEAD")
            if self.last.status >= 400 and not self.last.is_busy:  # some servers answer only GET rightly
                self.last = self.fetcher.get(url, limit=0)
            self.silences = self.silences + 1 if self.last.status == 0 or self.last.is_busy else 0
        return self.last


class _Prober:
    def __init__(self, client: httpx.Client, start: httpx.URL | None, deadline: float) -> None:
        self.client, self.start, self.deadline = client, start, deadline
        self.stopped = threading.Event()
        self._servers: dict[httpx.URL, _Server] = {}
        self._may_reach = cache(partial(may_reach, start=start))  # one look-up for each origin

    def answers(self, hrefs: list[str]) -> dict[str, Answer]:
        return {href: self._answer(parsed(href, httpx.URL("https:"))) for href in hrefs}

    def _answer(self, url: httpx.URL | None) -> Answer:
        for _ in range(MAX_HOPS):
            if url is None or self.stopped.is_set() or may_act(url):
                return _UNKNOWN
            is_own = self.start is not None and same_origin(url, self.start)
            if not is_own and f".{url.host}".endswith(_EXAMPLES):
                return Answer(State.ALIVE)
            if time.monotonic() >= self.deadline or not self._may_reach(url.join("/")):
                return _UNKNOWN
            reply = self._server(url, is_own).ask(url)
            if (reply.fault or "").startswith(NO_CONNECTION) and not is_own:
                return Answer(State.DEAD, reason=f"{UNREACHABLE} ({reply.fault}).")
            if reply.location is None:
                return of_status(reply.status, is_own)
            url = parsed(reply.location, url)
        return _UNKNOWN  # a loop, which may be for want of a cookie

    def _server(self, url: httpx.URL, is_own: bool) -> _Server:
        fetcher = Fetcher(self.client, self.deadline, self.start)
        fetcher.stopped = self.stopped
        if not is_own:
            fetcher.delay, fetcher.longest_wait = EXTERNAL_DELAY, EXTERNAL_WAIT
        return self._servers.setdefault(url.join("/"), _Server(fetcher))


def probe(urls: Iterable[str], crawled: str | None, minutes: float) -> dict[str, Answer]:
    """The answer for each absolute URL. It is UNKNOWN where pagekin may not ask, or was not told.

    Args:
        crawled: The start of the crawl that found the URLs, if one did.
        minutes: After this, no more is asked.
    """
    by_host = defaultdict(list)
    for url in urls:
        by_host[url.split("/")[2]].append(url)
    answers: dict[str, Answer] = {}
    with (
        new_client() as client,
        ThreadPoolExecutor(SITES_AT_ONCE) as pool,
        progress.stage("Asking servers", sum(map(len, by_host.values()))) as advance,
    ):
        prober = _Prober(client, httpx.URL(crawled) if crawled else None, time.monotonic() + 60 * minutes)
        try:
            for found in pool.map(prober.answers, by_host.values()):
                answers |= found
                advance(len(found))
        finally:
            prober.stopped.set()
    return answers
