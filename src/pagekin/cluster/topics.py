"""The topic weights that entropy and the paper's similarity need: the designer's, or else learned ones."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.sparse import normalize_rows, scale_rows, top_per_row
from pagekin.cluster.graph.consensus import consensus_louvain, drop_small, resolution_for
from pagekin.cluster.graph.edge_weights import text_weights
from pagekin.cluster.graph.layers import Graph, normalized
from pagekin.cluster.graph.memberships import MOST_MEMBERSHIPS, graph_memberships
from pagekin.content.topic_tags import designers_topics
from pagekin.content.vectors import Content


def find_topics(works: pl.DataFrame, content: Content) -> csr_array:
    """Weights from 0 to 1, of shape (works, topics).

    Where most works are tagged, the rest borrow the topics of tagged works that read alike.
    Otherwise the topics are Louvain clusters of the text alone, beside any that were tagged.
    """
    given, text = designers_topics(works), text_weights(content)
    tagged = (np.diff(given.indptr) > 0).astype(np.float32)
    if 2 * tagged.sum() > works["supplied"].sum():
        borrowed = normalize_rows(scale_rows(text, 1 - tagged) @ sparse.diags_array(tagged)) @ given
        return given + top_per_row(borrowed, MOST_MEMBERSHIPS)
    graph = Graph.of(content.seeds, normalized(text))
    labels = drop_small(graph, consensus_louvain(graph, resolution_for(graph), quick=True))
    return sparse.hstack([graph_memberships(graph, labels), given], format="csr")
