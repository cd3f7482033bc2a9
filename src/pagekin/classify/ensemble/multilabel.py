"""Where documents have several labels: the probability that each class applies, whatever else does."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pagekin._utils.arrays import Array, Floats
from pagekin._utils.sparse import Matrix
from pagekin.classify.ensemble.stacking import STEPS, minimize
from pagekin.io.serialize import stored

# For each of `_inputs`. A judgement: with nothing held out, a class applies if it is near the best.
PRIOR = np.array([2.0, 0.0, 1.0, 0.0, 1.0])
L2 = 0.5  # a judgement: a few dozen documents overrule the prior


@stored("Relevance", "weights")
@dataclass(frozen=True)
class Relevance:
    """Binary relevance by one logistic regression that all classes share, so a rare class needs no more."""

    weights: Floats

    @classmethod
    def learn(cls, probabilities: Floats, margins: Floats, targets: Matrix) -> Self:
        """From held-out documents' softmax `probabilities` and SVM `margins`, all (documents, classes)."""
        inputs, truth = _inputs(probabilities, margins).reshape(-1, len(PRIOR)), targets.toarray().ravel()

        def loss(weights: Array) -> tuple[float, Array]:
            logits = inputs @ weights.astype(np.float32)
            value = (np.logaddexp(0, logits) - truth * logits).sum(dtype=float)
            gradient = (_sigmoid(logits) - truth) @ inputs
            return value + L2 * ((weights - PRIOR) ** 2).sum() / 2, gradient + L2 * (weights - PRIOR)

        return cls(minimize(loss, PRIOR, STEPS).astype(np.float32))

    def probabilities(self, probabilities: Floats, margins: Floats) -> Floats:
        return _sigmoid(_inputs(probabilities, margins) @ self.weights)


def _sigmoid(logits: Floats) -> Floats:
    return (1 + np.tanh(logits / 2)) / 2  # importing SciPy's would slow every `classify`


def _inputs(probabilities: Floats, margins: Floats) -> Floats:
    """(documents, classes, 5): the margin, logit p, log p less the best's, being the best, and 1."""
    logs = np.log(probabilities + np.float32(1e-9))
    behind = logs - logs.max(axis=1, keepdims=True)
    odds = logs - np.log(1 - probabilities.clip(max=1) + np.float32(1e-6))
    return np.stack([margins, odds, behind, behind == 0, np.ones_like(logs)], axis=2, dtype=np.float32)
