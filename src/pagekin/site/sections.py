"""The parts that a site's URLs divide it into."""

import polars as pl

from pagekin.urls.editions import unmarked

CROWDED = 0.7  # a folder that holds this share of the site says little, so its subfolders are the sections
DEEPEST = 4  # folders; enough for /en/docs/2.0/topics/


def sections_of(pages: pl.DataFrame) -> pl.Series:
    """Each page's section, such as "/blog/", from `key`, `edition`, `work` and `original`."""
    key = pl.when(pl.col("edition") != "").then(unmarked(pl.col("key") + "/")).otherwise(pl.col("key"))
    paths = pages.select("work", "original", path=key.str.replace(r"\?.*", "").str.strip_chars_end("/"))
    # /blog is the front page of /blog/.
    folders = paths["path"].str.extract("^(.*)/").drop_nulls().unique().implode()
    path = pl.col("path")
    paths = paths.with_columns(
        path=pl.when(path.is_in(folders) | ~path.str.contains("/")).then(path + "/").otherwise(path)
    )
    paths = paths.with_columns(section=path.str.extract("^[^/]*/", 0), crowded=True)
    for depth in range(1, DEEPEST + 1):
        deeper = pl.when("crowded").then(path.str.extract(f"^(?:[^/]*/){{{depth + 1}}}", 0))
        paths = paths.with_columns(section=pl.coalesce(deeper, "section"), deeper=deeper)
        share = pl.col("original").sum().over("section") / pl.col("original").sum()
        # Where each page has a folder to itself, those folders are not sections.
        roomy = pl.col("original").sum().over("section") >= 2 * path.str.extract(
            f"^(?:[^/]*/){{{depth + 2}}}", 0
        ).n_unique().over("section")
        paths = paths.with_columns(crowded=pl.col("deeper").is_not_null() & (share >= CROWDED) & roomy)
    return paths.select(pl.col("section").filter("original").first().over("work")).to_series()
