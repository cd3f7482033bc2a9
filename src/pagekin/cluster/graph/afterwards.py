"""Works that shape no cluster: hubs and the long tail, which are placed afterwards."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.sparse import normalize_rows, one_hot, row_argmax, row_max, top_per_row
from pagekin.cluster.graph.edge_weights import Evidence
from pagekin.cluster.graph.layers import inner_edges
from pagekin.cluster.labels import Labels, Mask
from pagekin.site.model import Site

# All are judgements.
HUB_VIEWS, HUB_LEAD = 0.04, 5  # a hub has this share of all views, and this many times an even share
HUB_TIES = 2 / 3  # of its ties, that place a hub in a cluster
CLUSTERS_PER_TERM = 3  # a term that is spread over more says little, and would make the votes dense
TAIL_ROUNDS = 3  # steps from a placed work that a vote travels


def busy_hubs(site: Site, labels: Labels, use: csr_array) -> Mask:
    """Works that serve as home pages: they have much of the traffic, and most of it crosses clusters."""
    views = site.works["views"].to_numpy()
    busy = views > max(HUB_VIEWS, HUB_LEAD / len(views)) * views.sum()
    return busy & (inner_edges(use, labels).sum(axis=1) < use.sum(axis=1) / 2)


def with_hubs(labels: Labels, hubs: Mask, evidence: Evidence) -> Labels:
    """`labels`, with each hub in the cluster that holds most of its ties, if one does."""
    rows, labels = np.flatnonzero(hubs & (labels < 0)), labels.copy()
    edges = normalize_rows(evidence.content.neighbours[rows].power(2)) + normalize_rows(evidence.use[rows])
    ties = normalize_rows(edges @ one_hot(labels))
    labels[rows] = np.where(row_max(ties) >= HUB_TIES, row_argmax(ties), -1)
    return labels


def with_tail(labels: Labels, evidence: Evidence) -> Labels:
    """`labels`, with each work of the long tail in the cluster that its terms and steps vote for."""
    content, labels = evidence.content, labels.copy()
    rows = np.flatnonzero(content.tail & ~evidence.site.works["generated"].to_numpy())
    if not len(rows):
        return labels
    shares = normalize_rows((one_hot(labels).T.tocsr() @ content.terms).T.tocsr())
    by_terms = content.terms[rows] @ top_per_row(shares, CLUSTERS_PER_TERM).power(2)
    steps = normalize_rows(evidence.use[rows])
    for _ in range(TAIL_ROUNDS):
        by_steps = steps @ one_hot(labels, shares.shape[1])
        labels[rows] = row_argmax(evidence.alpha * by_terms + (1 - evidence.alpha) * by_steps)
    return labels
