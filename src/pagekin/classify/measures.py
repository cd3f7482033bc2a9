"""The informative measures of the interior-exterior paper, in sparse algebra.

T(d) is a document's set of stemmed nouns. W(k) is T(k) widened by thesauri, and V(c) is the union
of W(k) over the documents k of class c. Each measure is an array of documents × classes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Array, Floats
from pagekin._utils.frames import number, positions
from pagekin._utils.sparse import Matrix, one_hot, with_values
from pagekin.classify.ensemble.term_weights import class_counts, product, total
from pagekin.io.serialize import stored
from pagekin.text.nouns import Tagger, stem_nouns
from pagekin.text.thesaurus import Thesaurus
from pagekin.text.tokens import Tokens


@dataclass(frozen=True)
class TermSets:
    """T(d): `matrix` is documents × `terms`, with a 1 for each term that a document holds."""

    matrix: Matrix
    terms: pl.Series

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        return cls(_marks(tokens.counts_by_appearance()), tokens.vocabulary)

    def widened(self, thesauri: Iterable[Thesaurus]) -> Self:
        """W(d): each set with the terms that the thesauri give for its own."""
        calls = [(sparse.eye_array(len(self.terms), format="csr"), self.terms)]
        calls += [thesaurus.related(self.terms) for thesaurus in thesauri]
        columns, terms = number(pl.concat([names for _, names in calls]))
        widening = sparse.hstack([matrix for matrix, _ in calls], format="csr") @ one_hot(columns, len(terms))
        return replace(self, matrix=_marks(self.matrix @ _marks(widening)), terms=terms)

    def overlaps(self, terms: pl.Series, table: Matrix) -> Floats:
        """For each document, the sum of the rows of `table` (which are `terms`) that it holds."""
        return product(self.matrix, one_hot(positions(self.terms, terms), len(terms)) @ table)

    @property
    def sizes(self) -> Array:
        """|T(d)| as a column, or 1 for an empty set, whose measures are then 0."""
        return np.maximum(np.diff(self.matrix.indptr), 1)[:, None]


def term_sets(texts: Iterable[str], tagger: Tagger | None = None) -> TermSets:
    """Each plain text's stemmed nouns, without stop words."""
    return TermSets.of(stem_nouns(pl.Series(list(texts), dtype=pl.String), tagger=tagger).terms)


@stored("Subjects", "classes sizes terms holders")
@dataclass(frozen=True)
class Subjects:
    """All that the measures need of the `classes`: their `sizes` in documents, and `frequencies`.

    `frequencies` is `terms` × classes: for how many documents k of the class a term is in W(k).
    """

    classes: pl.Series
    sizes: Array
    terms: pl.Series
    frequencies: Matrix

    @classmethod
    def learn(cls, sets: TermSets, labels: Iterable[str], thesauri: Iterable[Thesaurus] = ()) -> Self:
        """From labelled documents. Classes are in sorted order."""
        given = pl.Series(list(labels), dtype=pl.String)
        classes, wide = given.unique().sort(), sets.widened(thesauri)
        truth = positions(given, classes)
        frequencies = class_counts(wide.matrix, one_hot(truth, len(classes))).astype(np.float64)
        used = np.flatnonzero(np.diff(frequencies.indptr))
        return cls(classes, np.bincount(truth), wide.terms.gather(used), frequencies[used])

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """As if the documents behind all the parts had been learned at once."""
        classes = pl.concat([part.classes for part in parts]).unique().sort()
        places = [one_hot(positions(part.classes, classes), len(classes)) for part in parts]
        rows, terms = number(pl.concat([part.terms for part in parts]))
        stacked = sparse.vstack(
            [part.frequencies @ place for part, place in zip(parts, places, strict=True)], format="csr"
        )
        sizes = total(part.sizes @ place for part, place in zip(parts, places, strict=True))
        return cls(classes, sizes, terms, one_hot(rows, len(terms)).T.tocsr() @ stacked)


def im(sets: TermSets, subjects: Subjects) -> Floats:
    """Im = |T(d) ∩ V(c)| / |V(c)|: how fully a document covers a subject."""
    vocabularies = _marks(subjects.frequencies)
    return sets.overlaps(subjects.terms, vocabularies) / np.maximum(vocabularies.sum(axis=0), 1)


def ism(sets: TermSets, subjects: Subjects) -> Floats:
    """ISM = |T(d) ∩ V(c)| / |T(d)|: how much of a document a subject covers."""
    return sets.overlaps(subjects.terms, _marks(subjects.frequencies)) / sets.sizes


def iim(sets: TermSets, subjects: Subjects) -> Floats:
    """IIM: the mean of |T(d) ∩ W(k)| / |T(d)| over the documents k of a class."""
    return sets.overlaps(subjects.terms, subjects.frequencies) / subjects.sizes / sets.sizes


def eim(sets: TermSets, subjects: Subjects, among: Array | bool = True) -> Floats:
    """EIM: the same mean over the documents of the other classes.

    `among`, a documents × classes mask, limits which other classes count.
    """
    overlaps = sets.overlaps(subjects.terms, subjects.frequencies) * among
    sizes = np.broadcast_to(subjects.sizes, overlaps.shape) * among
    outside = overlaps.sum(axis=1, keepdims=True) - overlaps
    return outside / np.maximum(sizes.sum(axis=1, keepdims=True) - sizes, 1) / sets.sizes


def cis(sets: TermSets, subjects: Subjects, among: Array | bool = True) -> Floats:
    """The cumulative informative similarity, IIM × EIM."""
    return iim(sets, subjects) * eim(sets, subjects, among)


def _marks(matrix: Matrix) -> Matrix:
    return with_values(matrix, np.ones(matrix.nnz))
