"""What each work says, as terms, vectors and neighbours."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints, starts_of
from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.progress import stage
from pagekin._utils.sparse import keep, top_per_row, unit_rows
from pagekin.content.counts import count_works
from pagekin.content.features import Features
from pagekin.content.lsa import latent_vectors
from pagekin.content.neighbours import TERMS_PER_PAGE, Vectors, nearest, nearest_by_terms
from pagekin.content.seeds import Seeds, seeds_of
from pagekin.content.topic_tags import designers_topics
from pagekin.site.model import Site
from pagekin.text import tfidf

NEIGHBOURS = 30  # chosen on Wikispeedia, 20 Newsgroups and ODP
LARGE_SITE = 100_000  # works, past which memory matters: half as many neighbours are kept
MOST_UNSUPPLIED = 30_000  # bounds the time and memory that a log's long tail of URLs can take
MOST_ALIKE = 10  # a judgement: about as many as a "related pages" box shows
MIN_COSINE, ALIKE_COSINE = 0.1, 0.4  # a judgement: less is chance; more is a shared subject


@dataclass(frozen=True)
class Content:
    """A row per work. Generated works have empty rows.

    Attributes:
        terms: TF-IDF of title and text, of shape (works, terms), in rows of unit length.
        stems, words: The stem of each term, and its commonest whole word.
        vectors: Unit vectors from latent semantic analysis; zero for a work that shares no term.
        neighbours: Cosines of `vectors` with the 30 nearest works.
        term_neighbours: Cosines with the 15 works that share the weightiest terms.
        tail: The works known only from the log, past the busiest 30,000 of them. They have `terms`,
            but no vectors or neighbours.
        seeds: The source of each work's random choices.
    """

    terms: csr_array
    stems: pl.Series
    words: pl.Series
    vectors: Vectors
    neighbours: csr_array
    term_neighbours: csr_array
    tail: NDArray[np.bool_]
    seeds: Seeds


def read_content(site: Site, workers: Workers = LOCAL) -> Content:
    """Turn titles, text and the designer's topics into what clusters and recommendations compare."""
    with stage("Counting words"):
        counts = count_works(site.works, workers)
    with stage("Comparing pages"):
        seeds, terms = seeds_of(site), tfidf(counts.whole)
        tail = _long_tail(site.works, seeds)
        rows = np.flatnonzero(~tail & ~site.works["generated"].to_numpy())
        parts = counts.whole, counts.openings, unit_rows(designers_topics(site.works))
        k = NEIGHBOURS if len(rows) <= LARGE_SITE else NEIGHBOURS // 2
        features = Features.of(*parts, rows)
        found = latent_vectors(replace(features, mild=True), seeds[rows])
        vectors = np.zeros((len(seeds), found.shape[1]), np.float32)
        vectors[rows] = found
        weightiest = [top_per_row(block, TERMS_PER_PAGE) for block in features.blocks()]
        by_terms = nearest_by_terms(sparse.vstack(weightiest, format="csr"), k // 2)
        graphs = (_among_all(graph, rows, len(seeds)) for graph in (nearest(found, k), by_terms))
        return Content(terms, counts.stems, counts.words, vectors, next(graphs), next(graphs), tail, seeds)


def most_alike(content: Content) -> csr_array:
    """The few works close enough in text to each work to say so. On one site, all have some likeness."""
    return top_per_row(keep(content.neighbours, content.neighbours.data >= ALIKE_COSINE), MOST_ALIKE)


def _long_tail(works: pl.DataFrame, seeds: Seeds) -> NDArray[np.bool_]:
    logged = np.flatnonzero(~works["supplied"].to_numpy())
    visitors = works["visitors"].to_numpy().astype(np.int64)
    tail = np.zeros(len(works), bool)
    tail[logged[np.lexsort((seeds[logged], -visitors[logged]))[MOST_UNSUPPLIED:]]] = True
    return tail


def _among_all(graph: csr_array, rows: Ints, works: int) -> csr_array:
    """A graph over the sorted works `rows`, as one over all works."""
    lengths = np.zeros(works, np.int32)
    lengths[rows] = np.diff(graph.indptr)
    return csr_array((graph.data, rows.astype(np.int32)[graph.indices], starts_of(lengths)), (works, works))
