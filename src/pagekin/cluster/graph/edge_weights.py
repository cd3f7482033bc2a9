"""The three kinds of evidence, text, links and use, and how they are mixed."""

from typing import Any

import numpy as np
import polars as pl

from pagekin._utils.sparse import keep, normalize_rows, one_hot, paired_dots, row_argmax, row_max, rows_of
from pagekin.cluster.graph.layers import Graph, Labels, balanced, symmetric, with_mass
from pagekin.content.vectors import Content
from pagekin.site.model import Site

# Vectors blur short pages. By the terms on a typical page, the share of text that goes by shared terms:
PAGE_TERMS, TERM_SHARES = (12, 75, 600), (0.8, 0.5, 0.2)
LINK_SHARE = 0.15  # of the content's weight; the rest goes by text
FURTHEST_STEP = 3
STEPS_TO_TRUST = 3  # per work: with that many, use has half of its full weight
LEAST_LIKENESS = 0.02
HUB_VIEWS = 0.04  # of all views
HUB_SHARE = 2 / 3  # of its ties, that place a hub in a cluster


def text_weights(content: Content) -> Any:
    """Works that read alike. Squaring the cosines keeps a small site's far neighbours faint."""
    lengths = np.diff(content.terms.indptr)
    typical = np.median(lengths[lengths > 0]) if lengths.any() else 1
    share = float(np.interp(np.log(typical), np.log(PAGE_TERMS), TERM_SHARES))
    by_vectors = with_mass(balanced(content.neighbours.power(2)), 1 - share)
    return by_vectors + with_mass(balanced(content.term_neighbours), share)


def link_weights(site: Site) -> Any:
    links = _without_generated(site, site.work_links.filter(~pl.col("template")), "source", "target")
    return balanced(site.matrix(links["source"], links["target"]))


def use_weights(site: Site, views: pl.DataFrame) -> Any:
    """Clicks, and views up to three apart at 1/gap. Each visitor counts once for a pair of works."""
    views = _without_generated(site, views.select("session", "visitor", "page", "source"), "page")
    use = site.matrix(views["page"].clear(), views["page"].clear())
    for gap in range(1, FURTHEST_STEP + 1):
        earlier = pl.when(pl.col("session") == pl.col("session").shift(gap)).then(pl.col("page").shift(gap))
        source = pl.coalesce("source", earlier) if gap == 1 else earlier
        pairs = views.select("visitor", "page", source=source).filter(pl.col("page") != pl.col("source"))
        pairs = _without_generated(site, pairs, "source").unique()
        use += site.matrix(pairs["source"], pairs["page"]) / np.float32(gap)
    return symmetric(use)


def mix(site: Site, content: Content, text: Any, use: Any, alpha: float, hubs: Any) -> Graph:
    """Content, at weight `alpha`, beside use, without the works marked as `hubs`.

    Use is not evened out by degree: a busy page is placed by its visitors and a quiet one by its
    words. It weighs less while there are few steps, so that one stray click moves nothing.
    """
    n = len(site.works)
    links = link_weights(site)
    said = with_mass(text, 1 - LINK_SHARE) + with_mass(links, LINK_SHARE * min(links.nnz / (4 * n), 1))
    # Every subject is a step from a hub, which would pull its busiest neighbours together.
    said, use = (keep(m, ~hubs[rows_of(m)] & ~hubs[m.indices]) if n > 2 else m for m in (said, use))
    steps = float(use.sum()) / 2
    trust = steps / (steps + STEPS_TO_TRUST * n)
    use = _favour_alike(use, content, site.works["supplied"].to_numpy(), min(2 * alpha, 1))
    return Graph.of(with_mass(said, alpha * n), with_mass(use, (1 - alpha) * trust * n))


def busy_hubs(site: Site, labels: Labels, use: Any) -> Any:
    """Works that serve as home pages: they have much of the traffic, and most of it crosses clusters."""
    views = site.works["views"].to_numpy()
    inside = keep(use, labels[rows_of(use)] == labels[use.indices]).sum(axis=1)
    return (views > max(HUB_VIEWS, 5 / len(views)) * views.sum()) & (inside < use.sum(axis=1) / 2)


def with_hubs(hubs: Any, labels: Labels, text: Any, use: Any) -> Labels:
    """`labels`, with each hub in the cluster that holds most of its ties, if one does."""
    hubs, labels = np.flatnonzero(hubs & (labels < 0)), labels.copy()
    ties = normalize_rows((normalize_rows(text[hubs]) + normalize_rows(use[hubs])) @ one_hot(labels))
    labels[hubs] = np.where(row_max(ties) >= HUB_SHARE, row_argmax(ties), -1)
    return labels


def _favour_alike(use: Any, content: Content, supplied: Any, strength: float) -> Any:
    """A step between unrelated pages is a change of mind, and says less about either."""
    rows, use = rows_of(use), use.copy()
    read = supplied & content.vectors.any(axis=1)
    judged = read[rows] & read[use.indices]
    if judged.any():
        likeness = paired_dots(content.vectors, rows[judged], use.indices[judged])
        likeness = np.maximum(likeness, LEAST_LIKENESS) ** np.float32(strength)
        use.data[judged] *= likeness / likeness.mean()
    return use


def _without_generated(site: Site, frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    for name in columns:
        frame = frame.filter(~site.works["generated"].gather(frame[name]))
    return frame
