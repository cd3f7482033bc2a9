"""Evidence from what a document's words call up, so that a word never seen in training still counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import starts_of
from pagekin._utils.frames import number, positions
from pagekin._utils.sparse import one_hot
from pagekin.classify.ensemble import term_weights
from pagekin.io.serialize import stored
from pagekin.text.stemming import is_filler
from pagekin.text.terms import unit_rows
from pagekin.text.thesaurus import Thesaurus, wordnet

ENGLISH_ONLY = ("wordnet", "nouns", "odp")
RATIO_SMOOTHING = 0.04
CONTRAST_SMOOTHING = 1.0
_GRAM = 4


@stored("Widened", "thesaurus concepts ratios contrasts baselines")
@dataclass(frozen=True)
class Widened:
    """One view's two experts, as `concepts` × classes weights, and its `thesaurus` unless built in."""

    thesaurus: Thesaurus | None
    concepts: pl.Series
    ratios: Any
    contrasts: Any
    baselines: Any  # to take from each class's contrasts

    @classmethod
    def learn(cls, thesaurus: Thesaurus | None, calls: Any, concepts: pl.Series, counts: Any) -> Self:
        """Widen terms × classes `counts` by the terms × `concepts` matrix that `related` gave."""
        widened = calls.T.tocsr() @ counts
        used = np.flatnonzero(np.diff(widened.indptr))
        widened = widened[used]
        ratios = term_weights.log_ratios(widened, RATIO_SMOOTHING)[0]
        return cls(
            thesaurus, concepts.gather(used), ratios, *term_weights.contrasts(widened, CONTRAST_SMOOTHING)
        )

    def of_terms(self, view: str, terms: pl.Series) -> Iterator[tuple[str, Any]]:
        """Each expert's name and dense `terms` × classes weights."""
        calls, concepts = related(view, self.thesaurus, terms)
        known = calls @ one_hot(positions(concepts, self.concepts), len(self.concepts))
        yield "ratios", term_weights.product(known, self.ratios)
        contrasts = term_weights.product(known, self.contrasts)
        contrasts -= np.outer(known.sum(axis=1), self.baselines)
        yield "contrasts", contrasts


def related(view: str, thesaurus: Thesaurus | None, terms: pl.Series) -> tuple[Any, pl.Series]:
    """Terms × the concepts that they call up, and the concepts' names."""
    return _grams(terms) if view == "spelling" else (thesaurus or wordnet()).related(terms)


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
