"""Spread class scores over a pool of documents, by their neighbours and by the classes' growing centroids.

Label spreading (Zhou et al., 2004) is safe on uneven classes but gains little. Spherical soft k-means gains
much but lets a small class eat a large one. So spreading estimates the class shares, and both then run
together with those shares held fixed by Sinkhorn scaling.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import (
    Matrix,
    document_frequency,
    inverse,
    keep,
    scale_rows,
    unit_rows,
    with_values,
)
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.stacking import softmax
from pagekin.classify.ensemble.term_weights import total
from pagekin.content.neighbours import nearest, nearest_by_terms
from pagekin.text.stemming import is_filler

# Chosen on the training parts of 20 Newsgroups, ODP and WebKB, with even, uneven and mostly foreign pools,
# and on the sections of three manuals (Apache, Django and Python).
NEIGHBOURS = 15
SPREAD, SPREAD_STEPS = 0.8, 8  # label spreading's α, and its iterations
SEED_WEIGHT = 2  # of a labelled document in spreading, against a guess
ROUNDS = 10
ANCHOR = 0.05  # the labelled documents' share of a centroid
# What each kind of evidence adds to a document's logits.
GIVEN, TERMS, VECTORS, GRAPH, SPREADING = 0.7, 0.9, 0.7, 0.7, 2.0
LINKS = 0.5  # a site's links in the graph, against its text; a judgement, as many links only navigate
# Estimated log shares vary this much on even classes, and are this many times too flat on uneven.
SHARE_NOISE, SHARE_GAIN = 0.3, 1.8
SHARE_EXAMPLES = 20  # a judgement: with this many a class, the classifier's own shares count as much
_SINKHORN_STEPS = 8


@dataclass(frozen=True)
class Pool:
    """All the documents: unit rows of `terms` and of centred `vectors`, and a normalised `graph` of them."""

    terms: Matrix
    vectors: Floats | None
    graph: Matrix

    @classmethod
    def of(cls, corpus: Corpus, links: Matrix | None) -> Self:
        """`links` is (documents, documents)."""
        body = corpus.features[:, : len(corpus.terms)]
        frequency = document_frequency(body)
        shared = (frequency > 1) & ~is_filler(corpus.terms)
        idf = (
            np.log(body.shape[0] / np.maximum(frequency, 1)) / corpus.vocabularies["body"].idf[: len(shared)]
        )
        terms = unit_rows(with_values(body, body.data * idf.astype(np.float32)[body.indices]))
        terms = unit_rows(keep(terms, shared[terms.indices]))
        layers, vectors = [(1.0, nearest_by_terms(terms, NEIGHBOURS))], None
        if corpus.vectors is not None:
            vectors = unit_rows(corpus.vectors - corpus.vectors.mean(axis=0))
            layers.append((1.0, nearest(vectors, NEIGHBOURS)))
        if links is not None and links.nnz:
            layers.append((LINKS, nearest_by_terms(_link_profiles(links), NEIGHBOURS)))
        whole = sum(weight for weight, _ in layers)
        return cls(terms, vectors, total(np.float32(w / whole) * _normalised(edges) for w, edges in layers))

    def propagate(self, logits: Floats, labelled: Matrix) -> Floats:
        """Every document's class probabilities, from a classifier's `logits` and the `labelled` targets.

        All three are (documents, classes).
        """
        seeds, guesses = labelled.toarray(), softmax(logits)
        known = np.diff(labelled.indptr) > 0
        spread = self._spread(np.where(known[:, None], SEED_WEIGHT * seeds, guesses))
        shares = _class_shares(spread, guesses, known.sum())
        found = _balanced(softmax(GIVEN * logits + SPREADING * standardised(spread)), shares)
        anchors = ANCHOR * seeds * inverse(seeds.sum(axis=0))
        for _ in range(ROUNDS):
            found[known] = 0
            members = anchors + (1 - ANCHOR) * found**2 * inverse((found**2).sum(axis=0))
            near = self.graph @ (found + seeds)
            evidence = GRAPH * standardised(near + 2 * (self.graph @ near))  # one and two steps away
            evidence += TERMS * standardised(_centroid_cosines(self.terms, members))
            if self.vectors is not None:
                evidence += VECTORS * standardised(_centroid_cosines(self.vectors, members))
            found = _balanced(softmax(GIVEN * logits + evidence), shares)
        return found

    def _spread(self, start: Floats) -> Floats:
        start = start - start.mean(axis=0)  # or the class that the classifier favours would flood the graph
        scores = start
        for _ in range(SPREAD_STEPS):
            scores = (1 - SPREAD) * start + SPREAD * (self.graph @ scores)
        return scores


def standardised(scores: Floats) -> Floats:
    """Centred rows, scaled halfway between each row's spread and the whole's: a faint row stays fainter."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    variances = (centred**2).mean(axis=1, keepdims=True)
    return centred * inverse((variances * variances.mean()) ** np.float32(0.25))


def _link_profiles(links: Matrix) -> Matrix:
    """Each page as itself and those that it links to or from. Pages in every menu count least."""
    near = (links + links.T + sparse.eye_array(links.shape[0], dtype=np.float32)).tocsr()
    return unit_rows(with_values(near, np.log(near.shape[0] / document_frequency(near))[near.indices]))


def _normalised(edges: Matrix) -> Matrix:
    """D^-1/2 (A + Aᵀ) D^-1/2, the symmetric normalisation."""
    both = (edges + edges.T).tocsr().astype(np.float32)
    scale = inverse(np.sqrt(both.sum(axis=1)))
    return scale_rows(both, scale) @ sparse.diags_array(scale)


def _centroid_cosines(rows: Matrix | Floats, members: Floats) -> Floats:
    """Each unit row's cosine with each class's weighted sum, without itself, which it would confirm."""
    products = rows @ (rows.T @ members)
    # Most of the members' own parts leave the length too, or a class of few documents would seem long.
    lengths = np.sqrt(np.maximum((members * products).sum(axis=0) - 0.9 * (members**2).sum(axis=0), 1e-12))
    return (products - members) * products.any(axis=1, keepdims=True) / lengths


def _class_shares(spread: Floats, guesses: Floats, examples: int) -> Floats:
    """Each class's share of the pool. James–Stein shrinkage takes shares that differ by noise to be even."""
    classes = spread.shape[1]
    # Spreading understates a class that fills most of the pool, and the classifier alone is noisier.
    counts = [np.bincount(scores.argmax(axis=1), minlength=classes) for scores in (spread, guesses)]
    logs = np.log1p(counts).mean(axis=0)
    logs *= SHARE_GAIN * max(1 - SHARE_NOISE**2 / (logs.var() + 1e-9), 0)
    trust = examples / (examples + SHARE_EXAMPLES * classes)
    return softmax(((1 - trust) * logs + trust * np.log(guesses.mean(axis=0) + 1e-9))[None])[0].astype(
        np.float32
    )


def _balanced(probabilities: Floats, shares: Floats) -> Floats:
    """Sinkhorn scaling: rows that sum to 1, and columns whose means are near `shares`."""
    probabilities, factors = probabilities + np.float32(1e-12), np.ones_like(shares)
    for _ in range(_SINKHORN_STEPS):
        factors = shares * len(probabilities) / (1 / (probabilities @ factors) @ probabilities)
    return probabilities * factors / (probabilities @ factors)[:, None]
