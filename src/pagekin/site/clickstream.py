"""Visits and links as sparse works × works matrices."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.sparse import Matrix, scale_rows
from pagekin.site.model import Site

DAMPING = 4  # visits or links that count for nothing, so that one or two prove little


def trails_of(views: pl.DataFrame) -> pl.DataFrame:
    """Each unbroken run of clicks, as the visitor lived it: `trail`, `visitor`, `work` and `clicked`.

    Trails are numbered in order of their start. A return through the browser's cache, which no log
    shows but the next referrer implies, is put back as a row that is not `clicked`.
    """
    page, source = pl.col("page"), pl.col("source")
    opens = (pl.col("session") != pl.col("session").shift()).fill_null(True)
    views = views.filter(opens | (source.fill_null(page.shift()) != page))
    views = views.with_columns(source=pl.when(source != page).then(source))
    views = views.with_columns(
        opens=opens | source.is_null(), returned=(opens | (source != page.shift())) & source.is_not_null()
    )
    rank = views.filter("opens")["time"].rank("ordinal") - 1
    views = views.with_columns(trail=rank.gather(views["opens"].cum_sum() - 1)).sort(
        "trail", maintain_order=True
    )
    rows = np.repeat(np.arange(len(views)), 1 + views["returned"].to_numpy())
    implied = pl.lit(pl.Series(rows == np.append(rows[1:], -1)))
    return views.select("trail", "visitor", "page", "source")[rows].select(
        "trail",
        "visitor",
        work=pl.when(implied).then(source).otherwise(page),
        clicked=~implied & source.is_not_null(),
    )


def reached(site: Site, trails: pl.DataFrame, gaps: Iterable[int]) -> Matrix:
    """How many visitors clicked through to each work, one of `gaps` moves after being at another."""
    wanted = [
        trails.lazy()
        .with_columns(source=pl.col("work").shift(gap))
        .filter("clicked", pl.col("trail") == pl.col("trail").shift(gap), pl.col("source") != pl.col("work"))
        .select("source", "work", "visitor")
        for gap in gaps
    ]
    pairs = pl.concat(wanted).unique().collect()
    return site.matrix(pairs["source"], pairs["work"])


def damped_shares(matrix: Matrix) -> Matrix:
    """Each row's shares of its sum, trusted less where the sum is small."""
    return scale_rows(matrix, (1 / (matrix.sum(axis=1) + DAMPING)).astype(np.float32))


def closeness(counts: Matrix) -> Matrix:
    """Symmetric counts over the geometric mean of their two works' totals, so that hubs don't dominate."""
    scale = sparse.diags_array(((counts.sum(axis=1) + DAMPING) ** -0.5).astype(np.float32))
    return (scale @ counts @ scale).tocsr()
