"""People's views become sessions and steps."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from polars import col

from pagekin.logs.passes.spill import Rows
from pagekin.logs.rows import Trait, has

_TIE_ROUNDS = 16  # the longest chain of clicks within one tick of the log's clock that is put in order
_MIX = 0x9E3779B97F4A7C15


def sessionize(views: pl.DataFrame, timeout: int, referrers: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One bucket's views with their `source`, in order of session, and a row for each session.

    `views` are in order of visitor and time. `shared` marks those whose visitor is really many people.
    """
    views = _ties_in_order(views.select("visitor", "time", "page", "referrer", "traits", "shared", "network"))
    if views["shared"].any():
        views = _untangled(views, timeout)
    same = (col("visitor") == col("visitor").shift()).fill_null(False)
    views = views.with_columns(
        first=~same | (col("time").diff() > timeout), previous=col("page").shift() * same
    )
    # A browser that reloads a page sends its first referrer again.
    referred_alike = (col("referrer") == col("referrer").shift()) | (col("referrer") == 0)
    reload = (col("previous") == col("page")) & referred_alike
    by_order = pl.when(col("first") | has(Trait.SEARCH)).then(0).otherwise("previous")
    source = pl.when(has(Trait.REFERRER_LOGGED) & referrers).then(col("referrer")).otherwise(by_order)
    views = views.with_columns(
        source=pl.when(reload | (source == col("page"))).then(0).otherwise(source).cast(pl.UInt32),
        search=has(Trait.SEARCH),
    )
    return views.select("time", "page", "referrer", "source", "search", "network"), _sessions(views)


def _ties_in_order(views: pl.DataFrame) -> pl.DataFrame:
    """Order the views of one second by which led to which, so that the order of lines never matters."""
    tied = (col("visitor") == col("visitor").shift()) & (col("time") == col("time").shift())
    marked = views.with_row_index("row").with_columns(tied=tied.fill_null(False))
    ties = marked.with_columns(tick=(~col("tied")).cum_sum().cast(pl.UInt64) * (1 << 32))
    ties = ties.filter(col("tied") | col("tied").shift(-1, fill_value=False))
    if ties.is_empty():
        return views
    own, parent = ties["tick"] + ties["page"], ties["tick"] + ties["referrer"]
    depths = np.full(len(ties), _TIE_ROUNDS)
    level = ~parent.is_in(own.implode())
    for depth in range(_TIE_ROUNDS):
        level = level.to_numpy() & (depths == _TIE_ROUNDS)
        if not level.any():
            break
        depths[level] = depth
        level = parent.is_in(own.filter(level).implode())
    order = np.arange(len(views))
    ranked = ties.with_columns(depth=depths).sort("tick", "depth", "page", "referrer", "traits")
    order[ties["row"]] = ranked["row"]
    return views[order]


def _untangled(views: pl.DataFrame, timeout: int) -> pl.DataFrame:
    """Split a shared visitor into people: each view goes with the latest view of its referrer."""
    views = views.with_row_index("row")
    shared = views.filter("shared").select("row", "visitor", "time", "page", "referrer")
    earlier = shared.select("visitor", parent="row", then="time", referrer="page")
    links = shared.join_asof(
        earlier, left_on="row", right_on="parent", by=["visitor", "referrer"],
        allow_exact_matches=False, check_sortedness=False,
    ).filter(col("time") - col("then") <= timeout)  # fmt: skip
    root = np.arange(len(views))
    root[links["row"]] = links["parent"]
    while ((above := root[root]) != root).any():
        root = above
    person = pl.when("shared").then(pl.Series(root)).otherwise(col("row").min().over("visitor"))
    return (
        views.with_columns(visitor=person)
        .sort("visitor", "row")
        .with_columns(col("visitor").rle_id())
        .drop("row")
    )


def _sessions(views: pl.DataFrame) -> pl.DataFrame:
    """`visitor`, `time`, `page`, `length`, and `content`: a checksum of all that the visitor did."""
    starts = views["first"].arg_true().to_numpy()
    sessions = views.select("visitor", "time", "page")[starts]
    content = np.zeros(len(views), np.uint64)
    for column in views.select("time", "page", "referrer", "source", "search"):
        content = (content ^ column.to_numpy().astype(np.uint64)) * np.uint64(_MIX)
        content ^= content >> np.uint64(29)
    sessions = sessions.with_columns(
        length=np.diff(starts, append=len(views)).astype(np.uint32), content=np.add.reduceat(content, starts)
    )
    return sessions.with_columns(col("content").bitwise_xor().over("visitor"))


def joined(
    sessions: Sequence[pl.DataFrame], views: Iterable[pl.DataFrame], pages: np.ndarray
) -> pl.DataFrame:
    """All buckets' views as one frame, with sessions and visitors numbered in order of appearance.

    Each bucket is written straight to its rows, so that there is never a second copy of the whole.
    `pages` gives each place's page number.
    """
    offsets = np.cumsum([0, *(len(one) and one["visitor"][-1] + 1 for one in sessions)])
    table = pl.concat(
        one.with_columns(col("visitor").cast(pl.UInt32) + int(at))
        for one, at in zip(sessions, offsets, strict=False)
    )
    # Visitors who start together are ordered by what they did, which their hashes have no part in.
    order = table.select(pl.arg_sort_by("time", "page", "content", "visitor")).to_series().to_numpy()
    lengths, owners = table["length"].to_numpy(), table["visitor"].gather(order)
    del table
    numbers = np.empty(offsets[-1], np.uint32)
    appearing = owners.unique(maintain_order=True)
    numbers[appearing] = np.arange(len(appearing))
    ends = np.empty(len(order), np.int64)
    ends[order] = np.cumsum(lengths[order], dtype=np.int64)

    kinds = {
        "time": np.int64,
        "page": np.uint32,
        "referrer": np.uint32,
        "source": np.uint32,
        "search": np.bool_,
    }
    columns: dict[str, Rows] = {name: np.empty(int(lengths.sum()), kind) for name, kind in kinds.items()}
    done = 0
    for count, bucket in zip(map(len, sessions), views, strict=True):
        mine = slice(done, done := done + count)
        rows = np.repeat(ends[mine] - np.cumsum(lengths[mine], dtype=np.int64), lengths[mine]) + np.arange(
            len(bucket)
        )
        for name, column in columns.items():
            values = bucket[name].to_numpy()
            column[rows] = values if name in ("time", "search") else pages[values]
    frame = {
        "session": pl.Series(np.repeat(np.arange(len(order), dtype=np.uint32), lengths[order])),
        "visitor": pl.Series(np.repeat(numbers[owners], lengths[order])),
    }
    for name in kinds:
        frame[name] = pl.Series(columns.pop(name))
        if name in ("referrer", "source"):
            frame[name] = frame[name].set(frame[name] == pages[0], None)
    frame["time"] = frame["time"].cast(pl.Datetime("us", "UTC"))
    return pl.DataFrame(frame)
