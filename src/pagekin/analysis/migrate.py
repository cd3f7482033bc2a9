"""A run of format 1, given the tables and columns that were added since."""

from typing import Any

import polars as pl

from pagekin.advice.finding import ADVICE, REDIRECTS
from pagekin.pages import kinds
from pagekin.pages.parse.marks import HEADINGS
from pagekin.site.model import Site
from pagekin.site.public import SOME_NETWORKS
from pagekin.urls.identity import UrlRules
from pagekin.urls.private import holds_secret

# Format 1 counted no networks, so visitors stand in for them.
_NAMED = (pl.col("offered") | (pl.col("visitors") >= SOME_NETWORKS)) & (
    pl.col("supplied") | ~holds_secret(pl.col("url"))
)


def tables(old: dict[str, Any]) -> dict[str, Any]:
    return old | {
        "summary": {"dismissed": {}, "previous_totals": None} | old["summary"],
        "pages": _with_text(old["pages"], "kind", "unplaced").with_columns(named=_NAMED),
        "clusters": _with_text(old["clusters"], "named_by"),
        "levels": _with_text(old["levels"], "named_by").with_columns(
            keywords=pl.col("label").str.split(", ")
        ),
        "links": _with_text(old["links"], "id", "fragment", "context"),
        "changes": _with_text(old["changes"], "kind", "url", "source", "reason", "cause").with_columns(
            private=pl.lit(None, pl.Boolean)
        ),
        "advice": advice(old["advice"]),
        "redirects": pl.DataFrame(schema=REDIRECTS),
    }


def advice(old: pl.DataFrame) -> pl.DataFrame:
    """Each finding is its own cause, and names no page to edit."""
    return old.with_columns(cause="id").match_to_schema(ADVICE, missing_columns="insert")


def site(old: dict[str, Any]) -> Site:
    rules = {name: _tuples(value) for name, value in old["rules"].items()}
    pages = old["pages"].with_columns(
        named=_NAMED,
        kind=pl.when("generated").then(pl.lit(kinds.LIST)).otherwise(pl.lit(kinds.ARTICLE)),
        series=pl.lit(""),
        prose=pl.lit(""),
        headings=pl.lit([], HEADINGS),
        breadcrumbs=pl.lit([], pl.List(pl.String)),
    )
    kept = {name: old[name] for name in ("views", "broken", "aliases", "crawlers", "summary")}
    return Site(pages, _with_text(old["links"], "fragment"), rules=UrlRules(**rules), **kept)


def _with_text(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return table.with_columns(pl.lit(None, pl.String).alias(name) for name in columns)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
