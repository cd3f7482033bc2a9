"""Consensus Louvain on planted graphs, fresh and from previous labels."""

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from pagekin.cluster.graph.consensus import consensus_louvain
from pagekin.cluster.graph.layers import Graph, symmetric
from pagekin.content.seeds import draw


def planted(groups, seed=0, inside=0.4, between=0.02):
    """A stochastic block model. An edge depends only on its two nodes' numbers, so graphs can grow."""
    chance = np.random.default_rng(seed).random((400, 400))[: len(groups), : len(groups)]
    edges = np.triu(chance < np.where(groups[:, None] == groups, inside, between), 1)
    seeds = draw(np.arange(len(groups), dtype=np.uint64), 0)
    return Graph.of(seeds, symmetric(sparse.csr_array(edges.astype(np.float32))))


def test_modularity_follows_the_formula():
    groups = np.arange(30, dtype=np.int32) % 3
    graph = planted(groups)
    a = graph.weights.toarray()
    surplus = a - 1.5 * np.outer(a.sum(axis=0), a.sum(axis=0)) / a.sum()
    assert np.isclose(graph.modularity(groups, 1.5), surplus[groups[:, None] == groups].sum(), rtol=1e-5)


def test_previous_labels_hold_where_the_evidence_is_even():
    """A ring can be cut anywhere, so only the previous labels can say where."""
    ring = sum(np.roll(np.eye(60, dtype=np.float32), step, axis=1) for step in (1, 2, 3))
    graph = Graph.of(draw(np.arange(60, dtype=np.uint64), 0), symmetric(sparse.csr_array(ring)))
    for shift in (0, 5):
        previous = np.roll(np.arange(60, dtype=np.int32) // 12, shift)
        assert adjusted_rand_score(previous, consensus_louvain(graph, 1, previous)) == 1


def test_previous_labels_give_way_to_clear_evidence():
    groups = np.arange(120, dtype=np.int32) % 6
    previous = np.where(groups == 1, 0, groups)  # two are merged,
    previous[(groups == 2) & (np.arange(120) < 60)] = 1  # one is split,
    previous[3] = 4  # and a node is misplaced
    assert adjusted_rand_score(groups, consensus_louvain(planted(groups), 1.5, previous)) > 0.98


def test_thirty_nights_of_small_edits_end_no_worse_than_a_fresh_run():
    """Each night a node changes its subject, and a new subject gains one."""
    groups, labels = np.arange(100) % 5, None
    for night in range(30):
        groups = np.append(groups, 5)
        groups[night] = (groups[night] + 1) % 5
        labels = consensus_louvain(planted(groups), 1.5, None if labels is None else np.append(labels, -1))
    fresh = consensus_louvain(planted(groups), 1.5)
    assert adjusted_rand_score(groups, labels) >= adjusted_rand_score(groups, fresh) > 0.95
