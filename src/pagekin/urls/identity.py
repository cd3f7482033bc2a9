"""One page, one identity, in logs, links and files alike."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode

from pagekin.errors import PagekinError
from pagekin.io.serialize import stored
from pagekin.settings import Settings
from pagekin.urls.conventions import BARE_HOST, INDEX_FILES, PAGE_PARAMS, SCRIPT_PARAMS, SCRIPTS

if TYPE_CHECKING:
    import polars as pl

_MAX_HOST = 260  # the longest name that DNS allows (RFC 1035), with a port
# A mail address, IP address, nested URL or signed token is personal whatever the parameter is called.
_PERSONAL = re.compile(r"@|://|^eyJ[\w-]+\.|^\d{1,3}(?:\.\d{1,3}){3}$|^[0-9a-f]{4}:[0-9a-f]*:[0-9a-f:]+$")

_URL = re.compile(r"(?:(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?//([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.DOTALL)
_NOT_WEB = re.compile(r"(?:mailto|tel|sms|javascript|data|about|blob|urn):", re.IGNORECASE)
_BARE_HOST = re.compile(BARE_HOST)
PLAIN_PATH = r"(?:/[A-Za-z0-9_~,:+-][A-Za-z0-9_.~,:()+-]*)*/?"  # already in its one spelling
_PLAIN = re.compile(PLAIN_PATH)
_SESSION_ID = re.compile(
    r";(?:jsessionid|phpsessid|sid|sessionid)=[^/]*|/\((?:[A-Z]\([\w-]+\))+\)(?=[/;]|\Z)", re.IGNORECASE
)
# Decoding these would change what the URL means. A "%" that escapes nothing stands for itself.
_RESERVED = re.compile(r"%(2F|3F|23|25)|%(?![0-9A-F]{2})", re.IGNORECASE)
_UNWRITABLE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


class PageUrl(NamedTuple):
    """`key` is the identity. `url` is one working spelling of it, as a path and identifying query.

    A key is the host ("" where unknown), then the path and query with every spelling folded:
    "example.org/guide" or "/guide".
    """

    key: str
    url: str


@stored("UrlRules", "include exclude params rewrites mobile www")
@dataclass(frozen=True)
class UrlRules:
    """How URLs become pages.

    Patterns are regular expressions, searched in the path and query. `mobile` holds the prefixes,
    such as "/m", under which the log showed the site to repeat itself, and `www` the hosts that
    it showed to be served with "www.".
    """

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    params: tuple[str, ...] = ()
    rewrites: tuple[tuple[str, str], ...] = ()
    mobile: tuple[str, ...] = ()
    www: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings, params: Iterable[str] = ()) -> Self:
        """The user's rules, also keeping `params`, which the site's own links use."""
        rewrites = tuple(map(_rewrite_rule, settings.rewrite))
        for pattern in (*settings.include, *settings.exclude):
            compiled(pattern)
        kept = tuple(sorted({*settings.keep_param, *params}))
        return cls(tuple(settings.include), tuple(settings.exclude), kept, rewrites)

    def identify(self, url: str, host: str = "") -> PageUrl | None:
        """The page that an absolute URL or a path on `host` names. None if it is not wanted."""
        parts = _split(url, host)
        if parts is None:
            return None
        host, path, query = parts
        if self.rewrites:
            host, path, query = self._rewritten(host, path, query)
        pairs = self._identifying(path, query) if query else ()
        spelling = f"{path}?{_query(pairs)}" if pairs else path
        if (self.include or self.exclude) and not self._wanted(
            spelling, f"{path}?{query}" if query else path
        ):
            return None
        key = plain_host(host) + _folded(path)
        if pairs:
            key += "?" + _query(sorted({(name.lower(), value) for name, value in pairs}))
        return PageUrl(self.desktop(key) if self.mobile else key, spelling)

    def desktop(self, key: str) -> str:
        """A key without its mobile prefix, for keys made before the prefix was learned."""
        host, path = split_key(key)
        for prefix in self.mobile:
            if path.startswith(prefix) and path[len(prefix) : len(prefix) + 1] in "/?":
                return f"{host}/{path[len(prefix) :].removeprefix('/')}"
        return key

    @property
    def has_patterns(self) -> bool:
        """If not, the values of parameters that name no page make no difference."""
        return bool(self.include or self.exclude or self.rewrites)

    @cached_property
    def kept_params(self) -> frozenset[str]:
        """The query parameters, in lower case, that name a page under any path."""
        return PAGE_PARAMS | {name.lower() for name in self.params}

    def _identifying(self, path: str, query: str) -> list[tuple[str, str]]:
        names = self.kept_params | SCRIPT_PARAMS if path.endswith(SCRIPTS) else self.kept_params
        pairs = parse_qsl(query.replace("&amp;", "&"), errors="surrogateescape")
        return sorted(
            {(name, value) for name, value in pairs if name.lower() in names and not _PERSONAL.search(value)}
        )

    def _rewritten(self, host: str, path: str, query: str) -> tuple[str, str, str]:
        for pattern, replacement in self.rewrites:
            # People write patterns for the URL as they read it, and paste them as it is logged.
            for spelled in (_readable(path), path):
                # A pattern that says nothing of the query should match whatever tracking is added.
                whole = bool(query) and ("=" in pattern or "\\?" in pattern)
                text, changes = re.subn(pattern, replacement, f"{spelled}?{query}" if whole else spelled)
                if changes:
                    rooted = text if re.match("https?://", text) else "/" + text.lstrip("/")
                    host, path, added = _split(rooted, host) or (host, path, "")
                    query = added if whole else "&".join(filter(None, (added, query)))
                    break
        return host, path, query

    def _wanted(self, *spellings: str) -> bool:
        texts = {*spellings, *map(_readable, spellings)}
        texts |= {text.replace("/_sources/", "/") for text in texts}  # Sphinx's copy of a page goes with it

        def found(patterns: tuple[str, ...]) -> bool:
            return any(re.search(pattern, text) for pattern in patterns for text in texts)

        return not found(self.exclude) and (not self.include or found(self.include))


@lru_cache(maxsize=4096)  # a judgement: more hosts than a site or its referrers repeat
def plain_host(authority: str) -> str:
    """A host name without scheme, path, user, port, case or "www.", and in ASCII."""
    host = authority.strip().split("://")[-1].partition("/")[0].rpartition("@")[2].lower()
    host = re.sub(r"(?:\.|:\d*)+\Z", "", host[:_MAX_HOST]).removeprefix("www.")
    if not host.isascii():
        with contextlib.suppress(UnicodeError):
            host = host.encode("idna").decode()
    return quote(host, safe="%:[]", errors="replace").lower()


def split_key(key: str) -> tuple[str, str]:
    """A key's host, and the rest from its first slash."""
    host, slash, rest = key.partition("/")
    return host, slash + rest


def written(keys: "pl.Series", urls: "pl.Series", www: Iterable[str] = ()) -> "pl.Series":
    """URLs as outputs give them: with scheme and host only when `keys` cover several hosts."""
    hosts = keys.str.extract("^([^/]+)")
    if hosts.drop_nulls().n_unique() < 2:
        return urls
    hosts = hosts.replace({host: f"www.{host}" for host in www})
    return (("https://" + hosts).fill_null("") + urls).alias(urls.name)


def _split(url: str, host: str) -> tuple[str, str, str] | None:
    """A web URL's host, path in its one percent-encoding, and query."""
    if url and _PLAIN.fullmatch(url):
        return host, url, ""
    url = url.strip() if url.isascii() else _UNWRITABLE.sub("\ufffd", url.strip())
    if _NOT_WEB.match(url):
        return None
    match = _URL.match(f"//{url}" if not host and _BARE_HOST.match(url) else url)
    assert match  # every part is optional
    scheme, authority, path, query = match.groups()
    if scheme and scheme.lower() not in ("http", "https"):
        return None
    return authority or host, path if path and _PLAIN.fullmatch(path) else _normal(path), query or ""


def _normal(path: str) -> str:
    segments: list[str] = []
    steps = _SESSION_ID.sub("", "/" + _readable(path)).split("/")
    for step in steps:
        if step == "..":
            del segments[-1:]
        elif step not in ("", "."):
            segments.append(step)
    if steps[-1] in ("", ".", ".."):
        segments.append("")
    return quote("/" + "/".join(segments), safe="/%!$&'()*+,;=:@", errors="surrogateescape")


def _readable(path: str) -> str:
    """A path decoded as far as it can be without changing its meaning. Bytes that aren't UTF-8 survive."""
    if "%" in path:
        guarded = _RESERVED.sub(lambda match: "%25" + (match[1] or "25").upper(), path)
        path = unquote(guarded, errors="surrogateescape")
    return unicodedata.normalize("NFC", path)


def _folded(path: str) -> str:
    path = path.rstrip("/")
    folder, _, name = path.rpartition("/")
    lower = name.lower()
    if lower in INDEX_FILES and not name.startswith("Index"):  # "Index" is an article in a wiki
        return folder or "/"
    if lower.endswith((".html", ".htm")) and not name.startswith("."):
        return path.rpartition(".")[0]
    return path or "/"


def _query(pairs: Iterable[tuple[str, str]]) -> str:
    return urlencode(list(pairs), safe="/:,", errors="surrogateescape")


def _rewrite_rule(rule: str) -> tuple[str, str]:
    """Split PATTERN=REPLACEMENT. Either side may hold "=", so one before a path is preferred."""
    cut = rule.rfind("=/") if "=/" in rule else rule.rfind("=")
    if cut < 1:
        raise PagekinError(f"--rewrite is {rule!r}, but must be PATTERN=REPLACEMENT, as in '^/old/=/new/'.")
    pattern, replacement = rule[:cut], re.sub(r"\$(\d)", r"\\g<\1>", rule[cut + 1 :])
    try:
        compiled(pattern).sub(replacement, "")
    except (re.error, IndexError) as error:
        raise PagekinError(f"The replacement in --rewrite {rule!r} cannot be used: {error}.") from error
    return pattern, replacement


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise PagekinError(
            f"{pattern!r} is not a regular expression: {error}. Write .* for any text, and \\ before ? ( [ +."
        ) from error
