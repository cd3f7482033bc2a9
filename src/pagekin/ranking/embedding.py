"""Spectral embedding of a graph of works."""

import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import Matrix, unit_rows
from pagekin.site.clickstream import DAMPING


def embed(graph: Matrix, size: int) -> Floats:
    """Unit vectors that are close for works that a symmetric graph joins, by seeded subspace iteration."""
    scale = sparse.diags_array(((graph.sum(axis=1) + DAMPING) ** -0.5).astype(np.float32))
    graph = scale @ graph @ scale
    vectors = np.random.default_rng(0).standard_normal((graph.shape[0], size), np.float32)
    for _ in range(4):
        vectors = graph @ (graph @ vectors)
        values, axes = np.linalg.eigh(vectors.T.astype(np.float64) @ vectors)
        lengths = np.sqrt(np.where(values > 1e-6 * values.max(), values, np.inf))
        vectors = vectors @ (axes / lengths).astype(np.float32)
    return unit_rows(vectors)
