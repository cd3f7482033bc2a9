"""Term weights from a term's rate inside a class against its rate outside.

`counts` is always a sparse terms × classes matrix, and weights have the same form.
A weight that is left out is the lowest for its term.
"""

from typing import Any

import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import one_hot, with_values

# Below this many cells a dense table is affordable, and much faster.
DENSE_CELLS = 32_000_000
SHARE_SMOOTHING = 2


def class_counts(matrix: Any, classes: Ints, class_count: int) -> Any:
    """How many of each class's rows hold each column. Rows of class -1 are left out."""
    present = sparse.csr_array((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), matrix.shape)
    return (one_hot(classes, class_count).T.tocsr() @ present).T.tocsr()


def log_ratios(counts: Any, smoothing: float) -> tuple[Any, Any]:
    """log(interior rate / exterior rate), as a sparse part plus, for each term, a part all classes share.

    `smoothing` is the count that each term is given beforehand, for each class of average size.
    """
    total, share = counts.sum(axis=1), class_sizes(counts)
    every, share = np.repeat(total, np.diff(counts.indptr)), share[counts.indices]
    prior = np.float32(smoothing * counts.shape[1])
    outside = np.maximum(every - counts.data, 0) / np.maximum(1 - share, 1e-6)
    own = np.log1p(counts.data / (share * prior)) + np.log((every + prior) / (outside + prior))
    return _like(counts, own), -np.log1p(total / prior)


def contrasts(counts: Any, smoothing: float) -> tuple[Any, Any]:
    """Interior rate over the rate everywhere, scaled so that every class stands out equally far.

    Also gives each class's baseline: what a term drawn from all the classes scores for it.
    """
    total, share = counts.sum(axis=1) + np.float32(smoothing), class_sizes(counts)
    every, whole = np.repeat(total, np.diff(counts.indptr)), max(total.sum(), 1)
    lift = counts.data / share[counts.indices] / every
    lengths = np.sqrt(np.bincount(counts.indices, lift**2 * every, counts.shape[1]) / whole)
    weights = _like(counts, lift / lengths[counts.indices])
    return weights, total @ weights / whole


def shares(counts: Any) -> Any:
    """Each class's share of a term's holders, shrunk toward 0 for a rare term."""
    every = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return _like(counts, counts.data / (every + SHARE_SMOOTHING))


def class_sizes(counts: Any) -> Any:
    """Each class's share of all the counts."""
    sizes = counts.sum(axis=0)
    return sizes / max(sizes.sum(), 1e-9)


def product(rows: Any, weights: Any) -> Any:
    """`rows @ weights` as a dense array, by the quicker way."""
    if sparse.issparse(weights) and weights.shape[0] < rows.nnz / 4 and np.prod(weights.shape) <= DENSE_CELLS:
        weights = weights.toarray()
    return dense(rows @ weights)


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _like(counts: Any, values: Any) -> Any:
    return with_values(counts, values.astype(np.float32))
