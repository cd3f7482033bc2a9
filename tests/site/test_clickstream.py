import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.sparse import best_of_rows, values_at
from pagekin.site.clickstream import trails_of


def test_trails_restore_back_clicks_skip_reloads_and_break_at_entrances():
    rows = [(0, 1, None), (0, 2, 1), (0, 2, None), (0, 3, 1), (0, 7, None), (0, 8, 7), (1, 5, 4)]
    views = pl.DataFrame(rows, dict.fromkeys(("session", "page", "source"), pl.UInt32), orient="row")
    trails = trails_of(views.with_columns(visitor="session", time=pl.int_range(pl.len())))
    assert trails.select("trail", "work", "clicked").rows() == [
        *[(0, 1, False), (0, 2, True), (0, 1, False), (0, 3, True)],
        *[(1, 7, False), (1, 8, True)],
        *[(2, 4, False), (2, 5, True)],
    ]


def test_values_at_agrees_with_dense_indexing():
    left, right, pairs = (sparse.random_array((40, 40), density=0.2, format="csr", rng=n) for n in range(3))
    unsorted = left @ (right - right.T)
    assert np.allclose(values_at(unsorted, pairs), unsorted.toarray()[pairs.nonzero()], atol=1e-6)


def test_best_of_rows_breaks_ties_by_place():
    rows, scores = np.array([3, 0, 0, 0, 3]), np.array([1, 2, 5, 2, 4], np.float32)
    assert best_of_rows(rows, scores, 2).tolist() == [2, 1, 4, 0]
