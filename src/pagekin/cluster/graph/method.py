"""The default method and `--method card`, which differ only in how they partition the graph."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import one_hot, row_argmax
from pagekin.cluster.graph.afterwards import busy_hubs, with_hubs, with_tail
from pagekin.cluster.graph.consensus import consensus_louvain, drop_small, resolution_for
from pagekin.cluster.graph.diffusion_card import card_memberships
from pagekin.cluster.graph.edge_weights import Evidence
from pagekin.cluster.graph.hierarchy import coarser, finer, merge_alike
from pagekin.cluster.graph.layers import Graph
from pagekin.cluster.graph.memberships import as_memberships, graph_memberships
from pagekin.cluster.labels import Labels, Mask, parents
from pagekin.cluster.partition import Hierarchy, Partition
from pagekin.cluster.unplaced import reasons

NO_CLUSTERS = "No clusters were found: too few words, links and visits are shared. Give more pages or logs."


def graph_partition(evidence: Evidence, method: str, previous: Hierarchy | None) -> Partition:
    """Cluster the works at three levels.

    Every subject is a step from a hub, and a series such as release notes touches on them all. Either
    would pull unrelated works together, so both stay out of the graph. Each series is a cluster.
    """
    site = evidence.site
    series = _series(evidence)
    hubs = site.homes & (len(site.works) > 2)

    def cluster(excluded: Mask) -> tuple[Graph, Labels, csr_array | None]:
        graph = evidence.graph(excluded | (series >= 0))
        return graph, *_cluster(graph, evidence, method, previous and previous.main)

    graph, main, fuzzy = cluster(hubs)
    if evidence.alpha < 1 and (busy := busy_hubs(site, main, evidence.use) & ~hubs & (series < 0)).any():
        hubs = hubs | busy
        graph, main, fuzzy = cluster(hubs)
    main = np.where(series >= 0, main.max() + 1 + series, main)
    main = with_tail(with_hubs(main, hubs, evidence), evidence)

    coarse = coarser(graph, main, previous and previous.coarse)
    with_series = evidence.graph(hubs) if (series >= 0).any() else graph
    fine = finer(with_series, main, evidence, previous and previous.fine)
    memberships = graph_memberships(graph, main) if fuzzy is None else as_memberships(fuzzy, main)
    unplaced = reasons(site, main, hub=hubs, mixed=graph.degrees > 0)
    return Partition(
        Hierarchy(main, coarse, fine), memberships, unplaced, [] if memberships.nnz else [NO_CLUSTERS]
    )


def _cluster(
    graph: Graph, evidence: Evidence, method: str, previous: Labels | None
) -> tuple[Labels, csr_array | None]:
    """Each work's cluster, and its memberships if the method gives them."""
    if method == "card":
        memberships = card_memberships(graph, evidence, previous)
        memberships = memberships[:, np.setdiff1d(row_argmax(memberships), [-1])]
        labels = merge_alike(graph, found := row_argmax(memberships), evidence)
        return labels, memberships @ one_hot(parents(found, labels))
    labels = drop_small(graph, consensus_louvain(graph, resolution_for(graph), previous))
    return merge_alike(graph, labels, evidence), None


def _series(evidence: Evidence) -> Labels:
    """Each work's series, or -1. Series come from content, so at alpha 0 there are none."""
    name = pl.when((pl.col("series") != "") & (evidence.alpha > 0)).then("series")
    return (
        evidence.site.works.select(name.rank("dense").fill_null(0).cast(pl.Int32) - 1).to_series().to_numpy()
    )
