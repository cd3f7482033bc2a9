"""What the logs came to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin.io.atomic import PathLike
from pagekin.io.tables import write_table
from pagekin.logs.identify.url_index import UrlIndex
from pagekin.logs.passes.filter_views import MAX_NETWORKS, BucketResult, agent_range, fewest_networks
from pagekin.logs.rows import asset_folder, section
from pagekin.logs.spill import Accumulator, Batch
from pagekin.urls.identity import UrlRules, written
from pagekin.urls.private import holds_secret

_BATCH_ROWS = 250_000  # written at once; with their URLs they take tens of megabytes
# Of the pages that several networks opened, several agents opened nearly all. In a log where they opened
# under this share, agents are missing or masked, and say nothing.
_VARIED_SHARE = 0.25
_AGREEMENT = 0.8  # of a URL's redirects, the share that must have led to one page; a judgement
_NAMED_PARAMS = 50  # in the summary; scanners make up any number


@dataclass(frozen=True)
class Traffic:
    """People's visits to a site. Nothing here holds an address or an agent.

    Attributes:
        urls: `key` and `url` of each page that was viewed or was a referrer, by key. A page's
            number is its row. `networks` counts the client networks (IPv4 /24, IPv6 /48) that viewed
            it, and `clicked_networks` those that came by a click within the site; both stop at 100.
            A table with no addresses counts visitors, and a log of a CDN's addresses counts agents.
            A page that only one browser opened counts one network, as a phone roams over many.
        views: By `session` and `time`: `visitor`, `page`, `referrer` (a page of the site), `source`
            (the page that the click came from; null for a reload or an arrival from outside) and
            `search` (the visitor came from a search engine).
        broken: What people asked for and did not get: `key`, `url`, `status`, `source` (a page),
            `referrer` (an outside host), `hits`, `visitors`, and when it `last` happened. `next` is the
            page that most of them went on to, other than the source, and `next_visitors` how many did.
        redirects: `key` has moved for good to the key `target`, by so many `hits`.
        crawlers: `bot` (as claimed), `section`, `status`, `hits`.
        hosts: The site's own host names, from the logs or from their referrers.
        rules: What turns a URL into a key, with what the logs taught.
        summary: Counts, reasons for dropped lines, and warnings.
        asset_folders: Folders such as "/images/" from which the server gave assets. --exclude does not
            reach these, so they belong in no output.
    """

    urls: pl.DataFrame
    views: pl.DataFrame
    broken: pl.DataFrame
    redirects: pl.DataFrame
    crawlers: pl.DataFrame
    hosts: list[str]
    rules: UrlRules
    summary: dict[str, Any]
    asset_folders: list[str]

    def table(self) -> pl.DataFrame:
        """A row per view, with URLs written out. It can be read again in place of a log."""
        return pl.concat(self._batches())

    @checked
    def write(self, path: PathLike) -> None:
        """Write `table` as CSV, JSON Lines or Parquet, without holding it all at once."""
        with progress.stage("Writing views"):
            write_table(self._batches() if len(self.views) > _BATCH_ROWS else self.table(), path)

    def _batches(self) -> Iterator[pl.DataFrame]:
        urls = written(self.urls["key"], self.urls["url"], self.rules.www)
        for start in range(0, len(self.views), _BATCH_ROWS):
            views = self.views.slice(start, _BATCH_ROWS).rechunk().with_row_index("view", start)
            yield views.select(
                *("session", "visitor", "time"),
                url=urls.gather(views["page"]),
                referrer=urls.gather(views["referrer"]),
                from_search="search",
                view="view",
            )


class Totals:
    """The buckets' results, added up as they come."""

    def __init__(self) -> None:
        self.views: list[Batch] = []
        self.visitors: list[int] = []
        self.dropped: Counter[str] = Counter()
        self.doubts: Counter[str] = Counter()
        self.tables = {
            "pages": Accumulator(pl.DataFrame.unique),
            "networks": Accumulator(fewest_networks),
            "agents": Accumulator(agent_range),
            "spellings": Accumulator(lambda rows: rows.unique("spelling")),
            "bots": Accumulator(lambda rows: rows.group_by("bot", "page", "status").sum()),
            "redirects": Accumulator(lambda rows: rows.group_by("page", "location").sum()),
            "broken": Accumulator(lambda rows: rows),
        }

    def add(self, result: BucketResult) -> None:
        self.views.append(result.views)
        self.visitors.append(result.visitors)
        self.dropped += result.dropped
        self.doubts += result.doubts
        for name, table in self.tables.items():
            table.add(getattr(result, name))


def page_table(index: UrlIndex, totals: Totals) -> tuple[pl.DataFrame, pl.Series]:
    """The `urls` table, and each URL id's row in it or null."""
    used = totals.tables["pages"].total().filter(pl.col("page") > 0)["page"].sort()
    rows = pl.int_range(len(used), dtype=pl.UInt32, eager=True)
    pairs = totals.tables["networks"].total()
    counts = {
        name: np.bincount(pages, minlength=len(index.urls))[used].clip(max=MAX_NETWORKS).astype(np.uint32)
        for name, pages in (
            ("networks", pairs["page"]),
            ("clicked_networks", pairs.filter("clicked")["page"]),
        )
    }
    varied = totals.tables["agents"].total().filter(pl.col("low") != pl.col("high"))["page"]
    is_varied, shared = used.is_in(varied.implode()).to_numpy(), counts["networks"] * (counts["networks"] > 1)
    if shared[is_varied].sum() > _VARIED_SHARE * shared.sum():
        counts = {name: np.where(is_varied, count, count.clip(max=1)) for name, count in counts.items()}
    urls = index.urls.select("key", "url")[used].with_columns(**counts)
    return urls, rows.clear(len(index.urls)).scatter(used, rows)


def broken_table(index: UrlIndex, totals: Totals, numbers: pl.Series) -> pl.DataFrame:
    rows = totals.tables["broken"].total()
    host = index.outsiders.gather(rows["outside"])
    rows = rows.with_columns(
        *index.urls.select("key", "url")[rows["page"]],
        source=numbers.gather(rows["referrer"]),
        # A bare address may be the visitor's own.
        referrer=pl.when(host.str.contains(r"^[a-z0-9.-]+\.[a-z][a-z0-9-]+$")).then(host),
    )
    link = ("key", "url", "status", "source", "referrer")
    rows = rows.with_columns(next=numbers.gather(rows["next"]))
    rows = rows.group_by(*link, "next").agg(pl.sum("hits", "visitors"), pl.max("last"))
    rows = rows.with_columns(next_visitors=pl.col("visitors") * pl.col("next").is_not_null())
    links = rows.sort("next_visitors", "next", descending=[True, False]).group_by(link)
    rows = links.agg(
        pl.sum("hits", "visitors"),
        pl.max("last").cast(pl.Datetime("us", "UTC")),
        pl.first("next", "next_visitors"),
    )
    # A scanner can ask the server for any host.
    rows = rows.filter(pl.col("key").str.extract("^[^/]*", 0).is_in(["", *index.hosts]))
    return rows.sort("key", "status", "source", "referrer")


def redirect_table(index: UrlIndex, totals: Totals) -> pl.DataFrame:
    rows = totals.tables["redirects"].total()
    agreed = pl.col("hits") >= _AGREEMENT * pl.col("hits").sum().over("page")
    rows = rows.filter(agreed, (pl.col("sure") > 0) | (pl.col("visitors") > 1))
    # A URL that was also served redirects only some visitors, as from http or to a mobile site.
    rows = rows.filter(pl.col("page") != pl.col("location"), ~index.urls["served"].gather(rows["page"]))
    keys = index.urls["key"]
    return rows.select(key=keys.gather(rows["page"]), target=keys.gather(rows["location"]), hits="hits").sort(
        "key"
    )


def crawler_table(index: UrlIndex, declared: Sequence[pl.DataFrame], totals: Totals) -> pl.DataFrame:
    hidden = totals.tables["bots"].total()
    hidden = hidden.with_columns(
        bot=pl.format("undeclared ({})", pl.col("bot").cast(pl.String)),
        section=section(pl.lit(index.urls["url"].gather(hidden["page"]))),
    )
    names = ["bot", "section", "status"]
    named = (hits.join(index.crawlers, left_on="target", right_on="hash") for hits in declared)
    rows = pl.concat(frame.select(*names, "hits") for frame in (*named, hidden))
    # Link previews fetch the URLs that people send each other, and a section may be such a URL's secret.
    sections = pl.col("section")
    rows = rows.with_columns(pl.when(~holds_secret(sections)).then(sections).otherwise(pl.lit("(private)")))
    return (
        rows.group_by(names)
        .agg(pl.col("hits").sum())
        .sort("hits", *names, descending=[True, False, False, False])
    )


def asset_folders(index: UrlIndex, is_asset: pl.Series) -> list[str]:
    by_behaviour = index.urls.select(asset_folder(pl.col("url").filter(pl.col("served") & is_asset)))
    return sorted({*index.asset_folders, *by_behaviour.to_series().unique()})


def merged_params(index: UrlIndex, totals: Totals) -> dict[str, int]:
    """For each dropped query parameter, how many distinct viewed URLs had it."""
    spellings = totals.tables["spellings"].total()
    counts = (
        spellings.group_by(hash="target")
        .len()
        .join(index.params, on="hash")
        .group_by("name")
        .agg(pl.col("len").sum())
    )
    return dict(counts.sort("len", "name", descending=[True, False]).head(_NAMED_PARAMS).rows())
