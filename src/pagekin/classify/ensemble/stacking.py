"""Blend several experts' scores into calibrated probabilities, by how they did on held-out documents."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pagekin._utils.arrays import Ints
from pagekin.io.serialize import stored

# Each expert's usual weight, for scores of unit spread. It matters only when there are few examples.
PRIORS = {
    "margins": 0.8, "level 1": 0.2, "level 2": 0.2, "ratios": 0.4, "shares": 0.3,
    "spelling ratios": 0.3, "spelling contrasts": 0.2, "wordnet ratios": 0.1, "wordnet contrasts": 0.8,
    "nouns ratios": 0.0, "nouns contrasts": 0.0, "odp ratios": 0.0, "odp contrasts": 0.2,
}  # fmt: skip
# How firmly a weight keeps to its prior, and a class's bias to 0. A hundred documents overrule either.
WEIGHT_FIRMNESS = 4.0
BIAS_FIRMNESS = 8.0
STEPS = 60
# An expert whose scores spread less than this is mostly noise, which must not be scaled up.
LEAST_SCALE = 0.1


@stored("Blend", "weights bias")
@dataclass(frozen=True)
class Blend:
    """A softmax over each expert's scores times its weight (0 if it is no help), plus a bias a class."""

    weights: dict[str, float]
    bias: Any

    @classmethod
    def learn(cls, held: Mapping[str, Any], seen: Mapping[str, Any], truth: Ints) -> Self:
        """Learn from each expert's documents × classes scores.

        Args:
            held: For documents that the experts did not learn from, whose classes are `truth`.
            seen: For some that they did. These set the scale when few or none are held out.
        """
        spreads = np.array([_scale(_spread(held[name]), _spread(seen[name])) for name in held], np.float32)
        weights, bias = (
            np.array([PRIORS[name] for name in held]),
            np.zeros(seen["margins"].shape[1], np.float32),
        )
        # A class that is never held out would only ever be seen losing.
        tested, truth = np.unique(truth, return_inverse=True)
        if len(tested) > 1:
            scores = np.stack([_centred(one[:, tested]) for one in held.values()])
            scores /= spreads[:, None, None]
            start, sizes = np.append(weights, bias[tested]), [len(weights), len(tested)]
            firmness = np.repeat([WEIGHT_FIRMNESS, BIAS_FIRMNESS], sizes)
            # A step in a bias touches one class's documents, and a step in a weight touches them all.
            units = np.repeat([1, np.sqrt(len(tested))], sizes)
            bounds = [(0, None)] * len(weights) + [(None, None)] * len(tested)
            found = minimise(_loss, start, (units, scores, truth, start, firmness), STEPS, bounds)
            weights, bias[tested] = np.split(found * units, sizes[:1])
        return cls(dict(zip(held, (weights / spreads).tolist(), strict=True)), bias)

    def probabilities(self, scores: Mapping[str, Any]) -> Any:
        return softmax(sum(self.weights[name] * table for name, table in scores.items()) + self.bias)


def softmax(scores: Any) -> Any:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def minimise(
    loss: Callable[..., Any], start: Any, given: tuple[Any, ...], steps: int, bounds: Any = None
) -> Any:
    """L-BFGS on a function that also gives its gradient."""
    from scipy import optimize  # slow to import, and only training needs it
    from threadpoolctl import threadpool_limits

    # On several threads BLAS would sum in an order that depends on their number.
    with threadpool_limits(1, "blas"):
        return optimize.minimize(
            loss, start, given, "L-BFGS-B", True, bounds=bounds, tol=1e-5, options={"maxiter": steps}
        ).x


def _loss(steps: Any, units: Any, scores: Any, truth: Ints, start: Any, firmness: Any) -> tuple[float, Any]:
    """The penalised log loss for each document, and its gradient."""
    values, rows = steps * units, np.arange(len(truth))
    weights, bias = np.split(values.astype(np.float32), [len(scores)])
    errors = softmax(np.tensordot(weights, scores, 1) + bias)
    loss = firmness @ (values - start) ** 2 / 2 - np.log(errors[rows, truth] + 1e-30).sum(dtype=float)
    errors[rows, truth] -= 1
    slopes = np.append(np.tensordot(scores, errors, 2), errors.sum(axis=0))
    return loss / len(truth), (slopes + firmness * (values - start)) * units / len(truth)


def _scale(held: float, seen: float) -> float:
    """What to divide an expert's scores by. One that says nothing gets no weight."""
    return max(np.sqrt(seen * max(held, seen / 10)), LEAST_SCALE) if seen > 1e-6 else np.inf


def _centred(scores: Any) -> Any:
    return (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)


def _spread(scores: Any) -> float:
    return float(_centred(scores).std()) if len(scores) else 0.0
