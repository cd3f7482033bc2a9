"""Which English stems are related to which: WordNet, and tables of the same form."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import starts_of
from pagekin._utils.frames import positions
from pagekin._utils.sparse import one_hot
from pagekin.io.serialize import stored
from pagekin.text.terms import unit_rows


@stored("Thesaurus", "terms matrix")
@dataclass(frozen=True)
class Thesaurus:
    """`matrix` is `terms` × `terms`. Each row has unit length, or is empty."""

    terms: pl.Series
    matrix: Any

    def related(self, terms: pl.Series) -> tuple[Any, pl.Series]:
        """How strongly each of `terms` calls up others, and the names of those columns."""
        return one_hot(positions(terms, self.terms), len(self.terms)) @ self.matrix, self.terms


@cache
def wordnet(*, close: bool = False) -> Thesaurus:
    """WordNet's synonyms and direct hypernyms and, unless `close`, the words of its definitions too."""
    table = pl.read_parquet((files("pagekin.text") / "data" / "wordnet.parquet").read_bytes())
    lists = table["close" if close else "related"]
    columns = lists.explode(empty_as_null=False).to_numpy().astype(np.int32)
    weights = np.ones(len(columns)) if close else table["weights"].explode(empty_as_null=False).to_numpy()
    rows = (weights.astype(np.float32), columns, starts_of(lists.list.len().to_numpy()))
    return Thesaurus(table["term"], unit_rows(sparse.csr_array(rows, (len(table),) * 2)))


def strongest(matrix: Any, count: int) -> Any:
    """`matrix` with only the `count` largest entries of each row."""
    matrix = sparse.csr_array(matrix, dtype=np.float32)
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    return sparse.csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)
