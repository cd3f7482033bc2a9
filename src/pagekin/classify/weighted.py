"""The default method: a blend of experts that each weigh terms by interior against exterior rates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin.classify.blending import softmax
from pagekin.classify.features import Columns, Counted, to_rows
from pagekin.classify.fields import read_fields
from pagekin.classify.rates import dense, product
from pagekin.classify.verdict import Verdict, deciding_words
from pagekin.classify.widening import ENGLISH_ONLY, Widened, related
from pagekin.text.stemming import is_filler
from pagekin.text.thesaurus import Thesaurus

# What a class scores for a document that has none of its terms.
_LEAST_SHARE = 1e-4


@dataclass(frozen=True)
class Weighted:
    """A trained blend. Experts that read the same columns are summed into one table.

    Attributes:
        language: The language of texts that do not show their own.
        fields: The columns of each field.
        weights: Those columns × classes.
        bias: For each class.
        shares: The body's terms × classes, from `rates.shares`.
        sizes: Each class's share of all the body's terms.
        widened: Weights for what the body's terms call up, for each view that helped.
        thesauri: The tables behind those views that pagekin does not ship.
        blend: Each expert's weight.
        least_fit: At or below this fit (see `class_fits`), a document belongs to no class.
    """

    language: str
    fields: dict[str, Columns]
    weights: Any
    bias: Any
    shares: Any
    sizes: Any
    widened: dict[str, Widened]
    thesauri: dict[str, Thesaurus]
    blend: dict[str, float]
    least_fit: float

    def judge(self, documents: pl.DataFrame) -> Verdict:
        read = read_fields(documents, self.language)
        rows, terms = to_rows(Counted.each(read.terms), self.fields), read.body.terms.vocabulary
        shares = self.shares[rows.columns]
        scores = product(rows.features, self.weights) + self.bias
        scores += self.blend["shares"] * share_scores(rows.body, shares)

        english = (read.body.langs == "en").to_numpy()[:, None]
        of_terms = dense(self.weights[rows.columns])
        for view, widened in self.widened.items():
            weights = widened.of_terms(*related(view, terms, self.thesauri))
            scores += (rows.body @ weights) * (english if view in ENGLISH_ONLY else 1)
            if self.language == "en" or view not in ENGLISH_ONLY:
                of_terms += weights

        best = scores.argmax(axis=1)
        fit = class_fits(rows.body, terms, shares, self.sizes)[np.arange(len(best)), best]
        words = deciding_words(read.body, rows.body, of_terms, best)
        return Verdict(best, softmax(scores), fit > self.least_fit, words)


def share_scores(body: Any, shares: Any) -> Any:
    """Squaring lets one term that is a class's own outweigh many that lean its way."""
    return np.log(product(body, shares.power(2)) + np.float32(_LEAST_SHARE))


def class_fits(body: Any, terms: pl.Series, shares: Any, sizes: Any) -> Any:
    """How much of each document speaks for each class, from 0 to 1, whatever the document's length.

    Probabilities only compare the classes. This says whether any of them is near.
    """
    usual = sizes[shares.indices]
    content = np.repeat(~is_filler(terms), np.diff(shares.indptr))
    excess = np.maximum(shares.data - usual, 0) / np.maximum(1 - usual, 1e-6) * content
    squares = sparse.csr_array((body.data**2, body.indices, body.indptr), body.shape)
    return product(squares, sparse.csr_array((excess, shares.indices, shares.indptr), shares.shape))
