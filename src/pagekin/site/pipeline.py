"""Logs and pages in, one `Site` out."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.progress import stage
from pagekin.errors import PagekinError
from pagekin.io.tables import as_frame
from pagekin.io.tables.columns import plain_name
from pagekin.logs import Traffic, read_logs
from pagekin.logs.input.files import Log
from pagekin.pages import Pages, read_pages
from pagekin.pages.sources.dispatch import Source, is_crawl
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.join import join
from pagekin.site.model import Site
from pagekin.site.public import safe_to_fetch
from pagekin.urls.prefixes import prefix_votes

FEWEST_UNDER_PREFIX = 2  # one page can match by chance
PREFIX_LEAD = 3  # a prefix must match this many times the pages that match without it


@checked
def read_site(
    logs: Log | Iterable[Log] = (),
    pages: Source | None = None,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    cache: Path | None = None,
) -> Site:
    """Read logs, pages or both. `cache` is a folder from which a crawl can be resumed."""
    logs, pages = sorted_out(logs, pages)
    if not logs and pages is None:
        raise PagekinError("There is nothing to analyse. Give access logs, --pages, or both.")
    if pages is None:
        supplied, traffic = None, read_logs(logs, settings, workers=workers)
    elif not logs:
        supplied, traffic = read_pages(pages, settings, cache=cache, workers=workers, outlines=True), None
    elif is_crawl(pages):
        supplied, traffic = _crawl_and_logs(logs, pages, settings, workers, cache)
    else:
        supplied, traffic = _files_and_logs(logs, pages, settings, workers)
    with stage("Matching pages and visits"):
        return join(supplied, traffic, settings)


def sorted_out(logs: Any, pages: Source | None) -> tuple[list[Log], Source | None]:
    """`logs` as a list, and the pages. A lone table with `text` or `html` is pages, though it comes first."""
    table = as_frame(logs)
    if table is None:
        several = isinstance(logs, Iterable) and not isinstance(logs, str | bytes)
        return list(logs) if several else [] if logs is None else [logs], pages
    if pages is None and {"text", "html"} & set(map(plain_name, table.columns)):
        return [], table
    return [table], pages


def _files_and_logs(
    logs: list[Log], source: Source, settings: Settings, workers: Workers
) -> tuple[Pages, Traffic]:
    pages = read_pages(source, settings, workers=workers, outlines=True)
    traffic = _logs_of(pages, logs, settings, workers)
    if not settings.prefix and (prefix := _served_under(pages, traffic)):
        prefix += (pages.summary["prefix"] or "/").lstrip("/")
        pages = read_pages(
            source, dataclasses.replace(settings, prefix=prefix), workers=workers, outlines=True
        )
    return pages, traffic


def _crawl_and_logs(
    logs: list[Log], start: Source, settings: Settings, workers: Workers, cache: Path | None
) -> tuple[Pages, Traffic]:
    """The log comes first, as it names pages that no link leads to."""
    traffic = read_logs(logs, settings, workers=workers)
    pages = read_pages(
        start, settings, also=_public_urls(traffic), cache=cache, workers=workers, outlines=True
    )
    if pages.params and not any(isinstance(log, str) and log == "-" for log in logs):
        traffic = _logs_of(pages, logs, settings, workers)
    return pages, traffic


def _public_urls(traffic: Traffic) -> list[str]:
    """The logged URLs of the busiest host that are safe to request, most viewed first."""
    counts = traffic.views.group_by("page").agg(views=pl.len(), search_entrances=pl.col("search").sum())
    urls = (
        traffic.urls.with_row_index("page")
        .join(counts, on="page")
        .sort("views", "page", descending=[True, False])
    )
    host = pl.col("key").str.extract("^[^/]*", 0)
    return urls.filter(safe_to_fetch(urls), (host == "") | (host == host.first()))["url"].to_list()


def _logs_of(pages: Pages, logs: list[Log], settings: Settings, workers: Workers) -> Traffic:
    return read_logs(logs, settings, params=pages.params, known=pages.frame["key"], workers=workers)


def _served_under(pages: Pages, traffic: Traffic) -> str | None:
    """The prefix, such as "/docs/", under which the log shows a folder's pages to be served."""
    files = pages.frame["key"].filter(pages.frame["key"].str.starts_with("/"))
    votes = prefix_votes(traffic.urls["key"].str.replace("^[^/]*", ""), files)
    if votes.is_empty() or not (best := votes["prefix"][0]):
        return None
    enough = max(FEWEST_UNDER_PREFIX, PREFIX_LEAD * votes.filter(prefix="")["votes"].sum())
    return f"{best}/" if votes["votes"][0] >= enough else None
