"""The ensemble's parts, each against a planted answer or a slower peer."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from pagekin._utils.sparse import one_hot, unit_rows
from pagekin.classify.ensemble import svm, term_weights
from pagekin.classify.ensemble.reranker import Reranker
from pagekin.classify.ensemble.stacking import Stacker, softmax


def test_the_solver_agrees_with_liblinear_on_the_scaled_matrix(monkeypatch):
    monkeypatch.setattr(svm, "MAX_PASSES", 30)
    chance, truth = np.random.default_rng(0), np.arange(200) % 4
    present = chance.random((200, 48)) < np.where(np.arange(48) % 4 == truth[:, None], 0.3, 0.12)
    matrix = unit_rows(sparse.csr_array(present, dtype=np.float32))
    counts = term_weights.class_counts(matrix, one_hot(truth))
    weights, intercepts = svm.fit_svm(matrix, one_hot(truth), one_hot(np.arange(4)), counts)

    inside, everywhere = counts.toarray()[:, 0], counts.sum(axis=1)
    share, prior = inside.sum() / everywhere.sum(), 4 * svm.SMOOTHING
    ratio = (inside / share + prior) / ((everywhere - inside) / (1 - share) + prior)
    scale = abs(np.log(ratio)) + svm.MIN_SCALE
    scaled = matrix.toarray() * np.sqrt(scale / np.average(scale, weights=everywhere))
    peer = LinearSVC(C=svm.COST, intercept_scaling=svm.INTERCEPT_SCALE**0.5).fit(scaled, truth == 0)
    assert matrix @ weights[:, 0] + intercepts[0] == pytest.approx(peer.decision_function(scaled), abs=0.01)


def scores_of_two_specialists(count, seed):
    """Each scorer is right about half of the documents, and is then sure. On the rest it is mildly wrong."""
    chance = np.random.default_rng(seed)
    truth, wrong = chance.integers(5, size=(2, count))
    first = chance.random((count, 1)) < 0.5
    right, misled = np.eye(5)[truth], np.eye(5)[wrong]
    noise = chance.normal(0, 0.1, (2, count, 5))
    tables = np.where(first, right, 2 * misled), np.where(first, 2 * misled, right)
    return dict(zip(("margins", "shares"), (np.array(tables) + noise).astype(np.float32), strict=True)), truth


def test_the_reranker_learns_when_to_believe_a_scorer():
    held, truth = scores_of_two_specialists(1200, 0)
    stacker = Stacker.learn(held, one_hot(truth), {"margins": 1, "shares": 1})
    reranker = Reranker.learn(stacker.probabilities(held), held, one_hot(truth))
    new, truth = scores_of_two_specialists(500, 1)
    stacked = stacker.probabilities(new)
    reranked = reranker.rerank(stacked, new)
    assert (stacked.argmax(axis=1) == truth).mean() < 0.4 < 0.9 < (reranked.argmax(axis=1) == truth).mean()
    assert reranked.sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_no_reranker_is_kept_where_the_stacker_is_right_already():
    chance = np.random.default_rng(0)
    logits = chance.normal(0, 2, (1200, 5)).astype(np.float32)
    truth = (logits + chance.gumbel(size=logits.shape)).argmax(axis=1)
    assert Reranker.learn(softmax(logits), {"margins": logits, "shares": logits}, one_hot(truth)) is None


def test_pruning_keeps_the_weights_that_matter_most():
    weights = np.array([[0.1, -3.0], [0.5, 0.0], [1.0, 0.01]], np.float32)
    kept = term_weights.pruned(weights, np.array([1, 100, 1]), 2).toarray()
    assert kept.tolist() == [[0, -3.0], [0.5, 0], [0, 0]]
