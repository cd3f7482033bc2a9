"""What each page is called, and the trail of sections that leads to it."""

import polars as pl

# A judgement: a title or first breadcrumb that (this share of the pages, this many) have names the site.
SITE_NAME = (0.5, 3)
SHARED_STEP = 0.9  # a judgement: a later step on this share of the trails tells no pages apart
MAX_TRAIL = 8  # a judgement: deeper than any menu that people use


def titles(pages: pl.DataFrame) -> pl.Expr:
    """A title that most pages share is the site's name, so a page's first heading says more."""
    heading = pl.col("headings").list.first().struct.field("text")
    is_shared = pl.len().over("title") >= max(SITE_NAME[0] * len(pages), SITE_NAME[1])
    return pl.coalesce(pl.when(is_shared | (pl.col("title") == "")).then(heading), "title").alias("title")


def trails(pages: pl.DataFrame) -> pl.Series:
    """Each page's breadcrumbs, or else the titles of the pages `up` from it, less itself and home."""
    pages = pages.with_columns(up=pl.when(pl.col("up") != pl.col("key")).then("up"))
    above = {key: (up, title) for key, up, title in pages.select("key", "up", "title").iter_rows()}

    def climbed(key: str | None) -> list[str]:
        trail: dict[str, str] = {}
        while key is not None and key in above and key not in trail and len(trail) < MAX_TRAIL:
            up, trail[key] = above[key]
            key = up
        return list(trail.values())[::-1]

    crumbs, last = pl.col("breadcrumbs"), pl.col("breadcrumbs").list.last()
    # Some trails end at the page itself, which shows by its name, or by no other page having that trail.
    is_own = (pl.col("title") == last) | (pl.col("headings").list.first().struct.field("text") == last)
    is_own |= crumbs.list.join("\n").is_unique()
    marked = pages.select(pl.when(is_own).then(crumbs.list.head(crumbs.list.len() - 1)).otherwise(crumbs))
    ups = pages["up"].drop_nulls().unique()
    chains = pl.DataFrame({"up": ups, "chain": pl.Series(map(climbed, ups), dtype=pl.List(pl.String))})
    both = marked.with_columns(pages["up"]).join(chains, on="up", how="left", maintain_order="left")
    both = both.select(pl.when(crumbs.list.len() > 0).then(crumbs).otherwise(pl.col("chain").fill_null([])))
    # Trails start at the home page, and perhaps go on through steps that all of them share.
    first = crumbs.list.first()
    for share in (SITE_NAME[0], *[SHARED_STEP] * 3):
        is_shared = pl.len().over(first) > share * first.count()
        both = both.select(pl.when(is_shared).then(crumbs.list.slice(1)).otherwise(crumbs))
    return both.to_series()
