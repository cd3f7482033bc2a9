"""One redirect or rewrite, whichever host's file it came from."""

import re
from dataclasses import dataclass

import regex

MATCH_SECONDS = 1  # a judgement: a match takes microseconds, unless it backtracks without end
PROGRAM = ""  # a target: a function or another server answers

_REFERENCE = re.compile(r":(\w+)[*+?]?|\$(\d|[A-Za-z]\w*)")


@dataclass(frozen=True)
class Rule:
    """Paths that match a pattern, and where the host sends them.

    Attributes:
        pattern: Searched in the decoded path, after `folder`.
        target: A URL that may name the pattern's groups as `:name` or `$1`; `PROGRAM`; or None for an error.
        forced: It applies even where a file exists.
        conditional: It also depends on the request's host, query or headers, which a link does not show.
        lead: Whole segments with which every matching path begins. Rules are indexed by this.
        folder: Where an .htaccess file lies.
    """

    pattern: regex.Pattern[str]
    target: str | None
    forced: bool = False
    conditional: bool = False
    lead: str = ""
    folder: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.target, str | None):
            raise TypeError(f"the target {self.target!r} is not text")

    def match(self, path: str) -> regex.Match[str] | None:
        """Raises `TimeoutError` where a server would reach its own limit on backtracking."""
        if not path.startswith(self.folder):
            return None
        return self.pattern.search(path[len(self.folder) :], timeout=MATCH_SECONDS)

    def expand(self, match: regex.Match[str]) -> str | None:
        """`target`, with what the pattern captured."""
        groups = match.groupdict("") | {str(n): text for n, text in enumerate((match[0], *match.groups("")))}
        return self.target and _REFERENCE.sub(
            lambda name: groups.get(name[1] or name[2], name[0]), self.target
        )


def literal_lead(source: str) -> str:
    """The whole segments of a source pattern that come before its first wildcard or placeholder."""
    literal = re.split(r"[*:(){}?\[\\!@+]", source, maxsplit=1)[0]
    return source.rstrip("/") if literal == source else literal.rpartition("/")[0]
