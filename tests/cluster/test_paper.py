"""Xu and Weng's tables, and the fast code against their formulas written out naively."""

import math
from pathlib import Path

import numpy as np
import pytest

import pagekin
from pagekin.cluster.entropy import cluster_entropy, prune_sessions, session_entropy
from pagekin.cluster.paper import cooccurrence as cooccurrence_module
from pagekin.cluster.paper.card import card, card_step
from pagekin.cluster.paper.cooccurrence import cooccurrence
from pagekin.cluster.paper.similarity import PageDistances, topic_cosine
from pagekin.content.topic_tags import designers_topics

EXAMPLE = Path(__file__).parent / "example"
SESSIONS = [[0, 1, 2, 3, 4], [1, 2, 3, 5], [6, 7, 8, 9]]
INPUT = EXAMPLE / "access.log", EXAMPLE / "pages.jsonl"


@pytest.fixture(scope="module")
def site():
    return pagekin.read_site(*INPUT, pagekin.Settings(all_statuses=True))


@pytest.fixture(scope="module")
def topics(site):
    return designers_topics(site.pages.sort(site.pages["title"].str.slice(1).cast(int))).toarray()


def table(text):
    return np.array([row.split() for row in text.strip().splitlines()], float)


def test_table_2_2(site):
    views = site.views.with_columns(page=site.pages["title"].gather(site.views["page"]))
    found = views.group_by("session", maintain_order=True).agg("page")["page"].to_list()
    assert found == [[f"A{page + 1}" for page in session] for session in SESSIONS]


def test_table_3_1():
    printed = table("""
        1   .11 .11 .11 .11 0   0   0   0   0
        .11 1   .44 .44 .22 .22 0   0   0   0
        .11 .44 1   .44 .22 .22 0   0   0   0
        .11 .44 .44 1   .22 .22 0   0   0   0
        .11 .22 .22 .22 1   0   0   0   0   0
        0   .22 .22 .22 0   1   0   0   0   0
        0   0   0   0   0   0   1   .11 .11 .11
        0   0   0   0   0   0   .11 1   .11 .11
        0   0   0   0   0   0   .11 .11 1   .11
        0   0   0   0   0   0   .11 .11 .11 1""")
    assert cooccurrence(SESSIONS, 10).toarray() == pytest.approx(printed, abs=0.005)


def test_table_3_3(topics):
    printed = table("""
        1   .33 .24 .41 .33 .24 .24 .24 .24 .33
        .33 1   .71 .41 .5  0   0   0   0   0
        .24 .71 1   0   .71 0   0   0   0   0
        .41 .41 0   1   .41 0   0   0   0   0
        .33 .5  .71 .41 1   0   0   0   0   0
        .24 0   0   0   0   1   0   0   1   .71
        .24 0   0   0   0   0   1   1   0   0
        .24 0   0   0   0   0   1   1   0   0
        .24 0   0   0   0   1   0   0   1   .71
        .33 0   0   0   0   .71 0   0   .71 1""")
    assert topic_cosine(topics) == pytest.approx(printed, abs=0.005)


def test_table_4_1(topics):
    entropy = session_entropy(SESSIONS, topics)
    assert entropy == pytest.approx([0.53, 0.17, 0.11], abs=0.005)
    assert prune_sessions(entropy).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("prune", "alpha", "clusters", "entropy"),
    [
        (
            False,
            0,
            [{1, 2, 3, 4, 5, 6}, {7, 8, 9, 10}],
            0.31,
        ),  # the paper prints 0.24, against its own formula
        (False, 0.5, [{1, 2, 3, 4, 5}, {6, 9, 10}, {7, 8}], 0.19),
        (True, 0, [{2, 3, 4, 6}, {7, 8, 9, 10}], 0.14),
        (True, 0.5, [{2, 3, 4}, {6, 9, 10}, {7, 8}], 0.06),
    ],
)
def test_table_4_2(prune, alpha, clusters, entropy):
    settings = pagekin.Settings(method="paper", all_statuses=True, prune=prune, alpha=alpha)
    run = pagekin.analyze(*INPUT, settings=settings)
    titles = run.pages.drop_nulls("cluster").group_by("cluster").agg("title")["title"]
    assert sorted(({int(title[1:]) for title in group} for group in titles), key=min) == clusters
    assert run.clusters["entropy"].mean() == pytest.approx(entropy, abs=0.005)


@pytest.fixture(params=range(3))
def chance(request):
    """Random sessions with revisits, and topic weights that leave one page without any."""
    random = np.random.default_rng(request.param)
    sessions = [random.integers(0, 14, random.integers(1, 9)).tolist() for _ in range(30)]
    topics = random.random((15, 6)) * (random.random((15, 6)) < 0.5)
    topics[3] = 0
    return sessions, topics


def naive_cooccurrence(sessions, n):
    def joint(i, j):
        holding = sum(i in session for session in sessions)
        after = sum(i in session and j in session[session.index(i) + 1 :] for session in sessions)
        return holding / len(sessions) * after / len(sessions)

    return np.array([[1 if i == j else max(joint(i, j), joint(j, i)) for j in range(n)] for i in range(n)])


def naive_entropy(pages, topics):
    means = [sum(topics[page][k] for page in pages) / len(pages) for k in range(topics.shape[1])]
    return sum(-q * math.log(q) for p in means for q in (p, 1 - p) if q > 0) / len(means)


def naive_distances(sessions, topics, alpha):
    def cosine(a, b):
        return a @ b / (np.linalg.norm(a) * np.linalg.norm(b)) if a.any() and b.any() else 0

    p, pages = naive_cooccurrence(sessions, len(topics)), range(len(topics))
    sim = [
        [1 if i == j else (1 - alpha) * p[i, j] + alpha * cosine(topics[i], topics[j]) for j in pages]
        for i in pages
    ]
    return (1 - np.array(sim)) ** 2


def test_cooccurrence_follows_the_formula_in_any_batches(chance, monkeypatch):
    monkeypatch.setattr(cooccurrence_module, "PAIRS_AT_ONCE", 50)
    assert cooccurrence(chance[0], 15).toarray() == pytest.approx(naive_cooccurrence(chance[0], 15))


def test_entropy_follows_the_formula(chance):
    sessions, topics = chance
    assert session_entropy(sessions, topics) == pytest.approx(
        [naive_entropy(one, topics) for one in sessions]
    )
    labels = np.arange(15) % 4 - 1
    expected = [naive_entropy(np.flatnonzero(labels == cluster), topics) for cluster in range(3)]
    assert cluster_entropy(labels, topics) == pytest.approx(expected)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_distances_need_no_matrix(chance, alpha):
    sessions, topics = chance
    distances = PageDistances(cooccurrence(sessions, 15), topics, alpha)
    assert distances @ np.eye(15) == pytest.approx(naive_distances(sessions, topics, alpha))
    assert card(distances) == pytest.approx(card(naive_distances(sessions, topics, alpha)), abs=1e-6)


def test_a_card_step_follows_the_formula():
    random = np.random.default_rng(0)
    points = random.random((9, 2))
    r = ((points[:, None] - points) ** 2).sum(axis=2)
    u = random.dirichlet(np.ones(3), 9).T
    v = [row**2 / (row**2).sum() for row in u]
    d2 = np.array([r @ centre - centre @ r @ centre / 2 for centre in v])
    sizes = u.sum(axis=1)
    eta = 0.7 * (u**2 * d2).sum() / (sizes**2).sum()
    expected = np.zeros((9, 3))
    for k, i in np.ndindex(9, 3):
        mean_size = sum(sizes[j] / d2[j, k] for j in range(3)) / sum(1 / d2[j, k] for j in range(3))
        fcm = 1 / sum(d2[i, k] / d2[j, k] for j in range(3))
        expected[k, i] = min(max(fcm + eta * (sizes[i] - mean_size) / d2[i, k], 0), 1)
    assert card_step(r, u.T, 0.7) == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


def test_like_lengths_are_compared_when_pruning():
    lengths = np.repeat([1, 2, 20], 30)
    entropy = np.concatenate([np.linspace(0, 0.1, 30), np.linspace(0.1, 0.2, 30), np.linspace(0.5, 0.6, 30)])
    assert prune_sessions(entropy, lengths).reshape(3, 30).sum(axis=1).tolist() == [0, 3, 3]
