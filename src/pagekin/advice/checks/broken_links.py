"""Links that lead nowhere: those that visitors followed, and those in the pages themselves."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from pagekin._utils.wording import counted
from pagekin.advice.finding import Finding, Unchecked, listed
from pagekin.site.model import GONE, PUBLIC_VISITORS, Site
from pagekin.urls.editions import unmarked

# Visitors needed when no supplied page shows the link. Fewer may be a typing slip or a private link.
FROM_THE_SITE = 2
FROM_OUTSIDE = 5
FROM_NOWHERE = 10


def broken_links(site: Site) -> Iterator[Finding]:
    if site.views.is_empty() and not site.whole:
        raise Unchecked("access logs or the whole site's pages")
    pages = site.pages.select("work", "original", "offered", "generated", "edition", "section", origin="url")
    pages = pages.with_row_index("source")
    # A page that answered later was down for a while, or has been put back.
    working = site.pages.filter(~pl.col("gone"), pl.col("supplied") | (pl.col("views") > 0))
    asked = site.broken.filter(pl.col("status").is_in(GONE)).join(working, on="url", how="anti")
    absent = pl.col("missing") & site.whole
    shown = site.dangling.filter(absent | pl.col("url").is_in(asked["url"].implode()))
    ways = pl.concat(
        [
            asked.select("url", "source", "referrer", "visitors"),
            shown.select("url", "source", "anchor", shown=True),
        ],
        how="diagonal_relaxed",
    ).join(pages, on="source", how="left")
    ways = ways.with_columns(pl.col("visitors").fill_null(0).cast(pl.Int64), pl.col("shown").fill_null(False))
    # The same link in each language or version of a page is one fault.
    ways = ways.with_columns(target=unmarked(pl.col("url")), origin=pl.when("offered").then("origin"))

    visitors, origin = pl.col("visitors"), pl.col("origin")
    order = (-visitors, origin.is_null(), "generated", ~pl.col("original"), "url", origin, "referrer")
    ways = ways.sort(*order, nulls_last=True)
    targets = ways.group_by("target").agg(
        pl.col("url", "edition", "section").first(),
        pl.col("shown").any(),
        pl.col("anchor").filter(pl.col("anchor") != "").first(),
        visitors.sum(),
        inside=visitors.filter(origin.is_not_null()).sum(),
        outside=visitors.filter(pl.col("referrer").is_not_null()).sum(),
        origins=origin.filter(pl.col("work").is_first_distinct()).drop_nulls(),
        referrers=pl.col("referrer").drop_nulls().unique(maintain_order=True),
    )
    enough = (
        (pl.col("inside") >= FROM_THE_SITE) | (pl.col("outside") >= FROM_OUTSIDE) | (visitors >= FROM_NOWHERE)
    )
    for row in targets.filter((pl.col("shown") & (pl.col("origins").list.len() > 0)) | enough).iter_rows(
        named=True
    ):
        urls = [row["url"], *row["origins"]]
        private = not (row["shown"] and row["origins"]) and row["visitors"] < PUBLIC_VISITORS
        yield Finding(row["target"], urls, _reason(row), row["visitors"], _group(row), private=private)


def _reason(row: dict[str, Any]) -> str:
    said = [
        f"{counted(row['visitors'], 'visitor')} asked for it and it was not found."
        if row["visitors"]
        else "It does not exist."
    ]
    if row["origins"]:
        anchor = f', as "{row["anchor"]}"' if row["anchor"] else ""
        said.append(
            f"{'It is linked' if row['shown'] else 'They came'} from {listed(row['origins'])}{anchor}."
        )
    if row["referrers"]:
        said.append(f"{row['outside']:,} came from {listed(row['referrers'])}, so a redirect would help.")
    if len(said) == 1:
        said.append("The log does not show where they came from.")
    return " ".join(said)


def _group(row: dict[str, Any]) -> str | None:
    if not row["visitors"]:
        place = f"the {row['edition']} edition" if row["edition"] else row["section"]
        return f"links in {place} lead to pages that do not exist"
    if len(row["origins"]) == 1:
        return f"links that visitors follow from {row['origins'][0]} lead to pages that do not exist"
    folder = row["target"].partition("?")[0].rstrip("/").rpartition("/")[0]
    return f"URLs that visitors ask for under {folder}/ do not exist" if folder else None
