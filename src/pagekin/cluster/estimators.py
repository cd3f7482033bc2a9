"""The two clustering methods as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from threadpoolctl import threadpool_limits

from pagekin.cluster.paper.card import card
from pagekin.cluster.paper.similarity import PageDistances
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import read_content
from pagekin.errors import PagekinError
from pagekin.settings import Settings
from pagekin.site.model import Site
from pagekin.site.pipeline import read_site


class CARD(ClusterMixin, BaseEstimator):
    """Fuzzy clusters of relational data, which find their own number. See `card` for the settings.

    Attributes:
        memberships_: Of shape (n_samples, n_clusters_).
        labels_: Each sample's strongest cluster.
    """

    def __init__(
        self,
        max_clusters: int | None = None,
        m: float = 2,
        eta0: float = 1,
        tau: float = 10,
        rho: float = 1.5,
        tol: float = 1e-4,
        max_iter: int = 100,
    ) -> None:
        self.max_clusters = max_clusters
        self.m = m
        self.eta0 = eta0
        self.tau = tau
        self.rho = rho
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: None = None) -> Self:
        """`X` holds squared distances: a `PageDistances`, or an array of shape (n_samples, n_samples)."""
        self.memberships_ = card(
            X if isinstance(X, PageDistances) else np.asarray(X, float), **self.get_params()
        )
        self.labels_ = self.memberships_.argmax(axis=1)
        self.n_clusters_ = self.memberships_.shape[1]
        return self


class PageClusterer(ClusterMixin, BaseEstimator):
    """The clustering step of `analyze` on its own.

    Attributes:
        memberships_: Sparse, of shape (n_pages, n_clusters_).
        labels_: Each page's strongest cluster or, as scikit-learn marks noise, -1 for none.
        names_: Each cluster's label.
    """

    def __init__(self, method: str = "graph", alpha: float = 0.5, prune: bool = True) -> None:
        self.method = method
        self.alpha = alpha
        self.prune = prune

    def fit(self, X: Site | Sequence[str], y: None = None) -> Self:
        """`X` is a list of texts, or a site from `read_site`, whose `pages` give the order of the rows."""
        if isinstance(X, str | pl.DataFrame):
            raise PagekinError(
                "PageClusterer takes a list of texts, or read_site(logs, pages) for anything else."
            )
        site, rows = (X, np.arange(len(X.pages))) if isinstance(X, Site) else _site_of(list(X))
        with threadpool_limits(1, "blas"):  # as in `analyze`, so that both give the same clusters
            found = cluster_site(site, read_content(site), Settings(**self.get_params()))
        works = site.pages["work"].to_numpy()[rows]
        self.memberships_ = found.memberships[works]
        self.labels_ = found.cluster[works]
        self.names_ = found.labels
        self.n_clusters_ = len(self.names_)
        return self


def _site_of(texts: list[str]) -> tuple[Site, Any]:
    """A site of the distinct texts, in an order that their own does not change, and each text's page."""
    given = pl.Series("text", texts, pl.String).fill_null("")
    distinct = given.unique().sort().to_frame()
    numbered = distinct.with_columns(url="/" + pl.int_range(pl.len()).cast(pl.String).str.zfill(10))
    return read_site(pages=numbered), given.rank("dense").to_numpy() - 1
