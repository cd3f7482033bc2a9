"""What a report may name. It gets passed round, and a rarely opened URL can be a private link."""

import polars as pl

FEWEST_VISITORS = 5  # as for recommendations: fewer can be one family, sent one link


def named(pages: pl.DataFrame) -> pl.Series:
    """Whether each page may be named."""
    supplied, offered = pl.col("supplied"), pl.col("offered")
    # A staging site is noindex throughout, so there the mark singles nothing out.
    is_staging = ~offered.any() | (offered.filter(supplied).mean() < 0.1).fill_null(False)
    return pages.select(
        offered | (pl.col("visitors") >= FEWEST_VISITORS) | (supplied & is_staging)
    ).to_series()


def public_advice(advice: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """The findings that give no unnamed page away, with such pages taken out of their `urls`."""
    hidden = pages.filter(~pl.col("named"))["url"].implode()
    concerned = advice.select("id", "reason", "urls").explode("urls").filter(pl.col("urls").is_in(hidden))
    titles = pages.select("title", urls="url")
    telling = concerned.join(titles, on="urls").filter(
        pl.col("reason").str.contains(pl.col("urls"), literal=True)
        | pl.col("reason").str.contains(pl.col("title"), literal=True)
    )
    is_public = ~pl.col("url").is_in(hidden).fill_null(False) & ~pl.col("id").is_in(telling["id"].implode())
    return advice.filter(is_public).with_columns(pl.col("urls").list.filter(~pl.element().is_in(hidden)))


def public_section(pages: pl.DataFrame) -> pl.Expr:
    """`section`, or null where no named page lies in it: a folder's name can be a secret too."""
    return pl.when(pl.col("section").is_in(pages.filter("named")["section"].unique().implode())).then(
        "section"
    )
