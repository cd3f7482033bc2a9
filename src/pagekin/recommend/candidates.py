"""Gather, for each work, the works that might come next and what speaks for each."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Array
from pagekin._utils.sparse import (
    Matrix,
    keep,
    keys_of,
    paired_dots,
    row_max,
    rows_of,
    top_per_row,
    unit_rows,
    values_at,
)
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content, most_alike
from pagekin.ranking.embedding import embed
from pagekin.recommend.features import OF_PAIR, OF_WORK, Evidence
from pagekin.site.clickstream import closeness, reached
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering

# The most candidates that a work gets from each kind of evidence. A site map has thousands of links.
FROM_STEPS, FROM_LINKS, FROM_TEXT, FROM_LATER, FROM_BEFORE = 200, 300, 10, 5, 3
VECTOR_SIZE = 48
# A page's steps outweigh what its links and text suggest once this many visitors have left it.
SMOOTHING = 10
# Before any visit says otherwise, how a link in a menu, and a page not linked, rate against one in the text.
MENU_ODDS, UNLINKED_ODDS = 0.1, 0.25
MAX_TOGETHER = 4_000_000  # pairs kept as seen in one visit, over the whole site
BLOCK_PAIRS = 1_000_000


def gather(
    site: Site, content: Content, clustering: Clustering, trails: pl.DataFrame, sources: Array | None = None
) -> Evidence:
    """The evidence in `trails` and the site's pages, for steps from every work or from `sources` alone."""
    count, links = len(site.works), site.work_links
    steps, later = reached(site, trails, [1]), reached(site, trails, [2, 3, 4])
    # A link's value is its position from 1, negative in the template.
    place = links.select((pl.col("position") + 1.0) * (1 - 2 * pl.col("template").cast(pl.Int8))).to_series()
    placed = site.matrix(links["source"], links["target"], place)
    in_text = keep(placed, placed.data > 0).sign()
    of_work = _of_works(site, trails, steps, abs(placed).sign())

    together = steps + later
    together = top_per_row(closeness(together + together.T), int(np.clip(MAX_TOGETHER // count, 8, 100)))
    together.sort_indices()
    near = (steps + 0.5 * top_per_row(later, 20) + 0.3 * in_text).astype(np.float32)
    vectors = np.zeros((count, 2, VECTOR_SIZE), np.float32)
    vectors[:, 0, : content.vectors.shape[1]] = unit_rows(content.vectors[:, :VECTOR_SIZE])
    vectors[:, 1] = embed((near + near.T).sqrt(), VECTOR_SIZE)
    del near

    pairs = _candidates(site, content, steps, later, placed, sources)
    measures = {"steps": steps, "later": later, "placed": placed, "alike": most_alike(content).sign()}
    measures |= {"steps back": steps.T.tocsr(), "link back": in_text.T.tocsr()}
    of_pair, visitors = np.empty((pairs.nnz, len(OF_PAIR)), np.float16), np.empty(pairs.nnz, np.int32)
    edges = np.unique(np.r_[0, np.searchsorted(pairs.indptr, np.arange(0, pairs.nnz, BLOCK_PAIRS)), count])
    for first, end in pairwise(edges):
        block, span = pairs[first:end], slice(*pairs.indptr[[first, end]])
        values = {name: values_at(matrix[first:end], block) for name, matrix in measures.items()}
        source, target = rows_of(block) + first, block.indices
        values["text"] = paired_dots(content.vectors, source, target)
        values["graph"] = paired_dots(vectors[:, 1], source, target)
        visitors[span] = values["steps"]
        of_pair[span] = _of_pairs(values, source, target, of_work)

    # The home page says nothing of what a visit is about.
    cluster = np.where(site.homes, -1, clustering.cluster).astype(np.int32)
    paths, path_counts = _paths(trails, count)
    return Evidence(
        pairs=keys_of(pairs),
        starts=pairs.indptr.astype(np.int64),
        steps=visitors,
        of_pair=of_pair,
        of_work=np.stack([of_work[name] for name in OF_WORK], axis=1, dtype=np.float32),
        vectors=vectors,
        cluster=cluster,
        membership=(row_max(clustering.memberships) * (cluster >= 0)).astype(np.float32),
        together=keys_of(together),
        closeness=together.data.astype(np.float32),
        paths=paths,
        path_counts=path_counts,
    )


def _candidates(
    site: Site, content: Content, steps: Matrix, later: Matrix, placed: Matrix, sources: Array | None
) -> Matrix:
    wanted = worth_offering(site)
    asked = np.ones(len(wanted), bool) if sources is None else np.isin(np.arange(len(wanted)), sources)
    early = placed.copy()
    early.data = (placed.data > 0) + 1 / np.abs(placed.data)
    alike = keep(content.neighbours, content.neighbours.data >= MIN_COSINE)
    kinds = zip(
        (steps, early, alike, later, steps.T.tocsr()),
        (FROM_STEPS, FROM_LINKS, FROM_TEXT, FROM_LATER, FROM_BEFORE),
        strict=True,
    )
    pairs = sparse.csr_array(steps.shape, dtype=np.float32)
    for matrix, most in kinds:
        rows = rows_of(matrix)
        pairs += top_per_row(
            keep(matrix, asked[rows] & wanted[matrix.indices] & (rows != matrix.indices)), most
        )
    pairs.sort_indices()
    return pairs


def _of_works(site: Site, trails: pl.DataFrame, steps: Matrix, links: Matrix) -> dict[str, Array]:
    work, trail = trails["work"].to_numpy(), trails["trail"].to_numpy().astype(np.float32)
    count, clicks_out = len(site.works), steps.sum(axis=1)
    views = np.bincount(work, minlength=count)
    # The last sixth of the visits counts about twice as much as all the rest.
    age = 1 - trail / (trail.max(initial=0) + 1)
    # Appeal: clicks on the links to a work, over those expected if all links were alike. Busy sources
    # are weighed down so that one of them cannot decide it.
    known = (links + steps).sign()
    usual = clicks_out / (known.sum(axis=1) + 1)
    appeal = (steps.T @ (1 / (1 + usual)) + 0.3) / (known.T @ (usual / (1 + usual)) + 0.3)
    counts = {
        "views": views,
        "lately": np.bincount(work, np.exp(-6 * age), count),
        "clicks in": steps.sum(axis=0),
        "clicks out": clicks_out,
        "links in": links.sum(axis=0),
        "links out": links.sum(axis=1),
        "length": site.works["text"].str.len_bytes().to_numpy() / 1000,
    }
    return {name: np.log1p(values) for name, values in counts.items()} | {"appeal": np.log(appeal)}


def _of_pairs(values: dict[str, Array], source: Array, target: Array, of_work: dict[str, Array]) -> Array:
    placed, steps = values["placed"], values["steps"]
    odds = np.select([placed > 0, placed < 0], [1, MENU_ODDS], UNLINKED_ODDS)
    odds = odds * np.exp(4 * values["text"] + of_work["appeal"][target])
    expected = steps + SMOOTHING * odds / np.bincount(source, odds)[source]
    columns = values | {
        "share": np.log(expected / np.bincount(source, expected)[source]),
        "link": placed > 0,
        "menu": placed < 0,
        "position": np.log1p(np.abs(placed)),
        "depth": np.minimum(np.abs(placed) / np.exp(of_work["links out"][source]), 1),
        **{name: np.log1p(values[name]) for name in ("steps", "later", "steps back")},
    }
    return np.stack([columns[name] for name in OF_PAIR], axis=1, dtype=np.float32)


def _paths(trails: pl.DataFrame, count: int) -> tuple[Array, Array]:
    work = pl.col("work").cast(pl.Int64)
    key = (work.shift(2) * count + work.shift()) * count + work
    keys = trails.select(key.filter(pl.col("clicked"), pl.col("trail") == pl.col("trail").shift(2)))
    paths, counts = np.unique(keys.to_series().to_numpy(), return_counts=True)
    return paths, np.log1p(counts).astype(np.float16)
