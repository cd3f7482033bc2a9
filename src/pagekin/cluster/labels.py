"""Names for clusters, in the site's own words."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import polars as pl

from pagekin.cluster.content import Content
from pagekin.cluster.graph import Labels
from pagekin.cluster.matrices import one_hot, rows_of, strongest, top_per_row, unit_rows
from pagekin.cluster.phrases import Sample
from pagekin.text.nouns import is_noun

LABEL_PHRASES = 3
KEYWORDS = 8
TYPICAL_PAGES = 5
SAMPLE_PAGES = 24
SAMPLE_CHARACTERS = 1500
TITLE_WEIGHT = 0.7
NOT_NOUN_WEIGHT = 0.4
CANDIDATES = 200


@dataclass(frozen=True)
class Description:
    label: str
    keywords: list[str]
    typical: list[int]  # works


def describe(
    works: pl.DataFrame, content: Content, labels: Labels, strength: Any, within: Labels | None = None
) -> list[Description]:
    """A label, keywords and typical works for each cluster. `strength` is each work's membership.

    Keywords set a cluster apart from the rest of the site or, for parts, from the rest of the
    cluster that they are `within`.
    """
    # The URL of a page that few have opened may be private, so it names nothing.
    offered = works["offered"].to_numpy()
    has_offered = np.append(one_hot(labels).T @ offered.astype(np.float32) > 0, False)[labels]
    members = one_hot(np.where(offered | ~has_offered, labels, -1), labels.max(initial=-1) + 1).T.tocsr()
    scores = _term_scores(content, members, one_hot(np.zeros_like(labels) if within is None else within))
    typical = _typicality(works, content, members, labels) * strength
    openings = works.select(pl.col("title") + "\n" + pl.col("text").str.head(SAMPLE_CHARACTERS)).to_series()

    descriptions = []
    for cluster in range(members.shape[0]):
        inside = members.indices[slice(*members.indptr[cluster : cluster + 2])]
        inside = inside[np.argsort(-typical[inside], kind="stable")]
        # An even spread, as the most typical pages may all be of one sort.
        sample = Sample(openings.gather(inside[:: max(len(inside) // SAMPLE_PAGES, 1)]).to_list())
        at = slice(*scores.indptr[cluster : cluster + 2])
        columns = scores.indices[at][np.lexsort((scores.indices[at], -scores.data[at]))]
        keywords = sample.phrases(content.words.gather(columns), KEYWORDS) if offered[inside[0]] else []
        plain = works["title"][int(inside[0])] if offered[inside[0]] else "Seldom opened pages"
        descriptions.append(Description(plain, keywords, inside[:TYPICAL_PAGES].tolist()))
    return _labelled(descriptions)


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


def _term_scores(content: Content, members: Any, wholes: Any) -> Any:
    """The terms that weigh much in many of each cluster's pages, and little in the rest of its whole."""
    weights = content.terms + TITLE_WEIGHT * content.title_terms
    scores, sizes = members @ weights, members.sum(axis=1)
    spread = (members @ content.terms.sign()).sqrt()
    spread = top_per_row(scores * spread, CANDIDATES).sign() * spread
    scores = scores * spread.sign()
    if not scores.nnz:
        return scores
    rows, whole = rows_of(scores), strongest(members @ wholes)
    totals = wholes.T.tocsr() @ weights
    totals.sort_indices()
    others = np.maximum(wholes.sum(axis=0)[whole] - sizes, 1)
    inside = scores.data / sizes[rows]
    outside = np.maximum(totals[whole[rows], scores.indices] - scores.data, 0) / others[rows]
    nouns = np.where(is_noun(content.words.gather(scores.indices)).to_numpy(), 1, NOT_NOUN_WEIGHT)
    scores.data = inside * np.log(inside / (outside + inside / 50)).clip(1e-3) * nouns
    return top_per_row(scores * spread, 3 * KEYWORDS)


def _typicality(works: pl.DataFrame, content: Content, members: Any, labels: Labels) -> Any:
    """Near the cluster's centre and, of those, well known."""
    centres = np.vstack([unit_rows(members @ content.vectors), np.zeros_like(content.vectors[:1])])
    central = np.maximum((content.vectors * centres[labels]).sum(axis=1), 0.05)
    return central * (1 + 0.1 * np.log1p(works["views"].to_numpy()))


def _labelled(descriptions: list[Description]) -> list[Description]:
    """Label each by its first keywords, and by more of them where another has that label already."""
    taken, labelled = Counter[str](), []
    for one in descriptions:
        options = [
            ", ".join(one.keywords[:count]) or one.label for count in range(LABEL_PHRASES, KEYWORDS + 1)
        ]
        label = next((option for option in options if option not in taken), options[0])
        taken[label] += 1
        labelled.append(replace(one, label=f"{label} ({taken[label]})" if taken[label] > 1 else label))
    return labelled
