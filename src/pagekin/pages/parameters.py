"""Which query parameters identify a page, by the site's own pages and links."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qsl

import polars as pl

from pagekin.urls.conventions import AMBIGUOUS_PARAMS, NON_PAGE_PARAM, PAGE_PARAMS


def page_params(pages: pl.DataFrame, linked: Iterable[str]) -> list[str]:
    """Query names that tell the site's pages apart.

    Args:
        pages: The `url` and `text` of each supplied page.
        linked: The distinct URLs on the site that its links name.
    """
    path = pl.col("url").str.replace(r"\?.*", "")
    pages = pages.select("url", path=path, text=pl.col("text").hash()).with_columns(
        texts=pl.col("text").n_unique().over("path"), bare=(pl.col("url") == path).any().over("path")
    )
    queried = pages.filter(pl.col("url") != pl.col("path"))
    differing = queried.filter((pl.col("texts") > 1) | ~pl.col("bare"))["url"]
    names = {name for url in differing for name, _ in _query(url) if not re.search(NON_PAGE_PARAM, name)}
    # A page is never lost for the name of its only parameter, as /wiki?name=Tea would be.
    lone = [_query(url) for url in queried.filter(pl.col("texts") > 1, ~pl.col("bare"))["url"]]
    names |= {query[0][0] for query in lone if len(query) == 1 and query[0][0].lower() in AMBIGUOUS_PARAMS}
    static = set(pages.filter("bare")["path"])
    values = defaultdict(set)
    for url in linked:
        if (at := url.partition("?")[0]) not in static:
            for name, value in _query(url):
                values[at, name].add(value)
    names |= {
        name for (_, name), seen in values.items() if len(seen) > 1 and not re.search(NON_PAGE_PARAM, name)
    }
    return sorted({name.lower() for name in names} - PAGE_PARAMS)


def _query(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("?")[2])
