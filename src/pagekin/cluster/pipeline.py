"""From a site to its clusters, by either method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.progress import stage
from pagekin._utils.sparse import keep, normalize_rows, one_hot, row_argmax, row_max
from pagekin.cluster.entropy import cluster_entropy, group_entropy, prune_sessions, session_pages
from pagekin.cluster.graph.edge_weights import busy_hubs, mix, text_weights, use_weights, with_hubs
from pagekin.cluster.graph.hierarchy import coarser, finer, merge_alike, parents
from pagekin.cluster.graph.layers import Graph, Labels, resolution_for
from pagekin.cluster.graph.louvain import LEAST_MEMBERSHIP, compete, memberships_of
from pagekin.cluster.naming.labels import Description, Namer, describe_groups
from pagekin.cluster.paper.method import paper_memberships
from pagekin.cluster.topics import find_topics
from pagekin.content.vectors import Content
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.model import Site

NO_CLUSTERS = "No clusters were found: too few words, links and visits are shared. Give more pages or logs."


@dataclass(frozen=True)
class Level:
    """Each work's cluster at one level (-1 for none), and each cluster's description and public id."""

    cluster: Labels
    ids: NDArray[np.int64]
    descriptions: list[Description]


@dataclass(frozen=True)
class Clustering:
    """Fuzzy clusters of works, busiest first.

    Attributes:
        memberships: Sparse, of shape (works, clusters).
        main, coarse, fine: The clusters, groups of them, and parts of them.
        entropy: Of each cluster.
        topics: Sparse topic weights, of shape (works, topics).
        sessions: A row per session: `views`, `entropy`, `pruned`.
        session_memberships: Sparse, of shape (sessions, clusters): the mean over a session's views.
    """

    memberships: Any
    main: Level
    coarse: Level
    fine: Level
    entropy: NDArray[np.float64]
    topics: Any
    sessions: pl.DataFrame
    session_memberships: Any
    warnings: list[str]

    @property
    def cluster(self) -> Labels:
        return self.main.cluster

    @property
    def labels(self) -> list[str]:
        return [description.label for description in self.main.descriptions]


def cluster_site(site: Site, content: Content, settings: Settings = DEFAULTS) -> Clustering:
    """Prune scattered sessions, cluster the works, and describe the clusters."""
    with stage("Finding clusters"):
        text = text_weights(content)
        topics = find_topics(site.works, text)
        views = site.work_views.with_columns(pl.col("session").rle_id())
        visited = session_pages(views, len(site.works))
        sessions = _judge_sessions(visited, topics, settings)
        views = views.filter(~sessions["pruned"].gather(views["session"]))
        if settings.method == "paper":
            memberships, warnings = paper_memberships(views, topics, settings.alpha)
            coarse = fine = row_argmax(memberships)
        else:
            use = use_weights(site, views)
            memberships, coarse, fine = _graph_levels(site, content, text, use, settings.alpha)
            warnings = [] if memberships.nnz else [NO_CLUSTERS]
    with stage("Naming clusters"):
        memberships = memberships[:, _busiest_first(site, row_argmax(memberships))]
        memberships.sort_indices()
        cluster = row_argmax(memberships)
        levels = _levels(
            site, content, row_max(memberships), cluster, _in_order(site, coarse), _in_order(site, fine)
        )
    groups = normalize_rows(visited @ memberships)
    groups = keep(groups, groups.data >= LEAST_MEMBERSHIP)
    entropy = cluster_entropy(cluster, topics)
    return Clustering(
        memberships, levels[0], levels[1], levels[2], entropy, topics, sessions, groups, warnings
    )


def _levels(
    site: Site, content: Content, strength: Any, main: Labels, coarse: Labels, fine: Labels
) -> list[Level]:
    namer = Namer(site, content, strength)
    of_main = namer.describe(main)
    of_coarse = describe_groups(of_main, parents(main, coarse))
    of_fine = namer.describe(fine, within=main)
    described = zip((main, coarse, fine), (of_main, of_coarse, of_fine), strict=True)
    return [Level(labels, np.arange(1, len(texts) + 1), texts) for labels, texts in described]


def _judge_sessions(visited: Any, topics: Any, settings: Settings) -> pl.DataFrame:
    entropy = group_entropy(visited, topics)
    lengths = None if settings.method == "paper" else np.diff(visited.indptr)
    pruned = prune_sessions(entropy, lengths) & settings.prune
    return pl.DataFrame(
        {"views": visited.sum(axis=1).astype(np.uint32), "entropy": entropy, "pruned": pruned}
    )


def _graph_levels(
    site: Site, content: Content, text: Any, use: Any, alpha: float
) -> tuple[Any, Labels, Labels]:
    terms = content.terms if alpha else content.terms[:, :0]

    def without(hubs: Any) -> tuple[Graph, Labels]:
        graph = mix(site, content, text, use, alpha, hubs)
        cluster = merge_alike(graph, compete(graph, resolution_for(graph.placed)), terms, use)
        return graph, with_hubs(hubs, cluster, text, use)

    graph, cluster = without(site.homes)
    if alpha < 1 and (hubs := busy_hubs(site, cluster, use) & ~site.homes).any():
        graph, cluster = without(site.homes | hubs)
    coarse = np.append(coarser(graph, cluster), -1)[cluster]
    return memberships_of(graph, cluster), coarse, finer(graph, cluster, terms, use)


def _busiest_first(site: Site, labels: Labels) -> NDArray[np.intp]:
    members = one_hot(labels).T
    return np.lexsort((-members.sum(axis=1), -(members @ site.works["views"].to_numpy().astype(np.float64))))


def _in_order(site: Site, labels: Labels) -> Labels:
    return np.append(np.argsort(_busiest_first(site, labels)), -1)[labels].astype(np.int32)
