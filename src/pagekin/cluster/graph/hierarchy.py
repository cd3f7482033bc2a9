"""Coarser and finer clusters, and the merging of those that nothing tells apart."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from pagekin._utils.sparse import inverse, keep, one_hot, paired_dots, rows_of, top_per_row
from pagekin.cluster.graph.consensus import consensus_louvain, drop_small
from pagekin.cluster.graph.edge_weights import Evidence
from pagekin.cluster.graph.layers import Graph
from pagekin.cluster.labels import Labels, parents, per_member, renumbered

# All are judgements.
FEWEST_TO_SPLIT = 12  # a reader takes in a smaller cluster at a glance
SMALLEST_PART = 4
KINSHIP = 3  # how many times stronger a tie counts between clusters that were in one group before
MERGE_CANDIDATES = 5  # the most closely tied clusters that each is compared with
SAME_WORDS = 0.9  # the mean cosine between two clusters' pages, as a share of that within each
OWN_VISITORS = 0.5  # steps between two clusters, as a share of chance, under which use parts them
FEWEST_EXPECTED = 5  # steps: the usual least for comparing a count with chance


def coarser(graph: Graph, labels: Labels, previous: Labels | None = None) -> Labels:
    """Each node's group of clusters, by average linkage on the ratio of weight to chance.

    There are as many groups as the root of twice the clusters, or more if some have no tie to the rest.
    """
    between = graph.contracted(labels)
    weights, factors, count = between.weights.toarray(), between.null_factors.copy(), len(between)
    if previous is not None:
        before = parents(labels, previous)
        weights *= np.where((before[:, None] == before) & (before >= 0), KINSHIP, 1)
    groups, tied = np.arange(count), weights.any(axis=1).sum()
    for _ in range(tied - round((2 * tied) ** 0.5)):
        rows, columns = np.nonzero(weights)
        if not len(rows):
            break
        best = (weights[rows, columns] * inverse((factors[rows] * factors[columns]).sum(axis=1))).argmax()
        a, b = rows[best], columns[best]
        groups[groups == b] = a
        factors[a] += factors[b]
        weights[a] = weights[:, a] = weights[a] + weights[b]
        weights[a, a] = weights[b] = weights[:, b] = 0
    return per_member(renumbered(groups), labels)


def finer(graph: Graph, labels: Labels, evidence: Evidence, previous: Labels | None = None) -> Labels:
    """Each node's part of its cluster."""
    large = np.append(np.bincount(labels[labels >= 0]) >= FEWEST_TO_SPLIT, False)[labels]
    inside = graph.within(np.where(large, labels, -1))
    parts = drop_small(inside, consensus_louvain(inside, 1, previous, quick=True), SMALLEST_PART)
    parts = merge_alike(inside, parts, evidence)
    # A node in no part joins its cluster's largest. A cluster with no parts is one itself.
    largest = per_member(parents(labels, parts), labels)
    rest = np.where(largest >= 0, largest, parts.max(initial=-1) + 1 + labels)
    return renumbered(np.where(labels < 0, -1, np.where(parts >= 0, parts, rest)))


def merge_alike(graph: Graph, labels: Labels, evidence: Evidence) -> Labels:
    """Join neighbouring clusters that use the same words, unless visitors keep them apart.

    A graph of nearest neighbours falls into pieces even where all pages are on one subject.
    """
    members, terms = one_hot(labels).T.tocsr(), evidence.content.terms
    pairs = top_per_row(graph.contracted(labels).weights, MERGE_CANDIDATES)
    if not pairs.nnz or not evidence.alpha:
        return labels
    a, b = rows_of(pairs), pairs.indices
    sums, worded = members @ terms, members @ (np.diff(terms.indptr) > 0).astype(np.float32)
    within = np.maximum(sums.power(2).sum(axis=1) - worded, 0) * inverse(worded * (worded - 1))
    between = paired_dots(sums, a, b) * inverse(worded[a] * worded[b])
    alike = (between > 0) & (between >= SAME_WORDS * np.maximum(within[a], within[b]))

    steps = csr_array(members @ evidence.use @ members.T)
    own, shared = steps.diagonal(), steps[a, b]
    expected = (own[a] + shared) * (own[b] + shared) * inverse(own[a] + own[b] + 2 * shared)
    parted = (expected >= FEWEST_EXPECTED) & (shared < OWN_VISITORS * expected)
    groups = connected_components(keep(pairs, alike & ~parted), directed=False)[1]
    return renumbered(per_member(groups, labels))
