"""Xu and Weng's method, as published."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import keep, one_hot, row_argmax, row_max, rows_of
from pagekin.cluster.paper.card import card
from pagekin.cluster.paper.cooccurrence import cooccurrence
from pagekin.cluster.paper.similarity import PageDistances
from pagekin.cluster.partition import Hierarchy, Partition

# Judgements: top memberships under these multiples of the even share say nothing, on average and of one page.
FLAT_RESULT, FLAT_PAGE = 1.2, 1.01
LEAST_MEMBERSHIP = 0.01  # a judgement: anything less would only fill memberships.csv


def paper_partition(views: pl.DataFrame, topics: csr_array, alpha: float) -> Partition:
    """Cluster the works in `views`, or all if there are none, at one level.

    Works whose memberships come out flat are left unplaced, with a warning.
    """
    n = topics.shape[0]
    seen = views["page"].unique().sort().to_numpy() if len(views) else np.arange(n)
    found = card(PageDistances(cooccurrence(views, n)[seen][:, seen], topics[seen], alpha))
    memberships = csr_array(one_hot(seen, n).T @ csr_array(found), dtype=np.float32)
    lead = row_max(memberships) * max(found.shape[1], 2)
    decided = (lead >= FLAT_PAGE) & (lead[seen].mean() >= FLAT_RESULT)
    memberships = keep(memberships, decided[rows_of(memberships)] & (memberships.data >= LEAST_MEMBERSHIP))
    memberships = memberships[:, np.setdiff1d(row_argmax(memberships), [-1])]
    labels, flat = row_argmax(memberships), len(seen) - decided.sum()
    warning = (
        f"The paper's method gave {flat:,} of {len(seen):,} pages about the same membership in every "
        "cluster, so they are in none. That is usual past a few dozen pages. --method card runs the same "
        "algorithm on distances that place them."
    )
    unplaced = pl.select(unplaced=pl.when(pl.Series(labels < 0)).then(pl.lit("undecided"))).to_series()
    return Partition(Hierarchy(labels, labels, labels), memberships, unplaced, [warning] if flat else [])
