"""Competitive agglomeration for relational data (Nasraoui et al., as in Xu and Weng, section 3.2)."""

import math
from collections.abc import Callable
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import normalize_rows
from pagekin.errors import PagekinError

Dense = NDArray[np.floating]
Start = Literal["linkage", "random"] | Dense

LINKAGE_SAMPLE = 2000  # linkage is quadratic: this many pages take 32 MB and under a second
EPSILON = 1e-12  # a page at a cluster's very centre would divide by zero


@runtime_checkable
class Distances(Protocol):
    """Squared distances R of shape (n, n), which need not be held as a matrix."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def __matmul__(self, columns: Dense, /) -> Dense: ...

    def among(self, pages: Ints, /) -> Dense:
        """R among `pages`, as a dense matrix."""


def card(
    distances: Distances | Dense,
    *,
    max_clusters: int | None = None,
    m: float = 2,
    eta0: float = 1,
    tau: float = 10,
    rho: float = 1.5,
    tol: float = 1e-4,
    max_iter: int = 100,
    init: Start = "linkage",
    random_state: int | None = 0,
    on_step: Callable[[Dense], object] | None = None,
) -> Dense:
    """Memberships of shape (n_pages, n_clusters), from squared distances R of shape (n_pages, n_pages).

    The defaults were fitted to the paper's ten-page example, as the paper gives none.

    Args:
        max_clusters: How many clusters start. By default √n, from 5 to 50.
        m: The fuzzifier, above 1. Memberships get crisper as it nears 1.
        eta0, tau: In step t, large clusters compete for pages with strength `eta0`·exp(-t/`tau`).
        rho: A cluster whose cardinality falls under this is dropped.
        tol, max_iter: Stop when no membership moves by more than `tol`, or after `max_iter` steps.
        init: "linkage" (average linkage, cut at `max_clusters`), "random" (the paper's start, drawn
            with `random_state`), or memberships of shape (n_pages, n_clusters).
        on_step: Called with the memberships after each step.
    """
    n = distances.shape[0]
    if distances.shape != (n, n) or m <= 1:
        raise PagekinError(f"CARD needs square distances and m above 1, but has {distances.shape} and {m}.")
    if n < 2:
        return np.ones((n, n))
    most = max_clusters or int(np.clip(round(n**0.5), 5, 50))
    memberships = _start(distances, init, max(min(most, int(n / max(rho, 1))), 1), random_state)
    for t in range(max_iter):
        updated = card_step(distances, memberships, eta0 * math.exp(-t / tau), m)
        sizes = updated.sum(axis=0)
        kept = sizes >= min(rho, sizes.max())
        moved = np.abs(updated - memberships).max()
        memberships = normalize_rows(updated[:, kept] + EPSILON)
        if on_step:
            on_step(memberships)
        if moved <= tol and kept.all():
            break
    return memberships


def card_step(distances: Distances | Dense, memberships: Dense, eta: float, m: float = 2) -> Dense:
    """One update, u = u_FCM + u_bias, clipped to [0, 1] and renormalised.

    `eta` is scaled by Σu²d² / ΣN², as in Frigui and Krishnapuram's competitive agglomeration.
    u_FCM has fuzzy c-means' exponent 1/(m - 1), which at m = 2 is the paper's.
    """
    weights = memberships**m
    centres = weights / weights.sum(axis=0)
    mean_distances = distances @ centres
    squared = np.maximum(mean_distances - (centres * mean_distances).sum(axis=0) / 2, EPSILON)
    closeness = squared.min(axis=1, keepdims=True) / squared  # at most 1, so that no power overflows
    sizes = memberships.sum(axis=0)
    strength = eta * (memberships**2 * squared).sum() / (sizes**2).sum()
    bias = strength * (sizes - (normalize_rows(closeness) @ sizes)[:, None]) / squared
    return normalize_rows(np.clip(normalize_rows(closeness ** (1 / (m - 1))) + bias, 0, 1))


def _start(distances: Distances | Dense, init: Start, clusters: int, seed: int | None) -> Dense:
    n = distances.shape[0]
    if not isinstance(init, str):
        given = np.asarray(init)
        if given.ndim == 2 and len(given) == n and (given >= 0).all() and given.any():
            return given[:, given.any(axis=0)]
    elif init == "random":
        return np.random.default_rng(seed).dirichlet(np.ones(clusters), n)
    elif init == "linkage":
        return _linkage_start(distances, clusters)
    raise PagekinError(f'CARD\'s init must be "linkage", "random", or memberships with {n} rows.')


def _linkage_start(distances: Distances | Dense, clusters: int) -> Dense:
    """Crisp memberships for an evenly spread sample. The first update places the other pages."""
    from scipy.cluster.hierarchy import fcluster, linkage

    n = distances.shape[0]
    sample = np.linspace(0, n - 1, min(n, LINKAGE_SAMPLE)).round().astype(int)
    among = distances.among(sample) if isinstance(distances, Distances) else distances[sample][:, sample]
    tree = linkage(among[np.triu_indices(len(sample), 1)].clip(0), "average")
    labels = fcluster(tree, clusters, "maxclust") - 1
    memberships = np.zeros((n, labels.max() + 1), among.dtype)
    memberships[sample, labels] = 1
    return memberships
