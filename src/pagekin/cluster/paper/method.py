"""Xu and Weng's method, as published."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.sparse import keep, one_hot, row_argmax, row_max, rows_of
from pagekin.cluster.paper.card import card
from pagekin.cluster.paper.cooccurrence import cooccurrence
from pagekin.cluster.paper.similarity import PageDistances

# Top memberships under these multiples of the even share say nothing: on average, and of one page.
FLAT_RESULT = 1.2
FLAT_PAGE = 1.01
LEAST_MEMBERSHIP = 0.01


def paper_memberships(views: pl.DataFrame, topics: Any, alpha: float) -> tuple[Any, list[str]]:
    """Sparse (works, clusters) memberships for the works in `views`, or for all if there are none.

    Pages whose memberships come out flat are left unplaced, with a warning.
    """
    n = topics.shape[0]
    seen = views["page"].unique().sort().to_numpy() if len(views) else np.arange(n)
    distances = PageDistances(cooccurrence(views, n)[seen][:, seen], topics[seen], alpha)
    found = card(distances)
    memberships = sparse.csr_array(
        one_hot(seen.astype(np.int32), n).T @ sparse.csr_array(found), dtype=np.float32
    )
    lead = row_max(memberships) * max(found.shape[1], 2)
    decided = (lead >= FLAT_PAGE) & (lead[seen].mean() >= FLAT_RESULT)
    memberships = keep(memberships, decided[rows_of(memberships)] & (memberships.data >= LEAST_MEMBERSHIP))
    warning = (
        f"The paper's method gave {len(seen) - decided.sum():,} of {len(seen):,} pages about the same "
        "membership in every cluster, so they are in none. That is usual past a few dozen pages. "
        "The default, --method graph, places them."
    )
    return memberships[:, np.setdiff1d(row_argmax(memberships), [-1])], [warning] * bool(
        decided.sum() < len(seen)
    )
