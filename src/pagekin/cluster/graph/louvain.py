"""Clusters compete for pages, and those that win too few are dropped.

This is CARD's idea on a sparse graph. A page's tie to a cluster is the weight that joins them
beyond chance, so the number of clusters is whatever the competition leaves.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import (
    inverse,
    keep,
    normalize_rows,
    one_hot,
    row_argmax,
    row_max,
    rows_of,
    top_per_row,
    with_values,
)
from pagekin.cluster.graph.layers import Graph, Labels

MOST_STARTS = 6
EDGES_OVER_STARTS = 40_000_000  # large graphs get fewer starts
GATHERING_ROUNDS = 5
SETTLING_ROUNDS = 25
MOVING_SHARE = 0.6  # if all moved at once, neighbours would swap places for ever
FEW_NODES = 500  # in a graph this small, each node may be a large part of the site
LEAST_SHARE = 1 / 400  # of pages or of evidence, that a cluster must win
LEAST_MEMBERSHIP = 0.05
MOST_MEMBERSHIPS = 5


def compete(graph: Graph, resolution: float, *, starts: int | None = None) -> Labels:
    """Each page's cluster. Pages that every start puts together are clustered once more, as wholes."""
    starts = starts or int(np.clip(EDGES_OVER_STARTS // max(graph.weights.nnz, 1), 2, MOST_STARTS))
    tries = list(LOCAL.map(lambda seed: agglomerate(graph, resolution, seed), range(starts)))
    labels = tries[0]
    if starts > 1:
        cores = np.unique(np.stack(tries, axis=1), axis=0, return_inverse=True)[1].ravel().astype(np.int32)
        labels = agglomerate(graph.grouped(cores), resolution, starts)[cores]
        labels = _move(graph, labels, resolution, SETTLING_ROUNDS, np.random.default_rng(0))
    return drop_small(graph, labels, max(2, LEAST_SHARE * graph.placed))


def agglomerate(graph: Graph, resolution: float, seed: int = 0) -> Labels:
    """Gather pages into groups, cluster the groups, then let pages move again (multilevel Louvain)."""
    random = np.random.default_rng(seed)
    alone = np.arange(len(graph.pull), dtype=np.int32)
    labels = _move(
        graph, alone, resolution, GATHERING_ROUNDS if len(alone) > FEW_NODES else SETTLING_ROUNDS, random
    )
    if labels.max(initial=-1) + 1 == len(labels):
        return labels
    labels = agglomerate(graph.grouped(labels), resolution, seed + 1000)[labels]
    return _move(graph, labels, resolution, SETTLING_ROUNDS, random)


def drop_small(graph: Graph, labels: Labels, least: float) -> Labels:
    """Give the pages of clusters under `least` to the clusters that they are most tied to.

    A few pages that carry much evidence are not small, nor is a group with no tie to any other.
    """
    degrees = graph.weights.sum(axis=1).astype(np.float64)
    sizes = np.bincount(labels)
    worth = np.maximum(sizes, np.bincount(labels, degrees) * graph.placed / max(degrees.sum(), 1e-30))
    kept = np.where(((sizes > 1) & (worth >= least))[labels], labels, -1).astype(np.int32)
    while len(waiting := np.flatnonzero(kept < 0)):
        wanted = row_argmax(graph.weights[waiting] @ one_hot(kept, len(sizes)))
        if (wanted < 0).all():
            break
        kept[waiting] = wanted
    return renumbered(np.where((kept < 0) & (sizes[labels] >= min(least, 3)), labels, kept))


def memberships_of(graph: Graph, labels: Labels) -> Any:
    """Sparse (pages, clusters) memberships, which sum to 1 for each placed page.

    Each follows the weight that joins page and cluster, times the root of its ratio to chance.
    A page's own cluster is always its strongest.
    """
    members = one_hot(labels)
    ties = (graph.weights @ members).astype(np.float64)
    ties = keep(ties, labels[rows_of(ties)] >= 0)
    chance = (graph.pull[rows_of(ties)] * (members.T @ graph.pull)[ties.indices]).sum(axis=1)
    ties.data *= np.sqrt(ties.data * inverse(chance))
    best = np.maximum(row_max(ties), 1e-12)
    ties.data = 0.999 * ties.data / best[rows_of(ties)]
    memberships = normalize_rows(top_per_row(ties.maximum(members).tocsr(), MOST_MEMBERSHIPS))
    return normalize_rows(keep(memberships, memberships.data >= LEAST_MEMBERSHIP)).astype(np.float32)


def renumbered(labels: Any) -> Labels:
    """The same clusters, numbered without gaps."""
    used = np.bincount(labels[labels >= 0], minlength=1) > 0
    return np.where(labels >= 0, (np.cumsum(used) - 1)[labels], -1).astype(np.int32)


def _move(
    graph: Graph, labels: Labels, resolution: float, rounds: int, random: np.random.Generator
) -> Labels:
    """Move pages to the clusters that they are most tied to, until hardly any wants to move."""
    labels = labels.copy()
    restless = np.diff(graph.weights.indptr) > 0
    for _ in range(rounds):
        pages = np.flatnonzero(restless & (random.random(len(labels)) < MOVING_SHARE))
        ties, staying = _ties(graph, pages, labels, resolution)
        gains = with_values(ties, ties.data - staying[rows_of(ties)])
        gains = keep(gains, gains.data > 1e-9)
        wanted = row_argmax(gains)
        # A page that is tied to no cluster beyond chance, not even its own, starts a new one.
        leaving = staying + row_max(gains) < -1e-9
        wanted[leaving] = labels.max(initial=0) + 1 + np.arange(leaving.sum())
        restless[pages] = wanted >= 0
        moving = np.flatnonzero(wanted >= 0)
        if len(labels) <= FEW_NODES:
            moving = _independent(
                moving[np.argsort(-row_max(gains)[moving], kind="stable")], labels[pages], wanted
            )
        movers = pages[moving]
        labels[movers] = wanted[moving]
        restless[graph.weights[movers].indices] = True
        if not restless.any() or (len(movers) < len(labels) / 1000 < len(pages) and len(labels) > FEW_NODES):
            break
    return renumbered(labels)


def _independent(moves: Any, sources: Labels, targets: Labels) -> Any:
    """The first of `moves` to touch each cluster. Moves that each gain alone may lose together."""
    touched: set[int] = set()
    chosen = []
    for move, *ends in zip(moves.tolist(), sources[moves].tolist(), targets[moves].tolist(), strict=True):
        if touched.isdisjoint(ends):
            touched.update(ends)
            chosen.append(move)
    return np.array(chosen, np.intp)


def _ties(graph: Graph, pages: Any, labels: Labels, resolution: float) -> tuple[Any, NDArray[np.float64]]:
    """The ties of `pages` to each cluster that they touch, and to the rest of their own."""
    members = one_hot(labels)
    totals = np.vstack([members.T @ graph.pull, np.zeros(graph.pull.shape[1])])
    pull, own = resolution * graph.pull[pages], labels[pages]
    ties = (graph.weights[pages] @ members).astype(np.float64)
    rows = rows_of(ties)
    for layer in range(pull.shape[1]):
        ties.data -= pull[:, layer][rows] * totals[:, layer][ties.indices]
    itself = (pull * graph.pull[pages]).sum(axis=1)
    staying = itself - (pull * totals[own]).sum(axis=1)
    home = ties.indices == own[rows]
    ties.data[home] += itself[rows[home]]
    staying[rows[home]] = ties.data[home]
    return ties, staying
