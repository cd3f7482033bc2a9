"""What the logs came to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin.io.atomic import PathLike
from pagekin.io.tables import write_table
from pagekin.logs.identify.url_index import Catalog
from pagekin.logs.passes.filter_views import MAX_NETWORKS, Outcome
from pagekin.logs.rows import section
from pagekin.urls.identity import UrlRules, written

_BATCH_ROWS = 1_000_000
_AGREEMENT = 0.8  # of a URL's redirects, the share that must have led to one page
_NAMED_PARAMS = 50


@dataclass(frozen=True)
class Traffic:
    """People's visits to a site. Nothing here holds an address or an agent.

    Attributes:
        urls: `key` and `url` of each page that was viewed or was a referrer, by key. A page's
            number is its row. `networks` counts the client networks (IPv4 /24, IPv6 /48) that viewed
            it, and `clicked_networks` those that came by a click within the site; both stop at 100.
            A table with no addresses counts visitors, and a log of a CDN's addresses counts agents.
        views: By `session` and `time`: `visitor`, `page`, `referrer` (a page of the site), `source`
            (the page that the click came from; null for a reload or an arrival from outside) and
            `search` (the visitor came from a search engine).
        broken: What people asked for and did not get: `key`, `url`, `status`, `source` (a page),
            `referrer` (an outside host), `hits`, `visitors`, and when it `last` happened.
        redirects: `key` has moved for good to the key `target`, by so many `hits`.
        crawlers: `bot` (as claimed), `section`, `status`, `hits`.
        hosts: The site's own host names, from the logs or from their referrers.
        rules: What turns a URL into a key, with what the logs taught.
        summary: Counts, reasons for dropped lines, and warnings.
    """

    urls: pl.DataFrame
    views: pl.DataFrame
    broken: pl.DataFrame
    redirects: pl.DataFrame
    crawlers: pl.DataFrame
    hosts: list[str]
    rules: UrlRules
    summary: dict[str, Any]

    def table(self) -> pl.DataFrame:
        """A row per view, with URLs written out. It can be read again in place of a log."""
        return pl.concat(self._batches())

    def write(self, path: PathLike) -> None:
        """Write `table` as CSV, JSON Lines or Parquet, without holding it all at once."""
        with progress.stage("Writing views"):
            write_table(self._batches() if len(self.views) > _BATCH_ROWS else self.table(), path)

    def _batches(self) -> Iterator[pl.DataFrame]:
        urls = written(self.urls["key"], self.urls["url"], self.rules.www)
        for start in range(0, len(self.views), _BATCH_ROWS):
            views = self.views.slice(start, _BATCH_ROWS).with_row_index("view", start)
            yield views.select(
                *("session", "visitor", "time"),
                url=urls.gather(views["page"]),
                referrer=urls.gather(views["referrer"]),
                from_search="search",
                view="view",
            )


def page_numbers(catalog: Catalog, outcomes: Sequence[Outcome]) -> tuple[pl.DataFrame, np.ndarray]:
    """The `urls` table, and each place's row in it. Places that are not in it share one past its end."""
    used = pl.concat(outcome.pages for outcome in outcomes).unique().sort()
    used = used.filter(used > 0)
    numbers = np.full(len(catalog.places), len(used), np.uint32)
    numbers[used] = np.arange(len(used))
    pairs = pl.concat(outcome.networks for outcome in outcomes).group_by("page", "network").max()
    counts = {
        name: np.bincount(numbers[pages], minlength=len(used)).clip(max=MAX_NETWORKS).astype(np.uint32)
        for name, pages in (
            ("networks", pairs["page"]),
            ("clicked_networks", pairs.filter("clicked")["page"]),
        )
    }
    return catalog.places.select("key", "url")[used].with_columns(**counts), numbers


def broken_table(catalog: Catalog, outcomes: Sequence[Outcome], numbers: np.ndarray) -> pl.DataFrame:
    rows = pl.concat(outcome.broken for outcome in outcomes)
    host = catalog.outsiders.gather(rows["outside"])
    rows = rows.with_columns(
        *catalog.places.select("key", "url")[rows["page"]],
        source=pl.when(pl.col("referrer") > 0).then(pl.Series(numbers).gather(rows["referrer"])),
        # A bare address may be the visitor's own.
        referrer=pl.when(host.str.contains(r"^[a-z0-9.-]+\.[a-z][a-z0-9-]+$")).then(host),
    )
    rows = rows.group_by("key", "url", "status", "source", "referrer").agg(
        pl.col("hits", "visitors").sum(), last=pl.max("last").cast(pl.Datetime("us", "UTC"))
    )
    # A scanner can ask the server for any host.
    rows = rows.filter(pl.col("key").str.extract("^[^/]*", 0).is_in(["", *catalog.hosts]))
    return rows.sort("key", "status", "source", "referrer")


def redirect_table(catalog: Catalog, outcomes: Sequence[Outcome]) -> pl.DataFrame:
    rows = pl.concat(outcome.redirects for outcome in outcomes).group_by("page", "location").sum()
    agreed = pl.col("hits") >= _AGREEMENT * pl.col("hits").sum().over("page")
    rows = rows.filter(agreed, (pl.col("sure") > 0) | (pl.col("visitors") > 1))
    # A URL that was also served redirects only some visitors, as from http or to a mobile site.
    rows = rows.filter(pl.col("page") != pl.col("location"), ~catalog.places["served"].gather(rows["page"]))
    keys = catalog.places["key"]
    return rows.select(key=keys.gather(rows["page"]), target=keys.gather(rows["location"]), hits="hits").sort(
        "key"
    )


def crawler_table(catalog: Catalog, declared: pl.DataFrame, outcomes: Sequence[Outcome]) -> pl.DataFrame:
    hidden = pl.concat(outcome.bots for outcome in outcomes)
    hidden = hidden.with_columns(
        bot=pl.format("undeclared ({})", pl.col("bot").cast(pl.String)),
        section=section(pl.lit(catalog.places["url"].gather(hidden["page"]))),
    )
    names = ["bot", "section", "status"]
    rows = pl.concat(
        frame.select(*names, "hits") for frame in (declared.join(catalog.crawlers, on="id"), hidden)
    )
    return (
        rows.group_by(names)
        .agg(pl.col("hits").sum())
        .sort("hits", *names, descending=[True, False, False, False])
    )


def merged_params(catalog: Catalog, outcomes: Sequence[Outcome]) -> dict[str, int]:
    """For each dropped query parameter, how many distinct viewed URLs had it."""
    spellings = pl.concat(outcome.spellings for outcome in outcomes).unique("spelling")
    counts = (
        spellings.group_by(id="target")
        .len()
        .join(catalog.params, on="id")
        .group_by("name")
        .agg(pl.col("len").sum())
    )
    return dict(counts.sort("len", "name", descending=[True, False]).head(_NAMED_PARAMS).rows())
