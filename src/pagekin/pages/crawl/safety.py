"""URLs that pagekin does not ask for: those that would act, and those inside someone's network."""

import ipaddress
import re
from urllib.parse import parse_qsl

import httpx

_VERBS = (
    "add|remove|delete|del|destroy|purge|clear|empty|cancel|refund|reset|confirm|verify|activate|deactivate"
    "|approve|reject|accept|decline|vote|upvote|downvote|like|unlike|follow|unfollow|subscribe|unsubscribe"
    "|toggle|buy|reorder|revoke|restart|(?:log|sign)[-_]?(?:out|off)|add[-_]?to[-_]?[a-z]+"
)
_RECORD = r"(?:\d+|(?=[\w-]*\d)[0-9a-f-]{12,})"  # a row's number, or a token
_SCRIPT = r"\.(?:php|aspx?|jsp|cgi|do)"
# A manual has pages called "delete" and "logout", so a verb alone decides nothing. It needs an object.
_ACTING_PATH = re.compile(
    rf"/{_RECORD}/(?:{_VERBS})/?$|/(?:{_VERBS})/{_RECORD}/?$"
    rf"|^(?:/(?:accounts?|users?|auth|sessions?))?/(?:log|sign)[-_]?(?:out|off)(?:{_SCRIPT}|/)?$",
    re.IGNORECASE,
)
_ACTING_SCRIPT = re.compile(rf"/(?:{_VERBS})(?:[-_]\w+)?{_SCRIPT}$", re.IGNORECASE)
_ACTING_NAME = re.compile(rf"(?:{_VERBS})(?:[-_]\w+)?|\w*(?:nonce|token|csrf)", re.IGNORECASE)
_COMMAND_NAMES = ("action", "do", "cmd", "op", "task", "route")
_COMMAND = re.compile(rf"(?:^|[/._-])(?:{_VERBS})(?:$|[/._-])", re.IGNORECASE)


def may_act(url: httpx.URL) -> bool:
    """Whether the URL has the form of a command, such as /posts/3/delete or ?add-to-cart=7."""
    pairs = parse_qsl(url.query.decode(errors="replace"), keep_blank_values=True)
    return bool(_ACTING_PATH.search(url.path) or (pairs and _ACTING_SCRIPT.search(url.path))) or any(
        _ACTING_NAME.fullmatch(name) or (name.lower() in _COMMAND_NAMES and _COMMAND.search(value))
        for name, value in pairs
    )


def may_reach(url: httpx.URL, start: httpx.URL | None) -> bool:
    """Whether a site may send pagekin to `url`. `start` is where it was crawled, or None for files.

    A private or link-local address is reached only on the crawled host, and loopback only by a site that is
    on this machine.
    """
    if url.scheme not in ("http", "https") or not url.host:
        return False
    address = _address(url.host)
    if address is None or address.is_global or (start and url.host == start.host):
        return True
    home = _address(start.host) if start else address
    return address.is_loopback and home is not None and home.is_loopback


def same_origin(a: httpx.URL, b: httpx.URL) -> bool:
    return (a.scheme, a.raw_host, a.port) == (b.scheme, b.raw_host, b.port)


def parsed(href: str, base: httpx.URL) -> httpx.URL | None:
    """`href` as a URL to ask for: without its fragment or login. None if it is malformed."""
    try:
        return base.join(href.strip()).copy_with(fragment=None, userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None
