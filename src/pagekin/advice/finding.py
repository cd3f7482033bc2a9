"""What every check gives back, and the words that its reasons share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from pagekin.site.model import Site

EXAMPLES = 3


@dataclass(frozen=True)
class Finding:
    """One thing to fix.

    Attributes:
        subject: What the finding is about, in a form that lasts between runs. Its id is made from this.
        urls: Every page concerned, the main one first.
        visits: The visitors that it touches.
        group: Findings that say the same thing have the same words here, which follow their number:
            "pages in /blog/ have no link to them". Many of them are reported as one.
        brief: How a group names it, if not by its main URL.
        private: Its URL may be someone's private link, so the report leaves it out.
    """

    subject: str
    urls: Sequence[str]
    reason: str
    visits: int
    group: str | None = None
    brief: str | None = None
    private: bool = False


class Unchecked(Exception):
    """A check cannot run. The message names the input that it lacks."""


def need_logs(site: Site) -> None:
    if site.views.is_empty():
        raise Unchecked("access logs")


def need_text(site: Site) -> None:
    if not (site.pages["text"] != "").any():
        raise Unchecked("the pages' text")


def articles(site: Site) -> pl.DataFrame:
    """The works that an owner wrote and wants read: supplied, public, with text, and not generated."""
    is_file = pl.col("key").str.contains(r"\.(txt|text|rst)$")
    return site.works.filter("supplied", "offered", ~pl.col("generated"), ~is_file, pl.col("text") != "")


def listed(names: Iterable[str], most: int = EXAMPLES) -> str:
    """Such as "a, b, c and 4 more"."""
    names = list(names)
    shown = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
