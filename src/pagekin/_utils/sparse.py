"""Row-wise operations on dense and sparse matrices."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints

VALUES_AT_ONCE = 4_000_000
Matrix = Any  # scipy.sparse.csr_array, which carries no types


def inverse(values: Any) -> Any:
    """1 / values, and 0 where they are 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def with_values(matrix: Any, values: Any) -> Any:
    """Other values in the places of a CSR matrix. The two share their index arrays."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def document_frequency(matrix: Any) -> Any:
    """How many rows of a CSR matrix store a value in each column."""
    return with_values(matrix, np.ones(matrix.nnz, np.float32)).sum(axis=0)


def scale_rows(matrix: Any, factors: Any) -> Any:
    if not sparse.issparse(matrix):
        return matrix * factors[:, None]
    matrix = sparse.csr_array(matrix)
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def unit_rows(matrix: Any) -> Any:
    """Rows of length 1. Empty rows stay empty."""
    squares = with_values(matrix, np.square(matrix.data)) if sparse.issparse(matrix) else np.square(matrix)
    return scale_rows(matrix, inverse(np.sqrt(squares.sum(axis=1))))


def normalize_rows(matrix: Any) -> Any:
    """Rows that sum to 1. Empty rows stay empty."""
    return scale_rows(matrix, inverse(matrix.sum(axis=1)))


def rows_of(matrix: Any) -> NDArray[np.int32]:
    """The row of each stored value of a CSR matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def keep(matrix: Any, wanted: NDArray[np.bool_]) -> Any:
    """A CSR matrix with only the stored values marked `wanted`."""
    starts = np.zeros(len(wanted) + 1, matrix.indptr.dtype)
    np.cumsum(wanted, dtype=starts.dtype, out=starts[1:])
    starts = starts[matrix.indptr]
    return sparse.csr_array((matrix.data[wanted], matrix.indices[wanted], starts), shape=matrix.shape)


def row_max(matrix: Any) -> Any:
    """The largest stored value in each row of a CSR matrix; 0 for an empty row."""
    largest = np.zeros(matrix.shape[0], matrix.dtype)
    filled = np.diff(matrix.indptr) > 0
    largest[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return largest


def row_argmax(matrix: Any) -> NDArray[np.int32]:
    """The first column that holds each row's largest stored value; -1 for an empty row."""
    rows = rows_of(matrix)
    best = matrix.data == row_max(matrix)[rows]
    columns = np.full(matrix.shape[0], matrix.shape[1], np.int32)
    np.minimum.at(columns, rows[best], matrix.indices[best].astype(np.int32))
    return np.where(columns < matrix.shape[1], columns, -1).astype(np.int32)


def top_per_row(matrix: Any, count: int) -> Any:
    """A CSR matrix with only the `count` largest values of each row."""
    wanted = np.ones(matrix.nnz, bool)
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        start, end = matrix.indptr[row : row + 2]
        wanted[start + np.argpartition(matrix.data[start:end], -count)[:-count]] = False
    return keep(matrix, wanted)


def one_hot(labels: Any, width: int | None = None) -> Any:
    """A sparse matrix with a 1 in each row's labelled column. Rows labelled -1 are empty."""
    found = labels >= 0
    starts = np.append(0, np.cumsum(found)).astype(np.int32)
    shape = (len(labels), labels.max(initial=-1) + 1 if width is None else width)
    return sparse.csr_array((np.ones(starts[-1], np.float32), labels[found].astype(np.int32), starts), shape)


def paired_dots(matrix: Any, left: Any, right: Any) -> Any:
    """The dot product of row `left[i]` with row `right[i]`, for each i."""
    width = matrix.nnz // max(matrix.shape[0], 1) if sparse.issparse(matrix) else matrix.shape[1]
    step = VALUES_AT_ONCE // max(width, 1)
    dots = np.zeros(len(left), matrix.dtype)
    for at in range(0, len(left), step):
        dots[at : at + step] = (matrix[left[at : at + step]] * matrix[right[at : at + step]]).sum(axis=1)
    return dots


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
