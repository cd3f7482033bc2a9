"""Each page's most similar pages. No other code searches for them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import VALUES_AT_ONCE, keep, one_hot, rows_of, top_per_row, unit_rows

Vectors = NDArray[np.float32]

# These trade time for recall, which benchmarks/neighbour_recall.py measures.
EXACT_UP_TO = 15_000
CELL_SIZE, CELLS_PROBED = 400, 12
K_MEANS_SAMPLE, K_MEANS_ROUNDS = 60, 6  # the sample is in vectors for each cell
FULLEST_CELL = 10 * CELL_SIZE  # only near-identical vectors overfill a cell, and any is as near as the rest

TERMS_PER_PAGE = 60  # chosen on Wikispeedia, 20 Newsgroups and ODP
PAIRS_BY_TERMS, PAGES_PER_TERM = 200_000_000, 300  # bound the work of `nearest_by_terms` at any size
BLOCK_ROWS = 1000  # bounds the memory of one sparse product
LEAST_COSINE = 0.01  # a judgement: anything less is rounding or chance


def nearest(vectors: Vectors, k: int, *, exact: bool | None = None) -> csr_array:
    """A sparse (n, n) matrix of each unit vector's cosines with its `k` nearest others.

    The search is exact up to 15,000 vectors. Past that it uses an inverted file index: the vectors
    are split into cells by k-means, and each is compared with the members of its nearest cells.
    """
    n = len(vectors)
    if not n:
        return one_hot(np.zeros(0, np.int32))
    k = min(k + 1, n)  # a vector finds itself
    if n <= EXACT_UP_TO if exact is None else exact:
        found, cosines = best_matches(vectors, vectors, k)
    else:
        found, cosines = _search_cells(vectors, k)
    graph = csr_array((cosines.ravel(), found.ravel(), np.arange(n + 1, dtype=np.int32) * k), shape=(n, n))
    return _others(graph, k - 1)


def nearest_by_terms(terms: csr_array, k: int) -> csr_array:
    """Like `nearest`, by the weightiest terms that pages share.

    Short pages and rare names are lost in dense vectors. Each term offers only the pages where it
    weighs most, so that a common one does not pair everything with everything.
    """
    queries, n = unit_rows(top_per_row(terms, TERMS_PER_PAGE)), terms.shape[0]
    per_term = int(np.clip(PAIRS_BY_TERMS // max(queries.nnz, 1), k, PAGES_PER_TERM))
    offers = top_per_row(queries.T.tocsr(), per_term)
    starts = range(0, max(n, 1), BLOCK_ROWS)
    blocks = LOCAL.map(lambda at: top_per_row(queries[at : at + BLOCK_ROWS] @ offers, k + 1), starts)
    return _others(sparse.vstack(list(blocks), format="csr"), k)


def best_matches(queries: Vectors, offers: Vectors, k: int) -> tuple[NDArray[np.int32], Vectors]:
    """For each query, the rows of the `k` offers with the largest dot products, and those products."""
    step = max(VALUES_AT_ONCE // 4 // max(len(offers), 1), 32)
    blocks = LOCAL.map(
        lambda at: _largest(queries[at : at + step] @ offers.T, k), range(0, len(queries), step)
    )
    found, products = zip(*blocks, strict=True)
    return np.concatenate(found), np.concatenate(products)


def _largest(scores: Vectors, k: int) -> tuple[NDArray[np.int32], Vectors]:
    columns = np.argpartition(scores, -k, axis=1)[:, -k:]
    return columns.astype(np.int32), np.take_along_axis(scores, columns, axis=1)


def _others(graph: csr_array, k: int) -> csr_array:
    graph = top_per_row(keep(graph, (graph.indices != rows_of(graph)) & (graph.data > LEAST_COSINE)), k)
    graph.sort_indices()
    return graph


def _search_cells(vectors: Vectors, k: int) -> tuple[NDArray[np.int32], Vectors]:
    n = len(vectors)
    probed, closeness = best_matches(vectors, centres := _centres(vectors), min(CELLS_PROBED, len(centres)))
    home = np.take_along_axis(probed, closeness.argmax(axis=1)[:, None], axis=1).ravel()
    members = one_hot(home, len(centres)).T.tocsr()
    askers = one_hot(probed.ravel(), len(centres)).T.tocsr()
    found, cosines = np.zeros((n, k), np.int32), np.zeros((n, k), np.float32)
    for cell in np.flatnonzero(np.diff(members.indptr)):
        inside = members[[cell]].indices[:FULLEST_CELL]
        asking = askers[[cell]].indices // probed.shape[1]
        rows, products = best_matches(vectors[asking], vectors[inside], min(k, len(inside)))
        best, cosines[asking] = _largest(np.hstack([cosines[asking], products]), k)
        found[asking] = np.take_along_axis(np.hstack([found[asking], inside[rows]]), best, axis=1)
    return found, cosines


def _centres(vectors: Vectors) -> Vectors:
    """A few rounds of spherical k-means on a seeded sample."""
    count = max(len(vectors) // CELL_SIZE, 1)
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: K_MEANS_SAMPLE * count]]
    centres = sample[:count]
    for _ in range(K_MEANS_ROUNDS):
        centres = unit_rows(one_hot(best_matches(sample, centres, 1)[0].ravel(), count).T @ sample)
    return centres
