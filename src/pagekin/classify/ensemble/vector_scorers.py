"""The scorers of sentence vectors: linear discriminant analysis, and a principal subspace for each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import Matrix, normalize_rows, rows_of
from pagekin.io.serialize import stored

# The covariance starts as if from this many documents a dimension of spherical noise, so that with few
# examples the scorer is the nearest class mean. A judgement: the estimate needs more documents than that.
PRIOR_DOCUMENTS = 2.0
MAX_DOCUMENTS = 50_000  # ample for a covariance of a few hundred dimensions
# A class of several subjects has no one mean. Subspaces added a point on the training part of ODP.
RANK = 24
MAX_AXES, SUBSPACE_DOCUMENTS = 2_000, 400  # of all the classes, and of each: they bound size and time


@stored("VectorScorers", "weights intercepts subspaces")
@dataclass(frozen=True)
class VectorScorers:
    weights: Floats  # (dimensions, classes)
    intercepts: Floats  # (classes,)
    subspaces: Floats  # (dimensions, classes, rank)

    @classmethod
    def learn(cls, vectors: Floats, targets: Matrix) -> Self:
        """From (documents, dimensions) unit vectors and (documents, classes) targets."""
        means, dimensions = normalize_rows(targets.T.tocsr()) @ vectors, vectors.shape[1]
        residuals = vectors[rows_of(targets)[:MAX_DOCUMENTS]] - means[targets.indices[:MAX_DOCUMENTS]]
        prior = PRIOR_DOCUMENTS * np.eye(dimensions, dtype=np.float32)
        covariance = (residuals.T @ residuals + prior) / (len(residuals) / dimensions + PRIOR_DOCUMENTS)
        centre = means.mean(axis=0)
        weights = np.linalg.solve(covariance, (means - centre).T)
        # The mean of few examples is long by its noise, which would count against a small class.
        weights /= np.sqrt(np.einsum("dc,cd->c", weights, means - centre)) + 1e-6
        by_class, rank = targets.T.tocsr(), int(np.clip(MAX_AXES // targets.shape[1], 1, RANK))
        members = np.split(by_class.indices, by_class.indptr[1:-1])
        subspaces = [_axes(vectors[rows[:SUBSPACE_DOCUMENTS]], rank) for rows in members]
        return cls(weights, -centre @ weights, np.stack(subspaces, axis=1))

    def scores(self, vectors: Floats) -> dict[str, Floats]:
        """Each scorer's (documents, classes) scores."""
        projections = np.tensordot(vectors, self.subspaces, 1)
        linear = vectors @ self.weights + self.intercepts
        return {"encoder": linear, "encoder subspace": np.square(projections, out=projections).sum(axis=2)}


def _axes(vectors: Floats, rank: int) -> Floats:
    """The leading principal axes, as (dimensions, rank), each shortened if few vectors lie along it."""
    variances, mixes = np.linalg.eigh(vectors @ vectors.T)
    axes = vectors.T @ mixes[:, -rank:] / np.sqrt(variances[-rank:] + 1)
    return np.pad(axes, ((0, 0), (0, rank - axes.shape[1])))
