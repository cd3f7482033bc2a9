"""A reranker: a small network that corrects the stacker among each document's likeliest classes.

A weighted sum cannot tell when a scorer is to be believed. The network sees how each scorer ranks
a candidate, not the document's words, so a few hundred weights serve any number of classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.sparse import Matrix, rows_of
from pagekin.classify.ensemble.stacking import minimize, softmax
from pagekin.io.serialize import stored

# Chosen on the training parts of WebKB, 20 Newsgroups and ODP. Saved models depend on the first three.
CANDIDATES = 3
HIDDEN = 12
NAMED_CLASSES = 10  # with this few classes, the network is also told which each candidate is
L2 = 3.0
STEPS = 80
MIN_DOCUMENTS = 1_000  # a judgement: a few for each weight
MIN_MISTAKES = 50  # a judgement: fewer show no pattern, and a third of them cannot check one
_TINY = 1e-12


@stored("Referee", "centre spread weights")
@dataclass(frozen=True)
class Reranker:
    """Signals are standardised by `centre` and `spread`; `weights` are the two layers', end to end."""

    centre: Floats
    spread: Floats
    weights: Floats

    @classmethod
    def learn(cls, probabilities: Floats, scores: Mapping[str, Floats], targets: Matrix) -> Self | None:
        """Learn from held-out documents, or give None if it does no better on a third kept back."""
        if targets.shape[0] < MIN_DOCUMENTS:
            return None
        top, odds = _candidates(probabilities)
        signals, rows = _signals(top, probabilities, scores), rows_of(targets)
        centre, spread = signals.mean(axis=(0, 1)), signals.std(axis=(0, 1)) + np.float32(1e-3)
        inputs, odds = _inputs(signals, centre, spread, top, probabilities.shape[1])[rows], odds[rows]
        hits = top[rows] == targets.indices[:, None]
        right = np.column_stack([hits, np.ones(len(rows), np.bool_)]).argmax(axis=1)
        if np.count_nonzero(right) < MIN_MISTAKES:
            return None

        kept = rows % 3 == 0
        start = np.random.RandomState(0).normal(0, 0.2, (inputs.shape[2] + 1) * HIDDEN)
        trial = minimize(partial(_loss, inputs[~kept], odds[~kept], right[~kept], L2), start, STEPS)
        check = partial(_loss, inputs[kept], odds[kept], right[kept], 0)
        if check(trial)[0] >= check(0 * trial)[0]:
            return None
        return cls(centre, spread, minimize(partial(_loss, inputs, odds, right, L2), trial, STEPS // 2))

    def rerank(self, probabilities: Floats, scores: Mapping[str, Floats]) -> Floats:
        """Corrected (documents, classes) probabilities."""
        top, odds = _candidates(probabilities)
        signals = _signals(top, probabilities, scores)
        inputs = _inputs(signals, self.centre, self.spread, top, probabilities.shape[1])
        shares = _forward(self.weights, inputs, odds)[1]
        corrected = probabilities * (shares[:, -1:] / np.exp(odds[:, -1:]))
        np.put_along_axis(corrected, top, shares[:, :-1], axis=1)
        return corrected


def _candidates(probabilities: Floats) -> tuple[Ints, Floats]:
    """The likeliest classes, and the log probability of each and then of all the rest."""
    rest, rows, top = probabilities.copy(), np.arange(len(probabilities)), []
    for _ in range(min(CANDIDATES, rest.shape[1])):
        top.append(rest.argmax(axis=1))
        rest[rows, top[-1]] = -1
    chosen = np.column_stack(top)
    shares = np.column_stack([np.take_along_axis(probabilities, chosen, axis=1), rest.clip(0).sum(axis=1)])
    return chosen, np.log(shares + np.float32(_TINY))


def _signals(top: Ints, probabilities: Floats, scores: Mapping[str, Floats]) -> Floats:
    """What the stacker and the scorers say, of shape (documents, candidates, signals)."""

    def of(table: Floats) -> Floats:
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


def _inputs(signals: Floats, centre: Floats, spread: Floats, top: Ints, classes: int) -> Floats:
    parts = [(signals - centre) / spread, np.ones((*top.shape, 1))]
    if classes <= NAMED_CLASSES:
        own = np.eye(classes)[top]
        parts += [own, own.sum(axis=1, keepdims=True) - own]
    return np.concatenate(parts, axis=2, dtype=np.float32)


def _forward(weights: Floats, inputs: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """The hidden layer, and the corrected probability of each candidate and of the rest."""
    layers = weights.astype(np.float32).reshape(-1, HIDDEN)
    hidden = np.tanh(inputs.reshape(-1, inputs.shape[2]) @ layers[:-1])
    corrections = (hidden @ layers[-1]).reshape(inputs.shape[:2])
    return hidden, softmax(odds + np.pad(corrections, ((0, 0), (0, 1))))


def _loss(inputs: Floats, odds: Floats, right: Ints, l2: float, weights: Array) -> tuple[float, Array]:
    """The mean penalised log loss, and its gradient by backpropagation."""
    hidden, errors = _forward(weights, inputs, odds)
    rows = np.arange(len(right))
    loss = l2 * weights @ weights / 2 - np.log(errors[rows, right] + _TINY).sum(dtype=float)
    errors[rows, right] -= 1
    errors = errors[:, :-1].ravel()
    inner = inputs.reshape(-1, inputs.shape[2]).T @ ((1 - hidden**2) * errors[:, None]) * weights[-HIDDEN:]
    return loss / len(right), (np.append(inner, errors @ hidden) + l2 * weights) / len(right)
