"""Where links lead, and what they show about the site: its hosts, prefix and identifying parameters."""

import polars as pl

from pagekin.urls.conventions import BARE_HOST, ORIGIN
from pagekin.urls.identity import UrlRules

MAX_CLIMB = 32  # steps of "../": deeper than any site


def resolved(hrefs: pl.Series, bases: pl.Series) -> pl.Series:
    """Each href as a browser resolves it, without its fragment. Null for mailto: and the like.

    A base is a URL or a path from the root. Unlike `urljoin`, this takes millions of links in seconds.
    """
    href, base = pl.col("href"), pl.col("base")
    # A page's links stand together, so its URL is taken apart once for them all.
    runs = bases.rle().struct.unnest().select(base="value")
    parts = runs.with_columns(
        origin=base.str.extract(ORIGIN, 0).fill_null(""),
        path=base.str.replace(r"\?.*", ""),
        folder=base.str.replace(r"/[^/?]*(\?.*)?$", "/"),
    )
    hrefs = hrefs.str.replace_all(r"(?s)[\t\r\n]|#.*", "").str.strip_chars()
    links = parts[bases.rle_id()].with_columns(href=hrefs.str.replace_all("\\", "/", literal=True))
    before = (
        pl.when(href.str.contains(r"^(?i:https?:)?//"))
        .then(pl.lit(""))
        .when(href.str.starts_with("/"))
        .then("origin")
        .when(href == "")
        .then("base")
        .when(href.str.starts_with("?"))
        .then("path")
        .when(~href.str.contains(r"^[a-zA-Z][a-zA-Z0-9+.-]*:"))
        .then("folder")
    )
    urls = links.select(before + href).to_series()
    dotted = urls.str.contains(r"/\.\.?(/|\?|$)").arg_true()
    return urls.scatter(dotted, _without_dots(urls.gather(dotted))) if len(dotted) else urls


def _without_dots(urls: pl.Series) -> pl.Series:
    origin = urls.str.extract(ORIGIN, 0).fill_null("")
    path, query = urls.str.strip_prefix(origin).str.splitn("?", 2).struct.unnest()
    path = path.str.replace_all(r"/(?:\./)+", "/").str.replace(r"/\.$", "/")
    for _ in range(MAX_CLIMB):
        if not path.str.contains(r"/\.\.(?:/|$)").any():
            break
        path = path.str.replace(r"(?:/[^/]*)?/\.\.(?:/|$)", "/")
    return origin + path + ("?" + query).fill_null("")


def page_urls(urls: pl.Series, prefix: str | None) -> pl.Series:
    """Supplied URLs as absolute URLs or as paths from the root, which is where `prefix` goes."""
    url = pl.col("url").str.replace(BARE_HOST, "https://$1/")
    url = url.str.replace(rf"({ORIGIN})(\?|$)", "$1/$2")
    path = pl.lit(folder_url(prefix).removesuffix("/") + "/") + url.str.strip_chars_start("/")
    return (
        urls.to_frame("url").select(pl.when(url.str.contains(ORIGIN)).then(url).otherwise(path)).to_series()
    )


def folder_url(prefix: str | None) -> str:
    """A prefix as typed ("docs", "/docs/", "https://example.org/docs") with a slash at each end."""
    prefix = (prefix or "").strip().strip("/")
    return f"{prefix}/" if "://" in prefix or not prefix else f"/{prefix}/"


def identified(urls: pl.Series, rules: UrlRules) -> pl.DataFrame:
    """`key` and `url` for each of `urls`, null where it is not wanted. Each distinct URL costs one call."""
    distinct = urls.drop_nulls().unique()
    pages = [rules.identify(url) or (None, None) for url in distinct]
    found = pl.DataFrame(pages, {"key": pl.String, "url": pl.String}, orient="row").with_columns(
        given=distinct
    )
    return urls.to_frame("given").join(found, on="given", how="left", maintain_order="left").drop("given")
