"""What a report may name. It gets passed round, and a rarely opened URL can be a private link."""

from collections.abc import Mapping

import polars as pl

FEWEST_VISITORS = 5  # as for recommendations: fewer can be one family, sent one link
PUNCTUATION = '.,;:()"“”'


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
    is_hidden = pl.element().is_in(_hidden(pages).implode())
    public = advice.filter(~_gives_away(pages, "url", "reason"))
    return public.with_columns(pl.col("urls").list.filter(~is_hidden))


def public_changes(changes: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    return changes.filter(~_gives_away(pages, "item", "detail"))


def public_parameters(merged: Mapping[str, int]) -> dict[str, int]:
    """The dropped query parameters that are common. In "/?k7x9" the name is itself the secret."""
    return {name: urls for name, urls in merged.items() if urls >= FEWEST_VISITORS}


def public_section(pages: pl.DataFrame) -> pl.Expr:
    """`section`, or null where no named page lies in it: a folder's name can be a secret too."""
    return pl.when(pl.col("section").is_in(pages.filter("named")["section"].unique().implode())).then(
        "section"
    )


def _hidden(pages: pl.DataFrame) -> pl.Series:
    return pages.filter(~pl.col("named"))["url"]


def _gives_away(pages: pl.DataFrame, *columns: str) -> pl.Expr:
    """Whether a word in these columns is an unnamed page's URL, up to any space in it."""
    hidden = _hidden(pages).str.extract(r"^(\S+)").str.strip_chars(PUNCTUATION).implode()
    words = pl.concat_str(columns, separator=" ", ignore_nulls=True).str.extract_all(r"\S+")
    return words.list.eval(pl.element().str.strip_chars(PUNCTUATION).is_in(hidden)).list.any()
