"""What changed since the previous run. What merely dropped out of the input has not changed."""

import polars as pl

from pagekin.advice import BROKEN, KINDS
from pagekin.advice.baseline import among
from pagekin.advice.dismissals import Dismissals
from pagekin.advice.mended import is_mended, was_unverified
from pagekin.analysis.previous import with_keys
from pagekin.analysis.run import Run
from pagekin.linkcheck.audit import CUT_SHORT
from pagekin.site.model import Site

SURE_MEMBERSHIP = 0.6  # a judgement: a page between two clusters may tip either way, which is no news
_OF_ADVICE = ("kind", "url", "source", "reason", "cause")
CHANGES = pl.Schema(
    dict.fromkeys(("what", "change", "item", "detail", *_OF_ADVICE), pl.String) | {"private": pl.Boolean}
)
_UNKNOWN_TO_FORMAT_1 = ("broken_anchor", "broken_file", "empty_title", "duplicate_title")


def changes(site: Site, run: Run, previous: Run) -> pl.DataFrame:
    """What is new, gone, moved or fixed. Only pages that may be named in public are listed."""
    parts = [*_clusters(run, previous), *_advice(site, run, previous), *_pages(site, run, previous)]
    return pl.concat(part.match_to_schema(CHANGES, missing_columns="insert") for part in parts)


def _clusters(run: Run, previous: Run) -> list[pl.DataFrame]:
    new, gone = (
        _only_in(run.clusters, previous.clusters, "cluster"),
        _only_in(previous.clusters, run.clusters, "cluster"),
    )
    return [
        _rows("cluster", "new", new, "cluster", pl.col("label")),
        _rows("cluster", "gone", gone.drop_nulls("label"), "cluster", pl.col("label")),
    ]


def _advice(site: Site, run: Run, previous: Run) -> list[pl.DataFrame]:
    """A fault that one of the runs dismissed, or could not look for, is neither new nor fixed."""

    def only_in(ours: Run, theirs: Run) -> pl.DataFrame:
        seen = set(KINDS) - set(theirs.summary["unchecked"])
        if theirs.site.audit is None:
            seen -= set(_UNKNOWN_TO_FORMAT_1)
        dismissed = Dismissals(theirs.summary["settings"]["dismiss"]).matches(ours.advice)
        return ours.advice.filter(~among(ours.advice, theirs.advice), ~dismissed, pl.col("kind").is_in(seen))

    new, lost = only_in(run, previous), only_in(previous, run)
    new = new.filter(~was_unverified(new, site, previous.site))
    if not previous.summary["supplied_pages"]:
        new = new.filter(~pl.col("kind").is_in(BROKEN) | (pl.col("visits") > 0))
    place = (
        pl.when(pl.col("source") != pl.col("url"))
        .then(pl.format("{} on {}", "url", "source"))
        .otherwise("url")
    )
    detail = pl.format("{} at {}: {}", "kind", place, "reason")
    fixed = lost.filter(is_mended(lost, site, previous.site))
    return [
        _rows("advice", change, rows, "id", detail).hstack(rows.select(*_OF_ADVICE, "private"))
        for change, rows in (("new", new), ("fixed", fixed))
    ]


def _pages(site: Site, run: Run, previous: Run) -> list[pl.DataFrame]:
    now = with_keys(run.pages, site).with_columns(site.pages["gone"])
    then = with_keys(previous.pages, site)
    labels = dict(pl.concat([previous.clusters, run.clusters]).select("cluster", "label").iter_rows())
    was, became = (
        pl.col(name).replace_strict(labels, default=None, return_dtype=pl.String).fill_null("another topic")
        for name in ("cluster_right", "cluster")
    )
    moved = now.join(then, on="key", maintain_order="left").filter(
        "offered",
        pl.col("cluster") != pl.col("cluster_right"),
        pl.min_horizontal("membership", "membership_right") >= SURE_MEMBERSHIP,
    )
    # Only a source that was read to its end shows that a page is not there.
    new = _only_in(now.filter("offered"), then, "key").filter(~pl.col("supplied") | _lists_all(previous))
    is_absent = pl.col("supplied") & ~pl.col("key").is_in(now["key"].implode()) & _lists_all(run)
    gone = then.filter("offered", is_absent | pl.col("key").is_in(now.filter("gone")["key"].implode()))
    return [
        _rows("page", "new", new, "url", pl.col("title")),
        _rows("page", "gone", gone, "url", pl.col("title")),
        _rows("page", "moved", moved, "url", pl.format("From “{}” to “{}”", was, became)),
    ]


def _lists_all(run: Run) -> bool:
    return bool(run.summary["supplied_pages"]) and not (run.site.audit and run.site.audit.lacks == CUT_SHORT)


def _only_in(frame: pl.DataFrame, other: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame.join(other, on=column, how="anti", maintain_order="left")


def _rows(what: str, change: str, frame: pl.DataFrame, item: str, detail: pl.Expr) -> pl.DataFrame:
    rows = frame.with_columns(what=pl.lit(what), change=pl.lit(change), item=pl.col(item), detail=detail)
    return rows.select(pl.col("what", "change", "item", "detail").cast(pl.String))
