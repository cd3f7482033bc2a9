"""What a report may name. It gets passed round, and a URL known only from the log can be a private link."""

from collections.abc import Mapping

import polars as pl

from pagekin.site.public import SOME_NETWORKS
from pagekin.urls.private import holds_secret

WHY_UNNAMED = "Nothing shows that they are public and few people opened them, or their address looks private."
PUNCTUATION = '.,;:()"“”'


def named(pages: pl.DataFrame) -> pl.Series:
    """Whether each page may be named: see `site.public`."""
    return pages["named"]


def public_advice(advice: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """The findings that give no unnamed page away, with such pages taken out of their `urls`."""
    is_hidden = pl.element().is_in(_hidden(pages).implode())
    public = _without_secrets(advice, pages, "url", "source", "fix", "text", "reason", "cause_text")
    return public.with_columns(pl.col("urls").list.filter(~is_hidden))


def public_links(links: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    return _without_secrets(links, pages, "source", "target", "anchor", "context", "reason")


def public_redirects(redirects: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    return _without_secrets(redirects, pages, "url", "fix", "evidence")


def public_changes(changes: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    return _without_secrets(changes, pages, "item", "detail", "url", "source", "reason")


def public_parameters(merged: Mapping[str, int]) -> dict[str, int]:
    """The dropped query parameters that are common. In "/?k7x9" the name is itself the secret."""
    secret = pl.select(holds_secret(pl.lit(pl.Series(list(merged), dtype=pl.String)))).to_series()
    return {
        name: urls
        for (name, urls), hide in zip(merged.items(), secret, strict=True)
        if urls >= SOME_NETWORKS and not hide
    }


def public_section(pages: pl.DataFrame) -> pl.Expr:
    """`section`, or null where no named page lies in it: a folder's name can be a secret too."""
    public = pages.filter("named")["section"].unique().implode()
    return pl.when(pl.col("section").is_in(public)).then("section")


def _hidden(pages: pl.DataFrame) -> pl.Series:
    return pages.filter(~pl.col("named"))["url"]


def _without_secrets(table: pl.DataFrame, pages: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The rows that are not `private`, and in which no word of these columns is an unnamed page's URL."""
    if table.is_empty():
        return table
    hidden = _hidden(pages).str.extract(r"^(\S+)").str.strip_chars(PUNCTUATION).implode()
    texts = pl.concat_str(
        [name for name in columns if name in table.columns], separator=" ", ignore_nulls=True
    )
    urls = pl.element().str.replace("#.*", "").str.strip_chars(PUNCTUATION)
    gives_away = texts.str.extract_all(r"\S*/\S*").list.eval(urls.is_in(hidden)).list.any()
    return table.filter(
        ~gives_away, pl.col("private").ne_missing(True) if "private" in table.columns else True
    )
