"""Each work's topic weights: the designer's, or else learned from the text."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.sparse import normalize_rows, scale_rows, top_per_row
from pagekin.cluster.graph.layers import Graph, balanced, resolution_for
from pagekin.cluster.graph.louvain import compete, memberships_of
from pagekin.content.topic_tags import designers_topics

TOPICS_PER_PAGE = 5


def find_topics(works: pl.DataFrame, text: Any) -> Any:
    """Weights from 0 to 1, as a sparse (works, topics) matrix, given the graph of similar `text`.

    Where most works are tagged, the rest borrow the topics of tagged works that read alike.
    Otherwise the topics are fuzzy clusters of the text alone, beside any that were tagged.
    """
    given = designers_topics(works)
    tagged = (np.diff(given.indptr) > 0).astype(np.float32)
    if 2 * tagged.sum() > works["supplied"].sum():
        borrowed = normalize_rows(scale_rows(text, 1 - tagged) @ sparse.diags_array(tagged)) @ given
        return given + top_per_row(borrowed, TOPICS_PER_PAGE)
    graph = Graph.of(balanced(text))
    learned = memberships_of(graph, compete(graph, resolution_for(graph.placed), starts=1))
    return sparse.hstack([learned, given], format="csr")
