"""Competitive agglomeration for relational data (Nasraoui et al., as in Xu and Weng, section 3.2)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.sparse import normalize_rows
from pagekin.cluster.paper.similarity import PageDistances
from pagekin.errors import PagekinError

Matrix = NDArray[np.float64]

LINKAGE_SAMPLE = 2000
NEAREST = 1e-12  # a page at a cluster's very centre would divide by zero


def card(
    distances: PageDistances | Matrix,
    *,
    max_clusters: int | None = None,
    m: float = 2,
    eta0: float = 1,
    tau: float = 10,
    rho: float = 1.5,
    tol: float = 1e-4,
    max_iter: int = 100,
) -> Matrix:
    """Memberships of shape (n_pages, n_clusters), from squared distances R of shape (n_pages, n_pages).

    Starts from average linkage cut at `max_clusters` (by default √n, from 5 to 50). Large
    clusters compete for pages with strength `eta0`·exp(-t/`tau`), and one whose cardinality falls
    under `rho` is dropped. Stops when no membership moves by more than `tol`.
    """
    n = distances.shape[0]
    if distances.shape != (n, n) or m <= 1:
        raise PagekinError(f"CARD needs square distances and m above 1, but has {distances.shape} and {m}.")
    if n < 2:
        return np.ones((n, n))
    most = max_clusters or int(np.clip(round(n**0.5), 5, 50))
    memberships = _linkage_start(distances, max(min(most, int(n / max(rho, 1))), 1))
    for t in range(max_iter):
        updated = card_step(distances, memberships, eta0 * np.exp(-t / tau), m)
        sizes = updated.sum(axis=0)
        kept = sizes >= min(rho, sizes.max())
        moved = np.abs(updated - memberships)[:, kept].max()
        memberships = normalize_rows(updated[:, kept] + NEAREST)
        if moved <= tol and kept.all():
            break
    return memberships


def card_step(distances: PageDistances | Matrix, memberships: Matrix, eta: float, m: float = 2) -> Matrix:
    """One update, u = u_FCM + u_bias, clipped to [0, 1] and renormalised.

    `eta` is scaled by Σu²d² / ΣN², as in Frigui and Krishnapuram's competitive agglomeration.
    """
    weights = memberships**m
    centres = weights / weights.sum(axis=0)
    pulls = distances @ centres
    squared = np.maximum(pulls - (centres * pulls).sum(axis=0) / 2, NEAREST)
    sizes = memberships.sum(axis=0)
    fuzzy = normalize_rows(1 / squared)
    strength = eta * (memberships**2 * squared).sum() / (sizes**2).sum()
    bias = strength * (sizes - (fuzzy @ sizes)[:, None]) / squared
    return normalize_rows(np.clip(fuzzy + bias, 0, 1))


def _linkage_start(distances: Any, clusters: int) -> Matrix:
    """Crisp memberships for an evenly spread sample. The first update places the other pages."""
    from scipy.cluster.hierarchy import fcluster, linkage

    n = distances.shape[0]
    sample = np.linspace(0, n - 1, min(n, LINKAGE_SAMPLE)).round().astype(int)
    among = distances.among(sample) if isinstance(distances, PageDistances) else distances[sample][:, sample]
    tree = linkage(among[np.triu_indices(len(sample), 1)], "average")
    labels = fcluster(tree, clusters, "maxclust") - 1
    memberships = np.zeros((n, labels.max() + 1))
    memberships[sample, labels] = 1
    return memberships
