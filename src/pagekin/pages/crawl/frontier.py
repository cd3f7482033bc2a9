"""Which URLs a crawl may fetch, and in what order."""

import re
from collections import deque
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode

import httpx
from protego import Protego

from pagekin.pages.crawl.fetcher import AGENT
from pagekin.pages.parameters import NEVER_A_PAGE
from pagekin.pages.sources.documents import Notes
from pagekin.urls.identity import UrlRules

MAX_URL = 2_000
MAX_SEGMENTS = 20  # deeper paths come from relative links that feed on themselves

_VERBS = (
    "add|remove|delete|del|destroy|purge|clear|empty|cancel|reset|confirm|verify|activate|deactivate|approve|reject"
    "|accept|decline|vote|upvote|downvote|like|unlike|follow|unfollow|subscribe|toggle|buy|reorder|revoke|restart"
)
_ACTING_PATH = re.compile(
    r"(?<![a-z])(log|sign)[-_]?(out|off)(?![a-z])|add[-_]?to[-_]?(cart|basket|bag|wishlist|compare)|unsubscribe"
    rf"|/({_VERBS}|cart|basket|checkout|admin|wp-admin|wp-login|wp-cron|cron|opt-?out)(\.(php|aspx?|jsp|cgi|do))?(/|$)"
    rf"|/({_VERBS})[\w-]*\.(php|aspx?|jsp|cgi|do)$|/({_VERBS})[-_]?(item|user|post|account|password|email|order)s?(/|$)",
    re.IGNORECASE,
)
_ACTING_QUERY = re.compile(
    rf"(^|[&=/])({_VERBS})([-_/=&]|$)|(log|sign)[-_]?(out|off)|unsubscribe|cart|basket|wishlist|nonce|token|csrf"
    r"|(^|&)(action|do|cmd|op|task)=(?!(view|show|display|read)(&|$))",
    re.IGNORECASE,
)
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|ico|css|m?js|map|json|xml|rss|atom|pdf|docx?|xlsx?|pptx?|csv|epub|zip|t?gz|bz2"
    r"|xz|7z|rar|tar|exe|msi|dmg|deb|rpm|iso|whl|jar|mp[34]|webm|mov|ogg|wav|woff2?|[ot]tf)$",
    re.IGNORECASE,
)


def may_act(url: httpx.URL) -> bool:
    """Whether merely fetching `url` might change something: log out, add to a basket, delete."""
    query = "&".join(part for part in unquote(url.query.decode()).split("&") if not part.startswith("utm_"))
    return bool(_ACTING_PATH.search(url.path) or _ACTING_QUERY.search(query))


def same_origin(a: httpx.URL, b: httpx.URL) -> bool:
    return (a.scheme, a.raw_host, a.port) == (b.scheme, b.raw_host, b.port)


def parsed(href: str, base: httpx.URL) -> httpx.URL | None:
    try:
        return base.join(href.strip()).copy_with(fragment=None, userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        return None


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

    def add(self, url: httpx.URL | None, *, listed: bool = True, next_up: bool = False) -> None:
        if url is None or not same_origin(url, self.start) or not f"{url.path}/".startswith(self.folder):
            return
        if len(url.raw_path) > MAX_URL or url.path.count("/") > MAX_SEGMENTS or _ASSET.search(url.path):
            return
        pairs = parse_qsl(url.query.decode())
        kept = [(k, v) for k, v in pairs if k.lower() in self.rules.kept_params or not NEVER_A_PAGE.search(k)]
        acts = may_act(url)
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
