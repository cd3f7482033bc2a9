"""All of a host's rules, and which of them match a path."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex
from w3lib.encoding import html_to_unicode

from pagekin.linkcheck.redirects.apache import htaccess
from pagekin.linkcheck.redirects.json_hosts import firebase_json, vercel_json
from pagekin.linkcheck.redirects.netlify import netlify_toml, redirects_file
from pagekin.linkcheck.redirects.rule import Rule

# In the order in which they apply. Netlify reads _redirects before netlify.toml.
_READERS = {
    "_redirects": redirects_file,
    "netlify.toml": netlify_toml,
    "vercel.json": vercel_json,
    "firebase.json": firebase_json,
}
_NO_SUCH_PATH = "zq7/no/such/page"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError, regex.error)
MAX_PATH = 8190  # Apache's LimitRequestLine. It stops a rule that multiplies the path at each hop.


class Match(NamedTuple):
    """`is_fallback`: the rule matches any path at all, as the rewrite for a single-page app does."""

    file: str
    rule: Rule
    target: str | None
    is_fallback: bool


class HostRules:
    """The rules in a site's redirect files. `warnings` names the files that could not be read to the end."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.warnings: list[str] = []
        self._by_lead: defaultdict[str, list[tuple[int, str, Rule]]] = defaultdict(list)
        for order, (file, rule) in enumerate(self._read(files)):
            self._by_lead[rule.lead].append((order, file, rule))

    def matches(self, path: str) -> Iterator[Match]:
        """The rules that match a decoded path, in the order in which the host tries them."""
        if not self._by_lead or len(path) > MAX_PATH:
            return
        leads = {path[: slash.start()] for slash in re.finditer("/|$", path)}
        for order, file, rule in sorted(one for lead in leads for one in self._by_lead.get(lead, ())):
            try:
                if match := rule.match(path):
                    yield Match(file, rule, rule.expand(match), bool(rule.match(f"/{_NO_SUCH_PATH}")))
            except TimeoutError:
                self._by_lead[rule.lead].remove((order, file, rule))
                self.warnings.append(
                    f"Gave up on the pattern {rule.pattern.pattern} in {file}, which takes too long, "
                    "so links that it keeps alive may be reported as broken."
                )

    def _read(self, files: Mapping[str, bytes]) -> Iterator[tuple[str, Rule]]:
        def precedence(path: str) -> tuple[int, int, str]:
            folder, name = posixpath.split(path)
            # The deepest .htaccess file applies first, and of the others the nearest.
            return [*_READERS, name].index(name), len(folder) * (1 if name in _READERS else -1), path

        for path in sorted(files, key=precedence):
            folder, name = posixpath.split(path)
            text = html_to_unicode("text/plain; charset=utf-8", files[path])[1]
            try:
                rules = (
                    _READERS[name](text)
                    if name in _READERS
                    else htaccess(text, posixpath.join("/", folder, ""))
                )
                yield from ((path, rule) for rule in rules)
            except _MALFORMED as error:
                self.warnings.append(
                    f"Could not read all the redirects in {path} ({type(error).__name__}: {error}), "
                    "so links that they keep alive may be reported as broken."
                )
