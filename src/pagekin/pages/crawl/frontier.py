"""Which URLs a crawl may fetch, and in what order."""

import re
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

import httpx
from protego import Protego

from pagekin.pages.crawl.fetcher import AGENT
from pagekin.pages.crawl.queries import without_tracking
from pagekin.pages.crawl.safety import may_act, same_origin
from pagekin.pages.sources.documents import Notes
from pagekin.urls.conventions import ASSET_SUFFIXES
from pagekin.urls.identity import UrlRules

MAX_URL = 2_000  # bytes; sitemaps.org allows 2,048
MAX_SEGMENTS = 20  # a judgement: deeper paths come from relative links that feed on themselves

_ASSET = re.compile(rf"\.(?:{ASSET_SUFFIXES})$", re.IGNORECASE)


@dataclass
class Frontier:
    """URLs waiting to be fetched. Those with unknown parameters wait longest, as filters breed them."""

    start: httpx.URL
    folder: str
    robots: Protego
    rules: UrlRules
    notes: Notes
    listed: set[str] = field(default_factory=set)  # named by a link or a sitemap
    _seen: set[str] = field(default_factory=set)
    _queues: tuple[deque[str], deque[str]] = field(default_factory=lambda: (deque(), deque()))

    def __bool__(self) -> bool:
        return any(self._queues)

    def pop(self) -> str:
        return (self._queues[0] or self._queues[1]).popleft()

    def add(
        self, url: httpx.URL | None, *, listed: bool = True, next_up: bool = False, is_page: bool = False
    ) -> None:
        """Queue a URL, unless it is not wanted. `is_page` means that the user or a sitemap says so."""
        if url is None or not self._in_scope(url) or (_ASSET.search(url.path) and not is_page):
            return
        pairs = parse_qsl(url.query.decode())
        kept = without_tracking(pairs, self.rules)
        acts = not is_page and may_act(url)
        plain = url if acts or kept == pairs else url.copy_with(query=urlencode(kept).encode() or None)
        name = str(plain)
        if listed:
            self.listed.add(name)
        if name in self._seen:
            return
        self._seen.add(name)
        if acts:
            self.notes.count("may act", 1)
        elif not self.robots.can_fetch(name, AGENT) or not self.robots.can_fetch(str(url), AGENT):
            self.notes.count("robots.txt", 1)
        elif next_up and (plain == self.start or self.rules.identify(name)):
            self._queues[0].appendleft(name)
        elif self.rules.identify(name):
            self._queues[any(k.lower() not in self.rules.kept_params for k, _ in kept)].append(name)

    def _in_scope(self, url: httpx.URL) -> bool:
        inside = same_origin(url, self.start) and f"{url.path}/".startswith(self.folder)
        return inside and len(url.raw_path) <= MAX_URL and url.path.count("/") <= MAX_SEGMENTS
