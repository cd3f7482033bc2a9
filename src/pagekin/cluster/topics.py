"""Each work's topic weights: the designer's, or else learned from the text."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin.cluster.competition import compete, memberships_of
from pagekin.cluster.graph import Graph, balanced, resolution_for
from pagekin.matrices import scale_rows, shares, top_per_row

TOPICS_PER_PAGE = 5


def designers_topics(works: pl.DataFrame) -> Any:
    """The weights in the topics tags, as a sparse (works, topics) matrix."""
    tags = works.select("topics").with_row_index().explode("topics").unnest("topics").drop_nulls()
    rows, columns, weights = tags.select(
        pl.col("index").cast(pl.Int32),
        (pl.col("topic").rank("dense") - 1).cast(pl.Int32),
        pl.col("weight").cast(pl.Float32),
    )
    at = rows.to_numpy(), columns.to_numpy()
    return sparse.csr_array((weights.to_numpy(), at), shape=(len(works), columns.n_unique()))


def find_topics(works: pl.DataFrame, text: Any) -> Any:
    """Weights from 0 to 1, as a sparse (works, topics) matrix, given the graph of similar `text`.

    Where most works are tagged, the rest borrow the topics of tagged works that read alike.
    Otherwise the topics are fuzzy clusters of the text alone, beside any that were tagged.
    """
    given = designers_topics(works)
    tagged = (np.diff(given.indptr) > 0).astype(np.float32)
    if 2 * tagged.sum() > works["supplied"].sum():
        borrowed = shares(scale_rows(text, 1 - tagged) @ sparse.diags_array(tagged)) @ given
        return given + top_per_row(borrowed, TOPICS_PER_PAGE)
    graph = Graph.of(balanced(text))
    learned = memberships_of(graph, compete(graph, resolution_for(graph.placed), starts=1))
    return sparse.hstack([learned, given], format="csr")
