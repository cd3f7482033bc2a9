"""Which unlabelled documents to learn from, and the links among documents."""

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.sparse import Matrix
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified

# Judgements. A pool costs as much time as that many labelled documents, and gains less and less.
MAX_POOL = 20_000
MAX_SCORES = 3_000_000  # documents times classes, which bounds memory
MIN_A_CLASS = 3  # with fewer, no class has a cluster to spread over
MIN_A_LABEL = 0.5  # a smaller pool than this for each labelled document has little to add


def choose_pool(found: pl.DataFrame, classes: int, wanted: bool) -> tuple[pl.DataFrame, list[str]]:
    """A sample of the distinct unlabelled documents, whatever their order, or none and a warning of why."""
    unlabelled = found.filter(pl.col("label").is_null())
    if unlabelled.is_empty():
        return unlabelled, []
    labelled, pool = len(found) - len(unlabelled), distinct_unlabelled(found)
    enough, most = max(MIN_A_CLASS * classes, MIN_A_LABEL * labelled), min(MAX_POOL, MAX_SCORES // classes)
    if wanted and min(len(pool), most) >= enough:
        sampled = f"Unlabelled documents that were sampled: {most:,} of {len(pool):,}."
        return pool.head(most), [sampled] * (len(pool) > most)
    why = "they would add little to so many labels or classes" if wanted else "this method cannot use them"
    row, url = unlabelled.select("row", "url").row(0)
    example = url or f"row {row}"
    return pool.clear(), [
        f"Documents left out for having no label: {len(unlabelled):,}, such as {example}; {why}."
    ]


def distinct_unlabelled(found: pl.DataFrame) -> pl.DataFrame:
    """The documents that have words and no labelled copy, once each, in an order set by their words alone."""
    hashed = found.with_columns(words=pl.struct("title", "text").hash())
    hashed = hashed.filter(pl.col("label").is_null().all().over("words"))
    hashed = hashed.filter((pl.col("text") != "") | (pl.col("title") != "")).sort("words", "url", "row")
    return hashed.filter(pl.col("words").is_first_distinct()).drop("words")


def link_matrix(documents: pl.DataFrame, settings: Settings) -> Matrix:
    """(documents, documents), with a 1 where the first links to the second."""
    rules, pages = UrlRules.of(settings), documents.select("url", "links").with_row_index("page")
    links = pages.select("page", "links").explode("links").drop_nulls()
    targets = pages.select(identified(pages["url"], rules)["key"], target="page")
    pairs = links.with_columns(identified(links["links"], rules)["key"]).join(targets, on="key")
    pairs = pairs.filter(pl.col("page") != pl.col("target")).unique(["page", "target"])
    at = pairs["page"].to_numpy(), pairs["target"].to_numpy()
    return sparse.csr_array((np.ones(len(pairs), np.float32), at), (len(pages), len(pages)))
