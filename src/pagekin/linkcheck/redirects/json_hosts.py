"""`vercel.json` and `firebase.json`. Both hosts apply redirects before files, and rewrites after them."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

import regex

from pagekin.linkcheck.redirects.rule import PROGRAM, Rule, literal_lead

_GROUP = r"\((?:\\.|[^()\\]|\((?:\\.|[^()\\]|\([^()]*\))*\))*\)"  # nested up to three deep
_PARAMETER = rf"(?P<slash>/?):(?P<name>[A-Za-z_]\w*)(?P<within>{_GROUP})?(?P<repeat>[*+?]?)"
_PATH_TO_REGEXP = re.compile(rf"{_PARAMETER}|(?P<raw>{_GROUP}[*+?]?|\\.)|\}}[*+?]?|.")
_GLOB = re.compile(rf"{_PARAMETER}|(?P<raw>\[[^\]]+\]|\\.)|/\*\*|\*\*|[@?]\(|.")
_GLOB_PARTS = {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", ",": "|", "}": ")"}
_GLOB_PARTS |= {"@(": "(?:", "?(": "(?:|", "(": "(?:", "|": "|", ")": ")"}
_BRACES = {"{": "(?:", "}": ")", "}?": ")?", "}*": ")*", "}+": ")+"}


def vercel_json(text: str) -> Iterator[Rule]:
    config = json.loads(text)
    for section in ("redirects", "rewrites"):
        for entry in config.get(section, ()):
            source, conditional = unquote(entry["source"]), "has" in entry or "missing" in entry
            pattern = _pattern(source, _PATH_TO_REGEXP, _BRACES)
            target = _or_function(entry["destination"])
            yield Rule(pattern, target, section == "redirects", conditional, literal_lead(source))
    for route in config.get("routes", ()):  # the older form, in which `src` is a regular expression
        headers = {name.lower(): value for name, value in route.get("headers", {}).items()}
        if "src" in route and (target := headers.get("location") or route.get("dest")):
            pattern = regex.compile(f"^(?:{route['src']})$")
            found = route.get("status", 200) < 400
            yield Rule(pattern, _or_function(target) if found else None, conditional="has" in route)


def firebase_json(text: str) -> Iterator[Rule]:
    sites = json.loads(text).get("hosting", {})
    sites = sites if isinstance(sites, list) else [sites]
    for section in ("redirects", "rewrites"):
        for entry in (entry for site in sites for entry in site.get(section, ())):
            glob = entry.get("source") or entry.get("glob") or ""
            if glob.startswith("!"):  # everything but this, which is a fallback and keeps no one link alive
                continue
            glob = unquote(glob if glob.startswith(("/", "*")) else f"/{glob}")
            is_regex = "regex" in entry
            pattern = (
                regex.compile(f"^(?:{entry['regex']})$") if is_regex else _pattern(glob, _GLOB, _GLOB_PARTS)
            )
            target, lead = entry.get("destination", PROGRAM), "" if is_regex else literal_lead(glob)
            # With several sites, a rule may belong to another one.
            yield Rule(pattern, target, section == "redirects", len(sites) > 1, lead)


def _or_function(target: str) -> str:
    return PROGRAM if re.match("/?api(/|$)", target) else target  # Vercel serves functions from /api


def _pattern(source: str, tokens: re.Pattern[str], meanings: dict[str, str]) -> regex.Pattern[str]:
    def translated(token: re.Match[str]) -> str:
        if not token["name"]:
            return token["raw"] or meanings.get(token[0], re.escape(token[0]))
        one = f"(?:{token['within'][1:-1]})" if token["within"] else "[^/]+"
        several = f"(?:/{one})*" if token["repeat"] in ("*", "+") else ""
        optional = "?" if token["repeat"] in ("*", "?") else ""
        return f"(?:{token['slash']}(?P<{token['name']}>{one}{several})){optional}"

    return regex.compile(f"^{tokens.sub(translated, source.rstrip('/'))}/?$")
