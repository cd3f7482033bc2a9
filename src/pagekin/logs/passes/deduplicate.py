"""The first pass over a bucket: each line once, in order of visitor and time, with its URLs numbered."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin._utils.frames import distinct, first_equal, first_rows
from pagekin.logs.identify.assets import count_bursts
from pagekin.logs.identify.hosts import home_referrer
from pagekin.logs.identify.url_index import UrlIndex
from pagekin.logs.rows import Kind, Trait, run_starts
from pagekin.logs.spill import SLOTS, Part, load, spill

_OF_VISITOR = ("address", "agent", "network")


@dataclass(frozen=True)
class Lookup:
    """The numeric part of a `UrlIndex`, which is all that a bucket needs.

    The tables with a `hash` are in its order, and start with a row of zeros for hashes that they lack.
    """

    urls: pl.DataFrame
    targets: pl.DataFrame
    referrers: pl.DataFrame
    locations: pl.DataFrame

    @staticmethod
    def of(index: UrlIndex) -> "Lookup":
        urls = index.urls.select("pattern", "folder", "suspect", home=pl.col("key") == "/")
        tables = (index.targets, index.referrers, index.locations)
        return Lookup(urls, *(pl.concat([_zeros(one), one.sort("hash")], rechunk=True) for one in tables))


@dataclass(frozen=True)
class Deduplicated:
    """One bucket. `rows` have URL ids in place of hashes, and their `visitor` is a row of `visitors`."""

    rows: Part
    visitors: Part  # address, agent, network, traits
    dropped: Counter[str]
    bursts: pl.DataFrame
    after_home: pl.Series
    times: pl.Series  # a sample


def deduplicate(parts: list[Part], lookup: Lookup, folder: str | None) -> Deduplicated:
    rows = load(parts)
    pages = int((rows["kind"] == Kind.PAGE).sum())
    moment = (pl.col("time") * 8 + pl.col("kind")).hash(1)
    line = pl.col("visitor") ^ moment ^ (pl.col("referrer") ^ pl.col("line")).hash(2)
    kept = first_rows(rows.select(line).to_series())
    rows = rows.drop("line")[kept[_by_visitor_and_time(rows.select("visitor", "time")[kept])]]
    dropped = Counter(duplicate=pages - int((rows["kind"] == Kind.PAGE).sum()))

    tables = {"target": lookup.targets, "referrer": lookup.referrers, "location": lookup.locations}
    rows = rows.with_columns(column for name, table in tables.items() for column in _found(rows[name], table))
    unwanted = rows.filter(kind=Kind.PAGE, page=0)["foreign"]
    dropped["other host"], dropped["excluded"] = int(unwanted.sum()), int((~unwanted).sum())
    rows = rows.filter((pl.col("page") > 0) | ~pl.col("kind").is_in([Kind.PAGE, Kind.MISSING_FILE]))
    rows = rows.with_columns(
        visitor=pl.col("visitor").rle_id(),
        traits=pl.col("traits") | pl.col("search").cast(pl.UInt8) * Trait.SEARCH,
    )
    # A named visitor may have several addresses and agents. The least stands for them, whatever the order.
    starts = run_starts(rows["visitor"])
    visitors = {name: np.minimum.reduceat(rows[name].to_numpy(), starts) for name in _OF_VISITOR}
    visitors["traits"] = np.bitwise_or.reduceat(rows["traits"].to_numpy(), starts)
    rows = rows.drop("search", "foreign", *_OF_VISITOR)

    after_home = rows["outside"].clear()
    if not (lookup.referrers["referrer"] > 0).any():
        asked = rows.filter(kind=Kind.PAGE)
        asked = asked.with_columns(lookup.urls["home"].gather(asked["page"]))
        after_home = home_referrer(asked.sort("visitor", "time", ~pl.col("home"), "outside"))
    return Deduplicated(
        rows=spill(rows, folder),
        visitors=spill(pl.DataFrame(visitors), folder),
        dropped=dropped,
        bursts=count_bursts(rows, lookup.urls),
        after_home=after_home,
        times=rows["time"].gather_every(len(rows) // SLOTS + 1),
    )


def count_crawls(parts: list[Part]) -> tuple[pl.DataFrame, int]:
    """Declared bots' `hits` by `target` and `status`, and how many lines were duplicates."""
    rows = load(parts)
    once = rows[first_rows(rows["line"])]
    return once.group_by("target", "status").len("hits"), len(rows) - len(once)


def _by_visitor_and_time(rows: pl.DataFrame) -> Ints:
    """The order of rows. Sorting by time, and then one packed number, is twice as fast as two keys."""
    by_time = np.argsort(rows["time"].to_numpy())
    visitors = first_equal(rows["visitor"].to_numpy())[by_time].astype(np.uint64)
    packed = np.sort(visitors << 32 | np.arange(len(rows), dtype=np.uint64))
    return by_time[packed.astype(np.uint32)]


def _zeros(table: pl.DataFrame) -> pl.DataFrame:
    return table.clear(1).fill_null(strategy="zero")


def _found(hashes: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    """The row of a `Lookup`'s table with each hash. A join would index the table again for each bucket."""
    each, which = distinct(hashes.to_frame())
    wanted, known = each.to_series().to_numpy(), table["hash"].to_numpy()
    order = np.argsort(wanted)  # searching is several times as fast in order
    rows = np.empty(len(wanted), np.uint32)
    rows[order] = np.searchsorted(known, wanted[order]).clip(max=len(known) - 1)
    return table.drop("hash")[rows * (known[rows] == wanted)][which]
