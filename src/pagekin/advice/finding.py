"""What every check gives back, the table that it becomes, and the words that reasons share."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

import polars as pl

from pagekin._utils.frames import distinct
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
# A `Finding`'s fields, its `kind`, its `source` in full, and `cause_subject`: what the id of the cause is
# made from, if not from `cause_text`. `urls` are joined by `URL_BREAK`, as Polars splits a column of strings
# far faster than it takes in a list for each row.
FINDINGS = pl.Schema(
    dict.fromkeys(["kind", "subject", "urls", "reason", "cause_text", "cause_subject"], pl.String())
    | dict.fromkeys(["source", "text", "fix"], pl.String())
    | pl.Schema({"visits": pl.UInt32(), "private": pl.Boolean()})
)
URL_BREAK = "\0"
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
    source: str | None = None
    text: str | None = None
    fix: str | None = None
    private: bool = False


def finding_id(kind: str, subject: str) -> str:
    return f"{kind}-{hashlib.sha256(subject.encode()).hexdigest()[:ID_DIGITS]}"


def advice_table(findings: Iterable[tuple[str, Finding]], more: pl.DataFrame | None = None) -> pl.DataFrame:
    """A row for each kind and finding. Causes go by traffic, then dead targets first, then by size.

    Args:
        more: Findings that come by the thousand, and so in the columns of `FINDINGS`.
    """
    rows = [
        vars(one)
        | {
            "kind": kind,
            "urls": URL_BREAK.join(one.urls),
            "source": one.urls[0] if one.source is None else one.source or None,
        }
        for kind, one in findings
    ]
    table = pl.DataFrame(rows, FINDINGS)
    if more is not None:
        table = pl.concat([more.select(FINDINGS.names()).cast(FINDINGS), table])
    causes = table.select("kind", pl.coalesce("cause_subject", "cause_text", "subject"))
    each_cause, which = distinct(causes)
    table = table.with_columns(
        url=pl.col("urls").str.splitn(URL_BREAK, 2).struct[0],
        id=_ids(table.select("kind", "subject")),
        cause=_ids(each_cause).gather(which),
    ).select(ADVICE.names())
    visits, kind = pl.col("visits").cast(pl.Int64), pl.col("kind").cast(pl.Enum(KINDS))
    size = pl.len().cast(pl.Int64).over("cause")
    order = (-visits.sum().over("cause"), ~pl.col("kind").is_in(BROKEN), -size, kind)
    table = table.sort(*order, pl.col("url").min().over("cause"), "cause", -visits, "url", "source", "id")
    return table.with_columns(pl.col("urls").str.split(URL_BREAK))


def _ids(kinds_and_subjects: pl.DataFrame) -> pl.Series:
    return pl.Series(map(finding_id, *(column.to_list() for column in kinds_and_subjects)), dtype=pl.String)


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
