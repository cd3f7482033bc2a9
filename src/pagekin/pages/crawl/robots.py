"""What a site tells crawlers: its robots.txt (RFC 9309) and its sitemaps (sitemaps.org)."""

import html
import re
import zlib
from collections import deque
from collections.abc import Iterable

import httpx
from protego import Protego

from pagekin.pages.crawl.fetcher import AGENT, Fetcher, Reply
from pagekin.pages.crawl.safety import may_act, may_reach, parsed, same_origin
from pagekin.pages.sources.documents import Notes

MAX_REDIRECTS = 5  # RFC 9309
ROBOTS_BYTES = 500 << 10  # RFC 9309
SITEMAP_BYTES = 50 << 20  # sitemaps.org
MAX_SITEMAPS = 200  # a judgement: ten million URLs, far more than one crawl reads

_LOCATION = re.compile(r"<(?:loc|link)>\s*(?:<!\[CDATA\[)?([^<\]]*)")  # a sitemap's, or an RSS item's
_ATOM_LINK = re.compile(r"""<link\s(?![^>]*rel=["'](?!alternate))[^>]*href=["']([^"']+)""")


def fetch_robots(fetcher: Fetcher, site: httpx.URL) -> tuple[httpx.URL, Reply]:
    """Where a site's robots.txt is found, which may be another origin, and the last reply."""
    url = site.join("/robots.txt")
    for hop in range(MAX_REDIRECTS + 1):
        reply = fetcher.get(url, limit=ROBOTS_BYTES, any_type=True)
        moved = parsed(reply.location, url) if reply.location and hop < MAX_REDIRECTS else None
        if moved is None or not may_reach(moved, site):
            break
        url = moved
    return url, reply


def text_of(reply: Reply) -> str:
    """A file's text. A sitemap may be gzipped apart from HTTP's own coding."""
    try:
        body = zlib.decompressobj(wbits=31).decompress(reply.body, SITEMAP_BYTES)
    except zlib.error:
        body = reply.body
    return body.decode("utf-8-sig", "replace")


def sitemap_urls(
    fetcher: Fetcher, robots: Protego, start: httpx.URL, guesses: Iterable[str], limit: int, notes: Notes
) -> list[str]:
    """The URLs in the sitemaps that robots.txt names or, if it names none, in those at `guesses`."""
    named = list(robots.sitemaps)
    waiting = deque(parsed(name, start) for name in named or guesses)
    seen: set[httpx.URL] = set()
    urls: list[str] = []
    while waiting and len(seen) < MAX_SITEMAPS and len(urls) < limit:
        if (url := waiting.popleft()) is None or url in seen:
            continue
        seen.add(url)
        allowed = robots.can_fetch(str(url), AGENT) if same_origin(url, start) else may_reach(url, start)
        reply = fetcher.get(url, limit=SITEMAP_BYTES, any_type=True) if allowed and not may_act(url) else None
        if reply is None or not (reply.body or reply.location):
            if named:
                notes.warnings.append(
                    f"Could not read the sitemap {url}. Pages that only it lists are left out."
                )
        elif reply.location:
            waiting.append(parsed(reply.location, url))
        elif "<sitemapindex" in (text := text_of(reply)):
            waiting.extend(parsed(name, url) for name in _listed(text))
        else:
            urls += _listed(text)
    return urls[:limit]


def _listed(text: str) -> list[str]:
    """The URLs in an XML sitemap, an RSS or Atom feed, or a plain list."""
    found = _ATOM_LINK.findall(text) if re.search(r"<feed[\s>]", text) else _LOCATION.findall(text)
    return [html.unescape(url) for url in found] or re.findall(r"^https?://\S+", text, re.MULTILINE)
