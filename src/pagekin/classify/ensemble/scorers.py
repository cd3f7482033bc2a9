"""Several ways to score a document for each class, each from interior against exterior term rates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pagekin.classify.ensemble import term_weights
from pagekin.classify.ensemble.expansion import ENGLISH_ONLY, Widened
from pagekin.classify.ensemble.tfidf import Rows
from pagekin.io.serialize import stored
from pagekin.text.stemming import is_filler

RATIO_SMOOTHING = 0.1
# What a class scores for a document that has none of its terms.
LEAST_SHARE = 1e-4


@stored("Experts", "margins intercepts groups ratios shares sizes views")
@dataclass(frozen=True)
class Experts:
    """The tables that the experts read.

    Attributes:
        margins: Features × groups, from `fit_margins`.
        intercepts: For each group.
        groups: For "margins" and each "level", all those groups × classes: which one each class reads.
        ratios: Features × classes, from `term_weights.log_ratios`.
        shares: The body's terms × classes, from `term_weights.shares`.
        sizes: Each class's share of all the body's terms.
        views: Weights for what the body's terms call up.
    """

    margins: Any
    intercepts: Any
    groups: dict[str, Any]
    ratios: Any
    shares: Any
    sizes: Any
    views: dict[str, Widened]

    @classmethod
    def of(
        cls,
        margins: Any,
        intercepts: Any,
        groups: dict[str, Any],
        counts: Any,
        terms: int,
        views: dict[str, Widened],
    ) -> Self:
        """From features × classes `counts`, of which the first `terms` rows are the body's."""
        ratios, body = term_weights.log_ratios(counts, RATIO_SMOOTHING)[0], counts[:terms]
        return cls(
            margins,
            intercepts,
            groups,
            ratios,
            term_weights.shares(body),
            term_weights.class_sizes(body),
            views,
        )

    def scores(
        self, rows: Rows, english: Any, blend: Mapping[str, float] | None = None
    ) -> tuple[dict[str, Any], Any]:
        """Each expert's documents × classes scores and, given a `blend`, its weights for `rows.terms`."""
        margins = term_weights.product(rows.features, self.margins) + self.intercepts
        scores = {name: margins @ chosen for name, chosen in self.groups.items()}
        scores["ratios"] = term_weights.product(rows.features, self.ratios)
        # Squaring lets one term that is a class's own outweigh many that lean its way.
        scores["shares"] = np.log(
            term_weights.product(rows.body, self.shares[rows.columns].power(2)) + LEAST_SHARE
        )
        blended = None
        if blend:
            chosen = sum(blend[name] * chosen for name, chosen in self.groups.items())
            blended = term_weights.dense(
                self.margins[rows.columns] @ chosen + blend["ratios"] * self.ratios[rows.columns]
            )
        for view, widened in self.views.items():
            for kind, weights in widened.of_terms(view, rows.terms):
                scores[name := f"{view} {kind}"] = rows.body @ weights
                if view in ENGLISH_ONLY:
                    scores[name][~english] = 0
                if blend:
                    blended += np.multiply(weights, blend[name], out=weights)
        return scores, blended

    def fits(self, rows: Rows) -> Any:
        """How much of each document speaks for each class, from 0 to 1, whatever the document's length.

        Scores only compare the classes. This says whether any of them is near.
        """
        shares, body = self.shares[rows.columns], rows.body
        usual = self.sizes[shares.indices]
        content = np.repeat(~is_filler(rows.terms), np.diff(shares.indptr))
        by_chance = usual * np.repeat(shares.sum(axis=1), np.diff(shares.indptr))
        shares.data = np.maximum(shares.data - by_chance, 0) / np.maximum(1 - usual, 1e-6) * content
        return term_weights.product(
            sparse.csr_array((body.data**2, body.indices, body.indptr), body.shape), shares
        )
