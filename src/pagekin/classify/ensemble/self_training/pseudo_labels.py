"""Self-training: label the surest unlabelled documents, and fit the ensemble again.

Each fold labels the pool afresh, without its held-out documents. Their scores therefore stay honest: they
calibrate the result, and show whether it beats learning from the labels alone.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils import progress
from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, one_hot
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.cross_validation import CrossValidation, Fold
from pagekin.classify.ensemble.self_training.names import name_logits
from pagekin.classify.ensemble.self_training.propagation import Pool
from pagekin.classify.ensemble.stacking import Stacker

# Chosen on the training parts of 20 Newsgroups, ODP and WebKB.
PRIORS = {"given": 0.1, "propagated": 0.7}  # usual stacking weights
SUREST = 0.7  # the share of each class's documents that are pseudo-labelled
SHIFT = 0.7  # how far the estimated class shares are believed; chosen on the sections of three manuals
NAME_EXAMPLES = 2  # a judgement: with this many examples of a class, its name counts half
_Z = 1.645  # standard errors: a one-sided test at 5%
TEMPER = 0.75  # a judgement: unchecked by any label, the probabilities ran high on three sets of four
DRAWN = 2_000  # documents that stand in for held-out ones: ample for the stacker


def self_train(
    corpus: Corpus, classes: pl.Series, supervised: CrossValidation, names: Ints | None, links: Matrix | None
) -> CrossValidation | None:
    """Cross-validation with pseudo-labels, or None if it does clearly worse than the `supervised` one.

    Args:
        names: For each class, the row of the document that names it.
        links: (documents, documents).
    """
    targets = supervised.folds[0].targets
    unlabelled = np.diff(targets.indptr) == 0
    with progress.stage("Spreading labels"):
        probabilities = _teach(corpus, Pool.of(corpus, links), supervised, names)
    if not supervised.can_validate:
        return CrossValidation.run(corpus, classes, [_drawn(np.mean(probabilities, axis=0), targets)])
    folds = [
        Fold(targets + _surest(found, unlabelled), fold.held)
        for fold, found in zip(supervised.folds, probabilities, strict=True)
    ]
    student = CrossValidation.run(corpus, classes, folds)
    harm = student.losses - supervised.losses
    if harm.mean() > _Z * harm.std() / np.sqrt(len(harm)):
        return None
    return replace(student, stacker=_shifted(student, np.mean(probabilities, axis=(0, 1))))


def _shifted(validation: CrossValidation, shares: Floats) -> Stacker:
    """Correct for label shift: people label a few of each class, but the pool's `shares` may be uneven."""
    held, stacker = validation.truth.mean(axis=0), validation.stacker
    shift = np.log((shares + 1e-6) / np.where(held > 0, held, held.mean()))
    return replace(stacker, bias=stacker.bias + (SHIFT * shift).astype(np.float32))


def _teach(corpus: Corpus, pool: Pool, supervised: CrossValidation, names: Ints | None) -> list[Floats]:
    """For each fold, every document's class probabilities.

    Propagation fails where classes are not clusters, as with kinds of page. Stacking then passes it over.
    """
    everything, folds = corpus.batch(np.arange(len(corpus.english))), supervised.folds
    examples = folds[0].targets.sum(axis=0) - (names is not None)
    named = (
        0 if names is None else name_logits(corpus, pool, names) * NAME_EXAMPLES / (NAME_EXAMPLES + examples)
    )

    def evidence(number: int) -> dict[str, Floats]:
        logits = supervised.stacker.logits(supervised.fitted[number].scorers.scores(everything))
        if not examples.all():  # one short name makes a poor example, and would lose to any real one
            logits = (logits - logits.mean(axis=0)) * (examples > 0)
        logits += named
        return {"given": logits, "propagated": np.log(pool.propagate(logits, folds[number].learned))}

    scores = list(LOCAL.map(evidence, range(len(folds))))
    held = {
        name: np.vstack([one[name][f.held] for one, f in zip(scores, folds, strict=True)]) for name in PRIORS
    }
    stacker = Stacker.learn(held, supervised.truth, PRIORS)
    return [stacker.probabilities(one) for one in scores]


def _surest(probabilities: Floats, candidates: NDArray[np.bool_]) -> Matrix:
    """Targets for the `candidates` that are surest of their class."""
    best = np.where(candidates, probabilities.argmax(axis=1), -1)
    rank = (pl.col("p").rank("ordinal", descending=True) - 1) / pl.len()
    place = pl.DataFrame({"best": best, "p": probabilities.max(axis=1)}).select(rank.over("best")).to_series()
    return one_hot(np.where(place.to_numpy() < SUREST, best, -1), probabilities.shape[1])


def _drawn(probabilities: Floats, targets: Matrix) -> Fold:
    """With no labels to hold out, hold out unlabelled documents under classes drawn by their probabilities.

    The ensemble then learns to be as sure as those probabilities are.
    """
    unlabelled = np.diff(targets.indptr) == 0
    held = np.flatnonzero(unlabelled)[: min(DRAWN, unlabelled.sum() // 5)]
    unlabelled[held] = False
    drawn = np.full(len(unlabelled), -1)
    noise = np.random.RandomState(0).gumbel(size=(len(held), targets.shape[1]))
    drawn[held] = (TEMPER * np.log(probabilities[held] + 1e-12) + noise).argmax(axis=1)
    return Fold(targets + _surest(probabilities, unlabelled) + one_hot(drawn, targets.shape[1]), held)
