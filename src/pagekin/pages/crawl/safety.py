"""URLs that pagekin does not ask for: those that would act, and those inside someone's network."""

import ipaddress
import re
import socket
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

    A host is judged by the addresses that it resolves to. Loopback is reached only by a site on this machine,
    a private network only by a site in one, and a link-local address only if it is the crawled host.
    """
    if url.scheme not in ("http", "https") or not url.host:
        return False
    if start and url.host == start.host:
        return True
    inner = _scopes(url) - {"global"}
    return not inner or inner <= (_scopes(start) if start else {"loopback"}) - {"link_local"}


def same_origin(a: httpx.URL, b: httpx.URL) -> bool:
    return (a.scheme, a.raw_host, a.port) == (b.scheme, b.raw_host, b.port)


def parsed(href: str, base: httpx.URL) -> httpx.URL | None:
    """`href` as a URL to ask for: without its fragment or login. None if it is malformed."""
    try:
        return base.join(href.strip()).copy_with(fragment=None, userinfo=b"")
    except (httpx.InvalidURL, ValueError):
        return None


def _scopes(url: httpx.URL) -> set[str]:
    """The kinds of network that the host is in. Empty if it does not resolve, as a request will find."""
    try:
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        return set()
    return {_scope(ipaddress.ip_address(address[0])) for *_, address in found}


def _scope(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> str:
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback or address.is_unspecified:
        return "loopback"
    if address.is_link_local:
        return "link_local"
    return "global" if address.is_global else "private"
