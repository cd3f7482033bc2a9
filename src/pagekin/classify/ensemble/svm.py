"""One-vs-rest linear SVMs by dual coordinate descent (Hsieh et al., 2008), many classes to a pass.

Each class scales each feature by how far its interior and exterior rates differ. In the dual such a scale is
only a step size, so no class needs its own copy of the data, as it would with LIBLINEAR. The documents of a
mini-batch step together, which makes the work two sparse-dense products.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, inverse, with_values
from pagekin.classify.ensemble import term_weights

# These were chosen on the training parts of WebKB, 20 Newsgroups and ODP.
COST = 1.0  # the SVM's C
SMOOTHING = 0.5  # see `term_weights.log_ratios`
MIN_SCALE = 0.25  # so that a feature with equal rates still counts
INTERCEPT_SCALE = 0.1  # the intercept is a feature that every document has, with this scale
BATCH_ROWS, BATCH_CELLS = 512, 64_000  # at most: more get in each other's way, and need more passes
MAX_PASSES = 4  # more gained little
SNAPSHOTS = 4  # of the weights during the last pass, whose mean evens out the mini-batches' noise
# The rest are judgements. A large matrix repeats itself, so passes stop after about this many cells.
CELLS_READ = 30_000_000
MIN_PASSES = 2
MIN_BATCHES, MIN_STEPS = 16, 100  # a small set gets smaller mini-batches, and goes round more often
NEWTON_STEPS = 3  # for `_direction`
BLOCK = 32  # the most groups solved together: their weights for a mini-batch stay in cache
_RIDGE = 0.5 / COST  # what the squared hinge loss adds to the diagonal of the dual


def fit_svm(
    matrix: Matrix, targets: Matrix, members: Matrix, counts: Matrix
) -> tuple[Matrix | Floats, Floats]:
    """Weights of shape (features, groups), sparse if large, and intercepts, for each group against the rest.

    Args:
        matrix: (documents, features), in random order.
        targets: (documents, classes). Documents with no class are passed over.
        members: (classes, groups): which classes are inside each group.
        counts: `term_weights.class_counts` of the targets.
    """
    groups, rows = members.shape[1], np.flatnonzero(np.diff(targets.indptr))
    frequency = counts.sum(axis=1)
    cells = int(frequency.sum()) + 1
    count = min(max(len(rows) // BATCH_ROWS + 1, cells // BATCH_CELLS + 1, MIN_BATCHES), len(rows))
    batches = list(LOCAL.map(partial(_MiniBatch.of, matrix), np.array_split(rows, count)))
    affordable = CELLS_READ // cells
    passes = max(min(affordable, MAX_PASSES), MIN_PASSES, MIN_STEPS // count)
    own, shared = term_weights.log_ratios(counts, SMOOTHING)
    # A group of several classes takes the sum of their own parts.
    inside, ratios = (targets @ members).tocsc(), (own @ members).tocsc()

    def solve(block: Ints) -> tuple[Matrix | Floats, Floats]:
        signs = np.where(inside[:, block].toarray(order="C"), np.float32(1), np.float32(-1))
        weights, intercepts = _descend(batches, signs, _scales(ratios[:, block], shared, frequency), passes)
        kept = term_weights.DENSE_CELLS / (len(weights) * groups)
        return weights if kept >= 1 else _largest(weights, kept / 2), intercepts

    # A large matrix has a single fold, so there a second block is what keeps a second core busy.
    blocks = np.array_split(np.arange(groups), max(-(-groups // BLOCK), 2 if affordable < MAX_PASSES else 1))
    weights, intercepts = zip(*LOCAL.map(solve, blocks), strict=True)
    joined = sparse.hstack(weights, format="csr") if sparse.issparse(weights[0]) else np.hstack(weights)
    return joined, np.concatenate(intercepts)


@dataclass(frozen=True)
class _MiniBatch:
    """Some `rows` of the features as a `matrix` of only the `columns` they use.

    With the intercept's feature, `norms` is each row's dot product with itself, and `overlap` the mean of
    those between different rows.
    """

    rows: Ints
    columns: Ints
    matrix: Matrix
    norms: Floats
    overlap: float

    @classmethod
    def of(cls, features: Matrix, rows: Ints) -> Self:
        columns, matrix = term_weights.used_columns(features[rows])
        norms = with_values(matrix, matrix.data**2).sum(axis=1)
        overlap = float(np.square(matrix.sum(axis=0)).sum() - norms.sum()) / len(rows) ** 2
        return cls(rows, columns, matrix, norms + INTERCEPT_SCALE, overlap + INTERCEPT_SCALE)


def _scales(own: sparse.csc_array, shared: Floats, frequency: Floats) -> Floats:
    """(features, groups), from the two parts of `term_weights.log_ratios`. The usual feature has scale 1."""
    scales = own.toarray(order="C")
    scales += shared[:, None]
    np.abs(scales, out=scales)
    scales += MIN_SCALE
    scales /= np.maximum(frequency @ scales / max(frequency.sum(), 1), MIN_SCALE)
    return scales


def _descend(
    batches: Sequence[_MiniBatch], signs: Floats, scales: Floats, passes: int
) -> tuple[Floats, Floats]:
    """Weights and intercepts that minimise the squared hinge loss, given (documents, groups) `signs`."""
    weights, intercepts, duals = np.zeros_like(scales), np.zeros_like(scales[0]), np.zeros_like(signs)
    step, shuffler = partial(_step, signs, scales, weights, intercepts, duals), np.random.RandomState(0)
    for _ in range(passes - 1):
        for at in shuffler.permutation(len(batches)):
            step(batches[at])
    summed_weights, summed_intercepts = np.zeros_like(weights), np.zeros_like(intercepts)
    for stretch in np.array_split(shuffler.permutation(len(batches)), SNAPSHOTS):
        for at in stretch:
            step(batches[at])
        summed_weights += weights
        summed_intercepts += intercepts
    summed_weights /= SNAPSHOTS
    return summed_weights, summed_intercepts / SNAPSHOTS


def _step(
    signs: Floats, scales: Floats, weights: Floats, intercepts: Floats, duals: Floats, batch: _MiniBatch
) -> None:
    """Improve a mini-batch's `duals`, and the `weights` and `intercepts` with them, in place."""
    sign, dual = signs[batch.rows], duals[batch.rows]
    used = weights.take(batch.columns, axis=0)
    gradient = sign * (batch.matrix @ used + intercepts) - 1 + _RIDGE * dual
    direction = _direction(gradient, sign, dual, batch)
    signed = direction * sign
    pull, shift = batch.matrix.T @ signed, signed.sum(axis=0)
    change = scales.take(batch.columns, axis=0)
    change *= pull
    # An exact line search: the dual is quadratic, so each group's best step length has a formula.
    curvature = np.einsum("fg,fg->g", change, pull)
    curvature += INTERCEPT_SCALE * shift**2 + _RIDGE * (direction**2).sum(axis=0)
    length = np.clip(-(gradient * direction).sum(axis=0) * inverse(curvature), 0, 1)
    duals[batch.rows] = dual + length * direction
    intercepts += INTERCEPT_SCALE * length * shift
    change *= length
    used += change
    # `weights[batch.columns] = used`, but three times as fast, as it copies each row as one item.
    row = np.dtype((np.void, weights[0].nbytes))
    weights.view(row).put(batch.columns, used.view(row))


def _direction(gradient: Floats, sign: Floats, dual: Floats, batch: _MiniBatch) -> Floats:
    """The best change of the duals, if every scale were 1 and any two documents had the same overlap.

    Common words and the intercept make each document's step move the scores of all the others. Without
    allowing for that `drift`, which Newton's method finds, they would all correct the same error.
    """
    rate, drift = 1 / (batch.norms[:, None] + _RIDGE), np.zeros_like(gradient[0])
    direction = np.maximum(-gradient * rate, -dual)
    for _ in range(NEWTON_STEPS):
        caused = batch.overlap * (direction * sign).sum(axis=0)
        drift += (caused - drift) / (1 + batch.overlap * ((direction > -dual) * rate).sum(axis=0))
        direction = np.maximum(-(gradient + drift * sign) * rate, -dual)
    return direction


def _largest(weights: Floats, share: float) -> Matrix:
    """About that share of the weights, as a sparse matrix."""
    sizes = np.abs(weights)
    kept = np.nonzero(sizes > np.quantile(sizes[::17], 1 - share))
    return sparse.csr_array((weights[kept], np.array(kept, np.int32)), weights.shape)
