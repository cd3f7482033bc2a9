"""A weighted graph of several layers, each with its own null model (multilayer modularity)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import inverse, keep, one_hot, rows_of, scale_rows
from pagekin.cluster.labels import Labels, Mask
from pagekin.content.seeds import Seeds


@dataclass(frozen=True)
class Graph:
    """Symmetric weights with an empty diagonal, and what the configuration model expects of them.

    Attributes:
        weights: Of shape (nodes, nodes): the sum of the layers.
        null_factors: Of shape (nodes, layers): each degree over the root of its layer's total. Nodes
            i and j are expected to share the weight `null_factors[i] @ null_factors[j]`. So a
            much-visited page is expected to share many clicks, but no more words than any other.
        seeds: The source of each node's random choices.
    """

    weights: csr_array
    null_factors: Floats
    seeds: Seeds

    @classmethod
    def of(cls, seeds: Seeds, *layers: csr_array) -> Self:
        degrees = np.stack([layer.sum(axis=1) for layer in layers], axis=1).astype(np.float64)
        return cls(sum(layers[1:], layers[0]), degrees * inverse(np.sqrt(degrees.sum(axis=0))), seeds)

    def __len__(self) -> int:
        return len(self.seeds)

    @property
    def degrees(self) -> Floats:
        return self.weights.sum(axis=1).astype(np.float64)

    @property
    def connected(self) -> Ints:
        """The nodes that have an edge."""
        return np.flatnonzero(np.diff(self.weights.indptr))

    def subgraph(self, nodes: Ints) -> "Graph":
        return Graph(self.weights[nodes][:, nodes], self.null_factors[nodes], self.seeds[nodes])

    def contracted(self, labels: Labels) -> "Graph":
        """The graph with a node for each cluster."""
        members = one_hot(labels)
        between = members.T.tocsr() @ (self.weights @ members)
        seeds = np.zeros(members.shape[1], np.uint64)
        np.maximum.at(seeds, members.indices, self.seeds[labels >= 0])
        return Graph(keep(between, rows_of(between) != between.indices), members.T @ self.null_factors, seeds)

    def within(self, labels: Labels) -> "Graph":
        """Each cluster as a graph of its own, with its own null model."""
        inside = inner_edges(self.weights, labels)
        degrees = inside.sum(axis=1).astype(np.float64)
        totals = np.bincount(labels + 1, degrees)[labels + 1]
        return Graph(inside, (degrees * inverse(np.sqrt(totals)))[:, None], self.seeds)

    def modularity(self, labels: Labels, resolution: float) -> float:
        """The weight inside clusters, less `resolution` times what is expected there. Not normalised."""
        inside = self.weights.data[np.flatnonzero(_within_clusters(self.weights, labels))]
        expected = np.square(one_hot(labels).T @ self.null_factors).sum()
        return float(inside.sum(dtype=np.float64) - resolution * expected)


def inner_edges(weights: csr_array, labels: Labels) -> csr_array:
    """Only the edges inside clusters."""
    return keep(weights, _within_clusters(weights, labels))


def _within_clusters(weights: csr_array, labels: Labels) -> Mask:
    """Whether each stored edge has both ends in one cluster."""
    own = np.repeat(labels, np.diff(weights.indptr))
    return (own == labels[weights.indices]) & (own >= 0)


def without_nodes(weights: csr_array, excluded: Mask) -> csr_array:
    """Only the edges that touch no node marked `excluded`."""
    return keep(weights, ~excluded[rows_of(weights)] & ~excluded[weights.indices])


def symmetric(matrix: csr_array) -> csr_array:
    return csr_array(matrix + matrix.T, dtype=np.float32)


def with_mass(matrix: csr_array, mass: float) -> csr_array:
    """`matrix`, scaled to sum to `mass`."""
    total = matrix.data.sum(dtype=np.float64)
    return matrix * np.float32(mass / total) if total and mass else keep(matrix, np.zeros(matrix.nnz, bool))


def normalized(matrix: csr_array) -> csr_array:
    """The symmetric normalisation D^-½ A D^-½, in which no page counts for much more than another."""
    matrix = symmetric(matrix)
    factors = inverse(np.sqrt(matrix.sum(axis=1)))
    matrix = scale_rows(matrix, factors)
    matrix.data *= factors[matrix.indices]
    return matrix
