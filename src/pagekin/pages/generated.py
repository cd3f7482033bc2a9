"""Pages that a program made from other pages: source twins, indexes and tag lists."""

import polars as pl

from pagekin.urls.conventions import GENERATED_KEY
from pagekin.urls.editions import unmarked

# A list of this many links, with this share of its text in them, is an index.
INDEX_LINKS = 30
INDEX_SHARE = 0.75


def looks_generated(keys: pl.Series) -> pl.Series:
    """Whether each key is one that site generators give to lists and sources."""
    return keys.str.contains(GENERATED_KEY)


def is_generated(pages: pl.DataFrame, links: pl.DataFrame) -> pl.Series:
    """For each page (`key`, `text`), given every link in the pages' own text (`source`, `anchor`)."""
    linked = links.group_by("source").agg(links=pl.len(), linked=pl.col("anchor").str.len_bytes().sum())
    pages = pages.with_row_index("source").join(linked, on="source", how="left", maintain_order="left")
    mostly_links = pl.col("linked") >= INDEX_SHARE * pl.col("text").str.len_bytes()
    is_home = unmarked(pl.col("key") + "/").str.contains("^[^/]*/+$")
    index = pages.select((pl.col("links") >= INDEX_LINKS) & mostly_links & ~is_home).to_series()
    return (looks_generated(pages["key"]) | index.fill_null(False)).alias("generated")
