"""Candidate generation: the works that might come after each work, with their static features."""

from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import (
    entries,
    keep,
    keys_of,
    paired_dots,
    row_max,
    rows_of,
    top_per_row,
    unit_rows,
    with_values,
)
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content, most_alike
from pagekin.ranking.graphs import normalized_adjacency, spectral_embedding
from pagekin.ranking.page_features import page_features
from pagekin.recommend.features import PAIR_FEATURES, TARGET_FEATURES, NextPageIndex
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering

# Bounds on memory and on the time of an answer.
FROM_STEPS, FROM_LINKS, FROM_TEXT, FROM_LATER, FROM_BEFORE = 200, 300, 10, 5, 3  # candidates of a work
MAX_COVISITS, COVISITS_OF_WORK = 4_000_000, (8, 100)
MAX_OTHER_VECTORS = 50_000  # for works that are never offered, such as a shop's filters: the busiest
BLOCK_PAIRS = 1_000_000
VECTOR_SIZE = 48

# The rest were set while designing on Wikispeedia's clicks. They only shape features that training reweighs.
SMOOTHING = 10  # the Dirichlet prior on a page's transitions, in visitors
MENU_ODDS, UNLINKED_ODDS = 0.1, 0.25  # of a click under that prior, against a link in the text
TEXT_LOG_ODDS = 4  # for each unit of cosine, under that prior
LATER_WEIGHT, LINK_WEIGHT, LATER_EDGES = 0.5, 0.3, 20  # in the embedded graph, where a step weighs 1


def build_index(
    site: Site, content: Content, clustering: Clustering, clicks: Clickstream, sources: Ints | None = None
) -> NextPageIndex:
    """The index that `clicks` and the site's pages give, for steps from every work or only from `sources`."""
    links, wanted = site.work_links, worth_offering(site)
    # A link's value is its position from 1, negative in the template.
    place = links.select((pl.col("position") + 1.0) * (1 - 2 * pl.col("template").cast(pl.Int8))).to_series()
    placed = site.matrix(links["source"], links["target"], place)
    in_text = keep(placed, placed.data > 0).sign()
    of_work = page_features(site, clicks, abs(placed).sign())
    vectors, vector_rows = _vectors(content, clicks, in_text, wanted, of_work["views"])

    pairs = _candidates(content, clicks, placed, wanted, sources)
    matrices = {"steps": clicks.steps, "later": clicks.later, "placed": placed}
    matrices |= {
        "alike": most_alike(content).sign(),
        "steps back": clicks.steps.T.tocsr(),
        "link back": in_text.T.tocsr(),
    }
    features, visitors = np.empty((pairs.nnz, len(PAIR_FEATURES)), np.float16), np.empty(pairs.nnz, np.int32)
    edges = np.r_[0, np.searchsorted(pairs.indptr, np.arange(0, pairs.nnz, BLOCK_PAIRS)), clicks.works]
    for first, end in pairwise(np.unique(edges)):
        block, span = pairs[first:end], slice(*pairs.indptr[[first, end]])
        source, target = rows_of(block) + first, block.indices
        values = {name: entries(matrix, source, target) for name, matrix in matrices.items()}
        values["text"] = paired_dots(content.vectors, source, target)
        values["graph"] = paired_dots(vectors[:, 1], vector_rows[source], vector_rows[target])
        visitors[span] = values["steps"]
        features[span] = _pair_features(values, source, target, of_work)

    # The home page says nothing of what a visit is about.
    cluster = np.where(site.homes, -1, clustering.cluster).astype(np.int32)
    covisits = _covisits(clicks, wanted)
    trigrams, trigram_counts = _trigrams(clicks, wanted)
    return NextPageIndex(
        pairs=keys_of(pairs),
        starts=pairs.indptr.astype(np.int64),
        steps=visitors,
        pair_features=features,
        work_features=np.stack([of_work[name] for name in TARGET_FEATURES], axis=1),
        vectors=vectors,
        cluster=cluster,
        membership=(row_max(clustering.memberships) * (cluster >= 0)).astype(np.float32),
        covisits=keys_of(covisits),
        covisit_weights=covisits.data.astype(np.float32),
        trigrams=trigrams,
        trigram_counts=trigram_counts,
        vector_rows=vector_rows,
    )


def _vectors(
    content: Content, clicks: Clickstream, links: csr_array, wanted: NDArray[np.bool_], views: Floats
) -> tuple[Floats, Ints]:
    """`NextPageIndex.vectors` and `vector_rows`. The works that get none share a last row of zeros."""
    works = np.sort(np.lexsort((-views, ~wanted))[: wanted.sum() + MAX_OTHER_VECTORS])
    rows = np.full(clicks.works, len(works), np.int32)
    rows[works] = np.arange(len(works))
    steps, later, links = (matrix[works][:, works] for matrix in (clicks.steps, clicks.later, links))
    graph = (steps + LATER_WEIGHT * top_per_row(later, LATER_EDGES) + LINK_WEIGHT * links).astype(np.float32)
    text = unit_rows(content.vectors[works, :VECTOR_SIZE])
    vectors = np.zeros((len(works) + 1, 2, VECTOR_SIZE), np.float32)
    vectors[:-1, 0, : text.shape[1]] = text
    vectors[:-1, 1] = spectral_embedding((graph + graph.T).sqrt(), VECTOR_SIZE)
    return vectors, rows


def _candidates(
    content: Content, clicks: Clickstream, placed: csr_array, wanted: NDArray[np.bool_], sources: Ints | None
) -> csr_array:
    """A matrix with an entry for each candidate step: the union of each kind of evidence's best."""
    asked = np.ones(len(wanted), bool) if sources is None else np.isin(np.arange(len(wanted)), sources)
    kinds = (
        (clicks.steps, FROM_STEPS),
        (
            with_values(placed, (placed.data > 0) + 1 / np.abs(placed.data)),
            FROM_LINKS,
        ),  # text first, early first
        (keep(content.neighbours, content.neighbours.data >= MIN_COSINE), FROM_TEXT),
        (clicks.later, FROM_LATER),
        (clicks.steps.T.tocsr(), FROM_BEFORE),
    )
    best = []
    for matrix, most in kinds:
        rows = rows_of(matrix)
        allowed = asked[rows] & wanted[matrix.indices] & (rows != matrix.indices)
        best.append(top_per_row(keep(matrix, allowed), most))
    return sum(best[1:], best[0]).sorted_indices()


def _pair_features(
    values: dict[str, Floats], source: Ints, target: Ints, of_work: dict[str, Floats]
) -> Floats:
    placed = values["placed"]
    odds = np.select([placed > 0, placed < 0], [1, MENU_ODDS], UNLINKED_ODDS)
    odds = odds * np.exp(TEXT_LOG_ODDS * values["text"] + of_work["appeal"][target])
    smoothed = values["steps"] + SMOOTHING * odds / np.bincount(source, odds)[source]
    columns = values | {
        "share": np.log(smoothed / np.bincount(source, smoothed)[source]),
        "link": placed > 0,
        "menu": placed < 0,
        "position": np.log1p(np.abs(placed)),
        "depth": np.minimum(np.abs(placed) / np.exp(of_work["links out"][source]), 1),
        **{name: np.log1p(values[name]) for name in ("steps", "later", "steps back")},
    }
    return np.stack([columns[name] for name in PAIR_FEATURES], axis=1, dtype=np.float32)


def _covisits(clicks: Clickstream, wanted: NDArray[np.bool_]) -> csr_array:
    """Each work's strongest ties to the `wanted` works seen within a few moves of it, either way."""
    counts = clicks.steps + clicks.later
    most = int(np.clip(MAX_COVISITS // clicks.works, *COVISITS_OF_WORK))
    ties = normalized_adjacency(counts + counts.T)
    return top_per_row(keep(ties, wanted[ties.indices]), most).sorted_indices()


def _trigrams(clicks: Clickstream, wanted: NDArray[np.bool_]) -> tuple[Ints, NDArray[np.float16]]:
    """The keys and log counts of a second-order Markov chain, for steps to the `wanted` works."""
    work, trail = pl.col("work").cast(pl.Int64), pl.col("trail")
    key = (work.shift(2) * clicks.works + work.shift()) * clicks.works + work
    is_wanted = pl.Series(wanted).gather(clicks.trails["work"])
    found = clicks.trails.select(key.filter(pl.col("clicked"), is_wanted, trail == trail.shift(2)))
    keys, counts = np.unique(found.to_series().to_numpy(), return_counts=True)
    return keys, np.log1p(counts).astype(np.float16)
