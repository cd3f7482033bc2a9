"""How scattered the topics of a session or a cluster are (Xu and Weng, section 4)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from pagekin.cluster.paper.cooccurrence import Sessions, as_views
from pagekin.cluster.paper.similarity import Weights, as_sparse

PRUNED_SHARE = 0.1  # on Wikispeedia, dropping a third cost more evidence than it removed noise
FEWEST_TO_COMPARE = 10  # sessions of like length: with fewer, a tenth is not even one
BANDS_PER_DOUBLING = 3  # a judgement: sessions of like length are within a quarter of each other
DECIMALS = 9  # equal entropies must compare equal, whatever the order of their sums


def group_entropy(groups: csr_array, topics: Weights) -> NDArray[np.float64]:
    """Equation 4.1 for each row of `groups` (n_groups, n_pages), which counts the pages in a group.

    It is the mean, over the columns of `topics` (n_pages, n_topics; weights from 0 to 1), of the
    binary entropy in nats of that topic's mean weight in the group.
    """
    totals = csr_array(groups @ csr_array(topics))
    sizes = np.repeat(groups.sum(axis=1), np.diff(totals.indptr))
    p = np.clip(totals.data / sizes, 0, 1)
    totals.data = -np.sum([q * np.log(q, out=np.zeros_like(q), where=q > 0) for q in (p, 1 - p)], axis=0)
    return np.abs(totals.sum(axis=1), dtype=np.float64) / max(totals.shape[1], 1)


def session_pages(sessions: Sessions, n_pages: int) -> csr_array:
    """A sparse (n_sessions, n_pages) matrix that counts views."""
    rows, columns = (column.to_numpy().astype(np.int32) for column in as_views(sessions))
    shape = (rows.max(initial=-1) + 1, n_pages)
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def session_entropy(sessions: Sessions, topics: Weights) -> NDArray[np.float64]:
    """Each session's entropy, given each page's topic weights."""
    topics = as_sparse(topics)
    return group_entropy(session_pages(sessions, topics.shape[0]), topics)


def cluster_entropy(labels: ArrayLike, topics: Weights) -> NDArray[np.float64]:
    """The entropy of clusters 0, 1, ..., given each page's cluster (-1 for none) and topic weights."""
    labels = np.asarray(labels)
    pages = np.flatnonzero(labels >= 0)
    shape = (labels.max(initial=-1) + 1, len(labels))
    return group_entropy(csr_array((np.ones(len(pages)), (labels[pages], pages)), shape=shape), topics)


def prune_sessions(entropy: ArrayLike, lengths: ArrayLike | None = None) -> NDArray[np.bool_]:
    """Which sessions to drop.

    The paper's example drops those above the mean. Entropy grows with length, so that drops most
    long sessions; given `lengths`, the top tenth among sessions of like length go instead.
    """
    entropy = np.round(np.asarray(entropy, float), DECIMALS)
    if lengths is None:
        return entropy > np.round(entropy.sum() / max(len(entropy), 1), DECIMALS)
    lengths = np.asarray(lengths)
    bands = np.floor(BANDS_PER_DOUBLING * np.log2(np.maximum(lengths, 1))).astype(int)
    pruned = np.zeros(len(entropy), bool)
    for band in np.unique(bands[lengths > 1]):
        alike = bands == band
        if alike.sum() >= FEWEST_TO_COMPARE:
            pruned[alike] = entropy[alike] > np.quantile(entropy[alike], 1 - PRUNED_SHARE)
    return pruned
