"""The first pass over a bucket: each line once, in order of visitor and time, with URLs as places."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from pagekin.logs.identify.assets import count_bursts
from pagekin.logs.identify.hosts import home_referrer
from pagekin.logs.identify.url_index import Catalog
from pagekin.logs.passes.spill import Part, load, stash
from pagekin.logs.rows import Kind, Trait, as_array


@dataclass(frozen=True)
class Lookup:
    """The numeric part of a `Catalog`, which is all that a bucket needs."""

    places: pl.DataFrame
    targets: pl.DataFrame
    referrers: pl.DataFrame
    locations: pl.DataFrame

    @staticmethod
    def of(catalog: Catalog) -> "Lookup":
        places = catalog.places.select("pattern", "folder", "suspect", home=pl.col("key") == "/")
        return Lookup(places, catalog.targets, catalog.referrers, catalog.locations)


@dataclass(frozen=True)
class Placed:
    """`rows` number their visitors from 0. `page`, `referrer` and `location` are places."""

    rows: Part
    visitors: int
    dropped: Counter[str]
    crawlers: pl.DataFrame  # id, status, hits
    bursts: pl.DataFrame
    after_home: pl.Series


def place(parts: list[Part], lookup: Lookup, folder: str | None) -> Placed:
    rows = load(parts)
    counted = pl.col("kind").is_in([Kind.PAGE, Kind.CRAWLER])
    lines = rows.select(counted.sum()).item()
    moment = (pl.col("time") * 8 + pl.col("kind")).hash(1)
    line = pl.col("visitor") ^ moment ^ (pl.col("referrer") ^ pl.col("line")).hash(2)
    # Only these few columns are filtered and sorted, so that the others are copied once.
    keys = rows.select("visitor", "time", "kind", "status", "target").with_row_index("row")
    keys = keys.filter(rows.select(line.is_first_distinct()).to_series())
    dropped = Counter(duplicate=lines - keys.select(counted.sum()).item())

    crawlers = keys.filter(kind=Kind.CRAWLER).group_by("status", id="target").len("hits")
    dropped["bot"] = int(crawlers["hits"].sum())
    keys = keys.select("row", "visitor", "time").filter(keys["kind"] != Kind.CRAWLER)
    rows = rows.drop("line")[keys.select(pl.col("row").sort_by("visitor", "time")).to_series()]
    del keys
    targets, referrers, locations = (
        rows.select(id=name).join(table, on="id", how="left", maintain_order="left").drop("id")
        for name, table in (
            ("target", lookup.targets),
            ("referrer", lookup.referrers),
            ("location", lookup.locations),
        )
    )
    rows = rows.with_columns(*targets, *referrers, *locations)
    rows = rows.with_columns(pl.col(pl.UInt32).fill_null(0), pl.col(pl.Boolean).fill_null(False))

    unwanted = rows.filter(kind=Kind.PAGE, page=0)["foreign"]
    dropped["other host"], dropped["excluded"] = int(unwanted.sum()), int((~unwanted).sum())
    rows = rows.filter((pl.col("page") > 0) | ~pl.col("kind").is_in([Kind.PAGE, Kind.MISSING_FILE]))
    rows = rows.with_columns(
        visitor=pl.col("visitor").rle_id(),
        traits=pl.col("traits") | pl.col("search").cast(pl.UInt8) * Trait.SEARCH,
    ).drop("search", "foreign")

    after_home = rows["outside"].clear()
    if not (lookup.referrers["referrer"] > 0).any():
        pages = rows.filter(kind=Kind.PAGE)
        pages = pages.with_columns(lookup.places["home"].gather(pages["page"]))
        after_home = home_referrer(pages.sort("visitor", "time", ~pl.col("home"), "outside"))
    bursts, visitors = count_bursts(rows, lookup.places), rows["visitor"].n_unique()
    return Placed(stash(as_array(rows), folder), visitors, dropped, crawlers, bursts, after_home)
