"""One-vs-rest linear SVMs by dual coordinate descent (Hsieh et al., 2008), many classes to a pass.

Each class scales each feature by how far its interior and exterior rates differ. In the dual such a scale is
only a step size, so no class needs its own copy of the data, as it would with LIBLINEAR.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix
from pagekin.classify.ensemble import term_weights

# These four were chosen on the training parts of WebKB, 20 Newsgroups and ODP.
COST = 1.0  # the SVM's C
SMOOTHING = 0.5  # see `term_weights.log_ratios`
MIN_SCALE = 0.25  # so that a feature with equal rates still counts
INTERCEPT_SCALE = 0.1  # the intercept is a feature that every document has, with this scale
BLOCK = 32  # classes solved together: a whole number of SIMD registers
# Passes end when the dual variables move by less than this share of their sum. A judgement: loose, as
# stacking and averaging hide the rest.
TOLERANCE = 0.1
# A judgement: a large matrix repeats itself, so passes stop after reading about this many cells.
CELLS_READ = 30_000_000
MIN_PASSES, MAX_PASSES = 3, 12
MIN_VISITS = 25  # in a pass; a judgement: a handful of documents go round again, or their order would show


def fit_svm(
    matrix: Matrix, targets: Matrix, members: Matrix, counts: Matrix
) -> tuple[Matrix | Floats, Floats]:
    """Weights of shape (features, groups), sparse if large, and intercepts, for each group against the rest.

    Args:
        matrix: (documents, features).
        targets: (documents, classes). Documents with no class are passed over.
        members: (classes, groups): which classes are inside each group.
        counts: `term_weights.class_counts` of the targets.
    """
    groups, rows = members.shape[1], np.flatnonzero(np.diff(targets.indptr))
    own, shared = term_weights.log_ratios(counts, SMOOTHING)
    # A group of several classes takes the sum of their own parts.
    inside, ratios = (targets @ members).tocsc(), (own @ members).tocsc()
    solve = partial(_solve, matrix, rows, inside, ratios, shared, counts.sum(axis=1))
    blocks = list(LOCAL.map(solve, (slice(at, min(at + BLOCK, groups)) for at in range(0, groups, BLOCK))))
    weights, intercepts = zip(*blocks, strict=True)
    joined = sparse.hstack(weights, format="csr") if sparse.issparse(weights[0]) else np.hstack(weights)
    return joined, np.concatenate(intercepts)


def _solve(
    matrix: Matrix,
    rows: Ints,
    inside: sparse.csc_array,
    ratios: sparse.csc_array,
    shared: Floats,
    frequency: Floats,
    block: slice,
) -> tuple[Matrix | Floats, Floats]:
    width = block.stop - block.start
    signs = np.full((matrix.shape[0], BLOCK), -1, np.int8)
    signs[inside[:, block].tocoo().coords] = 1
    scales = np.repeat(shared.astype(np.float32)[:, None], BLOCK, axis=1)
    own = ratios[:, block].tocoo()
    scales[own.coords] += own.data
    np.abs(scales, out=scales)
    scales += MIN_SCALE
    scales /= np.maximum(frequency @ scales / max(frequency.sum(), 1), MIN_SCALE)

    weights, intercepts = np.zeros(scales.shape, np.float32), np.zeros(BLOCK, np.float32)
    duals, curvatures = np.zeros((2, matrix.shape[0], BLOCK), np.float32)
    starts, columns = (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32, copy=False).view(np.uint32),
    )
    shuffler, visits = np.random.default_rng(0), np.repeat(rows, -(-MIN_VISITS // len(rows)))
    for _ in range(int(np.clip(CELLS_READ // (frequency.sum() + 1), MIN_PASSES, MAX_PASSES))):
        order = shuffler.permutation(visits).astype(np.int64)
        state = weights, intercepts, duals, curvatures
        if (
            _descend(starts, columns, matrix.data, order, signs, scales, *state, COST)
            <= TOLERANCE * duals.sum()
        ):
            break
    kept = term_weights.DENSE_CELLS / (len(weights) * inside.shape[1])
    return weights[:, :width] if kept >= 1 else _largest(weights[:, :width], kept / 2), intercepts[:width]


def _largest(weights: Floats, share: float) -> Matrix:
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
    starts: Ints, columns: Ints, values: Floats, order: Ints, signs: Array, scales: Floats,
    weights: Floats, intercepts: Floats, duals: Floats, curvatures: Floats, cost: float,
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
            sign, dual = np.float32(signs[row, k]), duals[row, k]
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
