"""URLs that stand for another page: redirects, and canonicals where they can be believed."""

import polars as pl

from pagekin.urls.editions import resemblance, unmarked

STUB_CHARACTERS = 500  # a page that says more, and then refreshes, is still a page
SAME_PAGE = 0.7  # the resemblance at which a canonical is believed
MAX_HOPS = 10


def is_stub() -> pl.Expr:
    return pl.col("redirect").is_not_null() & (pl.col("text").str.len_bytes() < STUB_CHARACTERS)


def find_aliases(pages: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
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
