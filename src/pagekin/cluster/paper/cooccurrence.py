"""How often two pages share a session (Xu and Weng, section 3.1.1)."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.sparse import scale_rows

Sessions = Sequence[Sequence[int]] | pl.DataFrame

PAIRS_AT_ONCE = 5_000_000  # bounds each join to a few hundred megabytes


def as_views(sessions: Sessions) -> pl.DataFrame:
    """Sessions, given as lists of page numbers or already as a frame, as `session` and `page` rows."""
    if isinstance(sessions, pl.DataFrame):
        return sessions.select("session", "page")
    pages = pl.Series("page", [list(session) for session in sessions], pl.List(pl.UInt32))
    return pages.to_frame().with_row_index("session").explode("page").drop_nulls()


def cooccurrence(sessions: Sessions, n_pages: int) -> csr_array:
    """The sparse (n_pages, n_pages) matrix p(i,j) = max(p(i) p(j/i), p(j) p(i/j)), with p(i,i) = 1.

    Of Ns sessions, p(i) is the share that hold page i, and p(j/i) the share that hold j after i.
    """
    spans = (
        as_views(sessions)
        .with_row_index("at")
        .group_by("session", "page")
        .agg(first=pl.col("at").min(), last=pl.col("at").max())
        .sort("session")
    )
    n_sessions = max(spans["session"].n_unique(), 1)
    pairs_so_far = pl.len().over("session").cast(pl.Int64).cum_sum().min().over("session")
    after: csr_array = csr_array((n_pages, n_pages))
    for batch in spans.with_columns(batch=pairs_so_far // PAIRS_AT_ONCE).partition_by("batch"):
        pairs = batch.join(batch, on="session").filter(
            pl.col("first") < pl.col("last_right"), pl.col("page") != pl.col("page_right")
        )
        at = pairs["page"].to_numpy(), pairs["page_right"].to_numpy()
        after = after + csr_array((np.ones(len(pairs)), at), shape=after.shape)
    holding = np.bincount(spans["page"].to_numpy(), minlength=n_pages)
    joint = scale_rows(after, holding / n_sessions**2)
    return (joint.maximum(joint.T) + sparse.eye_array(n_pages)).tocsr()
