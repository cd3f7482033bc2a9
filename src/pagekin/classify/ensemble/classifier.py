"""The default method: several scorers, stacked, reranked, and checked for novelty."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin.classify.ensemble.batch import Batch
from pagekin.classify.ensemble.expansion import View
from pagekin.classify.ensemble.fields import read_fields, whole_text
from pagekin.classify.ensemble.format1 import ShareTest
from pagekin.classify.ensemble.multilabel import Relevance
from pagekin.classify.ensemble.novelty import Novelty
from pagekin.classify.ensemble.reranker import Reranker
from pagekin.classify.ensemble.scorers import Scorers
from pagekin.classify.ensemble.stacking import Stacker
from pagekin.classify.ensemble.tfidf import Counted, Vocabulary, vectorize
from pagekin.classify.prediction import Prediction, deciding_words
from pagekin.io.serialize import stored
from pagekin.text.encoder import Encoder


@stored(
    "Ensemble", "language max_chars vocabularies scorers stacker reranker novelty relevance encoder views"
)
@dataclass(frozen=True)
class EnsembleClassifier:
    """A trained default method.

    Attributes:
        language: The language of texts that do not show their own.
        max_chars: How much of a text is read.
        vocabularies: By field.
        reranker: None where it did not help.
        novelty: None if the examples had only URLs, so that no text can be said not to fit.
        relevance: None unless some example had several labels.
        views: Built-in views that are needed besides the scorers' own.
    """

    language: str
    max_chars: int
    vocabularies: dict[str, Vocabulary]
    scorers: Scorers
    stacker: Stacker
    reranker: Reranker | None
    novelty: Novelty | ShareTest | None
    relevance: Relevance | None = None
    encoder: Encoder | None = None
    views: tuple[str, ...] = ()

    def predict(self, documents: pl.DataFrame) -> Prediction:
        documents = documents.with_columns(pl.col("text").str.head(self.max_chars))
        fields = read_fields(documents, self.language)
        counted = {
            name: Counted(tokens, tokens.counts_by_appearance()) for name, tokens in fields.terms.items()
        }
        features, body, columns = vectorize(counted, self.vocabularies)
        terms = fields.body.terms.vocabulary
        thesauri = dict.fromkeys(self.views) | {
            name: e.thesaurus for name, e in self.scorers.expansions.items()
        }
        views = {name: View.of(name, thesaurus, terms) for name, thesaurus in thesauri.items()}
        vectors = self.encoder.encode(whole_text(documents)) if self.encoder else None
        batch = Batch(features, body, terms, columns, views, fields.english, vectors)

        scores, weights = self.scorers.explained(batch, self.stacker.weights)
        probabilities = self.stacker.probabilities(scores)
        if self.reranker:
            probabilities = self.reranker.rerank(probabilities, scores)
        best = probabilities.argmax(axis=1)
        if self.relevance:
            probabilities = self.relevance.probabilities(probabilities, scores["margins"])
        words = deciding_words(fields.body, body, weights, best)
        del scores, weights
        fits = self.novelty.fits(batch, best) if self.novelty else np.ones(len(best), np.bool_)
        return Prediction(best, probabilities, fits, words, multilabel=bool(self.relevance))


@stored("Weighted", "language longest fields experts blend referee least_fit")
def _from_format1(
    language: str,
    max_chars: int,
    vocabularies: dict[str, Vocabulary],
    scorers: Scorers,
    stacker: Stacker,
    reranker: Reranker | None,
    cut: float,
) -> EnsembleClassifier:
    novelty = ShareTest(scorers.shares, scorers.sizes, cut)
    return EnsembleClassifier(language, max_chars, vocabularies, scorers, stacker, reranker, novelty)
