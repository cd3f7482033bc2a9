"""Figures for pages and clusters. They count everything, also what the report does not name or hold."""

from typing import TYPE_CHECKING, Any

import polars as pl

from pagekin.report.privacy import public_section

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

SECTIONS_SHOWN = 8  # as many as fit beside a topic's map
_ENDS = pl.col("entrances", "search_entrances", "exits")


def page_totals(run: "Run") -> pl.DataFrame:
    """`run.pages`, with `clicks_in`, `clicks_out`, and `resumed`: entrances that are also clicks in."""

    def clicks(end: str) -> pl.Expr:
        sums = run.steps.group_by(end).agg(pl.col("clicks").sum())
        return pl.col("url").replace_strict(sums[end], sums["clicks"], default=0)

    firsts = run.site.views.filter(pl.col("session").ne_missing(pl.col("session").shift()))
    resumed = firsts.drop_nulls("source").group_by("page").len()
    return run.pages.with_columns(
        resumed=pl.int_range(pl.len()).replace_strict(resumed["page"], resumed["len"], default=0),
        clicks_in=clicks("target"),
        clicks_out=clicks("source"),
    )


def cluster_totals(run: "Run") -> pl.DataFrame:
    """`run.clusters`, with each one's entrances and exits."""
    sums = run.pages.group_by("cluster").agg(_ENDS.sum())
    return run.clusters.join(sums, on="cluster", how="left").sort("cluster")


def unplaced(run: "Run") -> dict[str, Any]:
    """A cluster's figures for the pages that are in none, and how many are so for each of the `reasons`."""
    pages = run.pages.filter(pl.col("cluster").is_null())
    reasons = pages.group_by("unplaced").len("pages").sort("pages", "unplaced", descending=[True, False])
    return pages.select(pl.col("views").sum(), _ENDS.sum(), pages=pl.len()).row(0, named=True) | {
        "sessions": run.summary["sessions"] - run.clusters["sessions"].sum(),
        "reasons": reasons.to_dicts(),
    }


def sections(pages: pl.DataFrame) -> pl.DataFrame:
    """The URL sections that hold most of each cluster's pages."""
    counts = pages.group_by("cluster", public_section(pages)).len("pages").drop_nulls("section")
    ranked = counts.sort("cluster", "pages", "section", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over("cluster") < SECTIONS_SHOWN)


def flows(run: "Run") -> pl.DataFrame:
    """Clicks from each cluster to each, itself included. Null stands for the pages in none."""
    steps = run.steps.select(
        pl.col("source", "target").replace_strict(run.pages["url"], run.pages["cluster"], default=None),
        "clicks",
    )
    pairs = steps.group_by("source", "target").agg(pl.col("clicks").sum())
    return pairs.sort("clicks", "source", "target", descending=[True, False, False])


def crawlers(run: "Run") -> pl.DataFrame:
    """Each crawler's requests, and how many of them failed."""
    failed = pl.col("hits").filter(pl.col("status") >= 400).sum()
    bots = run.crawlers.group_by("bot").agg(pl.col("hits").sum(), failed=failed)
    return bots.sort("hits", "bot", descending=[True, False])
