"""An id, a distinct name and keywords for each cluster of each level."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count

import numpy as np

from pagekin._utils.arrays import Ints
from pagekin._utils.sparse import one_hot
from pagekin.cluster.continuity import EarlierLevel, lasting_ids
from pagekin.cluster.labels import Labels, parents
from pagekin.cluster.naming.candidates import AND, Candidates
from pagekin.cluster.naming.mentions import Mentions
from pagekin.cluster.partition import Hierarchy
from pagekin.site.lookup import Catalogue
from pagekin.site.model import Site

UNNAMED = "Unnamed topic {}"  # of a cluster with no public page, or none with words


@dataclass(frozen=True)
class Description:
    label: str
    keywords: list[str]
    by_user: bool


@dataclass(frozen=True)
class Level:
    """Each work's cluster at one level (-1 for none), and each cluster's public id and description."""

    cluster: Labels
    ids: Ints
    describe: Callable[[], list[Description]]

    @cached_property
    def descriptions(self) -> list[Description]:
        """Worked out when first asked for. Little needs them, so the rest of an analysis does not wait."""
        return self.describe()


def name_levels(
    mentions: Mentions, levels: Hierarchy, given: dict[int, str], earlier: Mapping[str, EarlierLevel]
) -> tuple[Level, Level, Level]:
    """The main, coarse and fine levels. `given` has the user's names for main clusters.

    A group or part that holds just the works of a main cluster is described as that is.
    """
    main = _level(mentions, levels.main, given, earlier.get("main"))
    coarse = _level(mentions, levels.coarse, {}, earlier.get("coarse"), main)
    fine = _level(mentions, levels.fine, {}, earlier.get("fine"), main)
    return main, coarse, fine


def users_names(site: Site, labels: Labels, names: Mapping[str, str]) -> tuple[dict[int, str], list[str]]:
    """The user's names, each for the cluster that holds its URL, and a warning for each that is not used."""
    if not names:
        return {}, []
    catalogue = Catalogue.of(site)
    given: dict[int, str] = {}
    warnings = []
    for url, name in names.items():
        page = catalogue.find(url)
        cluster = -1 if page is None else int(labels[site.pages["work"][page]])
        if cluster < 0:
            warnings.append(f'[names] has "{name}" for {url}, which is not the URL of a page in a cluster.')
        elif given.setdefault(cluster, name) != name:
            warnings.append(f'The name "{name}" is not used: {url} is now in the cluster "{given[cluster]}".')
    return given, warnings


def _level(
    mentions: Mentions,
    labels: Labels,
    given: dict[int, str],
    earlier: EarlierLevel | None,
    main: Level | None = None,
) -> Level:
    ids = lasting_ids(labels, earlier)
    return Level(labels, ids, partial(_descriptions, mentions, labels, ids, given, earlier, main))


def _descriptions(
    mentions: Mentions,
    labels: Labels,
    ids: Ints,
    given: dict[int, str],
    earlier: EarlierLevel | None,
    main: Level | None,
) -> list[Description]:
    described = _same_as_main(labels, main) if main else {}
    members = one_hot(labels[mentions.works], len(ids)).T.tocsr()
    candidates = {
        cluster: Candidates(mentions, rows)
        for cluster, rows in enumerate(np.split(members.indices, members.indptr[1:-1]))
        if len(rows) and cluster not in described
    }
    # Each cluster takes the first of its wishes that is free. The surest clusters choose first.
    surest = sorted(candidates, key=lambda cluster: -candidates[cluster].scores.max(initial=0))
    users = {} if main or not earlier else earlier.users_names
    kept = earlier.names if earlier else {}
    wishes: list[tuple[int, Iterable[str], bool]] = [
        *((at, [name], True) for at, name in given.items()),
        *((at, [users[number]], True) for at, number in enumerate(ids) if number in users),
        *((at, [name], False) for at in surest if (name := kept.get(ids[at])) and candidates[at].fits(name)),
        *((at, candidates[at].names(), False) for at in surest),
        *((at, map(UNNAMED.format, count(number)), False) for at, number in enumerate(ids)),
    ]
    taken = {_folded(one.label) for one in main.descriptions} if main else set()
    for at, names, by_user in wishes:
        free = (name for name in names if _folded(name) not in taken or name == given.get(at))
        if at not in described and (name := next(free, None)):
            described[at] = Description(name, candidates[at].keywords() if at in candidates else [], by_user)
            taken.add(_folded(name))
    return [described[at] for at in range(len(ids))]


def _folded(name: str) -> frozenset[str]:
    """What a reader takes for the same name: in any case or order, with or without a plural's s."""
    return frozenset(part.removesuffix("s") for part in name.casefold().split(AND))


def _same_as_main(labels: Labels, main: Level) -> dict[int, Description]:
    """The descriptions of the main clusters that are also clusters of `labels`."""
    sizes, main_sizes = (np.bincount(one[one >= 0]) for one in (labels, main.cluster))
    parent = parents(labels, main.cluster)
    return {int(at): main.descriptions[parent[at]] for at in np.flatnonzero(sizes == main_sizes[parent])}
