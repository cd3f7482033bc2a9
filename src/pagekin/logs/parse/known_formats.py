"""The log formats that are recognised without help. They are data: `delimited` is their one reader."""

import re
from dataclasses import dataclass

from pagekin.logs.field_names import field_of


@dataclass(frozen=True)
class Fixed:
    """A piece with `field` at a known place, counted from its end if negative.

    With `opening`, the piece starts with that field, and then " - ".
    """

    field: str
    start: int
    length: int
    opening: str | None = None


Piece = str | Fixed | None


@dataclass(frozen=True)
class Layout:
    """Lines that match `gate` are cut at `separator`, into as many parts as there are `pieces`.

    A piece is None (not needed), a field's name, `Fixed`, or a regular expression with fields as groups.
    Cutting first is three times as fast as one expression for the whole line. Where a field has
    several sources, their names end in "__" and a rank, and the best that has a value is used.
    """

    name: str
    gate: str
    pieces: tuple[Piece, ...]
    separator: str = '"'
    time_format: str | None = None
    escapes: tuple[tuple[str, str, str], ...] = ()  # field, pattern, and what was sent
    captures: bool = False  # the first part ends in headers between braces


_STAMP = r"\[(?P<time>[^\]]+)\]"
_STATUS = Fixed("status", 1, 3)
_ADDRESS = r"[0-9A-Fa-f:.\[\]]+"
# After the agent, nginx's stock format has X-Forwarded-For, at times behind timings. Others label it.
_EXTRAS = (
    rf'^(?:(?: [0-9]+\.[0-9]+| -)* "(?P<forwarded__1>(?:unknown|{_ADDRESS})(?:, ?[^", ]+)*)")?'
    r'(?:.*? (?:xff|forwarded_for|x_forwarded_for)="?(?P<forwarded__0>[0-9A-Fa-f:.]+(?:, ?[0-9A-Fa-f:.]+)*))?'
)
_LIST = rf"{_ADDRESS}(?:, ?(?:{_ADDRESS}|unknown))+"
_HOST = r"[^ ]*[A-Za-z_][^ ]*|[0-9.]+:[0-9]+"

# What stands before the time in the common format and its relatives: (name, gate, fields).
_HEADS = (
    ("", r"^[^ ]+ - [^ ]+ \[", Fixed("time", -28, 26, opening="client")),  # nearly every log, and the fastest
    ("", r"^[^ ]+ - [^ ]+ \[", r"^(?P<client>[^ ]+) - [^ ]+ "),
    ("forwarded ", rf"^{_LIST} - ", rf"^(?P<forwarded>{_LIST}) - [^ ]+ "),
    ("virtual-host ", rf"^(?:{_HOST}) {_ADDRESS} - ", rf"^(?P<host>[^ ,]+) (?P<client>{_ADDRESS}) - [^\[]+ "),
    ("virtual-host ", r"^[^ ]+:[0-9]+ [^ ]+ - ", r"^(?P<host>[^ ,]+) (?P<client>[^ ]+) - [^\[]+ "),
    ("OVH ", r"^[^ ]+ [^ ]+\.[a-z]+ [^ ]+ \[", r"^(?P<client>[^ ]+) (?P<host>[^ ]+) [^ ]+ "),
    ("", rf"^{_ADDRESS} (?:-|[A-Za-z]\w*) [^\[\"]+ \[", r"^(?P<client>[^ ]+) [^\[]+ "),  # ident, spaced user
)
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[^ ]+"
_PORT = (("client", ":[0-9]+$", ""),)  # always there, even after IPv6 without brackets
_ENVOY = ("forwarded", None, "agent", None, None, None, "host", None)
_BALANCED = rf"(?P<time>{_ISO}) [^ ]+ (?P<client>[^ ]+) [^ ]+ [^ ]+ [^ ]+ [^ ]+ (?P<status>[0-9]{{3}}|-) "


def w3c(directive: str, separator: str = " ") -> Layout:
    """The layout that a "#Fields:" line declares."""
    names = directive.partition(":")[2].split() or ["-"]
    # In CloudFront's logs cs(Host) is the distribution's name, so x-host-header outranks it.
    found = [field_of("time" if name == "time-local" else name) for name in names]
    pieces = [f"{one[0]}__{one[1] * len(names) + n}" if one else None for n, one in enumerate(found)]
    while len(pieces) > 1 and pieces[-1] is None:
        pieces.pop()
    gate = r"\t" if separator == "\t" else r"^[^\t]*$"
    if "x-edge-location" in names:
        return Layout("CloudFront", gate, tuple(pieces), separator)
    # IIS writes a space in a path as "+", and by default refuses a real one.
    escapes = (("url", r"\+", "%20"),) if "sc-substatus" in names else ()
    return Layout("W3C", gate, tuple(pieces), separator, escapes=escapes)


_CLOUDFRONT = (
    "#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) "
    "cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol "
    "cs-bytes time-taken x-forwarded-for"
)

LAYOUTS = (
    *(
        Layout(name + kind, gate, (head if isinstance(head, Fixed) else head + _STAMP, "request", *tail))
        for name, gate, head in _HEADS
        for kind, tail in (
            ("combined", (_STATUS, "referrer", None, "agent", _EXTRAS)),
            ("common", ('^ (?P<status>[0-9]{3}) [^"]*$',)),
        )
    ),
    *(
        Layout(name, gate, (start + _BALANCED, "request", None, "agent", None), escapes=_PORT)
        for name, gate, start in (
            ("ALB", rf"^(?:https?|h2|grpcs|wss?) {_ISO} ", "^[a-z2]+ "),
            ("ELB", rf"^{_ISO} [^ ]+ [^ ]+:[0-9]+ ", "^"),
        )
    ),
    Layout(
        "S3",
        r"^(?:[0-9a-f]{64}|-) [^ ]+ \[",
        (rf"^[^ ]+ [^ ]+ {_STAMP} (?P<client>[^ ]+) ", "request", _STATUS, "referrer", None, "agent", None),
    ),
    Layout(
        "HAProxy",
        r"^[^ ]+:[0-9]+ \[",
        (rf"^(?P<client>[^ ]+) {_STAMP} [^ ]+ [^ ]+ [^ ]+ (?P<status>[0-9]{{3}}|-1) ", "request", None),
        escapes=_PORT,
        captures=True,
    ),
    # Istio's default adds a quoted reason to Envoy's, and the address that connected.
    Layout(
        "Istio",
        rf'^\[{_ISO}\] "',
        (
            *(f"^{_STAMP}", "request", r"^ (?P<status>[0-9]+)(?: [^ ]+){3} $", None, None),
            *(*_ENVOY, None, r"^ ?[^ ]+ [^ ]+ [^ ]+ (?P<client>[^ ]+)"),
        ),
        escapes=_PORT,
    ),
    Layout(
        "Envoy", rf'^\[{_ISO}\] "', (f"^{_STAMP}", "request", r"^ (?P<status>[0-9]+)(?: [^ ]+){5} $", *_ENVOY)
    ),
    w3c(_CLOUDFRONT, "\t"),
)

# HAProxy lists captured headers without their names, so each is known by its look.
CAPTURES = {
    "agent": r"(?:^|\|)((?:Mozilla|Opera|curl|Wget|python|Go-http)[^|}]*|[^{|}]*(?i:bot)[^|}]*/[0-9][^|}]*)",
    "referrer": r"^(?:[^}]*\|)?(https?://[^|}]*)",
    "host": r"^(?:[^}]*\|)?((?:[a-z0-9-]+\.)+[a-z]{2,})(?::[0-9]+)?[|}]",
    "forwarded": r"^(?:[^}]*\|)?((?:[0-9]+\.){3}[0-9]+(?:,[^|}]*)?)[|}]",
}

_SYSLOG_TIME = rf"(?:[A-Z][a-z]{{2}} +[0-9]+ [0-9:.]+|{_ISO})"
# What log collectors put before a line. Two may be stacked, so the longer come first.
PREFIX = "^(?:{})".format(
    "|".join(
        (
            rf"(?:[0-9]+ )?<[0-9]+>1 {_ISO} [^ ]+ [^ ]+ [^ ]+ [^ ]+ (?:-|(?:\[[^\]]*\])+) ",  # RFC 5424
            rf"(?:<[0-9]+>)?{_SYSLOG_TIME} (?:[^ ]+ )?[^ ]+: ",  # RFC 3164, rsyslog, journalctl
            rf"{_ISO} std(?:out|err) F ",  # containerd, CRI-O
            rf"{_ISO} ",  # docker logs --timestamps
            r"[\w.@-]+ +\| ",  # docker compose
            r"\[pod/[^ ]+\] ",  # kubectl logs --prefix
        )
    )
)
# Caddy's console format: the time, level, logger and message, and then the record without its time.
CONSOLE = r'^([0-9][^\t"]*)\t(?:[^\t"]*\t){2,4}\{'
# Docker's json-file driver and log shippers put the whole line in a string.
WRAPPER_KEYS = ("log", "message", "MESSAGE", "textPayload")


def is_field(piece: Piece) -> bool:
    return isinstance(piece, str) and bool(re.fullmatch(r"\w+", piece))
