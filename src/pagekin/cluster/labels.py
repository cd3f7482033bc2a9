"""A crisp partition as an array of labels."""

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import one_hot, row_argmax

Labels = NDArray[np.int32]  # each node's cluster, or -1 for none
Mask = NDArray[np.bool_]


def renumbered(labels: Ints) -> Labels:
    """The same clusters, numbered without gaps."""
    used = np.bincount(labels[labels >= 0], minlength=1) > 0
    return np.where(labels >= 0, (np.cumsum(used) - 1)[labels], -1).astype(np.int32)


def intersection(first: Labels, second: Labels) -> Labels:
    """The partition in which two nodes are together only if they are in both. No label may be -1."""
    pairs = first.astype(np.int64) * (second.max(initial=0) + 1) + second
    return np.unique(pairs, return_inverse=True)[1].astype(np.int32)


def per_member(values: Ints, labels: Labels) -> Labels:
    """Each node's entry of `values`, which has one for each cluster; -1 for a node in none."""
    return np.append(values, -1)[labels].astype(np.int32)


def parents(labels: Labels, above: Labels) -> Labels:
    """For each cluster, the one at the level `above` that holds most of it."""
    return row_argmax(one_hot(labels).T.tocsr() @ one_hot(above))
