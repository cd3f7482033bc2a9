"""One-against-the-rest linear SVMs, for many classes in each pass over one matrix.

Each class scales each term by how far its interior and exterior rates differ. In the dual
(Hsieh et al., ICML 2008) such a scale is only a step size, so no class needs its own copy of the data.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Ints
from pagekin._utils.parallel import LOCAL
from pagekin.classify.ensemble import term_weights

COST = 1.0  # the SVM's C
SMOOTHING = 0.5  # see `term_weights.log_ratios`
LEAST_SCALE = 0.25  # so that a term with equal rates still counts
INTERCEPT_SCALE = 0.1  # the intercept is a feature that every document has, with this scale
# Classes solved together: a whole number of SIMD registers.
BLOCK = 32
# Passes end when the dual variables move by less than this share of their sum.
TOLERANCE = 0.1
MOST_PASSES = 12
# A large matrix repeats itself, and is learned in fewer passes: about this many cells are read.
CELLS_READ = 30_000_000
LEAST_PASSES = 3


def fit_margins(matrix: Any, rows: Ints, classes: Ints, members: Any, counts: Any) -> tuple[Any, Any]:
    """Weights (features × groups, sparse if large) and intercepts that tell each group from the rest.

    Args:
        matrix: Documents × features, of which only `rows` are used.
        classes: Each document's class.
        members: Classes × groups: which classes are inside each group.
        counts: Features × classes, from those rows.
    """
    groups = members.shape[1]
    own, shared = term_weights.log_ratios(counts, SMOOTHING)
    # A group of several classes takes the sum of their own parts.
    ratios = (own @ members).tocsc()
    solve = partial(_solve, matrix, rows, classes, members.tocsc(), ratios, shared, counts.sum(axis=1))
    blocks = list(LOCAL.map(solve, (slice(at, min(at + BLOCK, groups)) for at in range(0, groups, BLOCK))))
    weights, intercepts = zip(*blocks, strict=True)
    joined = sparse.hstack(weights, format="csr") if sparse.issparse(weights[0]) else np.hstack(weights)
    return joined, np.concatenate(intercepts)


def _solve(
    matrix: Any, rows: Ints, classes: Ints, members: Any, ratios: Any, shared: Any, uses: Any, block: slice
) -> tuple[Any, Any]:
    width = block.stop - block.start
    signs = np.full((members.shape[0], BLOCK), -1, np.float32)
    signs[:, :width] += 2 * members[:, block].toarray()
    scales = np.repeat(shared.astype(np.float32)[:, None], BLOCK, axis=1)
    own = ratios[:, block].tocoo()
    scales[own.coords] += own.data
    np.abs(scales, out=scales)
    scales += LEAST_SCALE
    scales /= np.maximum(uses @ scales / max(uses.sum(), 1), LEAST_SCALE)

    weights, intercepts = np.zeros(scales.shape, np.float32), np.zeros(BLOCK, np.float32)
    duals, curvatures = np.zeros((2, len(classes), BLOCK), np.float32)
    arrays = (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
        matrix.data,
    )
    shuffler, classes = np.random.default_rng(0), classes.astype(np.int32)
    for _ in range(np.clip(CELLS_READ // (matrix.nnz + 1), LEAST_PASSES, MOST_PASSES)):
        order = shuffler.permutation(rows).astype(np.int64)
        moved = _descend(*arrays, order, classes, signs, scales, weights, intercepts, duals, curvatures, COST)
        if moved <= TOLERANCE * duals.sum():
            break
    kept = term_weights.DENSE_CELLS / (len(weights) * members.shape[1])
    return weights[:, :width] if kept >= 1 else _largest(weights[:, :width], kept / 2), intercepts[:width]


def _largest(weights: Any, share: float) -> Any:
    """About that share of the weights, as a sparse matrix."""
    sizes = np.abs(weights)
    kept = np.nonzero(sizes > np.quantile(sizes[::17], 1 - share))
    return sparse.csr_array((weights[kept], np.array(kept, np.int32)), weights.shape)


def _compiled(function: Callable[..., float]) -> Callable[..., float]:
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache can be written, as in a read-only container
        return numba.njit(**options)(function)


@_compiled
def _descend(  # noqa: C901
    starts: Any, columns: Any, values: Any, order: Any, classes: Any, signs: Any,
    scales: Any, weights: Any, intercepts: Any, duals: Any, curvatures: Any, cost: float,
) -> float:  # fmt: skip
    """One pass of dual coordinate descent on the squared hinge loss. Returns how far the duals moved."""
    width = len(intercepts)
    ridge, lift = np.float32(0.5 / cost), np.float32(INTERCEPT_SCALE)
    scores, steps = np.empty_like(intercepts), np.empty_like(intercepts)
    moved = 0.0
    for row in order:
        cells = range(starts[row], starts[row + 1])
        if curvatures[row, 0] == 0:
            for k in range(width):
                curvatures[row, k] = ridge + lift
            for cell in cells:
                column, value = columns[cell], values[cell]
                for k in range(width):
                    curvatures[row, k] += value * value * scales[column, k]
        for k in range(width):
            scores[k] = intercepts[k]
        for cell in cells:
            column, value = columns[cell], values[cell]
            for k in range(width):
                scores[k] += value * weights[column, k]
        change = 0.0
        for k in range(width):
            sign, dual = signs[classes[row], k], duals[row, k]
            new = max(dual - (sign * scores[k] - 1 + ridge * dual) / curvatures[row, k], 0)
            duals[row, k], steps[k] = new, (new - dual) * sign
            intercepts[k] += lift * steps[k]
            change += abs(new - dual)
        if change > 0:
            moved += change
            for cell in cells:
                column, value = columns[cell], values[cell]
                for k in range(width):
                    weights[column, k] += value * steps[k] * scales[column, k]
    return moved
