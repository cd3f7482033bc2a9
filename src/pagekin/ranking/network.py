"""A linear prior plus a residual one-hidden-layer perceptron, fitted by Adam to any loss.

L2 regularisation holds the residual at zero, so a site with little data keeps the prior's ranking.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints
from pagekin.io.serialize import stored

# From a minibatch's scores, of shape (examples, rows), and its examples' indices: d loss / d score.
LossGradient = Callable[[Floats, Ints], Floats]

# Chosen on Wikispeedia's next clicks, where a wider network changed the hit rate by under 0.005.
HIDDEN_UNITS, BATCH_ROWS, EPOCHS, LEARNING_RATE = 32, 2048, 8, 0.03
MIN_UPDATES = 100  # a judgement: a few small epochs would end before Adam had moved far
BETA_1, BETA_2, EPSILON = 0.9, 0.99, 1e-6  # Adam's, with a short memory for a run of some hundred updates
SCALING_ROWS = 20_000  # enough to estimate each feature's mean and standard deviation
MIN_SCALE = 0.1  # added to each standard deviation, so that a nearly constant feature is not magnified


@stored("Ranker", "linear hidden bias output")
@dataclass(frozen=True)
class Ranker:
    """score = features @ linear + relu(features @ hidden + bias) @ output."""

    linear: Floats  # (features,)
    hidden: Floats  # (features, units)
    bias: Floats  # (units,)
    output: Floats  # (units,)

    @classmethod
    def of(cls, weights: Iterable[float]) -> Self:
        """A linear ranker, with no hidden units."""
        linear, none = np.fromiter(weights, np.float32), np.zeros(0, np.float32)
        return cls(linear, np.zeros((len(linear), 0), np.float32), none, none)

    def score(self, features: NDArray[np.floating]) -> Floats:
        """A score for each row of `features`, in their precision."""
        units = features @ self.hidden
        units += self.bias
        return features @ self.linear + np.maximum(units, 0, out=units) @ self.output

    def fitted(self, examples: Floats, gradient: LossGradient, l2: float, seed: int = 0) -> Self:
        """This linear ranker plus a learned residual.

        Args:
            examples: Of shape (examples, rows, features). A listwise loss has several rows in an example.
            l2: The penalty on the residual's weights, against the loss summed over the examples.
        """
        from threadpoolctl import threadpool_limits

        count, rows, width = examples.shape
        flat = examples.reshape(-1, width)
        sample = flat[:: 1 + len(flat) // SCALING_ROWS]
        mean, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(MIN_SCALE)
        # One thread is quicker on matrices this small, and gives the same sums on every machine.
        with threadpool_limits(1, "blas"):
            prior_scores = (flat @ self.linear).reshape(count, rows)
            standardized = np.ones((count, rows, width + 1), np.float32)  # the last column carries the biases
            np.subtract(examples, mean, out=standardized[..., :-1])
            standardized[..., :-1] /= scale
            linear, hidden, output = _adam(standardized, prior_scores, gradient, l2, seed)
        # Fold the standardisation into the weights. A unit that is always on carries the intercept.
        weights = hidden[:-1] / scale[:, None]
        intercept = linear[-1] - (mean / scale) @ linear[:-1]
        return replace(
            self,
            linear=self.linear + linear[:-1] / scale,
            hidden=np.pad(weights, ((0, 0), (0, 1))),
            bias=np.append(hidden[-1] - mean @ weights, np.float32(1)),
            output=np.append(output, intercept),
        )


def _adam(
    examples: Floats, prior_scores: Floats, loss_gradient: LossGradient, l2: float, seed: int
) -> list[Floats]:
    """The residual's linear, hidden and output weights, by Adam (Kingma and Ba, 2015) with linear decay."""
    count, rows, width = examples.shape
    random = np.random.default_rng(seed)
    hidden = random.standard_normal((width, HIDDEN_UNITS), np.float32) * np.float32(width**-0.5)
    linear, output = np.zeros(width, np.float32), np.zeros(HIDDEN_UNITS, np.float32)
    weights = [linear, hidden, output]
    first_moments, second_moments = [0 * w for w in weights], [0 * w for w in weights]
    size = min(count, BATCH_ROWS // rows)
    updates = max(EPOCHS * count // size, MIN_UPDATES)
    order = np.concatenate([random.permutation(count) for _ in range(updates * size // count + 1)])
    for update in range(1, updates + 1):
        batch = order[(update - 1) * size : update * size]
        features = examples.take(batch, axis=0).reshape(-1, width)
        units = features @ hidden
        np.maximum(units, 0, out=units)
        scores = prior_scores[batch] + (features @ linear + units @ output).reshape(size, rows)
        error = loss_gradient(scores, batch).ravel() / size
        gradients = [error @ features, (features.T @ ((units > 0) * error[:, None])) * output, error @ units]
        bias_correction = (1 - BETA_2**update) ** 0.5 / (1 - BETA_1**update)
        rate = LEARNING_RATE * (1 - update / (updates + 1)) * bias_correction
        for weight, gradient, first_moment, second_moment in zip(
            weights, gradients, first_moments, second_moments, strict=True
        ):
            gradient += l2 / count * weight
            first_moment += (1 - BETA_1) * (gradient - first_moment)
            second_moment += (1 - BETA_2) * (gradient**2 - second_moment)
            weight -= rate * first_moment / (np.sqrt(second_moment) + EPSILON)
            # Weights that decay to denormal numbers would slow every product a hundredfold.
            weight[np.abs(weight) < 1e-8] = 0
    return weights
