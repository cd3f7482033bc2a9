"""The default method: experts, a blend of their scores, and a referee for the closest calls."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin.classify.ensemble.fields import read_fields
from pagekin.classify.ensemble.reranker import Referee
from pagekin.classify.ensemble.scorers import Experts
from pagekin.classify.ensemble.stacking import Blend
from pagekin.classify.ensemble.tfidf import Columns, Counted, to_rows
from pagekin.classify.prediction import Verdict, deciding_words
from pagekin.io.serialize import stored


@stored("Weighted", "language longest fields experts blend referee least_fit")
@dataclass(frozen=True)
class Weighted:
    """A trained default method.

    Attributes:
        language: The language of texts that do not show their own.
        longest: How many characters of a text are read.
        fields: The columns of each field.
        referee: None where it did not help.
        least_fit: At or below this of `Experts.fits`, a document belongs to no class.
    """

    language: str
    longest: int
    fields: dict[str, Columns]
    experts: Experts
    blend: Blend
    referee: Referee | None
    least_fit: float

    def judge(self, documents: pl.DataFrame) -> Verdict:
        read = read_fields(documents.with_columns(pl.col("text").str.head(self.longest)), self.language)
        rows = to_rows(Counted.each(read.terms), self.fields)
        scores, weights = self.experts.scores(rows, read.english, self.blend.weights)
        probabilities = self.blend.probabilities(scores)
        if self.referee:
            probabilities = self.referee.corrected(probabilities, scores)
        best = probabilities.argmax(axis=1)
        fits = self.experts.fits(rows)[np.arange(len(best)), best] > self.least_fit
        return Verdict(best, probabilities, fits, deciding_words(read.body, rows.body, weights, best))
