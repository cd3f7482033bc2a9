"""Fuzzy memberships, computed after the clusters are found."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.sparse import inverse, keep, normalize_rows, one_hot, row_max, rows_of, top_per_row
from pagekin.cluster.graph.layers import Graph
from pagekin.cluster.labels import Labels

# A judgement: smaller or further memberships tell a reader nothing, and would fill memberships.csv.
LEAST_MEMBERSHIP = 0.05
MOST_MEMBERSHIPS = 5
RUNNER_UP = 0.999  # the most that another cluster may have, as a share of the node's own


def graph_memberships(graph: Graph, labels: Labels) -> csr_array:
    """Memberships that follow the weight between node and cluster, times the root of its ratio to chance."""
    members = one_hot(labels)
    ties = (graph.weights @ members).astype(np.float64)
    totals = members.T @ graph.null_factors
    expected = (graph.null_factors[rows_of(ties)] * totals[ties.indices]).sum(axis=1)
    ties.data *= np.sqrt(ties.data * inverse(expected))
    return as_memberships(ties, labels)


def as_memberships(scores: csr_array, labels: Labels) -> csr_array:
    """`scores` (nodes, clusters) as a few shares that sum to 1, of which the node's own cluster has most.

    A node in no cluster gets an empty row.
    """
    own, scores = one_hot(labels), keep(scores, labels[rows_of(scores)] >= 0)
    scores = csr_array((scores.data, scores.indices, scores.indptr), own.shape)  # series add columns
    scores.data *= RUNNER_UP * inverse(row_max(scores))[rows_of(scores)]
    shares = normalize_rows(top_per_row(scores.maximum(own), MOST_MEMBERSHIPS))
    return normalize_rows(keep(shares, shares.data >= LEAST_MEMBERSHIP)).astype(np.float32)
