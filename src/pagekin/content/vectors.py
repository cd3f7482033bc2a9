"""What each work says, as terms, vectors and neighbours."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.progress import stage
from pagekin._utils.sparse import (
    Matrix,
    document_frequency,
    keep,
    rows_of,
    top_per_row,
    unit_rows,
    with_values,
)
from pagekin.content.neighbours import Vectors, nearest, nearest_by_terms
from pagekin.content.topic_tags import designers_topics
from pagekin.site.model import Site
from pagekin.text import count_terms, tfidf
from pagekin.text.terms import idf

OPENING_CHARACTERS = 900  # a page says what it is about at its start
OPENING_WEIGHT = 0.6
DESIGNERS_WEIGHT = 1.0
DIMENSIONS = 128
MOST_FEATURES = 40_000
MOST_FITTED = 20_000  # pages that the vectors' axes are learned from
NEIGHBOURS = 30
LARGE_SITE = 100_000  # past this, half as many neighbours are kept
STRAY_SHARE = 0.1
MOST_ALIKE = 10
MIN_COSINE, ALIKE_COSINE = 0.1, 0.4  # less is chance; more is a shared subject


@dataclass(frozen=True)
class Content:
    """A row per work. Generated pages have empty rows.

    Attributes:
        terms: TF-IDF of title and text, sparse, in rows of unit length.
        title_terms: The same for titles alone, with the same columns.
        words: The commonest whole word for each column.
        vectors: Dense unit vectors from latent semantic analysis; zero for a work that shares no term.
        neighbours: Sparse cosines of `vectors` with the 30 nearest works.
        term_neighbours: Sparse cosines with the 15 works that share the weightiest terms.
    """

    terms: Any
    title_terms: Any
    words: pl.Series
    vectors: Vectors
    neighbours: Any
    term_neighbours: Any


def read_content(site: Site, workers: Workers = LOCAL) -> Content:
    """Turn titles, text and the designer's topics into what clusters and recommendations compare."""
    with stage("Counting words"):
        words, titles, openings, whole = _counts(site.works, workers)
    with stage("Comparing pages"):
        count = NEIGHBOURS if len(site.works) <= LARGE_SITE else NEIGHBOURS // 2
        tags = DESIGNERS_WEIGHT * unit_rows(designers_topics(site.works))
        vectors = _latent(_beside(_mild_tfidf, whole, openings, tags))
        by_terms = nearest_by_terms(_beside(tfidf, whole, openings, tags), count // 2)
        return Content(tfidf(whole), tfidf(titles), words, vectors, nearest(vectors, count), by_terms)


def _counts(works: pl.DataFrame, workers: Workers) -> tuple[pl.Series, Any, Any, Any]:
    """The word for each column, and term counts of titles, of titles with openings, and of whole pages."""
    n = len(works)
    texts = works.select("lang", pl.when(~pl.col("generated")).then(pl.col("title", "text")).fill_null(""))
    parts = pl.concat([texts["title"], texts["text"].str.head(OPENING_CHARACTERS), texts["text"]])
    counts = count_terms(parts, pl.concat([texts["lang"]] * 3), workers=workers)
    matrix = _without_stray_languages(counts.matrix, np.tile(_strays(works), 3))
    names, named = _path_names(works)
    titles = sparse.hstack([matrix[:n], named], format="csr")
    matrix.resize(3 * n, titles.shape[1])
    return pl.concat([counts.words, names]), titles, titles + matrix[n : 2 * n], titles + matrix[2 * n :]


def _path_names(works: pl.DataFrame) -> tuple[pl.Series, Any]:
    """Names such as "apollo-13" in the URLs of works that have no text, and which works hold each.

    As words they lose their numbers, which are often all that tells two folders apart.
    """
    steps = (
        pl.col("key")
        .str.replace(r"^[^/]*", "")
        .str.to_lowercase()
        .str.extract_all(r"/[a-z]+[-_][0-9][0-9a-z]{0,3}\b")
    )
    found = works.filter(~pl.col("supplied"), ~pl.col("generated")).select("work", name=steps).explode("name")
    found = found.drop_nulls().filter(pl.col("work").n_unique().over("name") > 1)
    at = (column.cast(pl.Int32).to_numpy() for column in (found["work"], found["name"].rank("dense") - 1))
    names = found["name"].unique().sort().str.slice(1)
    return names, sparse.csr_array(
        (np.full(len(found), 2, np.float32), tuple(at)), shape=(len(works), len(names))
    )


def _strays(works: pl.DataFrame) -> Any:
    """On a translated site, the few works that are not to be had in its main language."""
    rare = pl.len().over("lang") < STRAY_SHARE * pl.col("lang").count()
    return (
        works.select(rare & pl.col("lang").is_not_null() & (pl.col("edition") != "")).to_series().to_numpy()
    )


def _without_stray_languages(counts: Any, strays: Any) -> Any:
    """Strays keep only the terms that other pages use too, or their language would be their subject."""
    if not strays.any() or strays.all():
        return counts
    stray = strays[rows_of(counts)]
    return keep(
        counts, ~stray | (np.bincount(counts.indices[~stray], minlength=counts.shape[1]) > 0)[counts.indices]
    )


def _mild_tfidf(counts: Any) -> Any:
    """Broad subjects show in common words, so rarity counts for less here than in TF-IDF."""
    rarity = np.sqrt(idf(document_frequency(counts), counts.shape[0]))
    weights = np.log1p(counts.data) * rarity[counts.indices]
    return unit_rows(with_values(counts, weights))


def _beside(weigh: Callable[[Any], Any], whole: Any, openings: Any, tags: Any) -> Any:
    """Weighted terms and tags side by side, without the values that only one page has."""

    def shared(matrix: Any) -> Any:
        return keep(matrix, (document_frequency(matrix) > 1)[matrix.indices])

    blocks = [shared(weigh(whole)), shared(weigh(openings)), shared(tags)]
    blocks[1].data *= OPENING_WEIGHT
    return sparse.hstack(blocks, format="csr", dtype=np.float32)


def _latent(features: Any) -> Vectors:
    """Project on the leading singular vectors, found by a seeded range finder (Halko et al., 2011)."""
    random = np.random.default_rng(0)
    sample = features[np.sort(random.permutation(features.shape[0])[:MOST_FITTED])]
    held = document_frequency(sample)
    common = np.sort(np.argsort(-held, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(held))])
    if not len(common):
        return np.zeros((features.shape[0], 1), np.float32)
    sample = sample[:, common]
    across = sample.T.tocsr()
    basis = random.standard_normal((sample.shape[0], min(DIMENSIONS + 16, *sample.shape)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(_product(sample, _product(across, basis)))[0]
    loadings = _product(across, basis)
    squares, turns = np.linalg.eigh((loadings.T @ loadings).astype(np.float64))
    leading = np.flatnonzero(squares > 1e-5 * squares[-1])[::-1][:DIMENSIONS]
    axes = loadings @ (turns[:, leading] / np.sqrt(squares[leading])).astype(np.float32)
    blocks = (features[at : at + MOST_FITTED][:, common] for at in range(0, features.shape[0], MOST_FITTED))
    return np.vstack([unit_rows(_product(block, axes)) for block in blocks])


def _product(matrix: Any, dense: Vectors) -> Vectors:
    """`matrix @ dense`, on every core. Narrow slices of `dense` also stay in the cache."""
    slices = (np.ascontiguousarray(dense[:, at : at + 36]) for at in range(0, dense.shape[1], 36))
    return np.hstack(list(LOCAL.map(matrix.__matmul__, slices)))


def most_alike(content: Content) -> Matrix:
    """The few works close enough in text to each work to say so. On one site, all have some likeness."""
    return top_per_row(keep(content.neighbours, content.neighbours.data >= ALIKE_COSINE), MOST_ALIKE)
