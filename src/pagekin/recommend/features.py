"""The features of each page that might come next. Training and answering share this code."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints, look_up
from pagekin.io.serialize import stored

# Saved rankers were fitted to these features, so a change to them needs a new format.
RECENT = 6  # pages of a visit that shape its answer
RECENCY_WEIGHTS = 0.7 ** np.arange(RECENT - 1, dtype=np.float32)  # of the pages before the last

# Each feature, with its prior weight in the logit. The weights are judgements that training corrects.
PAIR_FEATURES = {
    "share": 1.0,  # log transition probability, smoothed toward links and text
    "steps": 0.5,
    "link": 0.0,
    "later": 0.1,  # visitors who got there in a few clicks
    "menu": 0.0,
    "position": 0.0,
    "depth": 0.0,  # the link's position as a share of the page's links
    "steps back": 0.0,
    "link back": 0.0,
    "text": 0.2,
    "alike": 0.0,  # among the few closest in text
    "graph": 0.3,
}
TARGET_FEATURES = (
    "views",
    "recent views",
    "clicks in",
    "clicks out",
    "links in",
    "links out",
    "appeal",
    "length",
)
SOURCE_COLUMNS = [TARGET_FEATURES.index(name) for name in ("clicks out", "links in", "links out", "length")]
VISIT_FEATURES = {
    "text of visit": 1.5,
    "graph of visit": 0.5,
    "text of previous": 0.0,
    "graph of previous": 0.0,
    "cluster of visit": 0.5,
    "cluster of last": 0.0,
    "seen together": 0.5,
    "same path": 0.5,  # visitors who took the last step and then this one
    **dict.fromkeys(("steps from previous", "link from previous", "later than previous"), 0.0),
    **dict.fromkeys(("steps from earlier", "link from earlier", "later than earlier"), 0.0),
    **dict.fromkeys(("text focus", "graph focus", "pages", "first", "returned"), 0.0),
    **dict.fromkeys(("views of previous", "views of visit"), 0.0),
}
PRIOR = [
    *PAIR_FEATURES.values(),
    *[0.0] * (len(TARGET_FEATURES) + len(SOURCE_COLUMNS)),
    *VISIT_FEATURES.values(),
]
COLUMN = {name: column for column, name in enumerate(PAIR_FEATURES)}


@stored(
    "NextPageIndex",
    "pairs starts steps of_pair of_work vectors cluster membership together closeness paths path_counts "
    "vector_rows",
)
@dataclass(frozen=True)
class NextPageIndex:
    """The candidates after each work, and all that is precomputed about them, in NumPy arrays alone.

    Sparse tables are sorted keys beside values. The key of a pair is `first * works + second`.

    Attributes:
        pairs: The key of each candidate step. Those from work `w` are `starts[w]` to `starts[w + 1]`.
        steps: How many visitors took each.
        pair_features: Of shape (pairs, PAIR_FEATURES).
        work_features: Of shape (works, TARGET_FEATURES).
        vectors: Of shape (rows, 2, size): a unit vector from the text, and one from steps and links.
        cluster: Each work's cluster, or -1, and `membership` in it.
        covisits: Keys of pairs seen in one visit, and their normalised `covisit_weights`.
        trigrams: Keys of two steps in a row, and the logs of their `trigram_counts`.
        vector_rows: Each work's row of `vectors`. None where that is its own number.
    """

    pairs: Ints
    starts: Ints
    steps: Ints
    pair_features: NDArray[np.float16]
    work_features: Floats
    vectors: Floats
    cluster: Ints
    membership: Floats
    covisits: Ints
    covisit_weights: Floats
    trigrams: Ints
    trigram_counts: NDArray[np.float16]
    vector_rows: Ints | None = None

    def candidates(self, last: Ints) -> tuple[Ints, Ints]:
        """For every step that might follow one of the `last` works: its place in `last`, and in `pairs`."""
        first, ends = self.starts[last], self.starts[last + 1]
        visit = np.repeat(np.arange(len(last)), ends - first)
        return visit, np.arange(len(visit)) + (ends - np.cumsum(ends - first))[visit]

    def targets(self, pair: Ints) -> Ints:
        return self.pairs[pair] % len(self.work_features)

    def features(self, visits: Ints, visit: Ints, pair: Ints) -> Floats:
        """A row, in the order of `PRIOR`, for each `pair` as the next step of `visits[visit]`.

        `visits` has shape (visits, RECENT): works, latest first, padded with -1. In the subscripts, v is
        a visit, h a page of its history, r a row of the result, k the kind of vector and d its dimension.
        """
        works, target = len(self.work_features), self.targets(pair)
        last, before = visits[:, 0], visits[:, 1:]
        known = before >= 0
        weights = known * RECENCY_WEIGHTS
        weights /= weights.sum(axis=1, keepdims=True) + np.float32(1e-6)

        past = self._vectors(before) * known[:, :, None, None]
        centroid = np.einsum("vh,vhkd->vkd", weights, past)
        offered = self._vectors(target)
        similarities = [np.einsum("rkd,rkd->rk", side[visit], offered) for side in (centroid, past[:, 0])]
        focus = np.einsum("vkd,vkd->vk", centroid, self._vectors(last))

        same = (self.cluster[visits][visit] == self.cluster[target, None]) * self.membership[target, None]
        in_cluster = np.einsum("rh,rh->r", same[:, 1:], (weights * self.membership[before])[visit])

        keys = before[visit] * works + target[:, None]
        covisited = np.einsum("rh,rh->r", look_up(self.covisits, self.covisit_weights, keys), weights[visit])
        last_step = before[:, 0] * works + last
        trigram = look_up(self.trigrams, self.trigram_counts, last_step[visit] * works + target)
        earlier = look_up(self.pairs, self.pair_features[:, COLUMN["steps"] : COLUMN["later"] + 1], keys)

        views = self.work_features[before, 0] * known
        returned = (before == last[:, None]).any(axis=1)
        history = [
            np.log1p(known.sum(axis=1)),
            ~known[:, 0],
            returned,
            views[:, 0],
            (views * weights).sum(axis=1),
        ]
        columns = [
            self.pair_features[pair],
            self.work_features[target],
            self.work_features[last][:, SOURCE_COLUMNS][visit],
            *similarities,
            np.stack([in_cluster, same[:, 0], np.sqrt(covisited), trigram], axis=1),
            earlier[:, 0],
            RECENCY_WEIGHTS[:-1] @ earlier[:, 1:],
            np.column_stack([focus, *history])[visit],
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    def _vectors(self, works: Ints) -> Floats:
        return self.vectors[works if self.vector_rows is None else self.vector_rows[works]]
