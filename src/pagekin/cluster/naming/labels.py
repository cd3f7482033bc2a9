"""Names for clusters, in the site's own words."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from pagekin._utils.sparse import (
    keep,
    one_hot,
    row_argmax,
    row_max,
    rows_of,
    scale_rows,
    top_per_row,
    unit_rows,
)
from pagekin.cluster.graph.layers import Labels
from pagekin.cluster.naming.phrases import Sample
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.text.nouns import is_noun

LABEL_PHRASES = 3
KEYWORDS = 8
TYPICAL_PAGES = 5
SAMPLE_PAGES = 24
SAMPLE_CHARACTERS = 1500
TITLE_WEIGHT = 0.7
NOT_NOUN_WEIGHT = 0.4
CANDIDATES = 200
FAINTEST = 0.02  # of the best term's score


@dataclass(frozen=True)
class Description:
    label: str
    keywords: list[str]
    typical: list[int]  # works


class Namer:
    """Describes clusters of a site's works. `strength` is each work's membership of its own."""

    def __init__(self, site: Site, content: Content, strength: Any) -> None:
        self.works, self.content, self.strength = site.works, content, strength
        self.offered = site.works["offered"].to_numpy()
        # A URL's few words say little, so there the busy pages speak for a cluster.
        visitors = site.works["visitors"].to_numpy().astype(np.float32)
        self.voice = np.where(
            site.works["supplied"].to_numpy(), np.float32(1), np.sqrt(np.maximum(visitors, 1))
        )
        self.held = content.terms.sign()
        self.weights = scale_rows(content.terms + TITLE_WEIGHT * content.title_terms, self.voice)
        self.public = self.offered.astype(np.float32) @ self.held > 0  # labels are published
        text = pl.col("title") + "\n" + pl.col("text").str.head(SAMPLE_CHARACTERS)
        self.openings = site.works.select(pl.when("supplied").then(text).otherwise("url")).to_series()

    def describe(self, labels: Labels, within: Labels | None = None) -> list[Description]:
        """A label, keywords and typical works for each cluster.

        Keywords set a cluster apart from the rest of the site or, for parts, from the rest of the
        cluster that they are `within`.
        """
        members = one_hot(labels).T.tocsr()
        scores = self._term_scores(members, one_hot(np.zeros_like(labels) if within is None else within))
        typical = self._typicality(members, labels)
        descriptions = []
        for cluster in range(members.shape[0]):
            inside = members.indices[slice(*members.indptr[cluster : cluster + 2])]
            inside = inside[np.lexsort((-typical[inside], ~self.offered[inside]))]
            shown = inside[self.offered[inside]]
            # An even spread, as the most typical pages may all be of one sort.
            spread = shown[:: max(len(shown) // SAMPLE_PAGES, 1)]
            sample = Sample([unquote(text) for text in self.openings.gather(spread)])
            at = slice(*scores.indptr[cluster : cluster + 2])
            columns = scores.indices[at][np.lexsort((scores.indices[at], -scores.data[at]))]
            keywords = sample.phrases(
                self.content.words.gather(columns), KEYWORDS if within is None else LABEL_PHRASES
            )
            plain = self.works["title"][int(shown[0])] if len(shown) else "Private pages"
            descriptions.append(Description(plain, keywords, inside[:TYPICAL_PAGES].tolist()))
        return _labelled(descriptions)

    def _term_scores(self, members: Any, wholes: Any) -> Any:
        """The terms that weigh much in many of each cluster's pages, and little in the rest of its whole."""
        scores, sizes = members @ self.weights, members @ self.voice
        scores = keep(scores, self.public[scores.indices])
        spread = (members @ self.held).sqrt()
        spread = top_per_row(scores * spread, CANDIDATES).sign() * spread
        scores = scores * spread.sign()
        if not scores.nnz:
            return scores
        rows, whole = rows_of(scores), row_argmax(members @ wholes)
        totals = wholes.T.tocsr() @ self.weights
        totals.sort_indices()
        others = np.maximum((self.voice @ wholes)[whole] - sizes, 1)
        inside = scores.data / sizes[rows]
        outside = np.maximum(totals[whole[rows], scores.indices] - scores.data, 0) / others[rows]
        nouns = np.where(is_noun(self.content.words.gather(scores.indices)).to_numpy(), 1, NOT_NOUN_WEIGHT)
        scores.data = inside * np.log(inside / (outside + inside / 50)).clip(1e-3) * nouns
        scores = top_per_row(scores * spread, 3 * KEYWORDS)
        return keep(scores, scores.data >= FAINTEST * row_max(scores)[rows_of(scores)])

    def _typicality(self, members: Any, labels: Labels) -> Any:
        """Near the cluster's centre, surely in it and, of those, well known."""
        vectors = self.content.vectors
        centres = np.vstack([unit_rows(members @ vectors), np.zeros_like(vectors[:1])])
        central = np.maximum((vectors * centres[labels]).sum(axis=1), 0.05)
        return central * self.strength * self.voice * (1 + 0.1 * np.log1p(self.works["views"].to_numpy()))


def describe_groups(descriptions: list[Description], groups: Labels) -> list[Description]:
    """Describe groups of clusters, given busiest first, by the leading keyword of each."""
    described = []
    for group in range(groups.max(initial=-1) + 1):
        parts = [descriptions[at] for at in np.flatnonzero(groups == group)]
        in_turn = chain.from_iterable(zip_longest(*(part.keywords for part in parts)))
        keywords = list(dict.fromkeys(filter(None, in_turn)))[:KEYWORDS]
        described.append(
            Description(parts[0].label, keywords, [part.typical[0] for part in parts][:TYPICAL_PAGES])
        )
    return _labelled(described)


def _labelled(descriptions: list[Description]) -> list[Description]:
    """Label each by its first keywords, and by more of them where another has that label already."""
    taken, labelled = Counter[frozenset[str]](), []
    for one in descriptions:
        options = [one.keywords[:count] or [one.label] for count in range(LABEL_PHRASES, KEYWORDS + 1)]
        phrases = next((option for option in options if frozenset(option) not in taken), options[0])
        taken[frozenset(phrases)] += 1
        label, repeat = ", ".join(phrases), taken[frozenset(phrases)]
        labelled.append(replace(one, label=f"{label} ({repeat})" if repeat > 1 else label))
    return labelled
