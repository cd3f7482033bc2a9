"""A small network that corrects the blend among each document's likeliest classes.

A weighted sum cannot tell when an expert is to be believed. The network sees how each expert ranks
a candidate, not the document's words, so a few hundred numbers serve any number of classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pagekin._utils.arrays import Ints
from pagekin.classify.ensemble.stacking import minimise, softmax
from pagekin.io.serialize import stored

CANDIDATES = 3
HIDDEN = 12
FIRMNESS = 3.0  # the weight of the L2 penalty
STEPS = 80
LEAST_DOCUMENTS = 1_000
# With this few classes there are enough examples to learn which is mistaken for which.
NAMED_CLASSES = 10
_TINY = 1e-12


@stored("Referee", "centre spread weights")
@dataclass(frozen=True)
class Referee:
    """Signals are standardised by `centre` and `spread`; `weights` are the two layers', end to end."""

    centre: Any
    spread: Any
    weights: Any

    @classmethod
    def learn(cls, probabilities: Any, scores: Mapping[str, Any], truth: Ints) -> Self | None:
        """Learn from held-out documents, or give None if it does no better on a third kept back."""
        if len(truth) < LEAST_DOCUMENTS:
            return None
        top, odds = _candidates(probabilities)
        signals = _signals(top, probabilities, scores)
        centre, spread = signals.mean(axis=(0, 1)), signals.std(axis=(0, 1)) + np.float32(1e-3)
        inputs = _inputs(signals, centre, spread, top, probabilities.shape[1])
        right = np.column_stack([top == truth[:, None], np.ones(len(top), np.bool_)]).argmax(axis=1)

        kept = np.arange(len(truth)) % 3 == 0
        start = np.random.RandomState(0).normal(0, 0.2, (inputs.shape[2] + 1) * HIDDEN)
        trial = minimise(_loss, start, (inputs[~kept], odds[~kept], right[~kept], FIRMNESS), STEPS)
        check = (inputs[kept], odds[kept], right[kept], 0)
        if _loss(trial, *check)[0] >= _loss(0 * trial, *check)[0]:
            return None
        return cls(centre, spread, minimise(_loss, trial, (inputs, odds, right, FIRMNESS), STEPS // 2))

    def corrected(self, probabilities: Any, scores: Mapping[str, Any]) -> Any:
        top, odds = _candidates(probabilities)
        inputs = _inputs(
            _signals(top, probabilities, scores), self.centre, self.spread, top, probabilities.shape[1]
        )
        shares = _forward(self.weights, inputs, odds)[1]
        corrected = probabilities * (shares[:, -1:] / np.exp(odds[:, -1:]))
        np.put_along_axis(corrected, top, shares[:, :-1], axis=1)
        return corrected


def _candidates(probabilities: Any) -> tuple[Ints, Any]:
    """The likeliest classes, and the log probability of each and then of all the rest."""
    rest, rows, top = probabilities.copy(), np.arange(len(probabilities)), []
    for _ in range(min(CANDIDATES, rest.shape[1])):
        top.append(rest.argmax(axis=1))
        rest[rows, top[-1]] = -1
    chosen = np.column_stack(top)
    shares = np.column_stack([np.take_along_axis(probabilities, chosen, axis=1), rest.clip(0).sum(axis=1)])
    return chosen, np.log(shares + np.float32(_TINY))


def _signals(top: Ints, probabilities: Any, scores: Mapping[str, Any]) -> Any:
    """Documents × candidates × what the blend and the experts say of each."""

    def of(table: Any) -> Any:
        return np.take_along_axis(table, top, axis=1)

    signals = [
        of(probabilities),
        np.log(of(probabilities) + _TINY),
        of(scores["margins"]),
        of(scores["shares"]),
    ]
    for table in scores.values():
        signals += [
            of(table) - table.max(axis=1, keepdims=True),
            of(table) - table.mean(axis=1, keepdims=True),
        ]
    return np.stack(signals, axis=2, dtype=np.float32)


def _inputs(signals: Any, centre: Any, spread: Any, top: Ints, classes: int) -> Any:
    parts = [(signals - centre) / spread, np.ones((*top.shape, 1))]
    if classes <= NAMED_CLASSES:
        own = np.eye(classes)[top]
        parts += [own, own.sum(axis=1, keepdims=True) - own]
    return np.concatenate(parts, axis=2, dtype=np.float32)


def _forward(weights: Any, inputs: Any, odds: Any) -> tuple[Any, Any]:
    """The hidden layer, and the corrected probability of each candidate and of the rest."""
    layers = weights.astype(np.float32).reshape(-1, HIDDEN)
    hidden = np.tanh(inputs.reshape(-1, inputs.shape[2]) @ layers[:-1])
    corrections = (hidden @ layers[-1]).reshape(inputs.shape[:2])
    return hidden, softmax(odds + np.pad(corrections, ((0, 0), (0, 1))))


def _loss(weights: Any, inputs: Any, odds: Any, right: Ints, firmness: float) -> tuple[float, Any]:
    hidden, errors = _forward(weights, inputs, odds)
    rows = np.arange(len(right))
    loss = firmness * weights @ weights / 2 - np.log(errors[rows, right] + _TINY).sum(dtype=float)
    errors[rows, right] -= 1
    errors = errors[:, :-1].ravel()
    inner = inputs.reshape(-1, inputs.shape[2]).T @ ((1 - hidden**2) * errors[:, None]) * weights[-HIDDEN:]
    return loss / len(right), (np.append(inner, errors @ hidden) + firmness * weights) / len(right)
