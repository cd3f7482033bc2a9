"""Blend several experts' scores into calibrated probabilities, by how they did on held-out documents."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import optimize

from pagekin.text.tokens import Ints

# How firmly a weight keeps to its prior, and a class's bias to 0. A hundred documents overrule either.
WEIGHT_FIRMNESS = 4.0
BIAS_FIRMNESS = 8.0


def fit_blend(
    held: Mapping[str, Any], seen: Mapping[str, Any], truth: Ints, priors: Mapping[str, float]
) -> tuple[dict[str, float], Any]:
    """Each expert's weight (0 if it does not help) and each class's bias, for a softmax of their sum.

    Args:
        held: Each expert's documents × classes scores for documents that it did not learn from.
        seen: The same for some that it did. These only set the scale when few or none are held out.
        truth: The classes of the held-out documents.
        priors: What each expert's weight tends to be, for scores of unit spread.
    """
    spreads = np.array(
        [np.sqrt(_spread(seen[name]) * max(_spread(held[name]), _spread(seen[name]) / 10)) for name in held]
    )
    spreads[spreads < 1e-6] = np.inf
    prior = np.array([priors[name] for name in held])
    weights, bias = prior, np.zeros(next(iter(seen.values())).shape[1], np.float32)
    # A class that is never held out would only ever be seen losing.
    tested, truth = np.unique(truth, return_inverse=True)
    if len(tested) > 1:
        scores = (
            np.stack([_centred(one[:, tested]) for one in held.values()])
            / spreads.astype(np.float32)[:, None, None]
        )
        start = np.append(prior, bias[tested])
        firmness = np.repeat([WEIGHT_FIRMNESS, BIAS_FIRMNESS], [len(prior), len(tested)])
        # Steps in a bias touch one class's documents, and steps in a weight touch them all.
        units = np.repeat([1, np.sqrt(len(tested))], [len(prior), len(tested)])
        bounds = [(0, None)] * len(prior) + [(None, None)] * len(tested)
        found = optimize.minimize(
            _loss,
            start,
            (units, scores, truth, start, firmness),
            "L-BFGS-B",
            jac=True,
            bounds=bounds,
            tol=1e-5,
        )
        weights, bias[tested] = np.split(found.x * units, [len(prior)])
    return dict(zip(held, (weights / spreads).tolist(), strict=True)), bias


def softmax(scores: Any) -> Any:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _loss(steps: Any, units: Any, scores: Any, truth: Ints, start: Any, firmness: Any) -> tuple[float, Any]:
    """The penalised log loss for each document, and its gradient."""
    values, rows = steps * units, np.arange(len(truth))
    weights, bias = np.split(values.astype(np.float32), [len(scores)])
    # Unlike BLAS, einsum sums in one order whatever the number of threads.
    errors = softmax(np.einsum("e,edc->dc", weights, scores) + bias)
    loss = (
        -np.log(np.maximum(errors[rows, truth], 1e-30)).sum(dtype=float)
        + firmness @ (values - start) ** 2 / 2
    )
    errors[rows, truth] -= 1
    slopes = np.append(np.einsum("edc,dc->ed", scores, errors).sum(axis=1), errors.sum(axis=0))
    return loss / len(truth), (slopes + firmness * (values - start)) * units / len(truth)


def _centred(scores: Any) -> Any:
    return (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)


def _spread(scores: Any) -> float:
    return float(_centred(scores).std()) if len(scores) else 0.0
