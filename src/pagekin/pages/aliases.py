"""Documents that stand for another page: other spellings of its URL, redirects, and believable canonicals."""

import polars as pl

from pagekin.pages.sources.documents import HTML, Notes
from pagekin.urls.conventions import GENERATED_KEY
from pagekin.urls.editions import resemblance, unmarked

STUB_BYTES = 500  # a judgement: a page that says more than a few sentences, and then refreshes, is a page
SAME_PAGE = 0.7  # the resemblance at which a canonical is believed. A judgement: about 80% of the wording.
MAX_HOPS = 10  # as many redirects as Googlebot follows


def is_stub() -> pl.Expr:
    return pl.col("redirect").is_not_null() & (pl.col("text").str.len_bytes() < STUB_BYTES)


def one_row_a_key(pages: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Sorted by key. Of several documents for one page, the fullest published HTML one is kept."""
    notes.count("excluded", pages["key"].null_count())
    order = [
        pl.col("key"),
        pl.col("stub") | pl.col("draft"),
        pl.col("media") != HTML,
        -pl.col("text").str.len_bytes().cast(pl.Int64),
    ]
    pages = pages.drop_nulls("key").sort(*order, "address", "title", pl.col("text").hash(), "noindex")
    pages = pages.with_columns(kept=pl.col("key").is_first_distinct())
    twins = pages.filter(pl.col("key").is_duplicated(), ~pl.col("stub"))
    first = pl.col("media", "title", "text").first().over("key").name.prefix("first_")
    lost = twins.with_columns(first).filter(
        pl.col("media") == pl.col("first_media"),
        (pl.col("title") != pl.col("first_title"))
        | ((pl.col("title") == "") & (pl.col("text") != pl.col("first_text"))),
    )
    if len(lost):
        has_queries = lost["address"].str.contains("?", literal=True).any()
        notes.warnings.append(
            f"Left out {len(lost):,} of the pages, such as {lost['url'][0]}, that have the URL of "
            "another but other content. "
            + (
                "If a query parameter tells them apart, name it with --keep-param."
                if has_queries
                else "a.html, a/ and a/index.html count as one page."
            )
        )
    notes.count("same URL as another", int((~pages["kept"]).sum()))
    return pages.filter("kept")


def without_aliases(pages: pl.DataFrame, notes: Notes) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The pages that stand for themselves, and the `key` and final `target` of each alias."""
    aliases, doubted = _find_aliases(pages)
    doubted = doubted.filter(~doubted.str.contains(GENERATED_KEY))  # page 2 of a list often names page 1
    if len(doubted):
        notes.warnings.append(
            f"Ignored the canonical link of {len(doubted):,} of the pages, such as {doubted.min()!s}: "
            "it names a page with other content."
        )
    real = pages.filter(~pl.col("stub"))
    kept = real.join(aliases, on="key", how="anti", maintain_order="left")
    notes.count("redirect", len(pages) - len(real))
    notes.count("canonical is another page", len(real) - len(kept))
    return kept, aliases


def _find_aliases(pages: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """`key` and final `target` of each alias, and the keys of pages whose canonical was not believed.

    Args:
        pages: `key`, `text`, `stub`, and the keys that `redirect` and `canonical` name.
    """
    redirects = pages.filter("stub").select("key", target="redirect").drop_nulls()
    real = pages.filter(~pl.col("stub"))
    claims = real.filter(pl.col("canonical") != pl.col("key")).select("key", "text", target="canonical")
    claims = claims.join(pages.select(target="key", original="text"), on="target", how="left")
    # An old version that names the newest as canonical keeps its own readers.
    claims = claims.filter(unmarked(pl.col("key")) != unmarked(pl.col("target")))
    present = claims.drop_nulls("original")
    pairs = present.select("text", "original").iter_rows()
    alike = pl.Series([a != "" and resemblance(a, b) >= SAME_PAGE for a, b in pairs], dtype=pl.Boolean)
    # Visitors ask for the canonical URL, so one that only a single page claims is that page.
    absent = claims.filter(
        pl.col("original").is_null(), pl.col("target").is_unique(), ~pl.col("target").str.contains("^[^/]*/$")
    )
    found = [
        redirects,
        present.filter(alike).select("key", "target"),
        absent.select(key="target", target="key"),
    ]
    return _followed(pl.concat(found)), present.filter(~alike)["key"]


def _followed(aliases: pl.DataFrame) -> pl.DataFrame:
    """Chains followed to their end. Loops are dropped."""
    steps = dict(aliases.sort("key", "target").iter_rows())
    ends = []
    for key, target in steps.items():
        for _ in range(MAX_HOPS):
            if target not in steps:
                ends.append((key, target))
                break
            target = steps[target]
    return pl.DataFrame(ends, {"key": pl.String, "target": pl.String}, orient="row")
