"""Coarser and finer clusters, and the merging of those that nothing tells apart."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pagekin._utils.sparse import inverse, keep, one_hot, paired_dots, row_argmax, rows_of, top_per_row
from pagekin.cluster.graph.layers import Graph, Labels, resolution_for
from pagekin.cluster.graph.louvain import agglomerate, drop_small, renumbered

FEWEST_TO_SPLIT = 12
SMALLEST_PART = 4
SAME_WORDS = 0.9  # likeness between two clusters' pages, as a share of that within each
OWN_VISITORS = 0.5  # steps between two clusters, as a share of chance, under which use parts them


def coarser(graph: Graph, labels: Labels) -> Labels:
    """Each cluster's group. There are about as many groups as the root of twice the clusters."""
    between, resolution = graph.grouped(labels), resolution_for(graph.placed)
    wanted, tries = (2 * len(between.pull)) ** 0.5, []
    for step in range(1, 9):
        tries.append(agglomerate(between, resolution * 0.7**step))
        if tries[-1].max(initial=0) + 1 <= wanted:
            break
    return min(tries, key=lambda groups: abs(np.log((groups.max(initial=0) + 1) / max(wanted, 1))))


def finer(graph: Graph, labels: Labels, terms: Any, use: Any) -> Labels:
    """Each page's part of its cluster."""
    large = np.append(np.bincount(labels[labels >= 0]) >= FEWEST_TO_SPLIT, False)[labels]
    inside = graph.within(labels)
    parts = merge_alike(inside, drop_small(inside, agglomerate(inside, 1), SMALLEST_PART), terms, use)
    parts = np.where(large, parts, -1)
    # A page in no part joins its cluster's largest. A cluster with no parts is one itself.
    largest = np.append(parents(labels, parts), -1)[labels]
    rest = np.where(largest >= 0, largest, parts.max(initial=-1) + 1 + labels)
    return renumbered(np.where(labels < 0, -1, np.where(parts >= 0, parts, rest)))


def parents(labels: Labels, above: Labels) -> Labels:
    """For each cluster, the one at the level `above` that holds most of it."""
    return row_argmax(one_hot(labels).T.tocsr() @ one_hot(above))


def merge_alike(graph: Graph, labels: Labels, terms: Any, use: Any) -> Labels:
    """Join neighbouring clusters that use the same words, unless visitors keep them apart.

    A graph of nearest neighbours falls into pieces even where all pages are on one subject.
    """
    members = one_hot(labels).T.tocsr()
    pairs = top_per_row(graph.grouped(labels).weights, 5)
    a, b = rows_of(pairs), pairs.indices
    sums, worded = members @ terms, members @ (np.diff(terms.indptr) > 0).astype(np.float32)
    within = np.maximum(sums.power(2).sum(axis=1) - worded, 0) * inverse(worded * (worded - 1))
    between = paired_dots(sums, a, b) * inverse(worded[a] * worded[b])
    alike = (between > 0) & (between >= SAME_WORDS * np.maximum(within[a], within[b]))

    steps = sparse.csr_array(members @ use @ members.T)
    own, shared = steps.diagonal(), steps[a, b] if len(a) else np.zeros(0)
    chance = (own[a] + shared) * (own[b] + shared) * inverse(own[a] + own[b] + 2 * shared)
    parted = (chance >= 5) & (shared < OWN_VISITORS * chance)
    groups = connected_components(keep(pairs, alike & ~parted), directed=False)[1]
    return renumbered(np.append(groups, -1)[labels])
