"""Latent semantic analysis, by a randomised SVD (Halko et al., 2011).

scikit-learn's `randomized_svd` draws its start by row, so that removing one page changes every vector.
"""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import document_frequency, unit_rows
from pagekin.content.features import Features
from pagekin.content.neighbours import Vectors
from pagekin.content.seeds import Seeds, random_vectors

DIMENSIONS = 128  # chosen on Wikispeedia, 20 Newsgroups and ODP
OVERSAMPLING, POWER_ITERATIONS = 16, 2  # about what Halko et al. advise for a slowly falling spectrum
MOST_FEATURES, MOST_FITTED = 40_000, 20_000  # bound the time and memory of learning the axes
LEAST_VARIANCE = 1e-5  # of the first axis's: anything less is float32 rounding
SLICE = 36  # columns of a dense factor that are multiplied at once, so that they stay in the cache


def latent_vectors(features: Features, seeds: Seeds) -> Vectors:
    """The rows of `features` on its leading singular vectors, at unit length."""
    fitted = np.sort(np.argsort(seeds)[:MOST_FITTED])
    sample = features.take(fitted)
    frequency = document_frequency(sample)
    common = np.sort(np.argsort(-frequency, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(frequency))])
    if not len(common):
        return np.zeros((len(seeds), 1), np.float32)
    axes = _right_singular_vectors(sample[:, common], seeds[fitted])
    return np.vstack([unit_rows(_product(block[:, common], axes)) for block in features.blocks()])


def _right_singular_vectors(matrix: csr_array, seeds: Seeds) -> Vectors:
    transposed = matrix.T.tocsr()
    basis = random_vectors(seeds, min(DIMENSIONS + OVERSAMPLING, *matrix.shape))
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(_product(matrix, _product(transposed, basis)))[0]
    loadings = _product(transposed, basis)
    variances, rotation = np.linalg.eigh((loadings.T @ loadings).astype(np.float64))
    leading = np.flatnonzero(variances > LEAST_VARIANCE * variances[-1])[::-1][:DIMENSIONS]
    return loadings @ (rotation[:, leading] / np.sqrt(variances[leading])).astype(np.float32)


def _product(matrix: csr_array, dense: Vectors) -> Vectors:
    """`matrix @ dense`, on every core."""
    slices = (np.ascontiguousarray(dense[:, at : at + SLICE]) for at in range(0, dense.shape[1], SLICE))
    return np.hstack(list(LOCAL.map(lambda columns: matrix @ columns, slices)))
