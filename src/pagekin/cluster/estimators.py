"""CARD, and the clustering step of `analyze`, as scikit-learn estimators."""

from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_non_negative, validate_data
from threadpoolctl import threadpool_limits
from w3lib.encoding import html_to_unicode

from pagekin._utils.arrays import Ints
from pagekin.cluster.paper.card import Distances, Start, card
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import read_content
from pagekin.errors import PagekinError
from pagekin.io.tables import as_frame, read_table
from pagekin.pages.sources.dispatch import FIELDS
from pagekin.settings import Settings
from pagekin.site.model import Site
from pagekin.site.pipeline import read_site


class CARD(ClusterMixin, BaseEstimator):
    """Fuzzy clusters of relational data, which find their own number. See `card` for the settings.

    Attributes:
        memberships_: Of shape (n_samples, n_clusters_).
        labels_: Each sample's strongest cluster.
        n_iter_: How many steps were taken.
    """

    metric = "precomputed"  # tells scikit-learn that X holds distances, not a kernel

    def __init__(
        self,
        max_clusters: int | None = None,
        m: float = 2,
        eta0: float = 1,
        tau: float = 10,
        rho: float = 1.5,
        tol: float = 1e-4,
        max_iter: int = 100,
        init: Start = "linkage",
        random_state: int | None = 0,
    ) -> None:
        self.max_clusters = max_clusters
        self.m = m
        self.eta0 = eta0
        self.tau = tau
        self.rho = rho
        self.tol = tol
        self.max_iter = max_iter
        self.init = init
        self.random_state = random_state

    def fit(self, X: Distances | ArrayLike, y: None = None) -> Self:
        """`X` holds squared distances: a `PageDistances`, or an array of shape (n_samples, n_samples)."""
        if isinstance(X, Distances):
            distances, self.n_features_in_ = X, X.shape[1]
        else:
            try:
                distances = validate_data(self, X, dtype=np.float64)
                check_non_negative(distances, "CARD")
            except ValueError as error:
                raise PagekinError(str(error)) from error
        steps: list[None] = []
        self.memberships_ = card(distances, **self.get_params(), on_step=lambda _: steps.append(None))
        self.labels_ = self.memberships_.argmax(axis=1)
        self.n_clusters_, self.n_iter_ = self.memberships_.shape[1], len(steps)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags


class PageClusterer(ClusterMixin, BaseEstimator):
    """The clustering step of `analyze` on its own.

    Attributes:
        memberships_: Sparse, of shape (n_pages, n_clusters_).
        labels_: Each page's strongest cluster or, as scikit-learn marks noise, -1 for none.
        names_: Each cluster's name.
    """

    def __init__(self, method: str = "graph", alpha: float = 0.5, prune: bool = True) -> None:
        self.method = method
        self.alpha = alpha
        self.prune = prune

    def fit(self, X: object, y: None = None) -> Self:
        """Cluster the documents in `X`. The results have a row for each, in their order.

        `X` is a list of texts or bytes; a Polars, pandas or Arrow table with a `text` or `html`
        column, and perhaps `title`, `lang` and `topics`; or a site from `read_site`.
        """
        settings = Settings(**self.get_params())
        site, rows = (X, np.arange(len(X.pages))) if isinstance(X, Site) else _site_of(_documents(X))
        with threadpool_limits(1, "blas"):  # as in `analyze`, so that both give the same clusters
            found = cluster_site(site, read_content(site), settings)
        works = site.pages["work"].to_numpy()[rows]
        self.memberships_ = found.memberships[works]
        self.labels_ = found.cluster[works]
        self.names_ = found.labels
        self.n_clusters_ = len(self.names_)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _documents(given: object) -> pl.DataFrame:
    """A row for each document, with the columns that say what it is about."""
    if (frame := as_frame(given)) is not None:
        fields = {name: FIELDS[name] for name in ("title", "text", "html", "lang", "topics")}
        return read_table(frame, fields, [("text", "html")])
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise PagekinError(
            f"PageClusterer takes a list of texts, a table or a site, not {type(given).__name__}."
        )
    return pl.DataFrame({"text": pl.Series([_text(one) for one in given], dtype=pl.String)})


def _text(document: object) -> str | None:
    if isinstance(document, bytes):
        return html_to_unicode(None, document)[1]
    if document is None or isinstance(document, str):
        return document
    if isinstance(document, float) and np.isnan(document):  # an empty cell, to pandas
        return None
    raise PagekinError(f"A document must be text or bytes, not {type(document).__name__}.")


def _site_of(documents: pl.DataFrame) -> tuple[Site, Ints]:
    """A site of the distinct documents, in an order that their own does not change, and each one's page."""
    if documents.is_empty():
        raise PagekinError("PageClusterer needs at least one document.")
    page = documents.select(pl.struct(pl.all()).rank("dense") - 1).to_series()
    distinct = documents.with_columns(url="/" + page.cast(pl.String).str.zfill(10)).unique("url")
    return read_site(pages=distinct.sort("url")), page.to_numpy()
