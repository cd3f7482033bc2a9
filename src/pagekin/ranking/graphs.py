"""The normalisation and a spectral embedding of count graphs, regularised for nodes with few edges."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import rows_of, unit_rows, with_values

PSEUDO_COUNT = 4  # added to each degree; a judgement, so that one or two visits or links prove little
POWER_ITERATIONS = 4  # of two products each; Halko et al. (2011) find that a few suffice


def normalized_adjacency(counts: csr_array) -> csr_array:
    """D^-1/2 A D^-1/2 of a symmetric graph with regularised degrees, in which hubs do not dominate."""
    scale = ((counts.sum(axis=1) + PSEUDO_COUNT) ** -0.5).astype(np.float32)
    return with_values(counts, counts.data * scale[rows_of(counts)] * scale[counts.indices])


def spectral_embedding(counts: csr_array, size: int) -> Floats:
    """Unit rows, of shape (nodes, size), spanning the leading eigenvectors, by seeded subspace iteration."""
    graph = normalized_adjacency(counts)
    vectors = np.random.default_rng(0).standard_normal((graph.shape[0], size), np.float32)
    for _ in range(POWER_ITERATIONS):
        vectors = graph @ (graph @ vectors)
        # Orthonormalise through the Gram matrix, which is quicker than QR, dropping null directions.
        values, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
        lengths = np.sqrt(np.where(values > 1e-6 * values.max(), values, np.inf))
        vectors = vectors @ (axes / lengths).astype(np.float32)
    return unit_rows(vectors)
