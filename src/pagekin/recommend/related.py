"""Pages on the same subject, for a site to publish beside each page."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from pagekin._utils.arrays import Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import (
    best_of_rows,
    entries,
    keep,
    paired_dots,
    rows_of,
    top_per_row,
    with_values,
)
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content
from pagekin.ranking.graphs import normalized_adjacency
from pagekin.recommend.overrides import NO_OVERRIDES, Overrides
from pagekin.site.edition_index import EditionIndex
from pagekin.site.model import Site
from pagekin.site.popularity import menu_links, worth_offering

# All are judgements, as a site has no record of what is related.
PER_PAGE = 6  # what a box under an article holds
CANDIDATES = 4 * PER_PAGE  # kept for each work, as an edition may lack some
# Text leads, as visitors also go on to pages that are merely popular. The rest decide between near equals.
WEIGHTS = {"text": 0.65, "visits": 0.15, "links": 0.1, "cluster": 0.1}
MIN_VISITORS = 3  # who must join two pages whose words do not
MIN_SHARE_OF_BEST = 0.4  # a short list is better than one padded with pages far less close than its first
BLOCK_WORKS = 20_000  # bounds memory


def related_pages(
    site: Site, content: Content, clustering: Clustering, overrides: Overrides = NO_OVERRIDES
) -> pl.DataFrame:
    """`url`, `target`, `title` and `score` (0 to 1), by page and then best first. Pins come first, at 1."""
    with stage("Finding related pages"):
        score, place = pl.col("score"), pl.int_range(pl.len()).over("source")
        found = overrides.unblocked(_candidates(site, content, clustering))
        found = found.filter(score >= MIN_SHARE_OF_BEST * score.max().over("source"))
        both = pl.concat(
            [overrides.pinned().with_columns(score=1.0, pinned=True), found.with_columns(pinned=False)]
        )
        both = both.unique(["source", "target"], keep="first", maintain_order=True)
        chosen = both.sort("source", maintain_order=True).filter(pl.col("pinned") | (place < PER_PAGE))
        return chosen.select(
            url=site.pages["url"].gather(chosen["source"]),
            target=site.pages["url"].gather(chosen["target"]),
            title=site.pages["title"].gather(chosen["target"]),
            score=score,
        )


def _candidates(site: Site, content: Content, clustering: Clustering) -> pl.DataFrame:
    """`source` and `target` pages with a `score` from 0 to 1, by source and then best first."""
    editions = EditionIndex.of(site)
    pages = np.flatnonzero((site.pages["offered"] & ~site.pages["generated"]).to_numpy())
    if not len(pages):
        return pl.DataFrame(schema={"source": pl.Int64, "target": pl.Int64, "score": pl.Float64})
    works, row = np.unique(editions.work[pages], return_inverse=True)
    scores = _scores(site, content, clustering, works)[row]
    source = pages[rows_of(scores)]
    target = editions.beside(scores.indices.astype(np.int64), source)
    found = np.flatnonzero(target >= 0)
    best = found[best_of_rows(source[found], scores.data[found], CANDIDATES)]
    score = scores.data[best].astype(np.float64).round(3)
    return pl.DataFrame({"source": source[best], "target": target[best], "score": score})


def _scores(site: Site, content: Content, clustering: Clustering, works: Ints) -> csr_array:
    """How related the best candidates of each of `works` are, of shape (len(works), all works)."""
    visits = site.clickstream.reached([1, 2])
    visits = visits + visits.T
    covisits = top_per_row(normalized_adjacency(keep(visits, visits.data >= MIN_VISITORS)), CANDIDATES)
    in_text = site.work_links.filter(~pl.col("template"))
    links = site.matrix(in_text["source"], in_text["target"])
    links, menus = (links + links.T) / 2, menu_links(site)
    wanted, cluster, unread = worth_offering(site), clustering.cluster, ~site.works["supplied"].to_numpy()

    blocks = []
    for rows in np.array_split(works, 1 + len(works) // BLOCK_WORKS):
        pairs = (abs(content.neighbours[rows]) + covisits[rows]).sorted_indices()
        source, target = rows[rows_of(pairs)], pairs.indices
        parts = {
            "text": paired_dots(content.vectors, source, target).clip(0, 1),
            "visits": np.sqrt(entries(covisits, source, target)).clip(0, 1),
            "links": entries(links, source, target),
            "cluster": (cluster[source] == cluster[target]) & (cluster[source] >= 0),
        }
        # Without text, visits are all there is to go by.
        joined = (parts["text"] >= MIN_COSINE) | ((parts["visits"] > 0) & (unread[source] | unread[target]))
        allowed = joined & wanted[target] & (source != target) & (entries(menus, source, target) == 0)
        score = np.sum([WEIGHTS[name] * part for name, part in parts.items()], axis=0).astype(np.float32)
        blocks.append(top_per_row(keep(with_values(pairs, score), allowed), CANDIDATES))
    return vstack(blocks, format="csr")
