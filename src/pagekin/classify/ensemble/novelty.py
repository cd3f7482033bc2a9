"""Novelty detection: whether a document is near its best class at all, or is "none of these".

Scores only compare the classes. *Closeness* is absolute: the cosine with a class's Rocchio centroid, summed
over the body's terms, their WordNet concepts and the sentence vector.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import (
    Matrix,
    inverse,
    keep,
    normalize_rows,
    one_hot,
    rows_of,
    scale_rows,
    top_per_row,
    unit_rows,
    with_values,
)
from pagekin.classify.ensemble import term_weights
from pagekin.classify.ensemble.batch import Batch
from pagekin.io.serialize import stored
from pagekin.text.stemming import is_filler
from pagekin.text.thesaurus import wordnet_rarity

# Chosen on pairs of classes from the training parts of 20 Newsgroups and ODP.
EXTERIOR = 4.0  # how many times the other classes' mean is taken from a class's
SHARED = 0.002  # what is left of a term that all classes use, so that classes on one subject keep a centroid
VECTOR_EXTERIOR = 0.2  # the same for sentence vectors, which share much whatever their subject
CONCEPT_WEIGHT, VECTOR_WEIGHT = 0.5, 0.7  # against the terms
CUT = 0.55  # how far the cut lies from the closeness of other classes' documents toward a class's own
# The share of a class's own documents that may be turned away: this over the root of the number of
# examples, within these bounds. A judgement: few examples know little of the world, so more is foreign.
LOSS, LOSS_BOUNDS = 2.0, (0.03, 0.25)
# Examples that are all alike would put the cut above any new document. A judgement: real classes cut lower.
MAX_GAP = 0.3
SHRINKAGE = 10  # a judgement: documents' worth of all the classes in a class's usual closeness
CENTROID_WEIGHTS = 250_000  # bounds the model's size
ENOUGH_HELD = 1_000  # documents: more folds would not move the cut


@stored("Novelty", "terms concepts concept_weights means cuts")
@dataclass(frozen=True)
class Novelty:
    """Unit centroids, and the closeness above which a document fits each class.

    Attributes:
        terms: (the body's terms, classes).
        concepts, concept_weights: WordNet's concepts and (concepts, classes); empty without that view.
        means: (dimensions, classes), if there is an encoder.
        cuts: (classes,).
    """

    terms: Matrix
    concepts: pl.Series
    concept_weights: Matrix
    means: Floats | None
    cuts: Floats

    @classmethod
    def learn(cls, batch: Batch, targets: Matrix, folds: list[Ints], terms: int, examples: int) -> Self:
        """Learn from a sample, cross-validated in `folds`, of a model's `examples` and body `terms`."""
        trials = []
        for held in folds:
            learned = keep(targets, ~np.isin(rows_of(targets), held))
            trials.append(cls._centroids(batch, learned, terms).closeness(batch)[held])
            if sum(map(len, trials)) >= ENOUGH_HELD:
                break
        truth = targets[np.concatenate(folds[: len(trials)])]
        cuts = _cuts(np.vstack(trials), truth, targets.sum(axis=0), examples)
        return replace(cls._centroids(batch, targets, terms), cuts=cuts)

    @classmethod
    def _centroids(cls, batch: Batch, targets: Matrix, terms: int) -> Self:
        # A document with several labels blurs its classes, so it counts only where there is little else.
        purity = inverse(targets.sum(axis=1) ** 4)
        members, most = (
            normalize_rows(scale_rows(targets, purity).T.tocsr()),
            CENTROID_WEIGHTS // targets.shape[1],
        )
        means = top_per_row(members @ _content(batch), 4 * most)  # with room for those that are shared
        concepts, expanded = pl.Series(dtype=pl.String), means[:, :0]
        if view := batch.views.get("wordnet"):
            concepts, rarity = view.concepts, sparse.diags_array(wordnet_rarity(view.concepts))
            # Rarity weighs a document's concepts too; doing so here spares expanding every document.
            expanded = _rocchio(means @ view.term_concepts @ rarity, most) @ rarity / rarity.diagonal().mean()
        used = np.unique(expanded.indices)
        vectors = None
        if batch.vectors is not None:
            inside = members @ batch.vectors
            vectors = unit_rows(
                inside - VECTOR_EXTERIOR * (inside.sum(axis=0) - inside) / (len(inside) - 1)
            ).T
        own = _rocchio(means, most) @ one_hot(batch.columns, terms)
        cuts = np.zeros(targets.shape[1], np.float32)
        return cls(own.T.tocsr(), concepts.gather(used), expanded.T.tocsr()[used], vectors, cuts)

    def closeness(self, batch: Batch) -> Floats:
        """Of shape (documents, classes)."""
        weights = self.terms[batch.columns]
        if len(self.concepts):
            weights += CONCEPT_WEIGHT * batch.views["wordnet"].onto(self.concepts) @ self.concept_weights
        closeness = term_weights.product(_content(batch), weights)
        if self.means is not None and batch.vectors is not None:
            closeness += VECTOR_WEIGHT * batch.vectors @ self.means
        return closeness

    def fits(self, batch: Batch, best: Ints) -> NDArray[np.bool_]:
        """Whether each document is close enough to its `best` class."""
        return self.closeness(batch)[np.arange(len(best)), best] > self.cuts[best]


def _content(batch: Batch) -> Matrix:
    """Unit rows of the body without stop words. A few examples cannot show which words are common
    everywhere, so WordNet says so."""
    weights = ~is_filler(batch.terms) * (wordnet_rarity(batch.terms) if "wordnet" in batch.views else 1)
    return unit_rows(
        with_values(batch.body, batch.body.data * weights.astype(np.float32)[batch.body.indices])
    )


def _rocchio(means: Matrix, most: int) -> Matrix:
    """Each row less `EXTERIOR` times the mean of the others, as a unit row of its `most` largest entries."""
    others = (means.sum(axis=0)[means.indices] - means.data) / (means.shape[0] - 1)
    contrast = np.maximum(means.data - EXTERIOR * others, SHARED * means.data)
    return unit_rows(top_per_row(with_values(means, contrast), most))


def _cuts(closeness: Floats, truth: Matrix, sizes: Floats, examples: int) -> Floats:
    """Each class's cut, from held-out documents. Their nearest wrong class stands in for other subjects."""
    own, classes = closeness[rows_of(truth), truth.indices], truth.indices
    if not own.any():
        return np.zeros(len(sizes), np.float32)
    # Some classes are tighter than others. The centroid of a small one is mostly noise, and near nothing.
    prior = np.minimum(np.sqrt(sizes / np.median(sizes[classes])), 1)
    held, relative = np.bincount(classes, minlength=len(sizes)), own / own.mean()
    tightness = (np.bincount(classes, relative, len(sizes)) + SHRINKAGE * prior) / (held + SHRINKAGE)
    own, floor = own / tightness[classes], np.median(np.where(truth.toarray(), 0, closeness).max(axis=1))
    between = floor + min(CUT * (np.median(own) - floor), MAX_GAP)
    affordable = np.quantile(own, np.clip(LOSS / np.sqrt(examples), *LOSS_BOUNDS))
    return (max(min(between, affordable), 0) * tightness).astype(np.float32)
