"""Fit the scorers fold by fold, and stack them on the documents that each fold held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils import progress
from pagekin._utils.arrays import Floats, Ints, starts_of
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, keep, one_hot, rows_of
from pagekin.classify.data import label_tree
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.scorers import Scorers, Scores
from pagekin.classify.ensemble.stacking import Stacker, score_scale
from pagekin.classify.ensemble.svm import fit_svm
from pagekin.classify.ensemble.term_weights import class_counts, total

# Each scorer's usual stacking weight, for scores of unit spread. It matters only when there are few
# examples. Chosen on the training parts of WebKB, 20 Newsgroups and ODP; the encoder's is a judgement.
PRIORS = {
    "margins": 0.8, "level 1": 0.2, "level 2": 0.2, "ratios": 0.4, "shares": 0.3,
    "spelling ratios": 0.3, "spelling contrasts": 0.2, "wordnet ratios": 0.1, "wordnet contrasts": 0.8,
    "nouns ratios": 0.0, "nouns contrasts": 0.0, "odp ratios": 0.0, "odp contrasts": 0.2,
    "encoder": 1.5, "encoder subspace": 0.0,
}  # fmt: skip
UPPER_LEVELS = 2  # of the label tree, that get SVMs of their own; each level costs as much as its groups
SEEN = 100  # documents that a fold learned from, enough to show each scorer's scale


@dataclass(frozen=True)
class Fold:
    """The rows that are `held` out, and (documents, classes) `targets`, which are empty for unused rows."""

    targets: Matrix
    held: Ints

    @property
    def learned(self) -> Matrix:
        """The targets without the held-out rows."""
        return keep(self.targets, ~np.isin(rows_of(self.targets), self.held))


@dataclass(frozen=True)
class _FittedFold:
    scorers: Scorers
    held: Scores
    seen: Scores
    counts: Matrix  # (features, classes), with the held-out documents


@dataclass(frozen=True)
class CrossValidation:
    """The fitted `folds`, their `scores` for held-out documents, their `truth`, and a `stacker`."""

    folds: Sequence[Fold]
    fitted: list[_FittedFold]
    scores: Scores
    truth: Matrix
    stacker: Stacker

    @classmethod
    def run(cls, corpus: Corpus, classes: pl.Series, folds: Sequence[Fold]) -> Self:
        fitted = []
        with progress.stage("Fitting", len(folds)) as advance:
            for one in LOCAL.map(partial(_fit_fold, corpus, _groups(classes)), folds):
                fitted.append(one)
                advance(1)
        scores = {name: np.vstack([one.held[name] for one in fitted]) for name in fitted[0].held}
        truth = sparse.vstack([fold.targets[fold.held] for fold in folds], format="csr")
        scales = {name: score_scale(scores[name], fitted[0].seen[name]) for name in scores}
        return cls(folds, fitted, scores, truth, Stacker.learn(scores, truth, PRIORS, scales))

    @property
    def can_validate(self) -> bool:
        """Whether enough was held out to judge by: a document a class."""
        return self.truth.shape[0] >= self.truth.shape[1]

    @property
    def losses(self) -> Floats:
        """The log loss of each held-out document."""
        return -np.log((self.truth * self.stacker.probabilities(self.scores)).sum(axis=1) + 1e-9)

    def scorers(self, corpus: Corpus) -> Scorers:
        """Scorers of all the documents, pruned. The folds' mean SVM is as good as one more fit."""
        share, each = np.float32(1 / len(self.folds)), [one.scorers for one in self.fitted]
        svm = total(one.svm_weights * share for one in each), total(one.intercepts * share for one in each)
        counts = total(one.counts * share for one in self.fitted)
        targets = total(fold.targets * share for fold in self.folds)
        whole = Scorers.learn(corpus, targets, counts, each[0].groups, svm)
        return whole.pruned(corpus, counts.sum(axis=1))


def _fit_fold(corpus: Corpus, groups: dict[str, Matrix], fold: Fold) -> _FittedFold:
    targets = fold.learned
    counts = class_counts(corpus.features, targets)
    svm = fit_svm(corpus.features, targets, total(groups.values()).T.tocsr(), counts)
    scorers = Scorers.learn(corpus, targets, counts, groups, svm)
    batch, cut = corpus.batch(np.append(fold.held, rows_of(targets)[:SEEN])), len(fold.held)
    # Of weights too many to be dense, a model keeps so few that its scores shift, and would mislead what was
    # fitted to the unpruned ones.
    as_saved = scorers.pruned(corpus, counts.sum(axis=1)) if sparse.issparse(svm[0]) else scorers
    scores = as_saved.scores(batch)
    return _FittedFold(
        scorers,
        {name: table[:cut] for name, table in scores.items()},
        {name: table[cut:] for name, table in scores.items()},
        counts + class_counts(batch.features[:cut], fold.targets[fold.held]),
    )


def _groups(classes: pl.Series) -> dict[str, Matrix]:
    """`Scorers.groups`: an SVM for each class, and for each parent at the upper levels."""
    levels = label_tree.upper_levels(classes, UPPER_LEVELS)
    chosen = [np.arange(len(classes)), *(label_tree.grouping(classes, depth)[0] for depth in levels)]
    starts = starts_of(np.array([group.max() + 1 for group in chosen]))
    return {
        f"level {rank}" if rank else "margins": one_hot(starts[rank] + group, starts[-1]).T.tocsr()
        for rank, group in enumerate(chosen)
    }
