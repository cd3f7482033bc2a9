"""A crawl of one origin, from its links, its sitemaps and the URLs in its log."""

import html
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path

import httpx
from protego import Protego
from w3lib.encoding import html_to_unicode

from pagekin.errors import PagekinError
from pagekin.pages.crawl.fetcher import AGENT, OUT_OF_TIME, Fetcher, Progress, Reply
from pagekin.pages.crawl.frontier import Frontier, may_act, parsed, same_origin
from pagekin.pages.parse.html import read_html, too_deep
from pagekin.pages.sources.documents import HTML, NOT_FOUND, Notes, Raw, media_type
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, plain_host

CONNECTIONS = 4
MAX_REDIRECTS = 5  # what RFC 9309 asks for robots.txt
ROBOTS_BYTES = 500 << 10  # RFC 9309
SITEMAP_BYTES = 50 << 20  # sitemaps.org
MAX_SITEMAPS = 200
MAX_FAILURES = 20  # in a row: the server is down, or does not want us
REQUESTS_A_PAGE = 5  # bounds a site of endless redirects and errors


def crawl(
    address: str, settings: Settings, notes: Notes, also: Iterable[str], cache: Path | None
) -> Iterator[Raw]:
    """Pages and redirects, in an order that does not depend on how quickly each came."""
    start = parsed(address, httpx.URL())
    if start is None or not start.host:
        raise PagekinError(f"{address!r} is not a URL. Write it as https://example.org/.")
    given = httpx.URL(address.strip())
    auth = (given.username, given.password) if given.username else None
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    with httpx.Client(auth=auth, cookies=no_cookies) as client:
        fetcher = Fetcher(client, 60 * settings.crawl_minutes)
        start, robots = _robots(fetcher, start.copy_with(raw_path=start.raw_path))
        fetcher.delay = max(fetcher.delay, robots.crawl_delay(AGENT) or 0)
        folder = start.path if start.path.endswith("/") else "/"
        frontier = Frontier(start, folder, robots, UrlRules.of(settings), notes)
        frontier.add(start, next_up=True)
        for url in also:
            frontier.add(_logged(url, start), listed=False)
        for url in _sitemap_urls(fetcher, frontier, REQUESTS_A_PAGE * settings.max_pages):
            frontier.add(parsed(url, start))
        yield from _Crawl(fetcher, frontier, Progress(cache), settings.max_pages).run()


def _logged(url: str, start: httpx.URL) -> httpx.URL | None:
    """A log does not show the scheme or port, so a URL on the same host is taken to be on this origin."""
    found = parsed(url, start)
    if found is None or plain_host(found.host) != plain_host(start.host):
        return None
    return start.copy_with(raw_path=found.raw_path)


def _robots(fetcher: Fetcher, start: httpx.URL) -> tuple[httpx.URL, Protego]:
    """The site's rules, and `start` moved to https or www if the site insists on that."""
    url = start.join("/robots.txt")
    for _ in range(MAX_REDIRECTS + 1):
        reply = fetcher.get(str(url), limit=ROBOTS_BYTES, any_type=True)
        if reply.location is None:
            break
        moved = parsed(reply.location, url)
        if moved is None or not (same_origin(moved, start) or _same_site(moved, start)):
            raise PagekinError(
                f"{url} redirects to {reply.location}, on another origin. Give that site's URL."
            )
        url, start = moved, start.copy_with(scheme=moved.scheme, host=moved.host)
    if reply.failed:
        raise PagekinError(
            f"Cannot read {url} ({reply.fault or f'status {reply.status}'}), so the site may not be crawled. "
            "Check the URL and that the site is up."
        )
    return start, Protego.parse(reply.body.decode("utf-8-sig", "replace"))


def _same_site(moved: httpx.URL, start: httpx.URL) -> bool:
    standard = moved.port is None and start.port is None and moved.scheme in ("https", start.scheme)
    return standard and plain_host(moved.host) == plain_host(start.host)


def _sitemap_urls(fetcher: Fetcher, frontier: Frontier, limit: int) -> list[str]:
    start = frontier.start
    waiting = deque(frontier.robots.sitemaps) or deque([f"{frontier.folder}sitemap.xml", "/sitemap.xml"])
    seen: set[httpx.URL] = set()
    urls: list[str] = []
    while waiting and len(seen) < MAX_SITEMAPS and len(urls) < limit:
        url = parsed(waiting.popleft(), start)
        if url is None or url in seen or not same_origin(url, start) or may_act(url):
            continue
        seen.add(url)
        if not frontier.robots.can_fetch(str(url), AGENT):
            continue
        reply = fetcher.get(str(url), limit=SITEMAP_BYTES, any_type=True)
        text = _unzipped(reply.body).decode("utf-8-sig", "replace")
        found = [html.unescape(one) for one in re.findall(r"<loc>\s*(?:<!\[CDATA\[)?([^<\]]*)", text)]
        if reply.location or "<sitemapindex" in text:
            waiting.extend([reply.location] if reply.location else found)
        else:
            urls += found or re.findall(r"^https?://\S+", text, re.MULTILINE)
    return urls[:limit]


def _unzipped(body: bytes) -> bytes:
    try:
        return zlib.decompressobj(wbits=31).decompress(body, SITEMAP_BYTES)
    except zlib.error:
        return body


class _Crawl:
    def __init__(self, fetcher: Fetcher, frontier: Frontier, progress: Progress, max_pages: int) -> None:
        self.fetcher, self.frontier, self.progress, self.max_pages = fetcher, frontier, progress, max_pages
        self.notes = frontier.notes
        self.fetched: list[str] = []
        self.requests = self.failures = 0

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
            self.progress.clear()
        if not self.fetched:
            raise PagekinError(f"Found no pages at {self.frontier.start}: {_why_none(first)}")
        if stop:
            self.notes.partial = True
            self.notes.warnings.append(f"The crawl stopped after {len(self.fetched):,} pages: {stop}")

    def _fetch(self, url: str) -> Reply:
        if saved := self.progress.load(url):
            return saved
        reply = self.fetcher.get(url)
        self.progress.save(url, reply)
        return reply

    def _take(self, url: str, reply: Reply) -> Iterator[Raw]:
        self.requests += 1
        self.failures = self.failures + 1 if reply.failed else 0
        if reply.location:
            target = parsed(reply.location, httpx.URL(url))
            self.frontier.add(target, listed=url in self.frontier.listed, next_up=True)
            yield Raw(url, b"", HTML, redirect=reply.location)
        elif reply.status in (404, 410):
            self.notes.skip(NOT_FOUND, url)
        elif reply.fault or reply.status != httpx.codes.OK:
            if reply.fault != OUT_OF_TIME:
                self.notes.skip(
                    (reply.fault or f"status {reply.status}") if reply.status else "no answer", url
                )
        else:
            self.fetched.append(url)
            for link in _links(url, reply):
                self.frontier.add(link)
            yield Raw(url, reply.body, reply.content_type, noindex=reply.noindex)

    def _why_stop(self, reply: Reply, more: bool) -> str | None:
        if reply.fault == OUT_OF_TIME:
            return "its time ran out. Run it again to go on, or raise --crawl-minutes."
        if more and self.failures >= MAX_FAILURES:
            return "the server keeps failing. Run it again later to go on."
        if more and (
            len(self.fetched) >= self.max_pages or self.requests >= REQUESTS_A_PAGE * self.max_pages
        ):
            return "it reached its limit. Raise --max-pages and run it again to go on."
        return None


def _links(url: str, reply: Reply) -> list[httpx.URL | None]:
    source = html_to_unicode(reply.content_type, reply.body)[1]
    if media_type(reply.content_type) != HTML or too_deep(source):
        return []
    page, address = read_html(source.encode()), httpx.URL(url)
    base = parsed(page.base or "", address) or address
    hrefs = [page.redirect, *(href for href, _, _ in page.links), *page.alternates]
    return [parsed(href, base) for href in dict.fromkeys(href.partition("#")[0] for href in hrefs if href)]


def _why_none(first: Reply | None) -> str:
    if first is None:
        return "its robots.txt forbids it, or the URL looks like an action. Give the built site's folder."
    if first.location:
        return f"it redirects to {first.location}. Give that URL."
    return f"it answers with {first.fault or f'status {first.status}'}. Check the URL."
