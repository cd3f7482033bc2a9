"""What every check gives back, the table that it becomes, and the words that reasons share."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import polars as pl

from pagekin.advice import BROKEN, KINDS

if TYPE_CHECKING:
    from pagekin.site.model import Site

EXAMPLES = 3  # a judgement: as many names as a sentence holds with ease
ID_DIGITS = 10  # users keep ids in their settings, so this cannot change
ADVICE = pl.Schema(
    dict.fromkeys(["id", "kind", "url", "reason"], pl.String())
    | pl.Schema({"visits": pl.UInt32(), "urls": pl.List(pl.String), "private": pl.Boolean()})
    | dict.fromkeys(["source", "text", "fix", "cause", "cause_text"], pl.String())
)
REDIRECTS = pl.Schema(
    {"url": pl.String, "fix": pl.String, "visits": pl.UInt32, "links": pl.UInt32}
    | {"evidence": pl.String, "private": pl.Boolean}
)


@dataclass(frozen=True)
class Finding:
    """One fault.

    Attributes:
        subject: What the finding is about, in a form that lasts between runs. Its id is made from this.
        urls: Every page concerned, the main one first.
        visits: The visitors that it touches.
        cause_text: Words shared by findings that are shown as one, which follow their number:
            "pages in /blog/ have no link to them".
        cause_subject: What the id of the cause is made from, if not from `cause_text`.
        source: The page to edit, if not the main one. "" if no page is known.
        text: The words of the link that is at fault.
        fix: The URL that was probably meant.
        private: Its URL may be someone's private link, so the report leaves it out.
    """

    subject: str
    urls: Sequence[str]
    reason: str
    visits: int
    cause_text: str | None = None
    _: KW_ONLY
    cause_subject: str | None = None
    source: str | None = None
    text: str | None = None
    fix: str | None = None
    private: bool = False


def finding_id(kind: str, subject: str) -> str:
    return f"{kind}-{hashlib.sha256(subject.encode()).hexdigest()[:ID_DIGITS]}"


def advice_table(findings: Iterable[tuple[str, Finding]]) -> pl.DataFrame:
    """A row for each kind and finding. Causes go by traffic, then dead targets first, then by size."""
    rows = [
        (
            *(finding_id(kind, one.subject), kind, one.urls[0], one.reason, one.visits, "\0".join(one.urls)),
            *(one.private, one.urls[0] if one.source is None else one.source or None, one.text, one.fix),
            *(finding_id(kind, one.cause_subject or one.cause_text or one.subject), one.cause_text),
        )
        for kind, one in findings
    ]
    # Polars splits a column of strings far faster than it takes in a list for each row.
    table = pl.DataFrame(rows, pl.Schema(ADVICE | {"urls": pl.String}), orient="row")
    visits, kind = pl.col("visits").cast(pl.Int64), pl.col("kind").cast(pl.Enum(KINDS))
    size = pl.len().cast(pl.Int64).over("cause")
    causes = (-visits.sum().over("cause"), ~pl.col("kind").is_in(BROKEN), -size, kind)
    table = table.sort(*causes, pl.col("url").min().over("cause"), "cause", -visits, "url", "source", "id")
    return table.with_columns(pl.col("urls").str.split("\0"))


class Unchecked(Exception):
    """A check cannot run. The message names the input that it lacks."""


def need_logs(site: "Site") -> None:
    if site.views.is_empty():
        raise Unchecked("access logs")


def need_text(site: "Site") -> None:
    if not (site.pages["text"] != "").any():
        raise Unchecked("the pages' text")


def articles(site: "Site") -> pl.DataFrame:
    """The works that an owner wrote and wants read: supplied, public, with text, and not generated."""
    is_file = pl.col("key").str.contains(r"\.(txt|text|rst)$")
    return site.works.filter("supplied", "offered", ~pl.col("generated"), ~is_file, pl.col("text") != "")


def listed(names: Iterable[str], most: int = EXAMPLES) -> str:
    """Such as "a, b, c and 4 more"."""
    names = list(names)
    shown = names if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
