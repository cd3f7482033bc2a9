"""Evidence from what a document's words call up, so that a word never seen in training still counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin.classify.rates import product
from pagekin.text.stemming import is_filler
from pagekin.text.terms import unit_rows
from pagekin.text.thesaurus import Thesaurus, selector, wordnet
from pagekin.text.tokens import number, positions, starts_of

_GRAM = 4
ENGLISH_ONLY = ("wordnet", "nouns", "odp")


@dataclass(frozen=True)
class Widened:
    """`weights` for `concepts` × classes."""

    concepts: pl.Series
    weights: Any

    def of_terms(self, calls: Any, concepts: pl.Series) -> Any:
        """Terms × classes weights, for terms that call up some `concepts` as `related` says."""
        return product(calls @ selector(positions(concepts, self.concepts), len(self.concepts)), self.weights)


def related(view: str, terms: pl.Series, own: Mapping[str, Thesaurus]) -> tuple[Any, pl.Series]:
    """Terms × concepts and the concepts' names, by "spelling", "wordnet" or a model's `own` thesaurus."""
    if view == "spelling":
        return _grams(terms)
    return (wordnet() if view == "wordnet" else own[view]).related(terms)


def _grams(terms: pl.Series) -> tuple[Any, pl.Series]:
    """Runs of letters, which join compounds, misspellings and the forms that a stemmer misses."""
    marked = "<" + terms + ">"
    runs = np.maximum(marked.str.len_chars().to_numpy().astype(np.int32) - _GRAM + 1, 1)
    runs[is_filler(terms)] = 0
    starts, owner = starts_of(runs), np.repeat(np.arange(len(terms)), runs)
    offsets = pl.Series(np.arange(len(owner)) - starts[owner])
    ids, grams = number(marked.gather(owner).str.slice(offsets, _GRAM))
    return unit_rows(
        sparse.csr_array((np.ones(len(ids), np.float32), ids, starts), (len(terms), len(grams)))
    ), grams
