"""A crawl of one origin, from its links, its sitemaps and the URLs in its log."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import httpx
from protego import Protego

from pagekin.errors import PagekinError
from pagekin.pages.crawl.fetcher import AGENT, OUT_OF_TIME, Fetcher, Reply, new_client
from pagekin.pages.crawl.frontier import Frontier
from pagekin.pages.crawl.resume import ReplyCache
from pagekin.pages.crawl.robots import fetch_robots, sitemap_urls, text_of
from pagekin.pages.crawl.safety import parsed
from pagekin.pages.parse.outline import read_outline
from pagekin.pages.parse.tree import parse_tree
from pagekin.pages.sources.documents import GONE, HTML, NOT_FOUND, Notes, Raw, media_type
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, plain_host

CONNECTIONS = 4  # fewer than the six that a browser opens to a host
MAX_FAILURES = 20  # in a row. A judgement: the server is down, or does not want us
REQUESTS_A_PAGE = 5  # a judgement, which bounds a site of endless redirects and errors


def crawl(
    address: str, settings: Settings, notes: Notes, also: Iterable[str], cache: Path | None
) -> Iterator[Raw]:
    """Pages and redirects, in an order that does not depend on how quickly each came."""
    start = parsed(address, httpx.URL())
    if start is None or not start.host:
        raise PagekinError(f"{address!r} is not a URL. Write it as https://example.org/.")
    with new_client() as client:
        fetcher = Fetcher(client, time.monotonic() + 60 * settings.crawl_minutes, httpx.URL(address.strip()))
        start, robots = _begin(fetcher, start.copy_with(raw_path=start.raw_path), notes)
        fetcher.delay = max(fetcher.delay, robots.crawl_delay(AGENT) or 0)
        folder = start.path if start.path.endswith("/") else "/"
        frontier = Frontier(start, folder, robots, UrlRules.of(settings), notes)
        frontier.add(start, next_up=True, is_page=True)
        guesses = (f"{folder}sitemap.xml", "/sitemap.xml")
        for url in sitemap_urls(fetcher, robots, start, guesses, REQUESTS_A_PAGE * settings.max_pages, notes):
            frontier.add(parsed(url, start), is_page=True)
        for url in also:
            frontier.add(_logged(url, start), listed=False)
        yield from _Crawl(fetcher, frontier, ReplyCache(cache), settings.max_pages).run()


def _logged(url: str, start: httpx.URL) -> httpx.URL | None:
    """A log does not show the scheme or port, so a URL on the same host is taken to be on this origin."""
    found = parsed(url, start)
    if found is None or plain_host(found.host) != plain_host(start.host):
        return None
    return start.copy_with(raw_path=found.raw_path)


def _begin(fetcher: Fetcher, start: httpx.URL, notes: Notes) -> tuple[httpx.URL, Protego]:
    """`start`, moved to https or www if the site insists on that, and the site's rules for crawlers."""
    url, reply = fetch_robots(fetcher, start)
    if reply.failed:
        cause = _long_wait(fetcher) if fetcher.refused_wait else reply.fault or f"status {reply.status}"
        raise PagekinError(
            f"Cannot read {url} ({cause}), so the site may not be crawled. "
            "Check the URL and that the site is up."
        )
    standard = url.port is None and start.port is None and url.scheme in ("https", start.scheme)
    if standard and plain_host(url.host) == plain_host(start.host):
        start = start.copy_with(scheme=url.scheme, host=url.host)
    fetcher.login = start.copy_with(userinfo=fetcher.login.userinfo)
    notes.crawled = str(fetcher.login)
    notes.robots[f"{start.scheme}://{start.netloc.decode()}"] = text = text_of(reply)
    return start, Protego.parse(text)


def _long_wait(fetcher: Fetcher) -> str:
    return f"the server asks, by Retry-After, for a wait of {fetcher.refused_wait:,.0f} seconds"


class _Crawl:
    def __init__(self, fetcher: Fetcher, frontier: Frontier, cache: ReplyCache, max_pages: int) -> None:
        self.fetcher, self.frontier, self.cache, self.max_pages = fetcher, frontier, cache, max_pages
        self.notes = frontier.notes
        self.fetched: list[str] = []
        self.requests = self.failures = 0
        self.live_host: str | None = None  # of the first page's canonical, if this server is a preview
        self.live_paths: set[str] = set()  # that links name on that host

    def run(self) -> Iterator[Raw]:
        pending: deque[tuple[str, Future[Reply]]] = deque()
        stop = first = None
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            try:
                while (self.frontier or pending) and not stop:
                    while self.frontier and len(pending) < min(
                        CONNECTIONS, self.max_pages - len(self.fetched)
                    ):
                        url = self.frontier.pop()
                        pending.append((url, pool.submit(self._fetch, url)))
                    url, future = pending.popleft()
                    reply = future.result()
                    first = first or reply
                    yield from self._take(url, reply)
                    stop = self._why_stop(reply, more=bool(self.frontier or pending))
            finally:
                self.fetcher.stopped.set()
        self.notes.unlisted = [url for url in self.fetched if url not in self.frontier.listed]
        if not stop:
            self.cache.clear()
        if not self.fetched:
            raise PagekinError(f"Found no pages at {self.frontier.start}: {_why_none(first, stop)}")
        if stop := stop or self._why_cut_off():
            self.notes.partial = True
            self.notes.warnings.append(f"The crawl stopped after {len(self.fetched):,} pages: {stop}")

    def _fetch(self, url: str) -> Reply:
        if saved := self.cache.load(url):
            return saved
        reply = self.fetcher.get(httpx.URL(url))
        self.cache.save(url, reply)
        return reply

    def _take(self, url: str, reply: Reply) -> Iterator[Raw]:
        self.requests += 1
        self.failures = self.failures + 1 if reply.failed else 0
        if reply.location:
            target = parsed(reply.location, httpx.URL(url))
            self.frontier.add(target, listed=url in self.frontier.listed, next_up=True)
            yield Raw(url, b"", HTML, redirect=reply.location)
        elif reply.status in GONE:
            self.notes.skip(NOT_FOUND, url, reply.status)
        elif reply.fault or reply.status != httpx.codes.OK:
            if reply.fault != OUT_OF_TIME:
                reason = (reply.fault or f"status {reply.status}") if reply.status else "no answer"
                self.notes.skip(reason, url, reply.status)
        else:
            self.fetched.append(url)
            self._follow(*_links(url, reply))
            yield Raw(
                url, reply.body, reply.content_type, noindex=reply.noindex, content_language=reply.language
            )

    def _follow(self, canonical: httpx.URL | None, links: list[httpx.URL]) -> None:
        if len(self.fetched) == 1 and canonical and canonical.host != self.frontier.start.host:
            self.live_host = canonical.host
        for link in links:
            self.frontier.add(link)
            if link.host == self.live_host:
                self.live_paths.add(link.path)

    def _why_cut_off(self) -> str | None:
        """A preview whose links are written with the live site's host leads nowhere on its own origin."""
        missed = self.live_paths - {httpx.URL(url).path for url in self.fetched}
        if len(missed) <= len(self.fetched):
            return None
        return (
            f"its links lead to the live site, {self.live_host}. "
            "Give the built folder, or build the site for the address that is crawled."
        )

    def _why_stop(self, reply: Reply, more: bool) -> str | None:
        if reply.fault == OUT_OF_TIME and self.fetcher.refused_wait:
            return f"{_long_wait(self.fetcher)}. Run it again after that to go on."
        if reply.fault == OUT_OF_TIME:
            return "its time ran out. Run it again to go on, or raise --crawl-minutes."
        if more and self.failures >= MAX_FAILURES:
            return "the server keeps failing. Run it again later to go on."
        if more and (
            len(self.fetched) >= self.max_pages or self.requests >= REQUESTS_A_PAGE * self.max_pages
        ):
            return "it reached its limit. Raise --max-pages and run it again to go on."
        return None


def _links(url: str, reply: Reply) -> tuple[httpx.URL | None, list[httpx.URL]]:
    """A page's canonical URL, and those that it leads to."""
    tree = parse_tree(reply.body, reply.content_type) if media_type(reply.content_type) == HTML else None
    if tree is None:
        return None, []
    (head, outline), address = read_outline(tree), httpx.URL(url)
    base = parsed(head.base or "", address) or address
    hrefs = [*outline.links(), *head.alternates]
    links = (parsed(href, base) for href in dict.fromkeys(href.partition("#")[0] for href in hrefs) if href)
    return parsed(head.canonical, base) if head.canonical else None, list(filter(None, links))


def _why_none(first: Reply | None, stop: str | None) -> str:
    if first is None:
        return "its robots.txt forbids it. Give the built site's folder."
    if first.fault == OUT_OF_TIME and stop:
        return stop
    if first.location:
        return f"it redirects to {first.location}. Give that URL."
    return f"it answers with {first.fault or f'status {first.status}'}. Check the URL."
