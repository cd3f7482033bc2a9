"""Where links lead, and what they show about the site: its hosts, prefix and identifying parameters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import parse_qsl

import polars as pl

from pagekin.urls import PAGE_PARAMS, UrlRules, split_key

MAX_CLIMB = 32  # steps of "../": deeper than any site
_ORIGIN = r"^(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*"
# Parameters that track, sort, search or carry personal data, even when a site's own links use them.
NEVER_A_PAGE = re.compile(
    r"^(utm|mtm|pk|mc|ga|hs)_|^_|clid$|sess|token|nonce|secret|passw|auth(?!or)|mail(?!ing)|phone|mobile|address"
    r"|redirect|return|search|keyword|filter|sort|order|share|reply|cart|basket|user|(first|last|full)_?name"
    r"|^(to|q|s|query|term|sid|key|code|sig|signature|hash|state|tel|name|ref|referr?er|source|src|from|via|next|url"
    r"|campaign|medium|action|do|dir|view|format|print|amp|highlight|limit|per_page|v|ver|t|ts|subject|message)$",
    re.IGNORECASE,
)
# Of those, the ones that some sites do name their pages by.
_AMBIGUOUS = {"q", "s", "name", "code", "term", "view", "action", "do", "dir", "v", "t", "subject", "state"}


def resolved(hrefs: pl.Series, bases: pl.Series) -> pl.Series:
    """Each href as a browser resolves it, without its fragment. Null for mailto: and the like.

    A base is a URL or a path from the root. Unlike `urljoin`, this takes millions of links in seconds.
    """
    href, base = pl.col("href"), pl.col("base")
    # A page's links stand together, so its URL is taken apart once for them all.
    runs = bases.rle().struct.unnest().select(base="value")
    parts = runs.with_columns(
        origin=base.str.extract(_ORIGIN, 0).fill_null(""),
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
    origin = urls.str.extract(_ORIGIN, 0).fill_null("")
    path, query = urls.str.strip_prefix(origin).str.splitn("?", 2).struct.unnest()
    path = path.str.replace_all(r"/(?:\./)+", "/").str.replace(r"/\.$", "/")
    for _ in range(MAX_CLIMB):
        if not path.str.contains(r"/\.\.(?:/|$)").any():
            break
        path = path.str.replace(r"(?:/[^/]*)?/\.\.(?:/|$)", "/")
    return origin + path + ("?" + query).fill_null("")


def page_urls(urls: pl.Series, prefix: str | None) -> pl.Series:
    """Supplied URLs as absolute URLs or as paths from the root, which is where `prefix` goes."""
    url = pl.col("url").str.replace(r"^((?:[\w-]+\.)+(?:com|org|net|edu|gov|io|[a-z]{2}))/", "https://$1/")
    url = url.str.replace(rf"({_ORIGIN})(\?|$)", "$1/$2")
    path = pl.lit(folder_url(prefix).removesuffix("/") + "/") + url.str.strip_chars_start("/")
    return (
        urls.to_frame("url").select(pl.when(url.str.contains(_ORIGIN)).then(url).otherwise(path)).to_series()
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


def mount_point(urls: pl.Series, hrefs: pl.Series) -> tuple[str, set[str]]:
    """The prefix and hosts under which a folder's own links expect it to be served.

    Args:
        urls: The files' paths from the folder's root.
        hrefs: The absolute and root-relative links and canonicals in them.
    """
    paths, targets = (set(identified(one, UrlRules())["key"].drop_nulls()) for one in (urls, hrefs))
    files = paths - {"/"}
    votes: Counter[tuple[str, str]] = Counter()
    named: Counter[str] = Counter()
    for host, path in map(split_key, targets):
        named[host] += path != "/"
        cuts = (match.start() for match in re.finditer("/", path))
        if (cut := next((cut for cut in cuts if path[cut:] in files), None)) is not None:
            votes[host, path[:cut]] += 1
    # Links to an older copy of the site, or to its source, name only a few of its pages.
    sure = {
        at: n
        for at, n in votes.items()
        if 2 * n >= named[at[0]] and (not at[1] or n >= max(2, len(files) / 3))
    }
    if not sure:
        return "", set()
    prefix = min(sure, key=lambda at: (-sure[at], at))[1]
    least = min(3, len(files) / 3)
    return prefix, {host for (host, under), n in sure.items() if host and under == prefix and n >= least}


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
    names = {name for url in differing for name, _ in _query(url) if not NEVER_A_PAGE.search(name)}
    # A page is never lost for the name of its only parameter, as /wiki?name=Tea would be.
    lone = [_query(url) for url in queried.filter(pl.col("texts") > 1, ~pl.col("bare"))["url"]]
    names |= {query[0][0] for query in lone if len(query) == 1 and query[0][0].lower() in _AMBIGUOUS}
    static = set(pages.filter("bare")["path"])
    values = defaultdict(set)
    for url in linked:
        if (at := url.partition("?")[0]) not in static:
            for name, value in _query(url):
                values[at, name].add(value)
    names |= {name for (_, name), seen in values.items() if len(seen) > 1 and not NEVER_A_PAGE.search(name)}
    return sorted({name.lower() for name in names} - PAGE_PARAMS)


def _query(url: str) -> list[tuple[str, str]]:
    return parse_qsl(url.partition("?")[2])
