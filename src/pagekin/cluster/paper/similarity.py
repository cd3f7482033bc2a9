"""The paper's similarity of pages (Xu and Weng, equation 3.1), without an n × n matrix."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import paired_dots, rows_of, unit_rows

Weights = csr_array | Floats  # sparse or dense


def as_sparse(weights: Weights) -> csr_array:
    return (weights if isinstance(weights, csr_array) else csr_array(weights)).astype(np.float64)


def topic_cosine(topics: Weights) -> NDArray[np.float64]:
    """The dense matrix of cosines between the rows of `topics` (n_pages, n_topics)."""
    unit = unit_rows(as_sparse(topics))
    return (unit @ unit.T).toarray()


class PageDistances:
    """R = (1 - sim)², where sim = (1 - α) p + α cosine. `CARD` takes it in place of a matrix.

    Args:
        cooccurrence: p, sparse, of shape (n_pages, n_pages).
        topics: Topic weights, of shape (n_pages, n_topics).
        alpha: From 0 (use only) to 1 (content only).
    """

    def __init__(self, cooccurrence: Weights, topics: Weights, alpha: float = 0.5) -> None:
        self.cooccurrence = as_sparse(cooccurrence)
        self.topics = unit_rows(as_sparse(topics))
        self.alpha = alpha
        self.shape = self.cooccurrence.shape

    def similarity(self, pages: Ints | slice = slice(None)) -> NDArray[np.float64]:
        """sim among `pages` (all by default), as a dense matrix."""
        rows = np.arange(self.shape[0])[pages]
        use = self.cooccurrence[rows][:, rows].toarray()
        similarity = (1 - self.alpha) * use + self.alpha * topic_cosine(self.topics[rows])
        np.fill_diagonal(similarity, 1)
        return similarity

    def among(self, pages: Ints) -> NDArray[np.float64]:
        """R among `pages`, as a dense matrix."""
        return (1 - self.similarity(pages)) ** 2

    def __matmul__(self, columns: Floats) -> Floats:
        # R is (1 - α cosine)² = 1 - 2α cosine + α² cosine², plus a correction wherever p is not 0.
        cosines = self.topics @ (self.topics.T @ columns)
        squares = self._topic_pairs @ (self._topic_pairs.T @ columns)
        return (
            columns.sum(axis=0)
            - 2 * self.alpha * cosines
            + self.alpha**2 * squares
            + self._correction @ columns
        )

    @cached_property
    def _topic_pairs(self) -> csr_array:
        """The product of each pair of a page's topics. Dot products of its rows are squared cosines."""
        topics = self.topics
        counts = np.diff(topics.indptr)[rows_of(topics)]
        first = np.repeat(np.arange(topics.nnz), counts)
        rows = rows_of(topics)[first]
        second = topics.indptr[rows] + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
        codes = topics.indices[first].astype(np.int64) * topics.shape[1] + topics.indices[second]
        pairs, columns = np.unique(codes, return_inverse=True)
        products = topics.data[first] * topics.data[second]
        return csr_array((products, (rows, columns)), shape=(self.shape[0], len(pairs)))

    @cached_property
    def _correction(self) -> csr_array:
        use = self.cooccurrence.maximum(sparse.eye_array(self.shape[0], format="csr")).tocsr()
        rows = rows_of(use)
        far = 1 - self.alpha * paired_dots(self.topics, rows, use.indices)
        exact = np.where(rows == use.indices, 0, far - (1 - self.alpha) * use.data) ** 2
        return csr_array((exact - far**2, use.indices, use.indptr), shape=self.shape)
