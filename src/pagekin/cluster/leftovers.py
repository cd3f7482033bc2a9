"""Clusters of leftovers: works that are together only because they fit nowhere else."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import inverse, one_hot
from pagekin.cluster.graph.edge_weights import STEPS_TO_TRUST, Evidence
from pagekin.cluster.graph.layers import inner_edges
from pagekin.cluster.labels import Labels, Mask
from pagekin.cluster.naming.candidates import Candidates
from pagekin.cluster.naming.mentions import Mentions

# Chosen by reading the clusters of a dozen real sites.
LEAST_SUBJECT = 0.19  # the cohesion of a cluster's text, plus the score of its best name
# Short texts are less alike, whatever their subject, so no more is asked than this share of the median
# cluster's cohesion. Checked on the training parts of ODP's descriptions and 20 Newsgroups.
USUAL_SHARE = 0.75
CHANCE_WORKS = 5  # a few works share something by chance, so a cluster of this many needs twice as much
# Judgements.
HYSTERESIS = 0.25  # how far that falls for a cluster that was placed before, and rises for one that was not
LARGEST_SHARE = 0.2  # of the placed works: a larger cluster is the body of the site, however varied


def leftovers(labels: Labels, evidence: Evidence, mentions: Mentions, previous: Labels | None) -> Mask:
    """Which clusters are neither alike in their text, nor described by any phrase, nor visited together."""
    members = one_hot(labels).T.tocsr()
    sizes = members.sum(axis=1)
    if not len(sizes):
        return np.zeros(0, bool)
    cohesion = _cohesion(members, evidence.content.vectors)
    least = min(LEAST_SUBJECT, USUAL_SHARE * float(np.median(cohesion))) * (1 + CHANCE_WORKS / sizes)
    if previous is not None:
        least *= 1 + HYSTERESIS * (1 - 2 * (members @ (previous >= 0)) / sizes)
    found = (
        (cohesion < least)
        & (sizes <= LARGEST_SHARE * sizes.sum())
        & (members @ evidence.site.works["supplied"].to_numpy() > sizes / 2)
        & (members @ inner_edges(evidence.use, labels).sum(axis=1) < STEPS_TO_TRUST * sizes)
    )
    for cluster in np.flatnonzero(found):
        rows = np.flatnonzero(labels[mentions.works] == cluster)
        # Without public pages, there are no names to judge by.
        score = Candidates(mentions, rows).scores.max(initial=0) if len(rows) > sizes[cluster] / 4 else 1
        found[cluster] = cohesion[cluster] + score < least[cluster]
    return found


def _cohesion(members: csr_array, vectors: Floats) -> Floats:
    """The mean cosine within each cluster, from 0 where it is the whole site's to 1."""
    sums, sizes = members @ vectors, members @ np.einsum("ij,ij->i", vectors, vectors)
    within = (np.square(sums).sum(axis=1) - sizes) * inverse(sizes * (sizes - 1))
    overall = np.square(sums.sum(axis=0)).sum() / max(sizes.sum(), 1) ** 2
    return (within - overall) / max(1 - overall, 1e-6)
