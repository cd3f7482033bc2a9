"""A site as every method sees it: pages, links and visits, joined by row number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin.io.serialize import stored
from pagekin.linkcheck.audit import Audit
from pagekin.site.clickstream import Clickstream
from pagekin.urls.identity import UrlRules


@stored("Site", "pages links views broken aliases crawlers rules summary audit")
@dataclass(frozen=True)
class Site:
    """Pages that were supplied or logged, and what joins them.

    Copies, versions, translations and mobile twins are editions of one *work*. Clusters, text
    vectors and traffic statistics are per work; what is shown to people is per page.

    Attributes:
        pages: A row per page, sorted by `key`; a page's number is its row. It has the columns of
            `Pages.frame`, empty unless the page was `supplied`, except that `title` is the URL's words where
            there is none. Also `offered` and `named` (see `public`), `gone` (see `gone`), `section`, `work`
            (numbered from 0), `original` (true for the one page that stands for its work), `edition` ("" or
            a name such as "2.0" or "de"), `views`, `visitors`, `entrances`, `search_entrances` and `exits`.
        links: Distinct `source` and `target` pages, with `fragment`, `anchor`, `position` (the link's rank
            among those of its source, from 0) and `template` (it is only in a menu or the like).
        views: `session`, `visitor`, `time`, `page` and `source` (the page that the click came from,
            or null for an entrance or reload), by session and time. Empty without logs.
        broken: What people asked for and did not get: `url`, `status`, `source` (the page that
            they came from, or null), `referrer` (an outside host, or null), `hits`, `visitors`, and the
            page that most opened `next`, with its `next_visitors`.
        aliases: Each other `key` that leads to a `page`, by a redirect or a canonical link.
        crawlers: What bots fetched: `bot`, `section`, `status`, `hits`.
        rules: What turns any spelling of a URL into a `key`.
        summary: Counts and warnings from reading the input.
        audit: What the link check found, if pages were supplied.
    """

    pages: pl.DataFrame
    links: pl.DataFrame
    views: pl.DataFrame
    broken: pl.DataFrame
    aliases: pl.DataFrame
    crawlers: pl.DataFrame
    rules: UrlRules
    summary: dict[str, Any]
    audit: Audit | None = None

    @cached_property
    def works(self) -> pl.DataFrame:
        """A row per work, in order: its original's columns and `page`, with every edition's traffic."""
        traffic = pl.col("views", "visitors", "entrances", "search_entrances", "exits")
        pooled = self.pages.with_row_index("page").with_columns(traffic.sum().over("work"))
        return pooled.filter("original").sort("work")

    @cached_property
    def homes(self) -> NDArray[np.bool_]:
        """Which works are home pages: a host's root, or the page that its whole edition is under."""
        key = pl.col("key")
        pages = self.pages.filter("supplied") if self.pages["supplied"].any() else self.pages
        above_all = (key.str.starts_with(key.min() + "/") | (key == key.min())).all() & (pl.len() > 1)
        tops = pages.filter((above_all & (key == key.min())).over("edition"))
        homes = pl.concat([tops, self.pages.filter(key.str.contains("^[^/]*/$"))])["work"]
        return np.isin(np.arange(len(self.works)), homes.to_numpy())

    @cached_property
    def work_views(self) -> pl.DataFrame:
        """`views`, with `page` and `source` as work numbers."""
        return self._as_works(self.views, "page", "source")

    @cached_property
    def clickstream(self) -> Clickstream:
        """`work_views` as runs of clicks, with counts of the moves between works."""
        return Clickstream.of(self.work_views, len(self.works))

    @cached_property
    def work_links(self) -> pl.DataFrame:
        """`links` between different works, each pair once, with `source` and `target` as work numbers."""
        links = self._as_works(self.links, "source", "target").filter(pl.col("source") != pl.col("target"))
        links = links.sort("source", "target", "template", "position", "anchor")
        return links.unique(["source", "target"], keep="first", maintain_order=True)

    def matrix(
        self, rows: pl.Series, columns: pl.Series, weights: pl.Series | None = None
    ) -> sparse.csr_array:
        """A sparse works × works matrix that sums `weights` (1 by default) at each pair."""
        values = np.ones(len(rows), np.float32) if weights is None else weights.cast(pl.Float32).to_numpy()
        at = (rows.cast(pl.Int32).to_numpy(), columns.cast(pl.Int32).to_numpy())
        return sparse.csr_array((values, at), shape=(len(self.works),) * 2)

    def _as_works(self, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return frame.with_columns(self.pages["work"].gather(frame[name]).alias(name) for name in columns)
