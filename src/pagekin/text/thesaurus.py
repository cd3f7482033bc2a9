"""Which English stems are related to which: WordNet, and tables of the same form."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Floats, starts_of
from pagekin._utils.frames import positions
from pagekin._utils.sparse import Matrix, document_frequency, one_hot, unit_rows
from pagekin.io.serialize import stored

_RARITY_SMOOTHING = 20  # a judgement: near the number of entries that call up an ordinary stem


@stored("Thesaurus", "terms matrix")
@dataclass(frozen=True)
class Thesaurus:
    """`matrix` is `terms` × `terms`. Each row has unit length, or is empty."""

    terms: pl.Series
    matrix: Matrix

    def related(self, terms: pl.Series) -> tuple[Matrix, pl.Series]:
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


def wordnet_rarity(terms: pl.Series) -> Floats:
    """A general inverse document frequency for English stems: of how few entries of WordNet call each up."""
    return _rarities()[positions(terms, wordnet().terms)]


@cache
def _rarities() -> Floats:
    """For each of WordNet's stems, and then for any other."""
    callers = np.append(document_frequency(wordnet().matrix), 0)
    return np.log(len(callers) / (callers + _RARITY_SMOOTHING)).astype(np.float32)
