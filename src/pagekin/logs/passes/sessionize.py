"""People's views become sessions and steps."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from pagekin._utils.frames import GOLDEN
from pagekin.logs.rows import Trait, has
from pagekin.logs.spill import Batch, batch

_TIE_ROUNDS = 16  # a judgement: no person makes a longer chain of clicks within one tick of the log's clock
_VIEW = ("time", "page", "referrer", "source", "search")


def sessionize(views: pl.DataFrame, timeout: int, referrers: bool) -> pl.DataFrame:
    """One bucket's views in order of session, with `source`, `search` and `first` (of its session).

    `views` are in order of visitor and time. `shared` marks those whose visitor is really many people.
    """
    views = _ties_in_order(views)
    if views["shared"].any():
        views = _untangled(views, timeout)
    same = (col("visitor") == col("visitor").shift()).fill_null(False)
    views = views.with_columns(
        first=~same | (col("time").diff() > timeout), previous=col("page").shift() * same
    )
    # A browser that reloads a page sends its first referrer again.
    referred_alike = (col("referrer") == col("referrer").shift()) | (col("referrer") == 0)
    reload = (col("previous") == col("page")) & referred_alike
    # Some analytics tools repeat a visit's first referrer on each of its views.
    stuck = (
        has(Trait.COUNTED) & ~col("first") & (col("outside") > 0) & (col("outside") == col("outside").shift())
    )
    search = has(Trait.SEARCH) & ~(stuck & (not referrers))
    by_order = pl.when(col("first") | search).then(0).otherwise("previous")
    source = pl.when(has(Trait.REFERRER_LOGGED) & referrers).then(col("referrer")).otherwise(by_order)
    return views.with_columns(
        visitor=col("visitor").rle_id(),
        source=pl.when(reload | (source == col("page"))).then(0).otherwise(source).cast(pl.UInt32),
        search=search,
    )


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
    ranked = ties.with_columns(depth=depths).sort("tick", "depth", "page", "referrer", "outside", "traits")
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
    person = pl.when("shared").then(pl.Series(root)).otherwise(col("row").min().over("visitor", "shared"))
    return views.with_columns(visitor=person).sort("visitor", "row").drop("row")


def by_start(views: pl.DataFrame, bucket: int, time_slots: NDArray[np.int64], folder: str | None) -> Batch:
    """Sessionized views, filed by when their session starts. `content` is a checksum of all a visitor did."""
    content = np.zeros(len(views), np.uint64)
    for column in views.select(_VIEW):
        content = (content ^ column.to_numpy().astype(np.uint64)) * GOLDEN
        content ^= content >> 29
    visitor, first = views["visitor"].to_numpy(), views["first"].to_numpy()
    totals = np.zeros(len(views), np.uint32)
    np.add.at(totals, visitor, content.astype(np.uint32))
    slots = np.searchsorted(time_slots, views["time"].to_numpy()[first]).astype(np.uint16)
    views = views.select(
        *_VIEW, "visitor", "first", content=totals[visitor], bucket=pl.lit(bucket, pl.UInt16)
    )
    return batch(views, slots[first.cumsum() - 1], folder)


def numbered(periods: Iterable[pl.DataFrame], visitors: Sequence[int], pages: pl.Series) -> pl.DataFrame:
    """All views as one frame, with sessions and visitors numbered in order of appearance.

    Args:
        periods: The rows of `by_start`, a range of slots at a time and in order.
        visitors: How many each bucket has.
        pages: Each URL id's page number, or null.
    """
    offsets = np.cumsum([0, *visitors])
    numbers = np.full(offsets[-1], -1, np.int32)
    chunks, sessions, seen = [], 0, 0
    for views in periods:
        starts = views["first"].arg_true().to_numpy().astype(np.int64)
        heads = views.select("time", "page", "content", "visitor", "bucket")[starts]
        heads = heads.with_columns(visitor=offsets[heads["bucket"]] + heads["visitor"].to_numpy())
        # Visitors who start together are ordered by what they did, which their hashes have no part in.
        order = heads.select(pl.arg_sort_by("time", "page", "content", "visitor")).to_series().to_numpy()
        owners, lengths = heads["visitor"].gather(order), np.diff(starts, append=len(views))[order]
        new = owners.filter(numbers[owners] < 0).unique(maintain_order=True)
        numbers[new] = np.arange(seen, seen := seen + len(new))
        rows = np.repeat(starts[order] - lengths.cumsum() + lengths, lengths) + np.arange(len(views))
        views = views.select(_VIEW)[rows]
        chunks.append(
            views.select(
                session=np.repeat(
                    np.arange(sessions, sessions := sessions + len(order), dtype="u4"), lengths
                ),
                visitor=np.repeat(numbers[owners].astype(np.uint32), lengths),
                time=col("time").cast(pl.Datetime("us", "UTC")),
                **{name: pages.gather(views[name]) for name in ("page", "referrer", "source")},
                search="search",
            )
        )
    return pl.concat(chunks)
