"""A small neural ranker that starts from given weights, and leaves them as far as a site's data allow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints
from pagekin.io.serialize import stored

# Given the scores of some examples and those examples' numbers, the loss's slope at each score.
Slope = Callable[[Floats, Ints], Floats]

HIDDEN_UNITS = 32
BATCH_ROWS = 2048
EPOCHS = 8
MIN_UPDATES = 100
LEARNING_RATE = 0.03


@stored("Ranker", "linear hidden bias output")
@dataclass(frozen=True)
class Ranker:
    """score = features · `linear` + relu(features · `hidden` + `bias`) · `output`."""

    linear: Floats
    hidden: Floats
    bias: Floats
    output: Floats

    @classmethod
    def of(cls, weights: list[float]) -> "Ranker":
        """The ranker that only sums features with these weights."""
        none = np.zeros(0, np.float32)
        return cls(np.array(weights, np.float32), np.zeros((len(weights), 0), np.float32), none, none)

    def score(self, features: NDArray[np.floating[Any]]) -> Floats:
        units = features @ self.hidden
        units += self.bias
        return features @ self.linear + np.maximum(units, 0, out=units) @ self.output

    def fitted(self, examples: Floats, slope: Slope, belief: float, seed: int = 0) -> "Ranker":
        """Add a learned correction to the linear weights. `examples` is examples × rows × features.

        `belief` is how many examples' worth of trust holds the correction at nothing.
        """
        from threadpoolctl import threadpool_limits

        count, rows, width = examples.shape
        flat = examples.reshape(-1, width)
        sample = flat[:: 1 + len(flat) // 20_000]
        mean, spread = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.1)
        # One thread is quicker on matrices this small, and gives the same sums on every machine.
        with threadpool_limits(1, "blas"):
            start = (flat @ self.linear).reshape(count, rows)
            # The last column, of ones, carries the biases.
            scaled = np.ones((count, rows, width + 1), np.float32)
            np.subtract(examples, mean, out=scaled[..., :-1])
            scaled[..., :-1] /= spread
            linear, hidden, output = _descend(scaled, start, slope, belief, seed)
        weights = hidden[:-1] / spread[:, None]
        bias = hidden[-1] - mean @ weights
        # A unit that is always on carries the linear part's constant.
        constant = linear[-1] - (mean / spread) @ linear[:-1]
        return replace(
            self,
            linear=self.linear + linear[:-1] / spread,
            hidden=np.pad(weights, ((0, 0), (0, 1))),
            bias=np.append(bias, np.float32(1)),
            output=np.append(output, constant),
        )


def _descend(examples: Floats, start: Floats, slope: Slope, belief: float, seed: int) -> list[Floats]:
    """Adam with a falling rate, on the mean loss plus a pull toward no correction."""
    count, rows, width = examples.shape
    random = np.random.default_rng(seed)
    hidden = random.standard_normal((width, HIDDEN_UNITS), np.float32) * np.float32(width**-0.5)
    linear, output = np.zeros(width, np.float32), np.zeros(HIDDEN_UNITS, np.float32)
    weights = [linear, hidden, output]
    speeds, sizes = [0 * w for w in weights], [0 * w for w in weights]
    size = min(count, BATCH_ROWS // rows)
    updates = max(EPOCHS * count // size, MIN_UPDATES)
    order = np.concatenate([random.permutation(count) for _ in range(updates * size // count + 1)])
    for update in range(1, updates + 1):
        chosen = order[(update - 1) * size : update * size]
        features = examples[chosen].reshape(-1, width)
        units = features @ hidden
        np.maximum(units, 0, out=units)
        scores = start[chosen] + (features @ linear + units @ output).reshape(size, rows)
        error = slope(scores, chosen).ravel() / size
        gradients = [error @ features, (features.T @ ((units > 0) * error[:, None])) * output, error @ units]
        rate = LEARNING_RATE * (1 - update / (updates + 1)) * (1 - 0.99**update) ** 0.5 / (1 - 0.9**update)
        for weight, gradient, speed, square in zip(weights, gradients, speeds, sizes, strict=True):
            gradient += belief / count * weight
            speed += 0.1 * (gradient - speed)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * speed / (np.sqrt(square) + 1e-6)
            # Weights that decay to denormal numbers would slow every product a hundredfold.
            weight[np.abs(weight) < 1e-8] = 0
    return weights
