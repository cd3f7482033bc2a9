"""Consensus Louvain: many runs, and then runs over the core groups on which the best of them agree.

This is ensemble learning for modularity (Ovelgönne and Geyer-Schulz, 2013). One run ends in any of many
local optima. The ensemble ends near the best one, which a small edit to the site seldom changes.
"""

from functools import reduce

import numpy as np
from scipy import sparse

from pagekin._utils.sparse import (
    inverse,
    keep,
    normalize_rows,
    one_hot,
    row_argmax,
    row_max,
    rows_of,
    scale_rows,
    with_values,
)
from pagekin.cluster.graph.layers import Graph, inner_edges
from pagekin.cluster.graph.louvain import louvain_runs, move_nodes
from pagekin.cluster.labels import Labels, intersection, renumbered
from pagekin.content.seeds import draw

# These were chosen on twelve real sites, by how many pages change cluster when one page is deleted.
MOST_RUNS = 14  # in each stage
SURVIVORS = (12, 8, 5, 3, 1)  # the best partitions that each stage hands on
SHARPNESS = 1.25  # the power of a node's ties, in soft label propagation

# The last was chosen on Wikispeedia, and the rest by reading the clusters of manuals of those sizes.
PAGES, RESOLUTIONS = (20, 60, 250, 2000), (1, 1.6, 1.75, 2.5)

EDGE_BUDGET = (
    1_000_000  # edges times runs, in the first stage: bounds the time, as large graphs get fewer runs
)
ROUND_BUDGET, FEWEST_ROUNDS, MOST_ROUNDS = 8_000_000, 5, 60  # likewise, for soft label propagation
DAMPING, TOLERANCE = 0.7, 0.02  # judgements: undamped, two neighbours could swap for ever
FAINTEST = 0.01  # soft labels under this are dropped, to keep them sparse
APART = 0.6  # a judgement: a group with more of its weight inside it is a subject, however small
INERTIA = 0.4  # a judgement: the cost of leaving a previous cluster, as a share of a node's expected tie
LEAST_TIE = 0.25  # a judgement: a node with less of its weight in any one cluster belongs in none


def resolution_for(graph: Graph) -> float:
    """Modularity's resolution, which rises with the number of pages.

    A small site's subjects are each a large share of it, so they cannot stand far above chance.
    """
    return float(np.interp(np.log(max(len(graph.connected), 1)), np.log(PAGES), RESOLUTIONS))


def consensus_louvain(
    graph: Graph, resolution: float, previous: Labels | None = None, *, quick: bool = False
) -> Labels:
    """Each node's cluster, or -1 if it has no edge.

    Args:
        previous: Earlier labels, with -1 for new nodes. They hold unless a change gains more than a set cost.
        quick: Make one run, not an ensemble.
    """
    nodes, labels = graph.connected, np.full(len(graph), -1, np.int32)
    if not len(nodes):
        return labels
    graph = graph.subgraph(nodes)
    found = louvain_runs(graph, resolution, [0])[0] if quick else _ensemble(graph, resolution)
    if previous is not None and (before := renumbered(previous[nodes])).max() >= 0:
        graph, start = _anchored(graph, before, resolution)
        # Take from the fresh partition just those splits, merges and moves that are worth their cost.
        cores = intersection(start, np.append(found, len(nodes) + np.arange(len(graph) - len(nodes))))
        mixes = louvain_runs(graph.contracted(cores), resolution, range(1 if quick else MOST_RUNS))
        found = _best(graph, [start, *(mix[cores] for mix in mixes)], resolution)[0]
        found = move_nodes(graph, found, resolution)
    if not quick:
        found = _propagated(graph, found, resolution)
    labels[nodes] = found[: len(nodes)]
    return renumbered(labels)


def least_size(nodes: int) -> float:
    """The smallest cluster worth a place in a menu. A judgement: 2 of 30 pages, 5 of 250, 25 of 10,000."""
    return max(2, min(nodes**0.5 / 3, 10), nodes / 400)


def drop_small(graph: Graph, labels: Labels, least: float | None = None) -> Labels:
    """Dissolve clusters of under `least` nodes. Each of their nodes joins a cluster that it is well tied to.

    A few nodes that carry much weight are not small. What no cluster takes is in none, unless it stands
    apart and is not far too small.
    """
    least = least or least_size(len(graph.connected))
    degrees, members = graph.degrees, one_hot(labels).T
    sizes = members.sum(axis=1)
    worth = np.maximum(sizes, members @ degrees * len(graph.connected) * inverse(degrees.sum(keepdims=True)))
    kept = np.where(np.append((sizes > 1) & (worth >= least), False)[labels], labels, -1)
    while len(waiting := np.flatnonzero((kept < 0) & (labels >= 0))):
        ties = graph.weights[waiting] @ one_hot(kept, len(sizes))
        if not (joining := row_max(ties) > LEAST_TIE * degrees[waiting]).any():
            break
        kept[waiting[joining]] = row_argmax(ties)[joining]
    left = renumbered(np.where(kept < 0, labels, -1))
    inside, members = inner_edges(graph.weights, left).sum(axis=1), one_hot(left).T
    apart = members @ inside > APART * (members @ degrees)
    stays = np.append(apart & (members.sum(axis=1) >= max(min(least, 3), least / 4)), False)[left]
    return renumbered(np.where(stays, labels, kept))


def _ensemble(graph: Graph, resolution: float) -> Labels:
    """The best partition found. Each stage searches among the core groups of the one before."""
    partitions: list[Labels] = []
    cores, contracted = np.arange(len(graph), dtype=np.int32), graph
    count = int(np.clip(EDGE_BUDGET // graph.weights.nnz, 2, MOST_RUNS))
    for stage, survivors in enumerate(SURVIVORS):
        found = louvain_runs(contracted, resolution, range(stage * MOST_RUNS, stage * MOST_RUNS + count))
        partitions = _best(graph, partitions + [labels[cores] for labels in found], resolution)[:survivors]
        if len(partitions) == 1:
            break
        cores = reduce(intersection, partitions)
        contracted, count = graph.contracted(cores), min(count + 1, MOST_RUNS)  # it is smaller now
    return move_nodes(graph, partitions[0], resolution)


def _best(graph: Graph, partitions: list[Labels], resolution: float) -> list[Labels]:
    """The distinct partitions, by falling modularity."""
    scores = np.array([graph.modularity(labels, resolution) for labels in partitions], np.float32)
    return [partitions[at] for at in np.unique(-scores, return_index=True)[1]]


def _propagated(graph: Graph, labels: Labels, resolution: float) -> Labels:
    """`labels` after soft label propagation, in which a node's shares follow its ties beyond chance.

    Many borders between two clusters have nearly the same modularity. This takes them all to one.
    """
    factors, shares = graph.null_factors.astype(np.float32), one_hot(labels)
    # The diagonal cancels what the null model expects between a node and itself.
    weights = graph.weights + sparse.diags_array(resolution * np.square(factors).sum(axis=1))
    for _ in range(np.clip(ROUND_BUDGET // weights.nnz, FEWEST_ROUNDS, MOST_ROUNDS)):
        ties = weights @ shares
        expected = np.einsum("ij,ij->i", factors[rows_of(ties)], (shares.T @ factors)[ties.indices])
        ties.data = (ties.data - resolution * expected).clip(0) ** SHARPNESS
        ties = normalize_rows(ties)
        step = keep(ties, ties.data > FAINTEST) - shares
        shares = shares + DAMPING * step
        shares = keep(shares, shares.data > FAINTEST)
        if np.abs(step.data).max(initial=0) < TOLERANCE:
            break
    return np.where(row_max(shares) > 0, row_argmax(shares), labels)


def _anchored(graph: Graph, previous: Labels, resolution: float) -> tuple[Graph, Labels]:
    """`graph` with a cost for each change to `previous`, and `previous` as a partition of that graph.

    Each previous cluster gets an extra node, its anchor, which holds its members by an edge each.
    Anchors repel each other, so that a merge costs as much as moving the smaller cluster's members.
    """
    members, degrees = one_hot(previous), graph.degrees
    expected = resolution * np.square(members.T @ graph.null_factors).sum() / degrees[previous >= 0].sum()
    holds = scale_rows(members, (INERTIA * expected * degrees).astype(np.float32))
    clusters, held = graph.contracted(previous), holds.sum(axis=0)
    between = clusters.weights
    repulsion = with_values(between, -np.minimum(held[rows_of(between)], held[between.indices]))
    anchored = Graph(
        sparse.block_array([[graph.weights, holds], [holds.T, repulsion]], format="csr"),
        np.vstack([graph.null_factors, np.zeros_like(clusters.null_factors)]),
        np.append(graph.seeds, draw(clusters.seeds, 0)),
    )
    alone = len(clusters) + np.arange(len(graph))
    return anchored, renumbered(np.append(np.where(previous >= 0, previous, alone), np.arange(len(clusters))))
