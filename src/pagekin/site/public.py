"""Which pages may be named, and to whom.

A page is *offered* to the public only on proof that it is public. A count of visitors is no proof: one
phone makes five, and so does a team. A page is *named* in the report if it is offered, or if it is too
widely opened to be anyone's own.
"""

from collections.abc import Sequence

import polars as pl

from pagekin._utils.wording import counted
from pagekin.logs.passes.filter_views import MAX_NETWORKS
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.private import holds_secret, in_account_area, is_account_page, may_be_private
from pagekin.urls.resolve import identified

# Client networks (IPv4 /24, IPv6 /48). These are judgements, checked on NASA's log and a shop's.
MANY_NETWORKS = 10  # more than a small team, or one phone, uses in a week
SOME_NETWORKS = 5  # enough beside a page that many opened, or on a site that few visit
# Visitors to a network. The open web has one or two; an intranet, or a log with replaced addresses, has more.
CROWDED = 5
WITHHELD_SHARE = 0.25  # of all views; past this, recommendations are visibly thinner

# One person's search entrance proves nothing: a link in Gmail, or a redirect to their own page, gives one.
_SEARCHED = (pl.col("search_entrances") > 0) & (pl.col("networks") > 1)


def with_access(pages: pl.DataFrame, links: pl.DataFrame, declared: Sequence[str]) -> pl.DataFrame:
    """`pages` with `offered` and `named`.

    Args:
        pages: `key`, `url`, `supplied`, `unlisted` (crawled only because the log named it), `noindex`,
            `visitors` (also those who clicked to it and on from it: `clicked_visitors`, `onward_visitors`),
            `search_entrances`, `networks` and `clicked_networks`.
        links: `source` and `target`, as rows of `pages`.
        declared: The owner's patterns for URLs that are public.
    """
    key, supplied, networks = pl.col("key"), pl.col("supplied") & ~pl.col("unlisted"), pl.col("networks")
    pages = pages.with_columns(
        published=supplied & ~pl.col("noindex"),
        sensitive=holds_secret(pl.col("url")) | is_account_page(key),
        declared=_matches(pages["url"], declared),
    )
    if _is_crowded(pages):
        pages = pages.with_columns(networks="visitors", clicked_networks="clicked_visitors")
    linked = links["target"].filter(pages["published"].gather(links["source"]))
    proof = (
        pl.int_range(pl.len(), dtype=pl.UInt32).is_in(linked.implode())
        | key.str.contains("^[^/]*/$")
        | _SEARCHED
    )
    if not pages["supplied"].any():
        proof |= _widely_clicked() & ~in_account_area(key)
    offered = ~pl.col("noindex") & (pl.col("published") | pl.col("declared") | (proof & ~pl.col("sensitive")))
    # A staging site is noindex throughout, so there the mark singles nothing out.
    is_staged = supplied & ~pl.col("published").any()
    is_common = (networks >= MANY_NETWORKS) & (supplied | ~(pl.col("sensitive") | in_account_area(key)))
    pages = pages.with_columns(offered=offered, named=offered | is_staged | is_common)
    return pages.drop("published", "sensitive", "declared")


def safe_to_fetch(urls: pl.DataFrame) -> pl.Series:
    """Which logged URLs a crawl may request though no page links to them: opening a one-time link acts."""
    is_shared = (pl.col("networks") >= MANY_NETWORKS) | _SEARCHED
    return urls.select(is_shared & ~may_be_private(pl.col("url"), pl.col("key"))).to_series()


def withheld_warnings(pages: pl.DataFrame) -> list[str]:
    """Say so when much of the traffic is to pages that cannot be shown to be public."""
    withheld = pages.filter(~pl.col("offered"), ~pl.col("noindex"), ~pl.col("gone"), pl.col("views") > 0)
    share = int(withheld["views"].sum()) / max(int(pages["views"].sum()), 1)
    if share < WITHHELD_SHARE:
        return []
    return [
        f"{share:.0%} of views are of {counted(len(withheld), 'page')} that nothing shows to be public, "
        "so they are not recommended. Supply them with --pages, or declare them with --public REGEX."
    ]


def _is_crowded(pages: pl.DataFrame) -> bool:
    """Whether so many visitors share so few networks that networks cannot tell a team from the public."""
    networks, visitors = pages.select(pl.col("networks", "visitors").max().fill_null(0)).row(0)
    return networks < MAX_NETWORKS and visitors >= max(CROWDED * networks, MANY_NETWORKS)


def _widely_clicked() -> pl.Expr:
    """Without pages, clicks to or from a page, by many networks, stand in for a link."""
    clicks = pl.max_horizontal("clicked_networks", pl.min_horizontal("networks", "onward_visitors"))
    folder = pl.col("key").str.extract(r"^([^/]*/[^/?]+/)")
    many = clicks >= MANY_NETWORKS
    vouched = (many.any().over(folder) & folder.is_not_null()) | (2 * clicks >= clicks.max())
    return many | ((clicks >= SOME_NETWORKS) & vouched)


def _matches(urls: pl.Series, patterns: Sequence[str]) -> pl.Series:
    if not patterns:
        return pl.repeat(False, len(urls), eager=True)
    rules = UrlRules.of(Settings(include=patterns))
    return identified(urls, rules)["key"].is_not_null()
