"""From a site to its named clusters, by any method."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import keep, normalize_rows, one_hot
from pagekin.cluster.continuity import EarlierLevel
from pagekin.cluster.entropy import cluster_entropy, group_entropy, prune_sessions, session_pages
from pagekin.cluster.graph.edge_weights import Evidence, use_weights
from pagekin.cluster.graph.memberships import LEAST_MEMBERSHIP
from pagekin.cluster.graph.method import graph_partition
from pagekin.cluster.labels import Labels, per_member
from pagekin.cluster.leftovers import leftovers
from pagekin.cluster.naming.levels import Level, name_levels, users_names
from pagekin.cluster.naming.mentions import Mentions
from pagekin.cluster.naming.typical import typical_works
from pagekin.cluster.paper.method import paper_partition
from pagekin.cluster.partition import Hierarchy
from pagekin.cluster.topics import find_topics
from pagekin.content.vectors import Content
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.model import Site


@dataclass(frozen=True)
class Clustering:
    """Fuzzy clusters of works, busiest first.

    Attributes:
        memberships: Of shape (works, clusters).
        main, coarse, fine: The clusters, groups of them, and parts of them.
        unplaced: For each work in no cluster, a key of `unplaced.REASONS`.
        entropy, typical: Of each cluster: its entropy, and the works that best stand for it.
        sessions: A row per session: `views`, `entropy`, `pruned`.
        session_memberships: Of shape (sessions, clusters): the mean over a session's views.
    """

    memberships: csr_array
    main: Level
    coarse: Level
    fine: Level
    unplaced: pl.Series
    entropy: Floats
    typical: list[Ints]
    sessions: pl.DataFrame
    session_memberships: csr_array
    warnings: list[str]

    @property
    def cluster(self) -> Labels:
        return self.main.cluster

    @property
    def labels(self) -> list[str]:
        return [description.label for description in self.main.descriptions]


def cluster_site(
    site: Site,
    content: Content,
    settings: Settings = DEFAULTS,
    earlier: Mapping[str, EarlierLevel] | None = None,
) -> Clustering:
    """Prune scattered sessions, cluster the works, and name the clusters.

    `earlier` has the "main", "coarse" and "fine" levels of a previous run. Its clusters, ids and
    names hold unless the site has clearly changed.
    """
    with stage("Finding clusters"):
        topics = find_topics(site.works, content)
        views = site.work_views.with_columns(pl.col("session").rle_id())
        visited = session_pages(views, len(site.works))
        sessions = _pruned_sessions(visited, topics, settings)
        views = views.filter(~sessions["pruned"].gather(views["session"]))
        evidence = Evidence(site, content, use_weights(site, views), settings.alpha)
        previous = Hierarchy(*(earlier[name].cluster for name in Hierarchy._fields)) if earlier else None
        if settings.method == "paper":
            found = paper_partition(views, topics, settings.alpha)
        else:
            found = graph_partition(evidence, settings.method, previous)
    with stage("Naming clusters"):
        mentions = Mentions(site, content, found.levels.fine)
        if settings.method != "paper" and settings.alpha > 0:
            mixed = leftovers(found.levels.main, evidence, mentions, previous and previous.main)
            mixed[list(users_names(site, found.levels.main, settings.names)[0])] = False
            found = found.without(mixed)
        memberships = found.memberships[:, _busiest_first(site, found.levels.main)]
        memberships.sort_indices()
        levels = Hierarchy(*(per_member(np.argsort(_busiest_first(site, one)), one) for one in found.levels))
        given, unused = users_names(site, levels.main, settings.names)
        main, coarse, fine = name_levels(mentions, levels, given, earlier or {})
    of_sessions = normalize_rows(visited @ memberships)
    return Clustering(
        memberships=memberships,
        main=main,
        coarse=coarse,
        fine=fine,
        unplaced=found.unplaced,
        entropy=cluster_entropy(levels.main, topics),
        typical=typical_works(site, content, levels.main, memberships),
        sessions=sessions,
        session_memberships=keep(of_sessions, of_sessions.data >= LEAST_MEMBERSHIP),
        warnings=found.warnings + unused,
    )


def _pruned_sessions(visited: csr_array, topics: csr_array, settings: Settings) -> pl.DataFrame:
    entropy = group_entropy(visited, topics)
    lengths = None if settings.method == "paper" else np.diff(visited.indptr)
    pruned = prune_sessions(entropy, lengths) & settings.prune
    return pl.DataFrame(
        {"views": visited.sum(axis=1).astype(np.uint32), "entropy": entropy, "pruned": pruned}
    )


def _busiest_first(site: Site, labels: Labels) -> Ints:
    members = one_hot(labels).T
    return np.lexsort((-members.sum(axis=1), -(members @ site.works["views"].to_numpy().astype(np.float64))))
