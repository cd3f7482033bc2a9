"""Which clusters are the same as in an earlier run, and so keep their ids."""

from dataclasses import dataclass

import numpy as np

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import one_hot
from pagekin.cluster.labels import Labels

SAME_CLUSTER = 0.4  # a judgement: the Jaccard overlap, over works placed in both runs, of a lasting cluster


@dataclass(frozen=True)
class EarlierLevel:
    """One level of an earlier run.

    Attributes:
        cluster: The cluster that each of today's works was in, as a place in `ids`, or -1.
        last_id: The highest id ever given. None is given twice.
        names, users_names: By id, the names that pagekin chose, and those that the user gave.
    """

    cluster: Labels
    ids: Ints
    last_id: int
    names: dict[int, str]
    users_names: dict[int, str]


def lasting_ids(labels: Labels, earlier: EarlierLevel | None) -> Ints:
    """An id for each cluster: that of the earlier one it overlaps, greatest overlap first, or a new one."""
    ids = np.zeros(labels.max(initial=-1) + 1, np.int64)
    if earlier:
        shared = (one_hot(labels).T @ one_hot(earlier.cluster)).tocoo()
        new, old = shared.row, shared.col
        overlap = shared.data / (shared.sum(axis=1)[new] + shared.sum(axis=0)[old] - shared.data)
        for at in np.lexsort((old, new, -overlap))[: np.count_nonzero(overlap >= SAME_CLUSTER)]:
            if not ids[new[at]] and earlier.ids[old[at]] not in ids:
                ids[new[at]] = earlier.ids[old[at]]
    ids[ids == 0] = (earlier.last_id if earlier else 0) + 1 + np.arange(np.count_nonzero(ids == 0))
    return ids
