"""Pages on the same subject, for a site to publish beside each page."""

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.progress import stage
from pagekin._utils.sparse import Matrix, best_of_rows, keep, paired_dots, rows_of, top_per_row, values_at
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content
from pagekin.site.clickstream import closeness, reached, trails_of
from pagekin.site.edition_index import EditionIndex
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering

PER_PAGE = 6
CANDIDATES = 24  # kept for each work, as an edition may lack some
# Text leads, as visitors also go on to pages that are merely popular. The rest decide between near equals.
WEIGHTS = {"text": 0.65, "visits": 0.15, "links": 0.1, "cluster": 0.1}
MIN_VISITORS = 3  # who must join two pages whose words do not
# A menu that lists over half of the site, within these bounds, is a table of contents: it points the
# reader to nothing in particular.
MENU_LINKS = (10, 40)
# A short list is better than one padded with pages far less close than its first.
MIN_SHARE_OF_BEST = 0.4
BLOCK_WORKS = 20_000


def related_pages(site: Site, content: Content, clustering: Clustering) -> pl.DataFrame:
    """`url`, `target`, `title` and `score` (0 to 1), best first, for every page that may be named."""
    with stage("Finding related pages"):
        scores = _scores(site, content, clustering)
        offers = EditionIndex.of(site)
        pages = np.flatnonzero((site.pages["offered"] & ~site.pages["generated"]).to_numpy())
        of_pages = scores[offers.work[pages]]
        source = pages[rows_of(of_pages)]
        target = offers.beside(of_pages.indices.astype(np.int64), source)
        found = target >= 0
        source, target, score = source[found], target[found], of_pages.data[found]
        best = best_of_rows(source, score, PER_PAGE)
        related = pl.DataFrame(
            {
                "url": site.pages["url"].gather(source[best]),
                "target": site.pages["url"].gather(target[best]),
                "title": site.pages["title"].gather(target[best]),
                "score": score[best].astype(np.float64).round(3),
            }
        )
        return related.filter(pl.col("score") >= MIN_SHARE_OF_BEST * pl.col("score").max().over("url"))


def _scores(site: Site, content: Content, clustering: Clustering) -> Matrix:
    """How related each work's best candidates are."""
    visits = reached(site, trails_of(site.work_views), [1, 2])
    visits = visits + visits.T
    near = top_per_row(closeness(keep(visits, visits.data >= MIN_VISITORS)), CANDIDATES)
    in_text = site.work_links.filter(~pl.col("template"))
    links = site.matrix(in_text["source"], in_text["target"])
    links = (links + links.T) / 2
    longest = int(np.clip(len(site.works) // 2, *MENU_LINKS))
    in_menu = site.work_links.filter("template").filter(pl.len().over("source") <= longest)
    menus = site.matrix(in_menu["source"], in_menu["target"])
    wanted, cluster = worth_offering(site), clustering.cluster

    blocks = []
    for first in range(0, len(wanted), BLOCK_WORKS):
        rows = slice(first, first + BLOCK_WORKS)
        pairs = abs(content.neighbours[rows]) + near[rows]
        pairs.sort_indices()
        source, target = rows_of(pairs) + first, pairs.indices
        parts = {
            "text": paired_dots(content.vectors, source, target).clip(0, 1),
            "visits": np.sqrt(values_at(near[rows], pairs)).clip(0, 1),
            "links": values_at(links[rows], pairs),
            "cluster": (cluster[source] == cluster[target]) & (cluster[source] >= 0),
        }
        # Without text, visits are all there is to go by.
        unread = ~site.works["supplied"].to_numpy()
        joined = (parts["text"] >= MIN_COSINE) | ((parts["visits"] > 0) & (unread[source] | unread[target]))
        allowed = joined & wanted[target] & (source != target) & (values_at(menus[rows], pairs) == 0)
        pairs.data = sum((WEIGHTS[name] * part for name, part in parts.items()), np.zeros(pairs.nnz)).astype(
            np.float32
        )
        blocks.append(top_per_row(keep(pairs, allowed), CANDIDATES))
    return sparse.vstack(blocks, format="csr")
