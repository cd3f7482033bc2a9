"""Whole columns of links and URLs: where each leads, and which page that is."""

import polars as pl

from pagekin._utils.frames import number, once_each
from pagekin.urls.conventions import BARE_HOST, INDEX_FILES, ORIGIN, SCRIPTS
from pagekin.urls.identity import PLAIN_PATH, UrlRules, plain_host

MAX_CLIMB = 32  # steps of "../". A judgement: deeper than any site.
# Escapes that are already as `identify` writes them: of a space, and of Latin, Cyrillic and Han letters,
# which Unicode's normal form leaves alone.
_SETTLED_ESCAPE = r"%20|%(?:C[345]|D[01])%[89AB][0-9A-F]|%E[4-9](?:%[89AB][0-9A-F]){2}"
# A URL with nothing else to decode or resolve, and a query too plain to hold an address or a signed token.
_PLAIN_URL = rf"^(?:(?:https?:)?//[a-z0-9.-]+)?(?:{PLAIN_PATH})(?:\?[A-Za-z0-9_=&%+,\[\]-]*)?$"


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
    """`key` and `url` for each of `urls`, as `rules.identify` gives them. Null where it is not wanted.

    Most URLs are plain, and are handled a column at a time. Each distinct one of the rest costs one call.
    """
    places, distinct = number(urls.cast(pl.String).fill_null(""))
    given = distinct.to_frame("given").with_row_index("row")
    plain = _plain(given.clear() if rules.has_patterns or rules.mobile else given, rules)
    rest = given.filter(~pl.col("row").is_in(plain["row"].implode()))
    pages = [rules.identify(url) or (None, None) for url in rest["given"]]
    others = pl.DataFrame(pages, {"key": pl.String, "url": pl.String}, orient="row").with_columns(rest["row"])
    found = pl.concat([plain, others], how="diagonal").sort("row").drop("row")[places]
    return found.select(pl.when(urls.is_not_null()).then(pl.all())) if urls.has_nulls() else found


def _plain(urls: pl.DataFrame, rules: UrlRules) -> pl.DataFrame:
    """`key` and `url` of those `given` that are plain, and have at most one parameter that names a page."""
    given, path, pairs = pl.col("given"), pl.col("path"), pl.col("pairs")
    urls = urls.filter(given.str.replace_all(_SETTLED_ESCAPE, "_").str.contains(_PLAIN_URL))
    address, query = urls["given"].str.splitn("?", 2).struct.unnest()
    origin = address.str.extract(ORIGIN, 0).fill_null("")
    names = "|".join(map(pl.escape_regex, sorted(rules.kept_params)))
    query = "&" + query.fill_null("")
    urls = urls.with_columns(
        host=once_each(
            origin,
            lambda some: pl.Series([plain_host(one.rpartition("/")[2]) for one in some], dtype=pl.String),
        ),
        path=address.str.strip_prefix(origin),
        pairs=query.str.extract_all(f"(?i)&(?:{names})=[^&]+"),
        is_escaped=query.str.contains("&[^=&]*[%+]"),  # a name that may be one of those
    ).with_columns(pair=pairs.list.first().str.slice(1))
    is_simple = (pairs.list.len() == 0) | (pairs.list.len() == 1) & pl.col("pair").str.contains(
        r"^[a-z_]+=[\w,-]+$"
    )
    is_script = path.str.contains("(?:" + "|".join(map(pl.escape_regex, SCRIPTS)) + ")$")
    urls = urls.filter(is_simple, ~pl.col("is_escaped"), ~is_script, path != "")
    index = "|".join(map(pl.escape_regex, sorted(INDEX_FILES)))
    bare = path.str.strip_chars_end("/")
    is_index = bare.str.contains(f"(?i)/(?:{index})$") & ~bare.str.contains("/Index[^/]*$")
    folded = (
        pl.when(is_index)
        .then(bare.str.replace("/[^/]*$", ""))
        .otherwise(bare.str.replace(r"(?i)\.html?$", ""))
    )
    kept = ("?" + pl.col("pair")).fill_null("")
    return urls.select("row", key=pl.col("host") + folded.replace("", "/") + kept, url=path + kept)
