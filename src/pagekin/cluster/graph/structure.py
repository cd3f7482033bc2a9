"""The owner's own grouping of pages, by folder and by breadcrumb trail, as edges."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import inverse, normalize_rows, one_hot, scale_rows
from pagekin.cluster.graph.layers import inner_edges, symmetric
from pagekin.cluster.labels import Labels
from pagekin.content.seeds import Seeds

LEAST_COHERENCE = 0.01  # a judgement: anything less is chance, and its edges would only cost time
SIBLINGS = 12  # bounds a large group's edges: a page is joined to this many on each side, in seeded order


def sibling_weights(works: pl.DataFrame, text: csr_array, seeds: Seeds) -> csr_array:
    """Edges between supplied works in the same folder, or under the same breadcrumbs.

    A work's edges sum to the root of its group's coherence, from 0 to 1, for each of the two groupings.
    So a chapter counts, and a folder that is a month, or the whole site, does not.
    """
    path = pl.col("key").str.strip_chars_end("/")
    trail = pl.col("breadcrumbs").list.join("\n")
    by_folder = _groups(works, path.str.extract("^(.*)/"), path)
    by_trail = _groups(
        works, pl.when(trail != "").then(trail), (trail + "\n" + pl.col("title")).str.strip_chars()
    )
    layers = []
    for groups in (by_folder, by_trail):
        groups = np.where(np.diff(text.indptr) > 0, groups, -1)
        layers.append(scale_rows(_rings(groups, seeds), one_hot(groups) @ np.sqrt(_coherence(groups, text))))
    return symmetric(layers[0] + layers[1]) / np.float32(2)


def _groups(works: pl.DataFrame, parent: pl.Expr, itself: pl.Expr) -> Labels:
    """Each supplied work's group: the works that share its `parent`, or else its own children."""
    rows = works.filter("supplied").select("work", parent=parent, itself=itself)
    group = pl.when(pl.col("itself").is_in(pl.col("parent").implode())).then("itself").otherwise("parent")
    groups = np.full(len(works), -1, np.int32)
    groups[rows["work"]] = rows.select(group.rank("dense").fill_null(0)).to_series().cast(pl.Int32) - 1
    return groups


def _coherence(groups: Labels, text: csr_array) -> Floats:
    """The share of each group's text edges that stay inside it, beyond the share expected by chance."""
    members = one_hot(groups).T
    volumes = members @ text.sum(axis=1)
    inside = members @ inner_edges(text, groups).sum(axis=1)
    return (inside * inverse(volumes) - volumes / (text.sum() or 1) - LEAST_COHERENCE).clip(0)


def _rings(groups: Labels, seeds: Seeds) -> csr_array:
    """Each group as a ring lattice, in which a node's edges sum to 1. A small group is a clique."""
    order = np.lexsort((seeds, groups))[np.count_nonzero(groups < 0) :].astype(np.int32)
    first, sizes = np.searchsorted(groups[order], groups[order]), np.bincount(groups[order])[groups[order]]
    at, step = np.nonzero(np.arange(1, SIBLINGS + 1) < sizes[:, None])
    ahead = first[at] + (at - first[at] + step + 1) % sizes[at]
    edges = csr_array((np.ones(len(at), np.float32), (order[at], order[ahead])), shape=(len(groups),) * 2)
    return normalize_rows(symmetric(edges).sign())
