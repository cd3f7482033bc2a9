"""Visits and links as sparse works × works matrices."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin.matrices import rows_of, scale_rows, unit_rows
from pagekin.recommend.ranker import Floats, Ints
from pagekin.site import Site

Matrix = Any  # scipy.sparse.csr_array, which carries no types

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


def home_works(site: Site) -> NDArray[np.bool_]:
    """Which works are a home page: a host's, or the one that all of its edition's pages lie under."""
    key = pl.col("key")
    pages = site.pages.filter("supplied") if site.pages["supplied"].any() else site.pages
    above_all = (key.str.starts_with(key.min() + "/") | (key == key.min())).all() & (pl.len() > 1)
    tops = pages.filter((above_all & (key == key.min())).over("edition"))
    roots = site.pages.filter(key.str.contains("^[^/]*/$"))
    return np.isin(np.arange(len(site.works)), pl.concat([tops["work"], roots["work"]]).to_numpy())


def damped_shares(matrix: Matrix) -> Matrix:
    """Each row's shares of its sum, trusted less where the sum is small."""
    return scale_rows(matrix, (1 / (matrix.sum(axis=1) + DAMPING)).astype(np.float32))


def closeness(counts: Matrix) -> Matrix:
    """Symmetric counts over the geometric mean of their two works' totals, so that hubs don't dominate."""
    scale = sparse.diags_array(((counts.sum(axis=1) + DAMPING) ** -0.5).astype(np.float32))
    return (scale @ counts @ scale).tocsr()


def keys_of(matrix: Matrix) -> Ints:
    """`row * columns + column` for each stored entry: sorted, if the matrix's indices are."""
    return rows_of(matrix).astype(np.int64) * matrix.shape[1] + matrix.indices


def values_at(matrix: Matrix, pairs: Matrix) -> Floats:
    """The entries of `matrix` at each place where `pairs` stores one, in that order."""
    matrix = sparse.csr_array(matrix)
    # One linear pass over both: a product's real part is the pair's number, and its slope the value.
    numbers = sparse.csr_array((np.arange(1, pairs.nnz + 1), pairs.indices, pairs.indptr), shape=pairs.shape)
    tagged = sparse.csr_array((1 + 1j * matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
    both = numbers.multiply(tagged).data
    values = np.zeros(pairs.nnz, np.float32)
    values[both.real.astype(np.int64) - 1] = both.imag / both.real
    return values


def best_of_rows(rows: Ints, scores: Floats, count: int) -> Ints:
    """Where the `count` highest scores of each row are, by row and then best first."""
    order = pl.DataFrame({"row": rows, "score": -scores}).with_row_index("at").sort("row", "score", "at")
    ranked, rows = order["at"].to_numpy().astype(np.int64), order["row"].to_numpy()
    return ranked[np.arange(len(rows)) - np.searchsorted(rows, rows) < count]


def embed(graph: Matrix, size: int) -> Floats:
    """Unit vectors that are close for works that a symmetric graph joins, by seeded subspace iteration."""
    scale = sparse.diags_array(((graph.sum(axis=1) + DAMPING) ** -0.5).astype(np.float32))
    graph = scale @ graph @ scale
    vectors = np.random.default_rng(0).standard_normal((graph.shape[0], size), np.float32)
    for _ in range(4):
        vectors = graph @ (graph @ vectors)
        values, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
        lengths = np.sqrt(np.where(values > 1e-6 * values.max(), values, np.inf))
        vectors = vectors @ (axes / lengths).astype(np.float32)
    return unit_rows(vectors)
