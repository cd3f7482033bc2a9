"""Figures for each cluster. They count every page, also those that the report has no room for."""

from typing import TYPE_CHECKING

import polars as pl

from pagekin.report.privacy import public_section

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

SECTIONS_SHOWN = 8


def cluster_totals(run: "Run", pages: pl.DataFrame) -> pl.DataFrame:
    """`run.clusters`, with each one's entrances and exits."""
    sums = pages.group_by("cluster").agg(pl.col("entrances", "search_entrances", "exits").sum())
    return run.clusters.join(sums, on="cluster", how="left").sort("cluster")


def sections(pages: pl.DataFrame) -> pl.DataFrame:
    """The URL sections that hold most of each cluster's pages."""
    counts = pages.group_by("cluster", public_section(pages)).len("pages").drop_nulls()
    ranked = counts.sort("cluster", "pages", "section", descending=[False, True, False])
    return ranked.filter(pl.int_range(pl.len()).over("cluster") < SECTIONS_SHOWN)


def flows(run: "Run") -> pl.DataFrame:
    """Clicks from each cluster to each, itself included."""
    steps = run.steps.select(
        pl.col("source", "target").replace_strict(run.pages["url"], run.pages["cluster"], default=None),
        "clicks",
    )
    pairs = steps.drop_nulls().group_by("source", "target").agg(pl.col("clicks").sum())
    return pairs.sort("clicks", "source", "target", descending=[True, False, False])


def crawlers(run: "Run") -> pl.DataFrame:
    """Each crawler's requests, and how many of them failed."""
    failed = pl.col("hits").filter(pl.col("status") >= 400).sum()
    bots = run.crawlers.group_by("bot").agg(pl.col("hits").sum(), failed=failed)
    return bots.sort("hits", "bot", descending=[True, False])
