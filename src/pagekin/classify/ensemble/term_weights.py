"""Term weights from a term's rate inside a class (interior) against its rate outside (exterior).

`counts` is always a sparse (terms, classes) matrix of document frequencies, and weights have the same form.
A weight that is not stored is the lowest for its term.
"""

import functools
import operator
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints, chunks
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, document_frequency, keep, rows_of, with_values

Table = TypeVar("Table")

DENSE_CELLS = 32_000_000  # 128 MB: up to here a dense table is affordable, and much faster
SHARE_SMOOTHING = 2  # documents; a judgement: a term seen once is then a third its class's own
# Bits of a saved weight's mantissa: an error of at most 3%, which cost no accuracy on the training parts.
_SAVED_BITS = 4
_CELLS_A_THREAD = 8_000_000  # a judgement: far more work than starting one


def class_counts(matrix: Matrix, targets: Matrix) -> Matrix:
    """The document frequency of each column of `matrix` in each class of (documents, classes) `targets`."""
    members, present = targets.T.tocsr(), with_values(matrix, np.ones(matrix.nnz, np.float32))
    parts = chunks(members @ np.diff(matrix.indptr), _CELLS_A_THREAD)
    return sparse.vstack(list(LOCAL.map(lambda classes: members[classes] @ present, parts))).T.tocsr()


def log_ratios(counts: Matrix, smoothing: float) -> tuple[Matrix, Floats]:
    """log(interior rate / exterior rate), as a sparse part plus, for each term, a part all classes share.

    `smoothing` is each term's pseudo-count in a class of average size.
    """
    overall, share = counts.sum(axis=1), class_sizes(counts)[counts.indices]
    every, prior = overall[rows_of(counts)], np.float32(smoothing * counts.shape[1])
    outside = np.maximum(every - counts.data, 0) / np.maximum(1 - share, 1e-6)
    own = np.log1p(counts.data / (share * prior)) + np.log((every + prior) / (outside + prior))
    return _like(counts, own), -np.log1p(overall / prior)


def contrasts(counts: Matrix, smoothing: float) -> tuple[Matrix, Floats]:
    """Lift (the interior rate over the overall rate), scaled so that every class stands out equally far.

    Also gives each class's baseline: what a term drawn from all the classes scores for it.
    """
    overall, share = counts.sum(axis=1) + np.float32(smoothing), class_sizes(counts)
    every, whole = overall[rows_of(counts)], max(overall.sum(), 1)
    lift = counts.data / share[counts.indices] / every
    lengths = np.sqrt(np.bincount(counts.indices, lift**2 * every, counts.shape[1]) / whole)
    weights = _like(counts, lift / lengths[counts.indices])
    return weights, overall @ weights / whole


def shares(counts: Matrix) -> Matrix:
    """Each class's share of a term's documents, shrunk toward 0 for a rare term."""
    return _like(counts, counts.data / (counts.sum(axis=1)[rows_of(counts)] + SHARE_SMOOTHING))


def class_sizes(counts: Matrix) -> Floats:
    """Each class's share of all the counts."""
    sizes = counts.sum(axis=0)
    return sizes / max(sizes.sum(), 1e-9)


def pruned(weights: Matrix | Floats, frequency: Floats, most: int) -> Matrix:
    """About the `most` weights that matter most, given each row's document `frequency`, coarsely rounded.

    This bounds a model's size whatever the corpus. Rounded weights are exact as float16, and compress well.
    """
    table = _as_sparse(weights) if isinstance(weights, np.ndarray) else weights
    if table.nnz > most:
        importance = np.abs(table.data) * np.repeat(np.sqrt(frequency), np.diff(table.indptr))
        sample = importance[:: 1 + table.nnz // 100_000]
        table = keep(table, importance > np.quantile(sample, 1 - most / table.nnz))
    mantissa, exponent = np.frexp(table.data)
    rounded = np.ldexp(np.round(mantissa * 2 ** (_SAVED_BITS + 1)), exponent - _SAVED_BITS - 1)
    return _like(table, rounded.astype(np.float16))


def used_columns(matrix: Matrix) -> tuple[Ints, Matrix]:
    """The columns that hold a value, and the matrix of only those."""
    is_used = np.zeros(matrix.shape[1], np.bool_)
    is_used[matrix.indices] = True
    columns, place = np.flatnonzero(is_used).astype(np.int32), np.empty(len(is_used), np.int32)
    place[columns] = np.arange(len(columns))
    shape = matrix.shape[0], len(columns)
    return columns, sparse.csr_array((matrix.data, place.take(matrix.indices), matrix.indptr), shape)


def product(rows: Matrix, weights: Matrix | Floats) -> Floats:
    """`rows @ weights` as a dense array. Sparse weights are made dense where they are used often enough."""
    terms, classes = weights.shape
    if isinstance(weights, np.ndarray) or (terms < rows.nnz / 4 and terms * classes <= DENSE_CELLS):
        return rows @ dense(weights)
    # A dense multiply-add is several times as fast as a sparse one, and common terms take nearly all of them.
    stored = np.diff(weights.indptr)
    is_common = (stored > classes / 8) & (stored * document_frequency(rows) > 2 * classes)
    common = np.flatnonzero(is_common)
    return (
        rows[:, common] @ weights[common].toarray()
        + (keep(rows, ~is_common[rows.indices]) @ weights).toarray()
    )


def total(tables: Iterable[Table]) -> Table:
    """`sum`, for sparse or dense tables."""
    return functools.reduce(operator.add, tables)


def dense(matrix: Matrix | Floats) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _as_sparse(table: Floats) -> Matrix:
    """Several times as fast as `csr_array(table)` where few values are 0."""
    rows, width = table.shape
    columns, starts = (
        np.tile(np.arange(width, dtype=np.int32), rows),
        np.arange(rows + 1, dtype=np.int32) * width,
    )
    matrix = sparse.csr_array((table.flatten(), columns, starts), table.shape)
    matrix.eliminate_zeros()
    return matrix


def _like(counts: Matrix, values: Floats) -> Matrix:
    return with_values(counts, values.astype(np.float32))
