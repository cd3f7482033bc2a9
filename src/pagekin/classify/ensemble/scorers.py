"""The base learners: several ways to score a document for each class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pagekin._utils.arrays import Floats
from pagekin._utils.sparse import Matrix
from pagekin.classify.ensemble import term_weights
from pagekin.classify.ensemble.batch import Batch
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.expansion import SPELLING, Expansion
from pagekin.classify.ensemble.vector_scorers import VectorScorers
from pagekin.io.serialize import stored

Scores = dict[str, Floats]  # by scorer, each of shape (documents, classes)

RATIO_SMOOTHING = 0.1  # a pseudo-count, chosen on the training parts of WebKB, 20 Newsgroups and ODP
MIN_SHARE = 1e-4  # keeps the logarithm finite for a document with none of a class's terms
# Weights that a model keeps. On the training parts of 20 Newsgroups and ODP, this cost no accuracy.
SVM_WEIGHTS = 3_500_000
RATIO_WEIGHTS = 1_500_000
OTHER_WEIGHTS = 700_000


@stored("Experts", "margins intercepts groups ratios shares sizes views vector_scorers")
@dataclass(frozen=True)
class Scorers:
    """The scorers' weights. A *group* is a class or a parent of classes.

    Attributes:
        svm_weights: (features, groups).
        intercepts: (groups,).
        groups: For "margins" and each "level", a (groups, classes) indicator of the group that a class reads.
        ratios: (features, classes), from `term_weights.log_ratios`.
        shares: (the body's terms, classes), from `term_weights.shares`.
        sizes: Each class's share of all the body's terms.
        expansions: By view.
        vector_scorers: For sentence vectors, if there is an encoder.
    """

    svm_weights: Matrix | Floats
    intercepts: Floats
    groups: dict[str, Matrix]
    ratios: Matrix
    shares: Matrix
    sizes: Floats
    expansions: dict[str, Expansion]
    vector_scorers: VectorScorers | None = None

    @classmethod
    def learn(
        cls,
        corpus: Corpus,
        targets: Matrix,
        counts: Matrix,
        groups: dict[str, Matrix],
        svm: tuple[Matrix | Floats, Floats],
    ) -> Self:
        """Add the other scorers to a fitted `svm`. `counts` is `term_weights.class_counts` of `targets`."""
        body = counts[: len(corpus.terms)]
        return cls(
            *svm,
            groups,
            term_weights.log_ratios(counts, RATIO_SMOOTHING)[0],
            term_weights.shares(body),
            term_weights.class_sizes(body),
            {name: Expansion.learn(view, body) for name, view in corpus.views.items()},
            None if corpus.vectors is None else VectorScorers.learn(corpus.vectors, targets),
        )

    def pruned(self, corpus: Corpus, frequency: Floats) -> Self:
        """Small enough to save, given each feature's document `frequency`."""
        body = frequency[: len(corpus.terms)]
        return replace(
            self,
            svm_weights=term_weights.pruned(self.svm_weights, frequency, SVM_WEIGHTS),
            ratios=term_weights.pruned(self.ratios, frequency, RATIO_WEIGHTS),
            shares=term_weights.pruned(self.shares, body, OTHER_WEIGHTS),
            expansions={
                name: expansion.pruned(corpus.views[name], body, OTHER_WEIGHTS)
                for name, expansion in self.expansions.items()
            },
        )

    def scores(self, batch: Batch) -> Scores:
        return self.explained(batch, {})[0]

    def explained(self, batch: Batch, stacking: Mapping[str, float]) -> tuple[Scores, Floats]:
        """The scores and, given `stacking` weights, the ensemble's own weights for (batch terms, classes)."""
        used, features = term_weights.used_columns(batch.features)
        margins = term_weights.product(features, self.svm_weights[used]) + self.intercepts
        scores = {name: margins @ chosen for name, chosen in self.groups.items()}
        scores["ratios"] = term_weights.product(features, self.ratios[used])
        # Squaring lets one term that is a class's own outweigh many that lean its way.
        squares = self.shares[batch.columns].power(2)
        scores["shares"] = np.log(term_weights.product(batch.body, squares) + MIN_SHARE)
        combined = np.zeros(0, np.float32)
        if stacking:
            chosen = term_weights.total(stacking[name] * one for name, one in self.groups.items())
            svm, ratios = self.svm_weights[batch.columns] @ chosen, self.ratios[batch.columns]
            combined = term_weights.dense(svm + stacking["ratios"] * ratios)
        for view, expansion in self.expansions.items():
            readable = True if view == SPELLING else batch.english[:, None]
            for kind, block, weights in expansion.weights(batch.views[view]):
                table = scores.setdefault(name := f"{view} {kind}", np.empty_like(scores["ratios"]))
                table[:, block] = batch.body @ weights * readable
                if stacking:
                    combined[:, block] += np.multiply(weights, stacking[name], out=weights)
        if self.vector_scorers and batch.vectors is not None:
            scores |= self.vector_scorers.scores(batch.vectors)
        return scores, combined
