"""The findings that a user has chosen not to see again."""

import re
from collections import Counter
from collections.abc import Container, Iterable

import polars as pl

from pagekin.advice import KINDS, MISSING_LINK, kind_named
from pagekin.advice.finding import ID_DIGITS, listed
from pagekin.errors import PagekinError

_KINDS = (*KINDS, MISSING_LINK)


class Dismissals:
    """The entries of the `dismiss` setting (ids, causes and kinds), and what they have matched so far.

    Attributes:
        entries: Each entry, spelled as the tables spell it.
        counts: The rows dismissed, by kind.
    """

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = frozenset(map(_normalized, entries))
        self.counts: dict[str, int] = {}
        self._matched: set[str] = set()

    def matches(self, table: pl.DataFrame) -> pl.Series:
        """Which rows of a table with `id`, and perhaps `cause`, are dismissed."""
        names = _names(table).select(pl.all().is_in(pl.Series(list(self.entries), dtype=pl.String).implode()))
        return names.select(pl.any_horizontal(pl.all())).to_series()

    def keep(self, table: pl.DataFrame) -> pl.DataFrame:
        """`table` without the rows that are dismissed, which are counted."""
        dismissed = self.matches(table)
        names = _names(table.filter(dismissed))
        self._matched.update(*names.iter_columns())
        self.counts = dict(sorted((Counter(self.counts) + Counter(names["kind"])).items()))
        return table.filter(~dismissed)

    def warnings(self, unchecked: Container[str] = ()) -> list[str]:
        """A warning if an id has matched nothing, although its kind was checked."""
        ids = self.entries - self._matched - set(_KINDS)
        unused = sorted(entry for entry in ids if entry.rpartition("-")[0] not in unchecked)
        if not unused:
            return []
        return [
            f"dismiss holds {listed(unused, most=10)}, which matches nothing. "
            "Remove it if the fault is mended, or take the id again from advice.csv or links.csv."
        ]


def _names(table: pl.DataFrame) -> pl.DataFrame:
    """The names by which each row can be dismissed."""
    return table.select(pl.col("^(id|cause)$"), kind=pl.col("id").str.replace("-[^-]*$", ""))


def _normalized(entry: str) -> str:
    match = re.fullmatch(rf"(.*?)(-[0-9a-f]{{{ID_DIGITS}}})?", entry.strip().lower(), re.DOTALL)
    assert match
    kind = kind_named(match[1])
    if kind not in _KINDS:
        raise PagekinError(
            f"dismiss holds {entry!r}, but takes ids from advice.csv and links.csv, "
            f"and the kinds {', '.join(_KINDS)}."
        )
    return kind + (match[2] or "")
