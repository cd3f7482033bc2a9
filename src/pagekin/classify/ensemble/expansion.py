"""Term expansion: terms stand for concepts, so that a word never seen in training still counts.

A *view* maps terms to concepts: "spelling" to character 4-grams, any other to a thesaurus's related stems.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Floats, starts_of
from pagekin._utils.frames import number, positions
from pagekin._utils.sparse import Matrix, one_hot, unit_rows
from pagekin.classify.ensemble import term_weights
from pagekin.io.serialize import stored
from pagekin.text.stemming import is_filler
from pagekin.text.thesaurus import Thesaurus, wordnet

SPELLING = "spelling"
# Pseudo-counts, chosen on the training parts of WebKB, 20 Newsgroups and ODP.
RATIO_SMOOTHING = 0.04
CONTRAST_SMOOTHING = 1.0
_CLASSES_AT_ONCE = 128  # keeps each dense table to tens of megabytes
_GRAM = 4  # characters; a judgement: about a root's length. Saved models depend on it


@dataclass(frozen=True)
class View:
    """`term_concepts` is (the training terms, `concepts`). `thesaurus` is None for a built-in view."""

    thesaurus: Thesaurus | None
    term_concepts: Matrix
    concepts: pl.Series

    @classmethod
    def of(cls, name: str, thesaurus: Thesaurus | None, terms: pl.Series) -> Self:
        found = _character_grams(terms) if name == SPELLING else (thesaurus or wordnet()).related(terms)
        return cls(thesaurus, *found)

    def onto(self, concepts: pl.Series) -> Matrix:
        """`term_concepts` with other `concepts` as its columns."""
        return self.term_concepts @ one_hot(positions(self.concepts, concepts), len(concepts))


@stored("Widened", "thesaurus concepts ratios contrasts baselines")
@dataclass(frozen=True)
class Expansion:
    """One view's two scorers, as (`concepts`, classes) weights."""

    thesaurus: Thesaurus | None
    concepts: pl.Series
    ratios: Matrix
    contrasts: Matrix
    baselines: Floats  # (classes,), to subtract from the contrasts

    @classmethod
    def learn(cls, view: View, counts: Matrix) -> Self:
        """From (terms, classes) document frequencies."""
        expanded = view.term_concepts.T.tocsr() @ counts
        used = np.flatnonzero(np.diff(expanded.indptr))
        expanded = expanded[used]
        ratios = term_weights.log_ratios(expanded, RATIO_SMOOTHING)[0]
        contrasts = term_weights.contrasts(expanded, CONTRAST_SMOOTHING)
        return cls(view.thesaurus, view.concepts.gather(used), ratios, *contrasts)

    def pruned(self, view: View, term_frequency: Floats, most: int) -> Self:
        """With at most about `most` weights for each scorer."""
        frequency = term_frequency @ view.onto(self.concepts)
        return replace(
            self,
            ratios=term_weights.pruned(self.ratios, frequency, most),
            contrasts=term_weights.pruned(self.contrasts, frequency, most),
        )

    def weights(self, view: View) -> Iterator[tuple[str, slice, Floats]]:
        """Each scorer's name, some classes, and dense weights of shape (the view's terms, those classes)."""
        known = view.onto(self.concepts)
        for at in range(0, len(self.baselines), _CLASSES_AT_ONCE):
            block = slice(at, at + _CLASSES_AT_ONCE)
            yield "ratios", block, term_weights.product(known, self.ratios[:, block])
            contrasts = term_weights.product(known, self.contrasts[:, block])
            contrasts -= np.outer(known.sum(axis=1), self.baselines[block])
            yield "contrasts", block, contrasts


def _character_grams(terms: pl.Series) -> tuple[Matrix, pl.Series]:
    """Character n-grams join compounds, misspellings and the forms that a stemmer misses."""
    marked = "<" + terms + ">"
    runs = np.maximum(marked.str.len_chars().to_numpy().astype(np.int32) - _GRAM + 1, 1)
    runs[is_filler(terms)] = 0
    starts, owner = starts_of(runs), np.repeat(np.arange(len(terms)), runs)
    offsets = pl.Series(np.arange(len(owner)) - starts[owner])
    ids, grams = number(marked.gather(owner).str.slice(offsets, _GRAM))
    ones = np.ones(len(ids), np.float32)
    return unit_rows(sparse.csr_array((ones, ids, starts), (len(terms), len(grams)))), grams
