"""Louvain (Blondel et al., 2008), then a pass of Leiden (Traag et al., 2019), in NumPy.

Many nodes move at once, so that each round is a few sparse products.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import VALUES_AT_ONCE, keep, one_hot, row_argmax, row_max, rows_of, with_values
from pagekin.cluster.graph.layers import Graph, inner_edges
from pagekin.cluster.labels import Labels, renumbered
from pagekin.content.seeds import draw

# The first five trade time for modularity. They are judgements, checked on Wikispeedia.
FIRST_ROUNDS = 4  # at the first level, which is the costliest and is refined later anyway
ROUNDS = 12
MOVING_SHARE = 0.6  # of the nodes, in each round. If all moved at once, neighbours would swap for ever
SETTLED_SHARE = 0.001  # of the nodes: once fewer move, the rounds end
LEAST_SHRINKAGE = 0.9  # Leiden stops at a level that keeps more of the nodes than this
BATCH_EDGES = 300_000  # runs on a smaller graph are made together, or NumPy's overhead would dominate
PARALLEL_EDGES = 10_000_000  # on a larger graph, each run made at once takes gigabytes
LEAST_GAIN = 1e-7  # anything less is float32 rounding


def louvain_runs(graph: Graph, resolution: float, runs: Sequence[int]) -> list[Labels]:
    """An independent partition for each number in `runs`."""
    size = max(BATCH_EDGES // max(graph.weights.nnz, 1), 1)

    def batch(start: int) -> Labels:
        numbers = runs[start : start + size]
        copies = _copies(graph, numbers)
        return _leiden(copies, _louvain(copies, resolution), resolution).reshape(len(numbers), -1)

    starts = range(0, len(runs), size)
    batches = LOCAL.map(batch, starts) if graph.weights.nnz <= PARALLEL_EDGES else map(batch, starts)
    return [renumbered(labels) for found in batches for labels in found]


def move_nodes(graph: Graph, labels: Labels, resolution: float, rounds: int = ROUNDS) -> Labels:
    """Louvain's local moving phase: move nodes between clusters while that raises modularity."""
    labels = labels.copy()
    active = np.diff(graph.weights.indptr) > 0
    for number in range(rounds):
        nodes = np.flatnonzero(active & (draw(graph.seeds, number) < int(MOVING_SHARE * 2**64)))
        targets, gains = _best_moves(graph, nodes, labels, resolution)
        active[nodes] = gains > LEAST_GAIN
        chosen = _compatible(graph.null_factors[nodes], targets, gains, resolution)
        labels[nodes[chosen]] = targets[chosen]
        active[graph.weights[nodes[chosen]].indices] = True
        if not active.any() or len(chosen) < SETTLED_SHARE * len(graph) < len(nodes):
            break
    return renumbered(labels)


def _louvain(graph: Graph, resolution: float, rounds: int = FIRST_ROUNDS) -> Labels:
    labels = move_nodes(graph, np.arange(len(graph), dtype=np.int32), resolution, rounds)
    if rounds == ROUNDS and labels.max(initial=-1) + 1 == len(graph):
        return labels
    labels = _louvain(graph.contracted(labels), resolution, ROUNDS)[labels]
    return move_nodes(graph, labels, resolution)


def _leiden(graph: Graph, labels: Labels, resolution: float) -> Labels:
    """Improve `labels` by moving parts of clusters, which Louvain cannot do once it has joined them."""
    inside = Graph(inner_edges(graph.weights, labels), graph.null_factors, draw(graph.seeds, ROUNDS))
    parts = move_nodes(inside, np.arange(len(graph), dtype=np.int32), resolution, FIRST_ROUNDS)
    if parts.max() + 1 > LEAST_SHRINKAGE * len(graph):
        return labels
    contracted, of_parts = graph.contracted(parts), np.zeros(parts.max() + 1, np.int32)
    of_parts[parts] = labels
    of_parts = _leiden(contracted, move_nodes(contracted, of_parts, resolution), resolution)
    return move_nodes(graph, of_parts[parts], resolution)


def _best_moves(graph: Graph, nodes: Ints, labels: Labels, resolution: float) -> tuple[Labels, Floats]:
    """The best other cluster for each of `nodes`, which may be a new one, and the gain in moving there."""
    members = one_hot(labels)
    totals = members.T @ graph.null_factors
    parts = np.array_split(nodes, graph.weights.nnz // VALUES_AT_ONCE + 1)
    found = LOCAL.map(partial(_best_targets, graph, labels, members, totals, resolution), parts)
    targets, best, staying = map(np.concatenate, zip(*found, strict=True))
    alone = best <= 0
    targets[alone] = len(totals) + np.arange(alone.sum())
    return targets, best.clip(0) - staying


def _best_targets(
    graph: Graph, labels: Labels, members: csr_array, totals: Floats, resolution: float, nodes: Ints
) -> tuple[Labels, Floats, Floats]:
    """For each of `nodes`: the best other cluster, the node's modularity there, and that where it is."""
    own, factors = labels[nodes], graph.null_factors[nodes]
    ties = graph.weights[nodes] @ members
    rows = rows_of(ties)
    home = ties.indices == own[rows]
    staying = -resolution * (factors * (totals[own] - factors)).sum(axis=1)
    staying[rows[home]] += ties.data[home]

    ties = keep(ties, ~home & (ties.data > staying[rows]))  # the rest lose even before the null model
    expected = np.einsum("ij,ij->i", factors[rows_of(ties)], totals[ties.indices])
    ties = with_values(ties, ties.data - resolution * expected)
    return row_argmax(ties), row_max(ties), staying


def _compatible(factors: Floats, targets: Labels, gains: Floats, resolution: float) -> Ints:
    """The moves that still gain once every better move into the same cluster has been made."""
    moves = np.flatnonzero(gains > LEAST_GAIN)
    moves = moves[np.lexsort((-gains[moves], targets[moves]))]
    factors, targets = factors[moves], targets[moves]
    ahead = factors.cumsum(axis=0) - factors
    ahead -= ahead[np.searchsorted(targets, targets)]
    return moves[gains[moves] > resolution * (factors * ahead).sum(axis=1)]


def _copies(graph: Graph, runs: Sequence[int]) -> Graph:
    """Disjoint copies of `graph`, each with other seeds. No cluster spans two, so each is a run."""
    seeds = draw(graph.seeds, np.array(runs)[:, None]).ravel()
    if len(runs) == 1:
        return Graph(graph.weights, graph.null_factors, seeds)
    weights, copy = graph.weights, np.arange(len(runs), dtype=np.int32)[:, None]
    columns = (weights.indices + copy * len(graph)).ravel()
    starts = np.append(weights.indptr[:1], weights.indptr[1:] + copy * weights.nnz)
    return Graph(
        csr_array((np.tile(weights.data, len(runs)), columns, starts), shape=(len(runs) * len(graph),) * 2),
        np.tile(graph.null_factors, (len(runs), 1)),
        seeds,
    )
