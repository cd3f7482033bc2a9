"""What the ranker is told about each page that might come next. Learning and answering share this code."""

from dataclasses import dataclass

import numpy as np

from pagekin._utils.arrays import Array, Floats, Ints, look_up
from pagekin.io.serialize import stored

RECENT = 6  # pages of a visit that shape its answer
FADING = 0.7 ** np.arange(RECENT - 1, dtype=np.float32)  # the weight of each page before the last

# Each feature, with the weight that it has until a site's own visits say otherwise.
OF_PAIR = {
    "share": 1.0,  # log of the share of clicks expected, from steps smoothed toward links and text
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
OF_WORK = ("views", "lately", "clicks in", "clicks out", "links in", "links out", "appeal", "length")
OF_SOURCE = [OF_WORK.index(name) for name in ("clicks out", "links in", "links out", "length")]
OF_VISIT = {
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
PRIOR = [*OF_PAIR.values(), *[0.0] * (len(OF_WORK) + len(OF_SOURCE)), *OF_VISIT.values()]
COLUMN = {name: column for column, name in enumerate([*OF_PAIR, *OF_WORK, *OF_SOURCE, *OF_VISIT])}


@stored(
    "NextPageIndex",
    "pairs starts steps of_pair of_work vectors cluster membership together closeness paths path_counts",
)
@dataclass(frozen=True)
class Evidence:
    """What a site's visits, links and text say about which work follows which.

    Keys are sorted. That of a pair of works is `first * works + second`.

    Attributes:
        pairs: The key of each candidate step. Those from work `w` are `starts[w]` to `starts[w + 1]`.
        steps: How many visitors took each.
        of_pair: Pairs × `OF_PAIR`.
        of_work: Works × `OF_WORK`.
        vectors: Works × 2 × size: a unit vector from the text, and one from steps and links.
        cluster: Each work's cluster, or -1, and `membership` in it.
        together: Keys of pairs seen in one visit, and the `closeness` of each.
        paths: Keys of two steps in a row, and the log of their `path_counts`.
    """

    pairs: Array
    starts: Array
    steps: Array
    of_pair: Array
    of_work: Array
    vectors: Array
    cluster: Array
    membership: Array
    together: Array
    closeness: Array
    paths: Array
    path_counts: Array

    def candidates(self, last: Ints) -> tuple[Ints, Ints]:
        """For every step that might follow each of the `last` works: which work it is, and its pair."""
        first, ends = self.starts[last], self.starts[last + 1]
        visit = np.repeat(np.arange(len(last)), ends - first)
        return visit, np.arange(len(visit)) + (ends - np.cumsum(ends - first))[visit]

    def targets(self, pair: Ints) -> Ints:
        return self.pairs[pair] % len(self.of_work)

    def features(self, visits: Ints, visit: Ints, pair: Ints) -> Floats:
        """A row of features for each `pair` as the next step of `visits[visit]`.

        `visits` holds `RECENT` works a row, latest first, padded with -1.
        """
        works, target = len(self.of_work), self.targets(pair)
        last, before = visits[:, 0], visits[:, 1:]
        known = before >= 0
        weights = known * FADING
        weights /= weights.sum(axis=1, keepdims=True) + np.float32(1e-6)

        past = self.vectors[before] * known[:, :, None, None]
        gist = np.einsum("vh,vhkd->vkd", weights, past)
        wanted = self.vectors[target]
        fit = [np.einsum("rkd,rkd->rk", side[visit], wanted) for side in (gist, past[:, 0])]
        focus = np.einsum("vkd,vkd->vk", gist, self.vectors[last])

        same = (self.cluster[visits][visit] == self.cluster[target, None]) * self.membership[target, None]
        in_cluster = np.einsum("rh,rh->r", same[:, 1:], (weights * self.membership[before])[visit])

        keys = before[visit] * works + target[:, None]
        closeness = np.einsum("rh,rh->r", look_up(self.together, self.closeness, keys), weights[visit])
        path = look_up(self.paths, self.path_counts, (before[:, 0] * works + last)[visit] * works + target)
        earlier = look_up(self.pairs, self.of_pair[:, COLUMN["steps"] : COLUMN["later"] + 1], keys)

        views = self.of_work[before, 0] * known
        returned = (before == last[:, None]).any(axis=1)
        shape = [
            np.log1p(known.sum(axis=1)),
            ~known[:, 0],
            returned,
            views[:, 0],
            (views * weights).sum(axis=1),
        ]
        columns = [
            self.of_pair[pair],
            self.of_work[target],
            self.of_work[last][:, OF_SOURCE][visit],
            *fit,
            np.stack([in_cluster, same[:, 0], np.sqrt(closeness), path], axis=1),
            earlier[:, 0],
            FADING[:-1] @ earlier[:, 1:],
            np.column_stack([focus, *shape])[visit],
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32)
