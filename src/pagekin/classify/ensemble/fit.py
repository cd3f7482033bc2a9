"""Train the default method: fit its experts fold by fold, and blend them by their held-out scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils import progress
from pagekin._utils.arrays import Ints, starts_of
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import one_hot
from pagekin.classify.data import label_tree
from pagekin.classify.data.splits import between, some
from pagekin.classify.ensemble import term_weights
from pagekin.classify.ensemble.classifier import Weighted
from pagekin.classify.ensemble.expansion import Widened, related
from pagekin.classify.ensemble.fields import read_fields
from pagekin.classify.ensemble.reranker import Referee
from pagekin.classify.ensemble.scorers import Experts
from pagekin.classify.ensemble.stacking import Blend
from pagekin.classify.ensemble.svm import BLOCK, fit_margins
from pagekin.classify.ensemble.tfidf import Columns, Counted, Rows, learn_columns, to_rows
from pagekin.text.stemming import FILLER, is_filler
from pagekin.text.terms import batches
from pagekin.text.thesaurus import Thesaurus

FOLDS = 5
# Past this many matrix cells times blocks of classes, one small fold says enough.
CROSS_VALIDATED = 8_000_000
ALWAYS_CROSS_VALIDATED = 10_000  # documents: too few to spare any from the margins
ONE_FOLD = 6_000  # documents
BLENDED_SCORES = 3_000_000  # held-out documents times classes, at most
SEEN = 100  # documents that a fold learned from, scored to show each expert's scale
UPPER_LEVELS = 2
# Of a text far longer than nearly all the examples, only the opening is read: it is the part most like them.
LONGER = 3
LEAST_READ = 800  # characters
# A document belongs to no class if it fits worse than all but this share of the held-out ones,
# and also falls below this part of their median, as training documents may be all alike.
UNFIT_SHARE = 0.04
UNFIT_OF_MEDIAN = 1 / 3


@dataclass(frozen=True)
class _Corpus:
    """Training documents as a `matrix`, with what every fold shares."""

    matrix: Any
    truth: Ints
    english: Any
    counts: Any  # features × classes
    terms: pl.Series  # the body's, which are the first columns
    views: dict[str, tuple[Thesaurus | None, Any, pl.Series]]  # each with what `related` gives
    groups: dict[str, Any]  # as in `Experts`

    def experts(self, margins: Any, intercepts: Any, counts: Any) -> Experts:
        body = counts[: len(self.terms)]
        views = {view: Widened.learn(*parts, body) for view, parts in self.views.items()}
        return Experts.of(margins, intercepts, self.groups, counts, len(self.terms), views)


@dataclass(frozen=True)
class _Trial:
    """How a fold did: each expert's scores for the `rows` it held out and for some it had seen."""

    rows: Ints
    held: dict[str, Any]
    seen: dict[str, Any]
    fits: Any


def learn_weighted(
    examples: pl.DataFrame, classes: pl.Series, language: str, views: Mapping[str, Thesaurus | None]
) -> Weighted:
    """Learn from `folds.shuffled` examples, trying each of `views` (see `Widened`)."""
    fields, matrix, english = _vectorised(examples, language)
    truth = positions(examples["label"], classes)
    terms = pl.concat([pl.Series([FILLER]), fields["body"].terms])  # the first column is any unknown term
    calls = {view: (thesaurus, *related(view, thesaurus, terms)) for view, thesaurus in views.items()}
    counts = term_weights.class_counts(matrix, truth, len(classes))
    corpus = _Corpus(matrix, truth, english, counts, terms, calls, _groups(classes))

    margins, intercepts, trials = _cross_validated(corpus, _plan(examples, corpus))
    held = {name: np.vstack([trial.held[name] for trial in trials]) for name in trials[0].held}
    truth = truth[np.concatenate([trial.rows for trial in trials])]
    blend = Blend.learn(held, trials[0].seen, truth)

    idle = views.keys() - {name.split()[0] for name, weight in blend.weights.items() if weight}
    held = {name: scores for name, scores in held.items() if name.split()[0] not in idle}
    corpus = replace(corpus, views={view: parts for view, parts in calls.items() if view not in idle})
    probabilities = blend.probabilities(held)
    longest = LONGER * np.quantile(examples["text"].str.len_bytes().fill_null(0), 0.99)
    return Weighted(
        language=language,
        longest=max(int(longest), LEAST_READ),
        fields=fields,
        experts=corpus.experts(margins, intercepts, counts),
        blend=blend,
        referee=Referee.learn(probabilities, held, truth),
        # A model of URLs alone cannot say that a text does not fit.
        least_fit=-1.0 if is_filler(terms).all() else _least_fit(trials, probabilities.argmax(axis=1)),
    )


def _least_fit(trials: list[_Trial], best: Ints) -> float:
    fits = np.vstack([trial.fits for trial in trials])[np.arange(len(best)), best]
    return float(min(np.quantile(fits, UNFIT_SHARE), UNFIT_OF_MEDIAN * np.median(fits))) if len(fits) else 0.0


def _vectorised(examples: pl.DataFrame, language: str) -> tuple[dict[str, Columns], Any, Any]:
    """The fields' columns, the examples as a matrix over them, and which examples are in English."""

    def read(part: slice) -> tuple[Mapping[str, Counted], Any]:
        fields = read_fields(examples[part], language)
        return Counted.each(fields.terms), fields.english

    parts, counted, english = batches(examples["text"]), [], []
    with progress.stage("Counting words", len(parts)) as advance:
        for batch, in_english in LOCAL.map(read, parts):
            counted.append(batch)
            english.append(in_english)
            advance(1)
    with progress.stage("Weighing words"):
        fields = learn_columns(counted)
        # Popping frees each batch as its rows are made.
        rows = LOCAL.map(lambda batch: to_rows(batch, fields).features, (counted.pop(0) for _ in parts))
        return fields, sparse.vstack(list(rows), format="csr"), np.concatenate(english)


def _groups(classes: pl.Series) -> dict[str, Any]:
    """A margin for each class and top parent: for each level, margins × the classes that read them."""
    parents = [
        label_tree.grouping(classes, depth)[0] for depth in label_tree.upper_levels(classes, UPPER_LEVELS)
    ]
    chosen = [np.arange(len(classes)), *parents]
    starts = starts_of(np.array([group.max() + 1 for group in chosen]))
    return {
        f"level {rank}" if rank else "margins": one_hot(starts[rank] + group, starts[-1]).T.tocsr()
        for rank, group in enumerate(chosen)
    }


def _plan(examples: pl.DataFrame, corpus: _Corpus) -> list[Any]:
    """Which examples each fold holds out."""
    classes, count = corpus.counts.shape[1], len(examples)
    costly = count > ALWAYS_CROSS_VALIDATED and corpus.matrix.nnz * -(-classes // BLOCK) > CROSS_VALIDATED
    if costly or count * classes > BLENDED_SCORES:
        return [some(examples, min(ONE_FOLD, BLENDED_SCORES // classes, count // 10))]
    return [between(examples, *ends) for ends in pairwise(np.linspace(0, 1, FOLDS + 1))]


def _cross_validated(corpus: _Corpus, plan: list[Any]) -> tuple[Any, Any, list[_Trial]]:
    """The folds' mean margins and intercepts, which are as good as one more fit, and their trials."""
    trials, weights, intercepts = [], 0, 0
    with progress.stage("Fitting", len(plan)) as advance:
        for own_weights, own_intercepts, trial in LOCAL.map(partial(_fold, corpus), plan):
            weights += own_weights / len(plan)
            intercepts += own_intercepts / len(plan)
            trials.append(trial)
            advance(1)
    return weights, intercepts, trials


def _fold(corpus: _Corpus, out: Any) -> tuple[Any, Any, _Trial]:
    held, learned = np.flatnonzero(out), np.flatnonzero(~out)
    classes = corpus.counts.shape[1]
    counts = corpus.counts - term_weights.class_counts(corpus.matrix[held], corpus.truth[held], classes)
    members = sum(chosen.T for chosen in corpus.groups.values())
    margins, intercepts = fit_margins(corpus.matrix, learned, corpus.truth, members, counts)
    experts = corpus.experts(margins, intercepts, counts)

    scored = np.append(held, learned[:SEEN])
    features = corpus.matrix[scored]
    used = np.flatnonzero(np.bincount(features.indices)[: len(corpus.terms)])
    rows = Rows(features, features[:, used], used, corpus.terms.gather(used))
    scores, cut = experts.scores(rows, corpus.english[scored])[0], len(held)
    unseen = {name: table[:cut] for name, table in scores.items()}
    seen = {name: table[cut:] for name, table in scores.items()}
    return margins, intercepts, _Trial(held, unseen, seen, experts.fits(rows)[:cut])
