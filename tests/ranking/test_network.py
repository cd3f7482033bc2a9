import numpy as np

from pagekin.ranking.network import Ranker


def fit(features, wanted, prior, l2):
    return Ranker.of(prior).fitted(features[:, None], lambda scores, at: scores - wanted[at, None], l2)


def test_enough_examples_overrule_the_prior_with_a_curve():
    features = (np.random.default_rng(0).standard_normal((20_000, 2)) * 3 + 5).astype(np.float32)
    wanted = np.abs(features[:, 0] - 5) - features[:, 1] + 2
    assert np.abs(fit(features, wanted, [0, 1], 1).score(features) - wanted).mean() < 0.3


def test_a_few_examples_barely_move_a_strongly_regularised_prior():
    features = np.random.default_rng(0).standard_normal((5, 2)).astype(np.float32)
    scores = fit(features, -features[:, 0], [1, 0], 1000).score(features)
    assert np.allclose(scores, features[:, 0], atol=0.1)
