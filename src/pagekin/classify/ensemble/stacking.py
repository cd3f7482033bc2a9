"""Stacking (Wolpert, 1992): a softmax over the scorers' held-out scores gives calibrated probabilities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.sparse import Matrix, rows_of
from pagekin.io.serialize import stored

# The L2 penalties toward a weight's prior and a bias of 0. A hundred documents overrule either.
# Chosen on the training parts of WebKB, 20 Newsgroups and ODP, with five examples a class.
WEIGHT_L2 = 4.0
BIAS_L2 = 2.0
STEPS = 60  # of L-BFGS, which usually converges sooner
MIN_SCALE = 0.1  # a judgement: scores that spread less are mostly noise, which must not be scaled up


@stored("Blend", "weights bias")
@dataclass(frozen=True)
class Stacker:
    """A softmax over each scorer's scores times its weight (0 if it is no help), plus a bias a class."""

    weights: dict[str, float]
    bias: Floats

    @classmethod
    def learn(
        cls,
        held: Mapping[str, Floats],
        targets: Matrix,
        priors: Mapping[str, float],
        scales: Mapping[str, float] | None = None,
    ) -> Self:
        """Minimise the log loss, with no weight below 0.

        Args:
            held: Each scorer's (documents, classes) scores, for documents that it did not learn from.
            targets: Those documents' classes. One with several counts once for each.
            priors: Each scorer's usual weight, for scores divided by its entry in `scales`.
        """
        divisors = np.array([scales[name] if scales else 1 for name in held], np.float32)
        weights, bias = np.array([priors[name] for name in held]), np.zeros(targets.shape[1], np.float32)
        # A class that is never held out would only ever be seen losing.
        tested, truth = np.unique(targets.indices, return_inverse=True)
        if len(tested) > 1:
            scores = np.stack([_centred(one[rows_of(targets)][:, tested]) for one in held.values()])
            scores /= divisors[:, None, None]
            start, sizes = np.append(weights, bias[tested]), [len(weights), len(tested)]
            l2 = np.repeat([WEIGHT_L2, BIAS_L2], sizes)
            # Preconditioning: a bias touches one class's documents, and a weight touches them all.
            units = np.repeat([1, np.sqrt(len(tested))], sizes)
            bounds = [(0, None)] * len(weights) + [(None, None)] * len(tested)
            found = minimize(lambda at: _loss(at, units, scores, truth, start, l2), start, STEPS, bounds)
            weights, bias[tested] = np.split(found * units, sizes[:1])
        return cls(dict(zip(held, (weights / divisors).tolist(), strict=True)), bias)

    def tempered(self, temperature: float) -> Self:
        """The same ranking, less sure."""
        weights = {name: weight / temperature for name, weight in self.weights.items()}
        return replace(self, weights=weights, bias=self.bias / temperature)

    def logits(self, scores: Mapping[str, Floats]) -> Floats:
        return sum((self.weights[name] * table for name, table in scores.items()), self.bias)

    def probabilities(self, scores: Mapping[str, Floats]) -> Floats:
        return softmax(self.logits(scores))


def score_scale(held: Floats, seen: Floats) -> float:
    """The usual spread of a scorer's scores; infinite if it says nothing, so that it gets no weight.

    Scores for documents that it has `seen` spread too far, but there may be few or none `held` out.
    """
    unseen, known = (float(_centred(scores).std()) if len(scores) else 0.0 for scores in (held, seen))
    return max(np.sqrt(known * max(unseen, known / 10)), MIN_SCALE) if known > 1e-6 else np.inf


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def minimize(
    loss: Callable[[Array], tuple[float, Array]],
    start: Array,
    steps: int,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> Array:
    """L-BFGS on a function that also gives its gradient."""
    from scipy import optimize  # slow to import, and only training needs it

    options = {"maxiter": steps}
    return optimize.minimize(loss, start, (), "L-BFGS-B", True, bounds=bounds, tol=1e-5, options=options).x  # type: ignore[call-overload]


def _loss(
    at: Array, units: Array, scores: Floats, truth: Ints, start: Array, l2: Array
) -> tuple[float, Array]:
    """The mean penalised log loss, and its gradient."""
    values, rows = at * units, np.arange(len(truth))
    weights, bias = np.split(values.astype(np.float32), [len(scores)])
    errors = softmax(np.tensordot(weights, scores, 1) + bias)
    loss = l2 @ (values - start) ** 2 / 2 - np.log(errors[rows, truth] + 1e-30).sum(dtype=float)
    errors[rows, truth] -= 1
    gradient = np.append(np.tensordot(scores, errors, 2), errors.sum(axis=0))
    return loss / len(truth), (gradient + l2 * (values - start)) * units / len(truth)


def _centred(scores: Floats) -> Floats:
    return (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)
