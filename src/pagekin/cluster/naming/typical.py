"""The works that best stand for each cluster."""

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import best_of_rows, one_hot, row_max, unit_rows
from pagekin.cluster.labels import Labels
from pagekin.content.vectors import Content
from pagekin.site.model import Site

# All are judgements.
TYPICAL_WORKS = 5  # enough to recognise a topic by
LEAST_COSINE = 0.05  # so that works without words are still ranked, by the rest
FAME = 0.1  # what each e-fold of views adds to a supplied work's score


def typical_works(site: Site, content: Content, labels: Labels, memberships: csr_array) -> list[Ints]:
    """For each cluster, offered works first: those near its centre, surely in it and well known."""
    rows = np.flatnonzero((labels >= 0) & ~content.tail)
    works, own, vectors = (
        site.works.select("supplied", "offered", "views")[rows],
        labels[rows],
        content.vectors[rows],
    )
    central = np.einsum("ij,ij->i", vectors, unit_rows(one_hot(own).T @ vectors)[own]).clip(LEAST_COSINE)
    # A URL's few words say little, so there the busy pages speak for a cluster.
    views = works["views"].to_numpy()
    fame = np.where(works["supplied"].to_numpy(), 1 + FAME * np.log1p(views), np.sqrt(views))
    scores = central * row_max(memberships)[rows] * fame
    best = best_of_rows(own, scores + works["offered"].to_numpy() * scores.max(initial=0), TYPICAL_WORKS)
    return [rows[best[own[best] == cluster]] for cluster in range(memberships.shape[1])]
