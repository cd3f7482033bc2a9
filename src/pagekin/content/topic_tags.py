"""The designer's topic tags, as a matrix."""

import polars as pl
from scipy.sparse import csr_array


def designers_topics(works: pl.DataFrame) -> csr_array:
    """The weights in the topics tags, as a sparse (works, topics) matrix."""
    tags = works.select("topics").with_row_index().explode("topics").unnest("topics").drop_nulls()
    rows, columns, weights = tags.select(
        pl.col("index").cast(pl.Int32),
        (pl.col("topic").rank("dense") - 1).cast(pl.Int32),
        pl.col("weight").cast(pl.Float32),
    )
    at = rows.to_numpy(), columns.to_numpy()
    return csr_array((weights.to_numpy(), at), shape=(len(works), columns.n_unique()))
