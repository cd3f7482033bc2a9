"""`--method card`: the paper's CARD, with R from a diffusion map of the graph (Coifman and Lafon, 2006)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import normalize_rows, one_hot, unit_rows
from pagekin.cluster.graph.consensus import consensus_louvain, drop_small, least_size, resolution_for
from pagekin.cluster.graph.edge_weights import Evidence
from pagekin.cluster.graph.layers import Graph, normalized
from pagekin.cluster.labels import Labels
from pagekin.cluster.paper.card import Dense, card, card_step
from pagekin.content.seeds import random_vectors

# Chosen on half of Wikispeedia's subjects, and its training clicks.
M, ETA0 = 1.12, 1  # at the paper's m = 2, memberships come out nearly flat
START_RESOLUTION = 1.2  # times the default's, so that CARD starts with too many clusters
DIMENSIONS_PER_CLUSTER = 2
TEXT_SHARE = 0.6  # of R, at alpha 1, that goes by the neighbours' text vectors

# These bound the work.
MOST_DIMENSIONS, OVERSAMPLING, ITERATIONS = 200, 16, 4
MOST_FITTED = 10_000  # works that compete: the rest are placed by one more step
FAINTEST = 0.01  # a smaller membership, or change in one, is ignored


@dataclass(frozen=True)
class VectorDistances:
    """R as the squared distances between unit `vectors`, which is 2 - 2 cosine, with no n × n matrix."""

    vectors: Dense

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vectors), len(self.vectors)

    def __matmul__(self, columns: Dense) -> Dense:
        return 2 * (columns.sum(axis=0) - self.vectors @ (self.vectors.T @ columns))

    def among(self, pages: Ints) -> Dense:
        return 2 - 2 * self.vectors[pages] @ self.vectors[pages].T


def card_memberships(graph: Graph, evidence: Evidence, previous: Labels | None) -> csr_array:
    """CARD's memberships, of shape (nodes, clusters). A node with no edge has none."""
    resolution = START_RESOLUTION * resolution_for(graph)
    start = drop_small(graph, consensus_louvain(graph, resolution, previous, quick=True))
    if start.max() < 0:
        return one_hot(start)
    nodes = graph.connected[np.argsort(graph.seeds[graph.connected])]
    vectors = _vectors(
        graph.subgraph(nodes), evidence.content.vectors[nodes], evidence.alpha, start.max() + 1
    )
    fitted = vectors[:MOST_FITTED]
    found = card(
        VectorDistances(fitted),
        m=M,
        eta0=ETA0,
        rho=max(least_size(len(fitted)) / 2, 1.5),
        tol=FAINTEST,
        init=one_hot(start[nodes[:MOST_FITTED]]).toarray(),
    )
    blocks = [found]
    for at in range(MOST_FITTED, len(nodes), MOST_FITTED):
        rest = vectors[at : at + MOST_FITTED]
        memberships = np.pad(found, ((0, len(rest)), (0, 0)))
        step = card_step(VectorDistances(np.vstack([fitted, rest])), memberships, 0, M)
        blocks.append(step[MOST_FITTED:])
    kept = sparse.vstack([csr_array(block * (block >= FAINTEST)) for block in blocks], format="csr")
    return one_hot(nodes, len(graph)).T.tocsr() @ kept


def _vectors(graph: Graph, text: Dense, alpha: float, clusters: int) -> Dense:
    """Each node's diffusion coordinates beside its text vector, both averaged over its neighbours."""
    walk = normalize_rows(graph.weights)
    diffusion = _diffusion_map(graph, min(DIMENSIONS_PER_CLUSTER * clusters, MOST_DIMENSIONS))
    text, share = walk @ text, TEXT_SHARE * alpha
    parts = unit_rows(walk @ diffusion) * (1 - share) ** 0.5, unit_rows(text - text.mean(axis=0)) * share**0.5
    return unit_rows(np.hstack(parts))


def _diffusion_map(graph: Graph, dimensions: int) -> Dense:
    """The leading eigenvectors, by subspace iteration, scaled by their eigenvalues and in unit rows."""
    matrix = normalized(graph.weights)
    basis = random_vectors(graph.seeds, min(dimensions + OVERSAMPLING, len(graph)))
    for _ in range(ITERATIONS):
        # The shift keeps the most negative eigenvalues from leading.
        basis = np.linalg.qr(matrix @ (matrix @ (matrix @ basis + basis / 2)))[0]
    values, rotation = np.linalg.eigh(basis.T @ (matrix @ basis))
    return unit_rows(basis @ (rotation * values.clip(0))[:, -dimensions:])
