"""Evidence that pages belong together, as one weighted graph."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.sparse import inverse, keep, one_hot, rows_of, scale_rows

Labels = NDArray[np.int32]  # each page's cluster, or -1 for none


@dataclass(frozen=True)
class Graph:
    """Symmetric weights, and what chance alone would give.

    By chance, pages i and j would be joined with weight `pull[i] @ pull[j]`. `pull` has a column
    for each kind of evidence, so that a much-visited page is expected to share many clicks, but no
    more words than any other.
    """

    weights: Any
    pull: NDArray[np.float64]

    @classmethod
    def of(cls, *layers: Any) -> Self:
        degrees = np.stack([layer.sum(axis=1) for layer in layers], axis=1).astype(np.float64)
        return cls(sum(layers[1:], layers[0]).tocsr(), degrees * inverse(np.sqrt(degrees.sum(axis=0))))

    @property
    def placed(self) -> int:
        """How many pages have any evidence."""
        return int(self.pull.any(axis=1).sum())

    def grouped(self, labels: Labels) -> "Graph":
        """The graph between clusters."""
        members = one_hot(labels)
        between = (members.T.tocsr() @ (self.weights @ members)).tocsr()
        return Graph(keep(between, rows_of(between) != between.indices), members.T @ self.pull)

    def within(self, labels: Labels) -> "Graph":
        """Each cluster as a graph of its own, with its own measure of chance."""
        inside = keep(self.weights, labels[rows_of(self.weights)] == labels[self.weights.indices])
        degrees = inside.sum(axis=1).astype(np.float64)
        totals = np.bincount(labels + 1, degrees)[labels + 1]
        return Graph(inside, (degrees * inverse(np.sqrt(totals)))[:, None])


def resolution_for(pages: int) -> float:
    """How many times chance the weight between pages must be for them to share a cluster.

    A small site's subjects are each a large share of it, so they cannot stand far above chance.
    """
    return float(np.interp(np.log(max(pages, 1)), np.log([30, 2000]), [1, 2]))


def symmetric(matrix: Any) -> Any:
    return sparse.csr_array(matrix + matrix.T, dtype=np.float32)


def with_mass(matrix: Any, mass: float) -> Any:
    """`matrix`, scaled to sum to `mass`."""
    total = matrix.data.sum(dtype=np.float64)
    return (
        matrix * np.float32(mass / total)
        if total and mass
        else sparse.csr_array(matrix.shape, dtype=np.float32)
    )


def balanced(matrix: Any) -> Any:
    """Symmetric weights D^-½ A D^-½, in which no page counts for much more than another."""
    matrix = symmetric(matrix)
    factors = inverse(np.sqrt(matrix.sum(axis=1)))
    matrix = scale_rows(matrix, factors)
    matrix.data *= factors[matrix.indices]
    return matrix
