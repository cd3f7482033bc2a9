"""Train the default method: cross-validate, self-train if there are unlabelled documents, and assemble."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, and only a loaded one can be limited)
from threadpoolctl import threadpool_limits

from pagekin._utils.arrays import Floats
from pagekin._utils.parallel import together
from pagekin._utils.sparse import Matrix, rows_of
from pagekin.classify.data import label_tree, splits
from pagekin.classify.ensemble.classifier import EnsembleClassifier
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.cross_validation import CrossValidation, Fold
from pagekin.classify.ensemble.multilabel import Relevance
from pagekin.classify.ensemble.novelty import Novelty
from pagekin.classify.ensemble.reranker import Reranker
from pagekin.classify.ensemble.scorers import Scores
from pagekin.classify.ensemble.self_training.pseudo_labels import self_train
from pagekin.classify.ensemble.svm import BLOCK
from pagekin.text.encoder import Encoder
from pagekin.text.stemming import is_filler
from pagekin.text.thesaurus import Thesaurus

FOLDS = 5
# The folds together read about this many matrix cells times blocks of classes, so that a larger set has
# fewer folds and time grows smoothly with size. The sizes below are judgements.
FOLD_CELLS = 15_000_000
SMALL_SET = 10_000  # documents: too few to keep any from the SVM, so there are at least two folds
FOLD_DOCUMENTS = 6_000  # ample for the stacker's few weights
STACKED_SCORES = 3_000_000  # held-out documents times classes: bounds the stacker's memory
NOVELTY_DOCUMENTS = 6_000  # a centroid hardly moves after that
# Of a text far longer than nearly all the examples, only the opening is read: it is the part most like
# them. Chosen on half of the Wikispeedia articles, filed by ODP's short descriptions.
LONGER = 3
MIN_CHARS = 800
# With only a name or one example for each class, nothing is held out to calibrate on, and the probabilities
# run high. Chosen by the Brier score on the training parts of WebKB, 20 Newsgroups and ODP.
UNCHECKED_TEMPERATURE = 2.0


def fit_ensemble(
    documents: pl.DataFrame,
    classes: pl.Series,
    language: str,
    thesauri: Mapping[str, Thesaurus | None],
    encoder: Encoder | None,
    links: Matrix | None,
) -> tuple[EnsembleClassifier, bool]:
    """The classifier, and whether it learned from unlabelled documents.

    Args:
        documents: From `splits.shuffled`. `label` is null for the unlabelled ones, and `is_name` marks
            those made of a class's name: one for each class, or none.
        thesauri: The views to try (see `Corpus.read`).
        links: (documents, documents).
    """
    corpus = Corpus.read(documents, language, thesauri, encoder)
    targets, places = label_tree.memberships(documents["label"], classes), documents["place"].to_numpy()
    # On several threads BLAS would sum in an order that depends on their number.
    with threadpool_limits(1, "blas"):
        validation = supervised = CrossValidation.run(corpus, classes, _plan_folds(places, corpus, targets))
        if documents["label"].has_nulls():
            names = np.flatnonzero(documents["is_name"])
            in_order = names[np.argsort(targets[names].indices)] if len(names) else None
            validation = self_train(corpus, classes, supervised, in_order, links) or supervised
        if validation is not supervised and not supervised.can_validate:  # only pseudo-labels can set a cut
            targets, places = validation.folds[0].learned, np.arange(len(documents)) % FOLDS / FOLDS
        lean, scores = _without_idle_views(corpus, validation)
        stacker, truth = validation.stacker, validation.truth
        stacker = stacker if truth.shape[0] else stacker.tempered(UNCHECKED_TEMPERATURE)
        probabilities = stacker.probabilities(scores)
        scorers, novelty, reranker = together(
            lambda: validation.scorers(lean),
            lambda: _novelty(corpus, targets, places),
            lambda: Reranker.learn(probabilities, scores, truth) if supervised.can_validate else None,
        )
        relevance = None
        if np.diff(targets.indptr).max() > 1:
            reranked = reranker.rerank(probabilities, scores) if reranker else probabilities
            relevance = Relevance.learn(reranked, scores["margins"], truth)
    longest = LONGER * np.quantile(documents["text"].str.len_bytes().fill_null(0), 0.99)
    classifier = EnsembleClassifier(
        language=language,
        max_chars=max(int(longest), MIN_CHARS),
        vocabularies=corpus.vocabularies,
        scorers=scorers,
        stacker=stacker,
        reranker=reranker,
        novelty=novelty,
        relevance=relevance,
        encoder=encoder,
        views=("wordnet",) if "wordnet" in thesauri else (),
    )
    return classifier, validation is not supervised


def _plan_folds(places: Floats, corpus: Corpus, targets: Matrix) -> list[Fold]:
    """As many folds as are affordable."""
    rows, classes = rows_of(targets), targets.shape[1]
    cells = np.diff(corpus.features.indptr)[rows].sum() * -(-classes // BLOCK)
    count = int(np.clip(FOLD_CELLS // (cells + 1), 1 + (len(rows) <= SMALL_SET), FOLDS))
    if count == FOLDS and len(rows) * classes <= STACKED_SCORES:
        return [Fold(targets, held) for held in splits.folds(places, FOLDS)]
    most = min(count * min(FOLD_DOCUMENTS, len(rows) // 10), STACKED_SCORES // classes)
    return [Fold(targets, held) for held in np.array_split(splits.some(places, most), count)]


def _without_idle_views(corpus: Corpus, validation: CrossValidation) -> tuple[Corpus, Scores]:
    """The corpus and the held-out scores, less the views to which the stacker gave no weight."""
    idle = corpus.views.keys() - {name.split()[0] for name, w in validation.stacker.weights.items() if w}
    views = {name: view for name, view in corpus.views.items() if name not in idle}
    scores = {name: table for name, table in validation.scores.items() if name.split()[0] not in idle}
    return replace(corpus, views=views), scores


def _novelty(corpus: Corpus, targets: Matrix, places: Floats) -> Novelty | None:
    """Learn from the first few documents of each class, in folds by their `places`."""
    if is_filler(corpus.terms).all():
        return None
    by_class = targets.T.tocsr()
    first = (
        np.arange(by_class.nnz) - by_class.indptr[rows_of(by_class)] <= NOVELTY_DOCUMENTS // targets.shape[1]
    )
    rows = np.unique(by_class.indices[first])
    folds = splits.folds(places[rows], FOLDS)
    return Novelty.learn(corpus.batch(rows), targets[rows], folds, len(corpus.terms), targets.nnz)
