"""Names for clusters, in the site's own words."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from pagekin.cluster.content import Content
from pagekin.cluster.graph import Labels
from pagekin.cluster.matrices import inverse, one_hot, scale_rows, top_per_row, unit_rows
from pagekin.cluster.phrases import Sample

LABEL_PHRASES = 3
KEYWORDS = 8
TYPICAL_PAGES = 5
SAMPLE_PAGES = 24
SAMPLE_CHARACTERS = 1500
TITLE_WEIGHT = 0.5


@dataclass(frozen=True)
class Description:
    label: str
    keywords: list[str]
    typical: list[int]  # works


def describe(works: pl.DataFrame, content: Content, labels: Labels, strength: Any) -> list[Description]:
    """A label, keywords and typical works for each cluster. `strength` is each work's membership."""
    # The URL of a page that few have opened may be private, so it names nothing if others can.
    offered = works["offered"].to_numpy()
    has_offered = np.append(one_hot(labels).T @ offered.astype(np.float32) > 0, False)[labels]
    members = one_hot(np.where(offered | ~has_offered, labels, -1), labels.max(initial=-1) + 1).T.tocsr()
    scores = _term_scores(content, members)
    typical = _typicality(works, content, members, labels) * strength
    openings = works.select(pl.col("title") + "\n" + pl.col("text").str.head(SAMPLE_CHARACTERS)).to_series()

    descriptions: list[Description] = []
    taken = Counter[str]()
    for cluster in range(members.shape[0]):
        inside = members.indices[slice(*members.indptr[cluster : cluster + 2])]
        inside = inside[np.argsort(-typical[inside], kind="stable")]
        # An even spread, as the most typical pages may all be of one sort.
        sample = Sample(openings.gather(inside[:: max(len(inside) // SAMPLE_PAGES, 1)]).to_list())
        at = slice(*scores.indptr[cluster : cluster + 2])
        columns = scores.indices[at][np.lexsort((scores.indices[at], -scores.data[at]))]
        keywords = sample.phrases(content.words.gather(columns), KEYWORDS) if offered[inside[0]] else []
        label = _label(keywords, works[int(inside[0])], taken)
        descriptions.append(Description(label, keywords, inside[:TYPICAL_PAGES].tolist()))
    return descriptions


def _term_scores(content: Content, members: Any) -> Any:
    """For each cluster, the terms that weigh much in many of its pages and little elsewhere."""
    sizes = members.sum(axis=1)
    mean = scale_rows(members, inverse(sizes))
    held = content.terms.sign()
    scores = mean @ content.terms + TITLE_WEIGHT * (mean @ content.title_terms)
    totals = content.terms.sum(axis=0) + TITLE_WEIGHT * content.title_terms.sum(axis=0)
    inside = np.repeat(sizes, np.diff(scores.indptr))
    outside = (totals[scores.indices] - scores.data * inside) / np.maximum(held.shape[0] - inside, 1)
    scores.data *= np.log((scores.data + 1e-9) / (np.maximum(outside, 0) + scores.data / 50 + 1e-9)).clip(
        1e-3
    )
    return top_per_row((scores * (mean @ held).sqrt()).tocsr(), 3 * KEYWORDS)


def _typicality(works: pl.DataFrame, content: Content, members: Any, labels: Labels) -> Any:
    """Near the cluster's centre and, of those, well known."""
    centres = np.vstack([unit_rows(members @ content.vectors), np.zeros_like(content.vectors[:1])])
    central = np.maximum((content.vectors * centres[labels]).sum(axis=1), 0.05)
    return central * (1 + 0.1 * np.log1p(works["views"].to_numpy()))


def _label(keywords: list[str], typical: pl.DataFrame, taken: Counter[str]) -> str:
    """The first keywords, with more where another cluster has that label already."""
    options = [", ".join(keywords[:count]) for count in range(LABEL_PHRASES, KEYWORDS + 1)]
    if not keywords:
        options = [
            typical["title"][0] or typical["url"][0] if typical["offered"][0] else "Seldom opened pages"
        ]
    label = next((option for option in options if option not in taken), options[0])
    taken[label] += 1
    label += f" ({taken[label]})" if taken[label] > 1 else ""
    return (
        label[0].upper() + label[1:]
        if label.split(",")[0].replace(" ", "").isalpha() and label[:2].islower()
        else label
    )
