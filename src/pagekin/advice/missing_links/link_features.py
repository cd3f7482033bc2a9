"""Features of candidate links. None depends on whether the pair itself is linked."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Array, Ints
from pagekin._utils.sparse import entries, keep, normalize_rows, paired_dots, top_per_row
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content
from pagekin.ranking.page_features import page_features
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site

Features = dict[str, Array]

OF_SOURCE = ("views", "exits", "exits after a click", "clicks out")
OF_TARGET = ("views", "entrances", "clicks in", "appeal")
PEERS, LINKS_FOLLOWED = 10, 100  # from each work; these bound the sparse product
TERM_WEIGHT = 3  # cosines of terms run about a third of those of the vectors


def mention_features(candidates: pl.DataFrame) -> Features:
    """What the words, and their place on the page, say about each of `Candidates.mentions`."""
    rates, words = pl.col("rate", "phrase_rate", "pair_rate").clip(0.01, 0.99), pl.col("words")
    table = candidates.select(
        (rates / (1 - rates)).log(),
        pl.col("pages", "mentions", "place", "line", "link_gap").log1p(),
        pl.col("in_code", "in_name", "is_title", "is_heading"),
        first=(pl.col("first") / 100).log1p(),
        depth=pl.col("place") / (pl.col("place").max().over("source") + 1),
        words=words.str.count_matches(r"[\p{L}\p{N}]+").log(),
        bytes=words.str.len_bytes().log(),
        capital=words.str.contains(r"^\p{Lu}") & ~pl.col("opens_sentence"),
    )
    return {column.name: column.to_numpy() for column in table.cast(pl.Float32)}


def pair_features(
    site: Site, content: Content, clustering: Clustering, candidates: pl.DataFrame, links: csr_array
) -> Features:
    """What the two pages' text and other links say about each of `Candidates.mentions`."""
    source, target, linked = (candidates[name].to_numpy() for name in ("source", "target", "linked"))
    cluster, length = clustering.cluster, np.log1p(site.works["prose"].str.len_bytes().to_numpy() / 100)
    sources, row = np.unique(source, return_inverse=True)
    alike = content.neighbours[sources]
    alike = keep(alike, alike.data >= MIN_COSINE) + TERM_WEIGHT * content.term_neighbours[sources]
    peers = normalize_rows(top_per_row(alike, PEERS))
    return {
        "text": paired_dots(content.vectors, source, target),
        "cluster": (cluster[source] == cluster[target]) & (cluster[source] >= 0),
        "link back": entries(links, target, source),
        "peers link": np.sqrt(entries(peers @ top_per_row(links, LINKS_FOLLOWED), row, target)),
        "source links out": np.log1p(links.sum(axis=1)[source] - linked),
        "target links in": np.log1p(links.sum(axis=0)[target] - linked),
        "target links out": np.log1p(links.sum(axis=1)[target]),
        "source length": length[source],
        "target length": length[target],
    }


def click_features(site: Site, clicks: Clickstream, links: csr_array, source: Ints, target: Ints) -> Features:
    """What visitors say about pairs that `links` does not hold."""
    of_work = page_features(site, clicks, links)
    return {
        "reached": np.log1p(entries(clicks.later, source, target)),
        "reached back": np.log1p(entries(clicks.later, target, source)),
        "steps back": np.log1p(entries(clicks.steps, target, source)),
        **{f"source {name}": of_work[name][source] for name in OF_SOURCE},
        **{f"target {name}": of_work[name][target] for name in OF_TARGET},
    }
