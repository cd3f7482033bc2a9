"""`_redirects`, as Netlify, Cloudflare Pages and GitLab Pages read it, and `netlify.toml`."""

import re
import tomllib
from collections.abc import Iterator
from urllib.parse import unquote

import regex

from pagekin.linkcheck.redirects.rule import Rule, literal_lead
from pagekin.urls.conventions import ORIGIN

# FROM [NAME=VALUE]... TO [STATUS[!]] [CONDITION]...
_LINE = re.compile(r"(\S+)((?:\s+[^\s/=]+=\S*)*)\s+(\S+)(?:\s+(\d{3})(!?))?(.*)")


def redirects_file(text: str) -> Iterator[Rule]:
    for line in text.splitlines():
        if match := _LINE.fullmatch(re.sub(r"(^|\s)#.*", "", line).strip()):
            source, query, target, status, forced, conditions = match.groups()
            yield _rule(source, target, int(status or 301), bool(forced), bool(query or conditions))


def netlify_toml(text: str) -> Iterator[Rule]:
    for entry in tomllib.loads(text).get("redirects", ()):
        conditional = bool(entry.get("query") or entry.get("conditions"))
        status, forced = int(entry.get("status", 301)), bool(entry.get("force"))
        yield _rule(entry["from"], entry.get("to", entry["from"]), status, forced, conditional)


def _rule(source: str, target: str, status: int, forced: bool, conditional: bool) -> Rule:
    path = re.sub(ORIGIN, "", source)
    conditional |= path != source  # it is for one host name
    path = "/" + unquote(path).strip("/")

    def translated(part: re.Match[str]) -> str:
        if part[1]:
            return f"(?P<{part[1]}>[^/]+)"
        return {"/*": "(?:/(?P<splat>.*))?", "*": "(?P<splat>.*)"}.get(part[0], re.escape(part[0]))

    # A trailing slash makes no difference to a match.
    pattern = re.sub(r":([A-Za-z]\w*)|/\*$|.", translated, path.rstrip("/"))
    return Rule(
        regex.compile(f"^{pattern}/?$"),
        target if status < 400 else None,
        forced and status != 200,
        conditional,
        literal_lead(path),
    )
