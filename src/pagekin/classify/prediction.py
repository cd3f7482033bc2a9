"""What a method says of a batch of documents, and which of their words made it say so."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import Matrix
from pagekin.text.stemming import Stemmed, is_filler

TERMS_SHOWN = 5  # a judgement: enough to see why, at a glance


@dataclass(frozen=True)
class Prediction:
    """For each document: its `best` class, whether it `fits` that class at all, and the deciding `terms`.

    `probabilities` is (documents, classes). Its rows sum to 1, unless the model is `multilabel`.
    """

    best: Ints
    probabilities: Floats
    fits: NDArray[np.bool_]
    terms: pl.Series
    multilabel: bool = False


def deciding_words(texts: Stemmed, rows: Matrix, weights: Floats, best: Ints) -> pl.Series:
    """The words of each text that speak most for its best class, strongest first, as it spells them.

    Args:
        rows: (texts, the vocabulary of `texts.terms`).
        weights: (that vocabulary, classes).
    """
    count, lengths = rows.shape[0], np.diff(rows.indptr)
    content = ~is_filler(texts.terms.vocabulary)
    gains = weights[rows.indices, np.repeat(best, lengths)] - weights.mean(axis=1)[rows.indices]
    gains *= rows.data * content[rows.indices]
    useful = np.flatnonzero(gains > 0)
    gains, starts = np.append(gains[useful], np.float32(0)), np.searchsorted(useful, rows.indptr)

    shown = []
    for _ in range(TERMS_SHOWN):
        most = np.maximum.reduceat(gains, starts[:-1]) if count else gains[:0]
        owners, cells = _first(gains[:-1] == np.repeat(np.where(most > 0, most, -1), np.diff(starts)), starts)
        gains[cells] = 0
        term, word = np.full((2, count), -1, np.int32)
        term[owners] = rows.indices[useful[cells]]
        owners, tokens = _first(texts.terms.ids == texts.terms.each(term), texts.terms.starts)
        word[owners] = texts.words.ids[tokens]
        shown.append(texts.words.vocabulary.gather(pl.Series(word).replace(-1, None)))
    return pl.select(terms=pl.concat_list(shown).list.drop_nulls()).to_series()


def _first(marks: NDArray[np.bool_], starts: Ints) -> tuple[Ints, Ints]:
    """The runs that hold a mark, and the first mark in each."""
    at = np.flatnonzero(marks)
    runs, first = np.unique(np.searchsorted(starts, at, side="right") - 1, return_index=True)
    return runs, at[first]
