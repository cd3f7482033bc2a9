"""The scorer of sentence vectors: linear discriminant analysis with a shrunken covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import Matrix, normalize_rows, rows_of
from pagekin.io.serialize import stored

# The covariance starts as if from this many documents a dimension of spherical noise, so that with few
# examples the scorer is the nearest class mean. A judgement: the estimate needs more documents than that.
PRIOR_DOCUMENTS = 2.0
MOST_DOCUMENTS = 50_000  # ample for a covariance of a few hundred dimensions


@stored("Discriminant", "weights intercepts")
@dataclass(frozen=True)
class Discriminant:
    weights: Floats  # (dimensions, classes)
    intercepts: Floats  # (classes,)

    @classmethod
    def learn(cls, vectors: Floats, targets: Matrix) -> Self:
        """From (documents, dimensions) unit vectors and (documents, classes) targets."""
        means, dimensions = normalize_rows(targets.T.tocsr()) @ vectors, vectors.shape[1]
        residuals = vectors[rows_of(targets)[:MOST_DOCUMENTS]] - means[targets.indices[:MOST_DOCUMENTS]]
        prior = PRIOR_DOCUMENTS * np.eye(dimensions, dtype=np.float32)
        covariance = (residuals.T @ residuals + prior) / (len(residuals) / dimensions + PRIOR_DOCUMENTS)
        centre = means.mean(axis=0)
        weights = np.linalg.solve(covariance, (means - centre).T)
        # The mean of few examples is long by its noise, which would count against a small class.
        weights /= np.sqrt(np.einsum("dc,cd->c", weights, means - centre)) + 1e-6
        return cls(weights, -centre @ weights)

    def scores(self, vectors: Floats) -> Floats:
        return vectors @ self.weights + self.intercepts
