"""Train the default method: fit its experts fold by fold, and blend them by their held-out scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin import progress
from pagekin.classify import levels, rates
from pagekin.classify.blending import fit_blend
from pagekin.classify.features import Columns, Counted, learn_columns, to_rows
from pagekin.classify.fields import read_fields
from pagekin.classify.folds import between
from pagekin.classify.margins import BLOCK, fit_margins
from pagekin.classify.weighted import Weighted, class_fits, share_scores
from pagekin.classify.widening import ENGLISH_ONLY, Widened, related
from pagekin.text.stemming import FILLER
from pagekin.text.terms import batches
from pagekin.text.thesaurus import Thesaurus
from pagekin.text.tokens import Ints, positions
from pagekin.workers import LOCAL

FOLDS = 5
# Past this many matrix cells times blocks of classes, one small fold says enough.
CROSS_VALIDATED = 8_000_000
ONE_FOLD = 6_000  # documents
BLENDED_SCORES = 3_000_000  # held-out documents times classes, at most
SEEN = 100  # documents that a fold learned from, scored to show each expert's scale
UPPER_LEVELS = 2
RATIO_SMOOTHING = 0.1
VIEW_SMOOTHING = 0.04
CONTRAST_SMOOTHING = 1.0
# Each expert's usual weight. It matters only when there are few examples.
PRIORS = {
    "margins": 0.8, "level 1": 0.2, "level 2": 0.2, "ratios": 0.4, "shares": 0.3,
    "spelling ratios": 0.3, "spelling contrasts": 0.2, "wordnet ratios": 0.1, "wordnet contrasts": 0.8,
    "nouns ratios": 0.0, "nouns contrasts": 0.0, "odp ratios": 0.0, "odp contrasts": 0.2,
}  # fmt: skip
# A document belongs to no class if it fits worse than all but this share of the held-out ones,
# and also falls below this part of their median, as training documents may be all alike.
UNFIT_SHARE = 0.04
UNFIT_OF_MEDIAN = 0.4


@dataclass(frozen=True)
class _Corpus:
    """Training documents as a `matrix`, with what every fold shares."""

    matrix: Any
    truth: Ints
    english: Any
    counts: Any  # features × classes
    terms: pl.Series  # the body's, which are the first columns
    views: dict[str, tuple[Any, pl.Series]]  # as `related` gives them
    members: dict[str, Any]  # for each margin expert, classes × its groups


@dataclass(frozen=True)
class _Trial:
    """How a fold did: each expert's scores for the `rows` it held out and for some it had seen."""

    rows: Ints
    held: dict[str, Any]
    seen: dict[str, Any]
    fits: Any


def learn_weighted(
    examples: pl.DataFrame,
    classes: pl.Series,
    language: str,
    thesauri: dict[str, Thesaurus],
    *,
    wordnet: bool,
) -> Weighted:
    """Learn from `folds.shuffled` examples."""
    fields, matrix, english = _vectorised(examples, language)
    truth = positions(examples["label"], classes)
    terms = pl.concat([pl.Series([FILLER]), fields["body"].terms])
    views = {view: related(view, terms, thesauri) for view in ["spelling", *["wordnet"] * wordnet, *thesauri]}
    members = {"margins": sparse.eye_array(len(classes), dtype=np.float32, format="csr")}
    for rank, depth in enumerate(levels.upper_levels(classes, UPPER_LEVELS), 1):
        members[f"level {rank}"] = levels.grouping(classes, depth)[1]
    counts = rates.class_counts(matrix, truth, len(classes))
    corpus = _Corpus(matrix, truth, english, counts, terms, views, members)

    margins, intercepts, trials = _cross_validated(corpus, _plan(examples, corpus))
    held = {name: np.vstack([trial.held[name] for trial in trials]) for name in trials[0].held}
    blend, bias = fit_blend(
        held, trials[0].seen, truth[np.concatenate([trial.rows for trial in trials])], PRIORS
    )
    best = (sum(blend[name] * scores for name, scores in held.items()) + bias).argmax(axis=1)
    fits = np.vstack([trial.fits for trial in trials])[np.arange(len(best)), best]

    to_classes = sparse.vstack([blend[name] * groups.T for name, groups in members.items()], format="csr")
    widened = _widened(corpus, blend)
    return Weighted(
        language=language,
        fields=fields,
        weights=margins @ to_classes + blend["ratios"] * rates.log_ratios(counts, RATIO_SMOOTHING)[0],
        bias=bias + intercepts @ to_classes,
        shares=rates.shares(counts[: len(terms)]),
        sizes=rates.class_sizes(counts[: len(terms)]),
        widened=widened,
        thesauri={view: thesaurus for view, thesaurus in thesauri.items() if view in widened},
        blend=blend,
        least_fit=float(min(np.quantile(fits, UNFIT_SHARE), UNFIT_OF_MEDIAN * np.median(fits)))
        if len(fits)
        else 0.0,
    )


def _vectorised(examples: pl.DataFrame, language: str) -> tuple[dict[str, Columns], Any, Any]:
    """The fields' columns, the examples as a matrix over them, and which examples are in English."""

    def read(part: slice) -> tuple[Mapping[str, Counted], Any]:
        fields = read_fields(examples[part], language)
        return Counted.each(fields.terms), (fields.body.langs == "en").to_numpy()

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


def _plan(examples: pl.DataFrame, corpus: _Corpus) -> list[Any]:
    """Which examples each fold holds out."""
    classes = corpus.counts.shape[1]
    if corpus.matrix.nnz * -(-classes // BLOCK) > CROSS_VALIDATED or len(examples) * classes > BLENDED_SCORES:
        share = min(ONE_FOLD, BLENDED_SCORES / classes) / len(examples)
        return [between(examples, 0, min(share, 0.1))]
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
    counts = corpus.counts - rates.class_counts(
        corpus.matrix[held], corpus.truth[held], corpus.counts.shape[1]
    )
    groups = sparse.hstack(list(corpus.members.values()), format="csr")
    weights, intercepts = fit_margins(corpus.matrix, learned, corpus.truth, groups, counts)

    scored = np.append(held, learned[:SEEN])
    rows = corpus.matrix[scored]
    ends = np.cumsum([members.shape[1] for members in corpus.members.values()])
    margins = np.split(rates.product(rows, weights) + intercepts, ends[:-1], axis=1)
    scores = {
        name: part @ members.T for (name, members), part in zip(corpus.members.items(), margins, strict=True)
    }
    scores["ratios"] = rates.product(rows, rates.log_ratios(counts, RATIO_SMOOTHING)[0])

    used = np.flatnonzero(np.bincount(rows.indices)[: len(corpus.terms)])
    body, counts = rows[:, used], counts[: len(corpus.terms)]
    shares = rates.shares(counts)[used]
    scores["shares"] = share_scores(body, shares)
    for view, (calls, _) in corpus.views.items():
        heeded = corpus.english[scored, None] if view in ENGLISH_ONLY else 1
        for name, table in _view_tables(view, calls, counts).items():
            scores[name] = body @ rates.product(calls[used], table) * heeded
    trial = _Trial(
        held,
        {name: part[: len(held)] for name, part in scores.items()},
        {name: part[len(held) :] for name, part in scores.items()},
        class_fits(body[: len(held)], corpus.terms.gather(used), shares, rates.class_sizes(counts)),
    )
    return weights, intercepts, trial


def _view_tables(view: str, calls: Any, counts: Any) -> dict[str, Any]:
    """Concepts × classes weights for a view's two experts."""
    widened = calls.T.tocsr() @ counts
    return {
        f"{view} ratios": rates.log_ratios(widened, VIEW_SMOOTHING)[0],
        f"{view} contrasts": rates.contrasts(widened, CONTRAST_SMOOTHING),
    }


def _widened(corpus: _Corpus, blend: Mapping[str, float]) -> dict[str, Widened]:
    """The blended weights of each view that helped."""
    found = {}
    for view, (calls, concepts) in corpus.views.items():
        tables = _view_tables(view, calls, corpus.counts[: len(corpus.terms)])
        table = sum(blend[name] * table for name, table in tables.items()).tocsr()  # type: ignore[union-attr]
        if table.nnz:
            used = np.flatnonzero(np.diff(table.indptr))
            found[view] = Widened(concepts.gather(used), table[used])
    return found
