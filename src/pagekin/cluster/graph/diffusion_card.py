"""`--method card`: the paper's CARD, on diffusion distances in the graph (Coifman and Lafon, 2006)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import normalize_rows, one_hot, unit_rows
from pagekin.cluster.graph.consensus import LEAST_SHARE
from pagekin.cluster.graph.layers import Graph
from pagekin.cluster.paper.card import Dense, card, card_step
from pagekin.content.seeds import random_vectors

STEPS = 3
DIMENSIONS = 128
M, ETA0 = 1.2, 3
START = 1.0
MOST_FITTED, MOST_CLUSTERS = 10_000, 150
FAINTEST = 0.01


@dataclass(frozen=True)
class VectorDistances:
    """R as the squared distances between unit `vectors`, which is 2 - 2 cosine."""

    vectors: Dense

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vectors), len(self.vectors)

    def __matmul__(self, columns: Dense) -> Dense:
        return 2 * (columns.sum(axis=0) - self.vectors @ (self.vectors.T @ columns))

    def among(self, pages: Ints) -> Dense:
        return 2 - 2 * self.vectors[pages] @ self.vectors[pages].T


def card_memberships(graph: Graph) -> csr_array:
    """CARD's memberships, of shape (nodes, clusters). A node with no edge has none."""
    nodes = graph.connected
    if not len(nodes):
        return csr_array((len(graph), 0), dtype=np.float32)
    vectors = _diffusion_vectors(graph.subgraph(nodes))
    fitted = np.argsort(graph.seeds[nodes])[:MOST_FITTED]
    n = len(fitted)
    found = card(
        VectorDistances(vectors[fitted]),
        max_clusters=int(np.clip(START * n**0.5, 3, MOST_CLUSTERS)),
        m=M,
        eta0=ETA0,
        rho=max(1.5, LEAST_SHARE * n),
        tol=FAINTEST,
    )
    memberships = np.zeros((len(nodes), found.shape[1]), np.float32)
    memberships[fitted] = found
    if n < len(nodes):  # one more step, without competition, places the rest
        memberships = card_step(VectorDistances(vectors), memberships, 0, M)
    memberships[memberships < FAINTEST] = 0
    return one_hot(nodes, len(graph)).T.tocsr() @ csr_array(memberships)


def _diffusion_vectors(graph: Graph) -> Dense:
    """Where a short random walk from each node ends, less where any walk ends, randomly projected."""
    walk, degrees = normalize_rows(graph.weights), graph.degrees
    vectors = random_vectors(graph.seeds, DIMENSIONS) / np.sqrt(degrees, dtype=np.float32)[:, None]
    for _ in range(STEPS):
        vectors = walk @ vectors
    return unit_rows(vectors - (degrees / degrees.sum()).astype(np.float32) @ vectors)
