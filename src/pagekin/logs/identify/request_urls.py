"""What a block's requests asked for. Each distinct URL is looked at once."""

import polars as pl

from pagekin._utils.frames import once_each, patched
from pagekin.logs.identify import assets
from pagekin.logs.identify.hosts import has_www, is_name
from pagekin.logs.rows import Filters, Kind
from pagekin.urls.identity import plain_host

COLUMNS = ("request", "method", "url", "query", "host")


def describe_targets(logged: pl.DataFrame, filters: Filters) -> pl.DataFrame:
    """From whichever of COLUMNS were logged, row for row.

    Gives `get`, `post`, `valid`, `host`, `www`, `url`, its `text` and `hash` in the index, and its
    `spelling`. For a `file` by name: the `mark` that a request leaves, and whether it is `automatic`.
    """
    method, url = _method_and_url(logged)
    authority, url = _authority_and_path(url, logged.get_column("host", default=None))
    if "query" in logged:
        query = logged["query"].str.strip_prefix("?")
        apart = ~query.is_in(["", "-"]) & ~url.str.contains("?", literal=True)
        url = (url + "?" + query).zip_with(apart.fill_null(False), url)
    file = assets.files_by_name(url, filters.known_files)
    frame = pl.DataFrame(
        {
            "get": (method == "GET").fill_null(True),
            "post": (method == "POST").fill_null(False),
            "host": once_each(authority, lambda each: pl.Series(map(_site, each), dtype=pl.String)),
            "www": once_each(authority, has_www),
            "url": url,
            "text": patched(url, ~file, lambda pages: without_values(pages, filters)),
            "file": file,
        }
    )
    files = pl.col("url").str
    frame = frame.with_columns(
        valid=files.starts_with("/").fill_null(False),
        hash=pl.col("text").hash(filters.seed + 3) ^ pl.col("host").hash(4),
        spelling=pl.col("url").hash(filters.seed) * files.contains("?", literal=True),
    )
    rows = frame["file"].arg_true()
    marks = frame[rows].select(
        mark=pl.when(files.contains(assets.ROBOTS))
        .then(Kind.ROBOTS)
        .when(files.contains(assets.ICON))
        .then(Kind.ICON)
        .when(files.contains(assets.EMBEDDED))
        .then(Kind.FILES),
        automatic=files.contains(assets.AUTOMATIC),
    )
    return frame.with_columns(column.clear(len(frame)).scatter(rows, column) for column in marks)


def without_values(urls: pl.Series, filters: Filters) -> pl.Series:
    """Tracking parameters make nearly every URL distinct. Without their values, few are."""
    pattern = filters.unneeded_values
    if pattern is None:
        return urls
    queried = urls.str.contains("?", literal=True)
    return patched(urls, queried, lambda some: some.str.replace_all(pattern, "$1$2"))


def _method_and_url(logged: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    nothing = pl.repeat(None, len(logged), dtype=pl.String, eager=True)
    method, url = (logged.get_column(name, default=nothing) for name in ("method", "url"))
    if "request" not in logged:
        return method.str.to_uppercase(), url
    first, rest = logged["request"].str.splitn(" ", 2).struct.unnest()
    short = rest.str.strip_suffix(" HTTP/1.1").str.strip_suffix(" HTTP/2.0")
    other = short.str.len_bytes() == rest.str.len_bytes()
    short = patched(short, other, lambda some: some.str.replace(" HTTP/[0-9.]*$", "")).str.strip_chars_end(
        " "
    )
    alone = first.str.starts_with("/").fill_null(False)  # Logstash's "request" is only the URL
    return method.zip_with(alone, first).fill_null(method), first.zip_with(alone, short).fill_null(url)


def _authority_and_path(url: pl.Series, host: pl.Series | None) -> tuple[pl.Series, pl.Series]:
    host = pl.repeat("", len(url), eager=True) if host is None else host.fill_null("")
    rows = (~url.str.starts_with("/")).arg_true()
    if len(rows):
        some = url.gather(rows)
        start = some.str.extract(r"^(?i:https?://[^/?#]*|[a-z0-9.-]+\.[a-z]{2,}/)", 0).str.strip_suffix("/")
        path = "/" + some.str.strip_prefix(start).str.strip_prefix("/")
        url, host = url.clone().scatter(rows, path), host.clone().scatter(rows, start.fill_null(""))
    return host, url


def _site(authority: str) -> str:
    host = plain_host(authority)
    return host if is_name(host) else ""
