"""One page, one identity, in logs, links and files alike."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from pagekin.errors import PagekinError
from pagekin.settings import Settings

# Query parameters that usually say which page is meant. Any other may carry personal data.
PAGE_PARAMS = frozenset(
    {"id", "p", "page", "page_id", "pageid", "cat", "category", "category_id", "tag", "product", "product_id"}
    | {"article", "post", "topic", "route", "curid", "lang"}
)

_URL = re.compile(r"(?:(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?//([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.DOTALL)
_SPELLING = re.compile(r"(?:/(?:index|default)\.(?:html?|php|jsp|aspx?)|\.html?)?/*$", re.IGNORECASE)
_PLAIN = re.compile(r"[A-Za-z0-9/_.~-]*")


class PageUrl(NamedTuple):
    """`key` is the identity. `url` is one working spelling of it, as a path and identifying query.

    A key is the host ("" where unknown), then the path and query with every spelling folded:
    "example.org/guide" or "/guide".
    """

    key: str
    url: str


@dataclass(frozen=True)
class UrlRules:
    """How URLs become pages. Patterns are regular expressions, searched in the path and query."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    params: tuple[str, ...] = ()
    rewrites: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, settings: Settings, params: Iterable[str] = ()) -> Self:
        """The user's rules, also keeping `params`, which the site's own links use."""
        rewrites = tuple(rule.rpartition("=")[::2] for rule in settings.rewrite)
        for pattern in (*settings.include, *settings.exclude, *(pattern for pattern, _ in rewrites)):
            try:
                re.compile(pattern)
            except re.error as error:
                raise PagekinError(f"{pattern!r} is not a regular expression: {error}.") from error
        kept = tuple(sorted({*settings.keep_param, *params}))
        return cls(tuple(settings.include), tuple(settings.exclude), kept, rewrites)

    def identify(self, url: str, host: str = "") -> PageUrl | None:
        """The page that an absolute URL or a path on `host` names. None if it is not wanted."""
        match = _URL.match(url.strip())
        assert match
        scheme, authority, path, query = match.groups()
        if scheme and scheme.lower() not in ("http", "https"):
            return None
        path = "/" + path.lstrip("/")
        if not _PLAIN.fullmatch(path):
            parts = (unicodedata.normalize("NFC", unquote(part)) for part in path.split("/"))
            path = "/".join(quote(part, safe="!$&'()*+,;=:@") for part in parts)
        for pattern, replacement in self.rewrites:
            path = re.sub(pattern, replacement, path)
        kept = sorted(pair for pair in parse_qsl(query or "") if pair[0].lower() in self._params)
        tail = f"?{urlencode(kept)}" if kept else ""
        if any(re.search(pattern, path + tail) for pattern in self.exclude):
            return None
        if self.include and not any(re.search(pattern, path + tail) for pattern in self.include):
            return None
        return PageUrl(plain_host(authority or host) + (_SPELLING.sub("", path) or "/") + tail, path + tail)

    @cached_property
    def _params(self) -> frozenset[str]:
        return PAGE_PARAMS | {name.lower() for name in self.params}


def plain_host(authority: str) -> str:
    """A host name without user, port, case or "www."."""
    return re.sub(r":\d*$", "", authority.rpartition("@")[2].lower()).removeprefix("www.").rstrip(".")


def split_key(key: str) -> tuple[str, str]:
    """A key's host, and the rest from its first slash."""
    host, slash, rest = key.partition("/")
    return host, slash + rest
