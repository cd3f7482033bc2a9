"""Pages that the log holds, but that have since been removed. They keep their traffic and are not offered."""

import dataclasses

import polars as pl

from pagekin.linkcheck.audit import CUT_SHORT
from pagekin.pages.sources.documents import GONE
from pagekin.site.model import Site

# Of the supplied pages. A judgement: more pages than this without a file are served by a program.
MOST_DELETED = 0.1


def not_found(site: Site, broken: pl.DataFrame) -> pl.Series:
    """Which pages were last answered "not found", or have no file where the site's links expect one.

    Args:
        broken: Failed requests, with `key`, `status` and when each `last` happened.
    """
    lost = broken.filter(pl.col("status").is_in(GONE)).group_by("key").agg(lost=pl.col("last").max())
    pages = _with_last_view(site).join(lost, on="key", how="left", maintain_order="left")
    deleted = pages["key"].is_in(site.audit.deleted if site.audit else []) & ~pages["supplied"]
    is_believable = deleted.sum() <= max(MOST_DELETED * int(pages["supplied"].sum()), 2)
    return (pages["lost"] >= pages["last"]).fill_null(False) | (deleted & is_believable)


def removed_since(site: Site, previous: Site) -> pl.Series:
    """Which pages `previous` was given and `site` was not, or were gone then and have had no view since."""
    pages, key = _with_last_view(site), pl.col("key")
    until = pl.lit(previous.views["time"].max(), site.views["time"].dtype)
    is_unseen = (pl.col("last") <= until).fill_null(True)
    removed = key.is_in(previous.pages.filter("gone")["key"].implode()) & is_unseen
    if site.audit and site.audit.lacks != CUT_SHORT:
        removed |= key.is_in(previous.pages.filter("supplied")["key"].implode())
    return pages.select(removed).to_series()


def with_gone(site: Site, gone: pl.Series) -> Site:
    """`site`, in which the marked pages that were not supplied are `gone`, and no link leads to them."""
    gone = (gone | site.pages["gone"]) & ~site.pages["supplied"]
    return dataclasses.replace(
        site,
        pages=site.pages.with_columns(gone=gone, offered=pl.col("offered") & ~gone),
        links=site.links.filter(~gone.gather(site.links["target"])),
    )


def _with_last_view(site: Site) -> pl.DataFrame:
    last = site.views.group_by("page").agg(last=pl.col("time").max())
    pages = site.pages.select("key", "supplied").with_row_index("page")
    return pages.join(last, on="page", how="left", maintain_order="left")
