"""What a visitor who asks for a URL would get, worked out from the source without asking anyone."""

import re
import unicodedata
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urljoin

import polars as pl

from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.redirects.host_rules import HostRules, Match
from pagekin.pages.crawl.queries import without_tracking
from pagekin.pages.sources.documents import GONE
from pagekin.urls.conventions import INDEX_FILES
from pagekin.urls.identity import plain_host
from pagekin.urls.resolve import page_urls

MAX_HOPS = 20  # the Fetch Standard's limit on redirects
# A judgement. Later in a chain, a rule that may not apply must lead straight to a file: each one that is
# tried multiplies the paths to follow.
OPEN_HOPS = 2
STUB_LETTERS = 500  # a judgement: a page that says more, and then refreshes, is still a page
UNREACHABLE = "Its server cannot be reached"
_CIRCLE = "It redirects in a circle."

_URL = re.compile(r"(?:(?:https?:)?//([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
# Cloudflare, Netlify, Vercel and Firebase answer these themselves.
_HOSTS_OWN = ("/cdn-cgi/", "/.netlify/", "/_vercel/", "/_next/image", "/__/")
_INDEXES = ("index.html", *sorted(INDEX_FILES - {"index.html"}))
_NEGOTIATED = re.compile(r"(?<=\.html)\.[a-z]{2}(-[a-z]{2})?$", re.IGNORECASE)  # Apache's a.html.de
_PROGRAM = re.compile(r".*?\.(?:php|aspx?|jsp|cgi|cfm)(?=/)")


class State(StrEnum):
    ALIVE = "alive"
    DEAD = "dead"
    UNKNOWN = "unknown"  # on the site, but the source does not say
    EXTERNAL = "external"


class Answer(NamedTuple):
    """`page` is the document that is served, if any. `reason` says why a URL is dead."""

    state: State
    page: int | None = None
    reason: str | None = None
    keeps_fragment: bool = True  # no redirect on the way has put its own in the link's place


class Place(NamedTuple):
    """A URL as a server compares it: decoded, with "" for the host of a folder."""

    host: str
    path: str
    query: tuple[tuple[str, str], ...] = ()


class Server:
    """A static host for a folder or archive, and a replay of the answers in a crawl or web archive.

    Attributes:
        fallbacks: The files whose catch-all rule was ignored, as it would make every dead link look alive.
    """

    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.rules = inventory, HostRules(inventory.notes.host_files)
        self.fallbacks: set[str] = set()
        documents, notes = inventory.documents, inventory.notes
        self._drops_slash = any(not name.endswith(".htaccess") for name in notes.host_files)
        self._keeps_hosts = inventory.has_several_hosts
        self._port = _port(_split(notes.crawled)[0]) if notes.crawled else None
        pages = {self._place(url): page for page, url in enumerate(documents["address"])}
        negotiated = {at._replace(path=_NEGOTIATED.sub("", at.path)): page for at, page in pages.items()}
        self._pages = negotiated | pages
        self._keys = dict(documents.drop_nulls("key").select("key", "page").iter_rows())
        others = page_urls(pl.Series(list(notes.statuses), dtype=pl.String), inventory.prefix)
        self._statuses = dict(zip(map(self._place, others), notes.statuses.values(), strict=True))
        self._unread = tuple(inventory.prefix + unquote(folder[1:]) for folder in notes.unread_folders)
        moved = documents.filter(
            pl.col("redirect").is_not_null(), pl.col("length").fill_null(0) < STUB_LETTERS
        )
        self._moved = {
            row[0]: row[1:] for row in moved.select("page", "base", "redirect", "refreshes").rows()
        }

    def answer(self, url: str, trail: tuple[Place, ...] = ()) -> Answer:
        """The answer for an absolute URL or a path. `trail` holds the redirects that led here."""
        if not self._is_own(url):
            return Answer(State.EXTERNAL)
        place = self._place(url)
        if place.path.startswith(_HOSTS_OWN + self._unread):
            return Answer(State.ALIVE)
        if place in trail or len(trail) > MAX_HOPS:
            return Answer(State.DEAD, reason=_CIRCLE)
        found = self._held(place)
        trail = (*trail, place)
        for match in self._matches(place.path):
            if ruled := self._by_rule(match, found, trail):
                return ruled
        if found is None and (self.inventory.rules.rewrites or not self._lists_every_answer()):
            found = self._by_key(url)
        if found is not None:
            return self._moved_on(found, trail)
        is_listed = self.inventory.is_files and not self.inventory.notes.partial
        if is_listed and f"{place.path}/".startswith(self.inventory.prefix):
            return Answer(State.DEAD, reason="It does not exist.")
        return Answer(State.UNKNOWN)

    def _lists_every_answer(self) -> bool:
        """If not, another spelling of a URL is the best evidence that there will be."""
        return self.inventory.is_files or self.inventory.notes.crawled is not None

    def _by_key(self, url: str) -> Answer | None:
        page = self.inventory.rules.identify(url)
        key = page and (page.key if self._keeps_hosts else re.sub("^[^/]*", "", page.key))
        return Answer(State.ALIVE, self._keys[key]) if key in self._keys else None

    def _is_own(self, url: str) -> bool:
        authority = _split(url)[0]
        if not authority:
            return True
        return plain_host(authority) in self.inventory.hosts and self._port in (None, _port(authority))

    def _place(self, url: str) -> Place:
        authority, path, query = _split(url)
        path = unicodedata.normalize("NFC", unquote(path.replace("%2F", "%252F"), errors="surrogateescape"))
        pairs = tuple(sorted(without_tracking(parse_qsl(query), self.inventory.rules))) if query else ()
        return Place(
            plain_host(authority) if self._keeps_hosts else "", re.sub("//+", "/", path) or "/", pairs
        )

    def _held(self, place: Place) -> Answer | None:
        return self._file(place) if self.inventory.is_files else self._recorded(place)

    def _file(self, place: Place) -> Answer | None:
        """Hosts add ".html" or a folder's index file, and ignore the query. They never take ".html" away.

        Netlify, Cloudflare, Vercel and Firebase also serve a.html for /a/. Plain servers do not.
        """
        found, bare = self._recorded(place), place.path.rstrip("/")
        if found and (place.query or found.state == State.ALIVE):  # a mirror keeps queries in names
            return found
        paths = [
            place.path,
            *(f"{bare}/{name}" for name in _INDEXES),
            f"{bare if self._drops_slash else place.path}.html",
        ]
        for path in (*paths, *_PROGRAM.findall(place.path)[:1]):
            if (found := self._recorded(Place(place.host, path))) and found.state == State.ALIVE:
                return found
        return None

    def _recorded(self, place: Place) -> Answer | None:
        if (page := self._pages.get(place)) is not None:
            return Answer(State.ALIVE, page)
        return None if (status := self._statuses.get(place)) is None else of_status(status, is_own=True)

    def _matches(self, path: str) -> list[Match]:
        """Under a prefix, rules may be written with it or without it."""
        prefix = self.inventory.prefix
        found = list(self.rules.matches(path))
        if prefix != "/" and path.startswith(prefix):
            for match in self.rules.matches(path[len(prefix) - 1 :]):
                target = match.target
                is_inner = target and target.startswith("/") and not target.startswith((prefix, "//"))
                found.append(match._replace(target=f"{prefix[:-1]}{target}") if is_inner else match)
        return found

    def _by_rule(self, match: Match, found: Answer | None, trail: tuple[Place, ...]) -> Answer | None:
        """The answer that a rule gives, or None if the next rule, or the file, is to be tried."""
        rule, target, here = match.rule, match.target, trail[-1]
        if found and (rule.conditional or match.is_fallback or not rule.forced):
            return None
        if target is None:
            error = Answer(State.DEAD, reason=f"{match.file} makes it an error page.")
            return None if rule.conditional else error
        if match.is_fallback and rule.conditional and not target.startswith("/"):
            return None  # a move to https or www
        if match.is_fallback and (target == rule.target or target.partition("?")[0].endswith(".php")):
            self.fallbacks.add(match.file)
            return None
        if not target:
            return Answer(State.ALIVE)
        target = _joined(quote(here.path, errors="surrogateescape"), target)
        if self._is_own(target) and self._place(target).path.rstrip("/") == here.path.rstrip("/"):
            return None  # it only adds or removes a slash
        # A condition may or may not hold, so such a rule can save a link but not break one.
        is_tentative = rule.conditional or match.is_fallback
        if is_tentative and len(trail) > OPEN_HOPS and not self._held(self._place(target)):
            return None
        answer = self._redirected(target, trail, f"{match.file} sends it")
        return None if answer.state == State.DEAD and is_tentative else answer

    def _moved_on(self, found: Answer, trail: tuple[Place, ...]) -> Answer:
        if found.page not in self._moved:
            return found
        base, redirect, by_refresh = self._moved[found.page]
        answer = self._redirected(_joined(base, redirect), trail, "It redirects")
        # A refresh is among its page's own links, so that page answers for a dead one.
        return found._replace(keeps_fragment=False) if by_refresh and answer.page is None else answer

    def _redirected(self, target: str, trail: tuple[Place, ...], how: str) -> Answer:
        answer = self.answer(target, trail)
        if answer.state == State.EXTERNAL:
            return Answer(State.ALIVE)
        if answer.state == State.DEAD and answer.reason != _CIRCLE:
            return answer._replace(reason=f"{how} to {self._place(target).path}, which does not exist.")
        return answer._replace(keeps_fragment=answer.keeps_fragment and "#" not in target)


def of_status(status: int, is_own: bool) -> Answer:
    """A refusal may be meant for programs alone, and another site's server error may soon pass."""
    if status in GONE or (is_own and status == 500):
        return Answer(State.DEAD, reason=f"It answers with status {status}.")
    return Answer(State.ALIVE if 200 <= status < 300 else State.UNKNOWN)


def _split(url: str) -> tuple[str, ...]:
    """A URL's authority, path and query, each "" if it has none."""
    match = _URL.match(url)
    assert match  # every part is optional
    return match.groups("")


def _joined(base: str, href: str) -> str:
    try:
        return urljoin(base, href)
    except ValueError:  # a malformed host, which is then another site's
        return href


def _port(authority: str) -> str:
    return re.sub(r"^.*?(?::(?:80|443)|(:\d+))?$", r"\1", authority)
