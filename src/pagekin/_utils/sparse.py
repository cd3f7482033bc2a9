"""Row-wise operations on dense and sparse matrices."""

from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Array, Floats, Ints

VALUES_AT_ONCE = 4_000_000  # bounds each temporary array to tens of megabytes
Matrix = sparse.csr_array
Rows = TypeVar("Rows", Matrix, Array)  # sparse or dense


def inverse(values: Array) -> Array:
    """1 / values, and 0 where they are 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def with_values(matrix: Matrix, values: Array) -> Matrix:
    """Other values in the places of a CSR matrix. The two share their index arrays."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def document_frequency(matrix: Matrix) -> Floats:
    """How many rows of a CSR matrix store a value in each column."""
    return with_values(matrix, np.ones(matrix.nnz, np.float32)).sum(axis=0)


def scale_rows(matrix: Rows, factors: Array) -> Rows:
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    rows = matrix.tocsr()
    return with_values(rows, rows.data * np.repeat(factors, np.diff(rows.indptr)))


def unit_rows(matrix: Rows) -> Rows:
    """L2-normalised rows. Empty rows stay empty."""
    squares = (
        np.square(matrix) if isinstance(matrix, np.ndarray) else with_values(matrix, np.square(matrix.data))
    )
    return scale_rows(matrix, inverse(np.sqrt(squares.sum(axis=1))))


def normalize_rows(matrix: Rows) -> Rows:
    """L1-normalised rows, which sum to 1. Empty rows stay empty."""
    return scale_rows(matrix, inverse(matrix.sum(axis=1)))


def rows_of(matrix: Matrix) -> NDArray[np.int32]:
    """The row of each stored value of a CSR matrix."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def keep(matrix: Matrix, wanted: NDArray[np.bool_]) -> Matrix:
    """A CSR matrix with only the stored values marked `wanted`."""
    kept = np.flatnonzero(wanted)
    starts = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def row_max(matrix: Matrix) -> Array:
    """The largest stored value in each row of a CSR matrix; 0 for an empty row."""
    largest = np.zeros(matrix.shape[0], matrix.dtype)
    filled = np.diff(matrix.indptr) > 0
    largest[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return largest


def row_argmax(matrix: Matrix) -> NDArray[np.int32]:
    """The first column that holds each row's largest stored value; -1 for an empty row."""
    rows = rows_of(matrix)
    best = matrix.data == row_max(matrix)[rows]
    columns = np.full(matrix.shape[0], matrix.shape[1], np.int32)
    np.minimum.at(columns, rows[best], matrix.indices[best].astype(np.int32))
    return np.where(columns < matrix.shape[1], columns, -1).astype(np.int32)


def top_per_row(matrix: Matrix, count: int) -> Matrix:
    """A CSR matrix with only the `count` largest values of each row."""
    wanted = np.ones(matrix.nnz, bool)
    lengths = np.diff(matrix.indptr)
    # Rows of about the same length are padded into one dense block, and partitioned together.
    long = np.flatnonzero(lengths > count)
    long = long[np.argsort(lengths[long], kind="stable")]
    while len(long):
        width = 2 * int(lengths[long[0]])
        size = min(np.searchsorted(lengths[long], width), max(VALUES_AT_ONCE // 16 // width, 1))
        rows, long = long[:size], long[size:]
        steps = np.arange(lengths[rows[-1]], dtype=matrix.indptr.dtype)
        places, real = matrix.indptr[rows, None] + steps, steps < lengths[rows, None]
        values = np.where(real, matrix.data.take(places, mode="clip"), -np.inf)
        wanted[places[real]] = False
        wanted[np.take_along_axis(places, np.argpartition(values, -count)[:, -count:], axis=1)] = True
    return keep(matrix, wanted)


def one_hot(labels: Array, width: int | None = None) -> Matrix:
    """A sparse matrix with a 1 in each row's labelled column. Rows labelled -1 are empty."""
    found = labels >= 0
    starts = np.append(0, np.cumsum(found)).astype(np.int32)
    shape = (len(labels), labels.max(initial=-1) + 1 if width is None else width)
    return sparse.csr_array((np.ones(starts[-1], np.float32), labels[found].astype(np.int32), starts), shape)


def paired_dots(matrix: Matrix | Array, left: Array, right: Array) -> Array:
    """The dot product of row `left[i]` with row `right[i]`, for each i."""
    width = matrix.shape[1] if isinstance(matrix, np.ndarray) else matrix.nnz // max(matrix.shape[0], 1)
    step = VALUES_AT_ONCE // max(width, 1)
    dots = np.zeros(len(left), matrix.dtype)
    for at in range(0, len(left), step):
        products: Any = matrix[left[at : at + step]] * matrix[right[at : at + step]]
        dots[at : at + step] = products.sum(axis=1)
    return dots


def keys_of(matrix: Matrix) -> Ints:
    """`row * columns + column` for each stored entry: sorted, if the matrix's indices are."""
    return rows_of(matrix).astype(np.int64) * matrix.shape[1] + matrix.indices


def entries(matrix: Matrix, rows: Ints, columns: Ints) -> Array:
    """`matrix[rows, columns]`, which SciPy makes sparse when there are none."""
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0, matrix.dtype)


def best_of_rows(rows: Ints, scores: Floats, count: int) -> Ints:
    """Where the `count` highest scores of each row are, by row and then best first."""
    order = pl.DataFrame({"row": rows, "score": -scores}).with_row_index("at").sort("row", "score", "at")
    ranked, rows = order["at"].to_numpy().astype(np.int64), order["row"].to_numpy()
    return ranked[np.arange(len(rows)) - np.searchsorted(rows, rows) < count]
