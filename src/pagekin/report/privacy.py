"""What a report may name. It gets passed round, and a rarely opened URL can be a private link."""

from collections.abc import Mapping

import polars as pl

from pagekin.site.model import PUBLIC_VISITORS

PUNCTUATION = '.,;:()"“”'


def named(pages: pl.DataFrame) -> pl.Series:
    """Whether each page may be named."""
    supplied, offered, visitors = pl.col("supplied"), pl.col("offered"), pl.col("visitors")
    # A staging site is noindex throughout, so there the mark singles nothing out. A visited page is no
    # exception, as a crawl may have fetched it only because the log named it.
    is_staged = supplied & ~(supplied & offered).any() & (visitors == 0)
    return pages.select(offered | (visitors >= PUBLIC_VISITORS) | is_staged).to_series()


def public_advice(advice: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """The findings that give no unnamed page away, with such pages taken out of their `urls`."""
    is_hidden = pl.element().is_in(_hidden(pages).implode())
    public = advice.filter(~pl.col("private"), ~_gives_away(pages, "url", "reason"))
    return public.with_columns(pl.col("urls").list.filter(~is_hidden))


def public_changes(changes: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    return changes.filter(~_gives_away(pages, "item", "detail"))


def public_parameters(merged: Mapping[str, int]) -> dict[str, int]:
    """The dropped query parameters that are common. In "/?k7x9" the name is itself the secret."""
    return {name: urls for name, urls in merged.items() if urls >= PUBLIC_VISITORS}


def public_section(pages: pl.DataFrame) -> pl.Expr:
    """`section`, or null where no named page lies in it: a folder's name can be a secret too."""
    public = pages.filter("named")["section"].unique().implode()
    return pl.when(pl.col("section").is_in(public)).then("section")


def _hidden(pages: pl.DataFrame) -> pl.Series:
    return pages.filter(~pl.col("named"))["url"]


def _gives_away(pages: pl.DataFrame, *columns: str) -> pl.Expr:
    """Whether a word in these columns is an unnamed page's URL, up to any space in it."""
    hidden = _hidden(pages).str.extract(r"^(\S+)").str.strip_chars(PUNCTUATION).implode()
    words = pl.concat_str(columns, separator=" ", ignore_nulls=True).str.extract_all(r"\S+")
    return words.list.eval(pl.element().str.strip_chars(PUNCTUATION).is_in(hidden)).list.any()
