"""A block of lines becomes rows of numbers. Addresses and agents end here: only keyed hashes go on."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from pagekin.logs import addresses
from pagekin.logs.agents import describe_agents
from pagekin.logs.assets import PROBE, files_by_name, files_by_type
from pagekin.logs.columns import once_each, patched
from pagekin.logs.rows import NAMES, ROW, Kind, Trait, section, was_shown
from pagekin.logs.times import SECOND
from pagekin.urls import SCRIPT_PARAMS, UrlRules, plain_host


_PAGE_EVENT = r"(?i)^(?:\$?page[ _-]?(?:view(?:ed)?|load)?|view|pv|action|1)$"
_ROBOTS = r"^/(?:robots\.txt|sitemap[^/]*\.xml)"


@dataclass(frozen=True)
class Filters:
    """What is wanted of a block. `seed` keys the hashes, and is never stored."""

    rules: UrlRules
    hosts: tuple[str, ...]
    period: tuple[int, int]
    keep_bots: bool
    known_files: tuple[str, ...]  # supplied pages whose paths look like files'
    seed: int

    @cached_property
    def unneeded_values(self) -> str | None:
        """Finds the values of query parameters that name no page. None if the user's patterns may read them."""
        if self.rules.include or self.rules.exclude or self.rules.rewrites:
            return None
        kept = "|".join(map(pl.escape_regex, sorted(self.rules.kept_params | SCRIPT_PARAMS)))
        return rf"([?&](?:amp;)?(?i:{kept})=[^&]*)|([?&][\w.\[\]-]+=)[^&]*"


@dataclass
class Requests:
    rows: list[pl.DataFrame] = field(default_factory=list)
    names: list[pl.DataFrame] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    def without(self, frame: pl.DataFrame, reason: str, which: pl.Expr | pl.Series) -> pl.DataFrame:
        kept = frame.filter(~which.fill_null(False))
        self.dropped[reason] += len(frame) - len(kept)
        return kept


def add_requests(fields: pl.DataFrame, filters: Filters, into: Requests) -> None:
    """Sort parsed requests into rows to keep and reasons to drop."""
    frame = into.without(fields, "outside the dates", ~pl.col("time").is_between(*filters.period))
    frame = _with_target(frame)
    frame = into.without(frame, "malformed request", ~pl.col("url").str.starts_with("/").fill_null(False))
    if filters.hosts:
        frame = into.without(frame, "other host", ~pl.col("host").is_in(["", *filters.hosts]))
    if "event" in frame:
        frame = into.without(frame, "other event", ~pl.col("event").str.contains(_PAGE_EVENT))
    frame = _with_traits(frame)
    if not filters.keep_bots:
        _add_crawlers(frame.filter(pl.col("bot").is_not_null()), into)
        frame = frame.filter(pl.col("bot").is_null())
    frame = _with_visitor(frame, filters.seed)
    frame = _without_files(frame, filters, into)
    frame = into.without(frame, "not GET", pl.col("method") != "GET")
    if "purpose" in frame:
        frame = into.without(frame, "prefetch", pl.col("purpose").str.contains("(?i)prefetch|preview"))
    _add_rows(frame.with_columns(kind=Kind.PAGE), filters, into)


def _with_target(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `method`, `host`, `url` (a path and query) and `status`, however they were logged."""
    if "request" in frame:
        method, url = frame["request"].str.splitn(" ", 2).struct.unnest()
        short = url.str.strip_suffix(" HTTP/1.1").str.strip_suffix(" HTTP/2.0").str.strip_suffix(" HTTP/1.0")
        other = short.str.len_bytes() == url.str.len_bytes()
        short = patched(short, other, lambda some: some.str.replace(" HTTP/[0-9.]*$", ""))
        # Logstash's "request" is the URL alone.
        bare = method.str.starts_with("/")
        line = {"method": pl.when(~bare).then(method), "url": pl.when(bare).then(method).otherwise(short)}
        frame = frame.with_columns(
            (pl.coalesce(value, name) if name in frame else value).alias(name) for name, value in line.items()
        ).drop("request")
    absent = {"method": "GET", "host": "", "status": None, "referrer": None, "agent": None}
    frame = frame.with_columns(
        (pl.col(name) if name in frame else pl.lit(None, pl.String))
        .fill_null(pl.lit(value, pl.String))
        .alias(name)
        for name, value in absent.items()
    )
    url, host = frame["url"], frame["host"]
    if (absolute := ~url.str.starts_with("/")).any():
        parts = url.str.extract(r"^(?i:https?://[^/?#]*|[a-z0-9.-]+\.[a-z]{2,}/)", 0).str.strip_suffix("/")
        url = url.str.strip_prefix(parts.fill_null(""))
        url = patched(url, parts.is_not_null() & ~url.str.starts_with("/"), lambda some: "/" + some)
        host = parts.zip_with(absolute & parts.is_not_null(), host)
    if "query" in frame:
        query = frame["query"].str.strip_prefix("?")
        apart = ~query.is_in(["", "-"]) & ~url.str.contains("?", literal=True)
        url = (url + "?" + query).zip_with(apart.fill_null(False), url)
    return frame.with_columns(
        url=url,
        host=once_each(host, lambda each: pl.Series(map(_site, each), dtype=pl.String)),
        counted=pl.col("status").is_null(),
        status=pl.col("status")
        .str.strip_suffix(".0")
        .cast(pl.UInt16, strict=False)
        .fill_null(pl.when(pl.col("status").is_null()).then(200).otherwise(0)),
    )


def _site(authority: str) -> str:
    """A host's plain name, or "" for an address or a placeholder, which say nothing about the site."""
    host = plain_host(authority)
    return "" if re.fullmatch(r"[0-9.]*|\[.*|.*:.*|[_-]|localhost", host) else host


def _with_traits(frame: pl.DataFrame) -> pl.DataFrame:
    frame = frame.with_columns(agent_id=pl.col("agent").hash(5))
    agents = frame.select("agent_id", "agent").unique("agent_id")
    about = describe_agents(agents["agent"]).with_columns(agents["agent_id"])
    frame = frame.join(about, on="agent_id", how="left")
    traits = (
        pl.col("browser") * Trait.BROWSER
        + pl.col("text_only") * Trait.TEXT_ONLY
        + pl.col("agent").is_not_null() * Trait.AGENT_LOGGED
        + pl.col("referrer").is_not_null() * Trait.REFERRER_LOGGED
        + pl.col("counted") * Trait.COUNTED
    )
    if "search" in frame:
        traits += pl.col("search").str.to_lowercase().is_in(["true", "1"]).fill_null(False) * Trait.SEARCH
    return frame.with_columns(traits=traits)


def _with_visitor(frame: pl.DataFrame, seed: int) -> pl.DataFrame:
    named = [pl.col(name) for name in ("visitor", "session") if name in frame]
    if "client" in frame or "forwarded" in frame:
        address = addresses.client_addresses(
            *(frame.get_column(name, default=None) for name in ("client", "forwarded"))
        )
    else:
        address = frame["url"].clear(len(frame))
    # Behind a CDN one person comes from many addresses, so those all count as one.
    edge, private = (
        address.str.contains(kind).fill_null(False) for kind in (addresses.EDGE, addresses.PRIVATE)
    )
    frame = frame.with_columns(address=address.hash(seed) * ~edge, edge=edge, private=private)
    visitor = (pl.col("address") ^ pl.col("agent_id")).hash(seed)
    traits = pl.col("traits") + pl.col("edge") * Trait.EDGE + pl.col("private") * Trait.PRIVATE
    if named:
        name = pl.coalesce(named).replace("-", None)
        visitor = pl.when(name.is_null()).then(visitor).otherwise(name.hash(seed))
        traits = pl.when(name.is_null()).then(traits).otherwise("traits")
        frame = frame.with_columns(address=pl.when(name.is_null()).then("address").otherwise(visitor))
    return frame.with_columns(visitor=visitor, traits=traits, agent="agent_id")


def _add_crawlers(frame: pl.DataFrame, into: Requests) -> None:
    frame = frame.select("line", "status", host="bot", text=section(pl.col("url")))
    frame = frame.with_columns(id=pl.col("host").hash(1) ^ pl.col("text").hash(2))
    into.names.append(_names(frame.unique("id"), "crawler"))
    # The line stands in for the visitor, so that a busy bot spreads over all buckets.
    into.rows.append(_rows(frame.select("status", visitor="line", target="id", kind=Kind.CRAWLER)))


def _without_files(frame: pl.DataFrame, filters: Filters, into: Requests) -> pl.DataFrame:
    """Take out assets, keeping only what they say about their visitor and about broken links."""
    html, typed = files_by_type(frame)
    named = files_by_name(frame["url"], filters.known_files)
    frame = frame.with_columns(html=html, typed=typed, named=named & ~html & ~frame["counted"])
    is_file = pl.col("named") | pl.col("typed")
    files, pages = frame.filter(is_file), frame.filter(~is_file)
    into.dropped["asset"] += len(files)
    probe = pl.col("url").str.contains(PROBE)
    kind = pl.when(pl.col("url").str.contains(_ROBOTS)).then(Kind.ROBOTS).when(probe).then(Kind.ICON)
    marks = files.select(
        *("visitor", "address", "agent", "traits"),
        referrer=pl.when(~probe).then("referrer"),
        time=pl.col("time") // SECOND * SECOND,
        kind=kind.otherwise(Kind.FILES),
    ).filter(~pl.col("kind").is_in([Kind.FILES]) | (files["status"] < 400))
    marks = marks.filter(
        (
            pl.col("referrer").hash() ^ pl.col("visitor") ^ (pl.col("time") + pl.col("kind")).hash()
        ).is_first_distinct()
    )
    into.rows.append(_rows(_with_named(marks, "referrer", filters, into)))
    missing = files.filter(pl.col("status") >= 400, pl.col("method") == "GET").filter(~probe)
    _add_rows(missing.with_columns(kind=Kind.MISSING_FILE), filters, into)
    # An answer of "not modified" has no type, so a URL that was once a file is remembered as one.
    once = _with_target_id(files.filter(~pl.col("named")), filters).unique("id")
    into.names.append(_names(once.with_columns(file=True, served=False), "target"))
    return pages


def _without_values(urls: pl.Series, filters: Filters) -> pl.Series:
    """Tracking parameters make nearly every URL distinct. Without their values, few are."""
    pattern = filters.unneeded_values
    if pattern is None:
        return urls
    return patched(
        urls, urls.str.contains("?", literal=True), lambda some: some.str.replace_all(pattern, "$1$2")
    )


def _with_target_id(frame: pl.DataFrame, filters: Filters) -> pl.DataFrame:
    frame = frame.with_columns(text=_without_values(frame["url"], filters))
    return frame.with_columns(id=pl.col("text").hash(3) ^ pl.col("host").hash(4))


def _with_named(frame: pl.DataFrame, role: str, filters: Filters, into: Requests) -> pl.DataFrame:
    """Replace the URLs in the column `role` by hashes, and note what those stand for."""
    text = _without_values(frame[role], filters)
    host = frame["host"] if role == "location" else pl.lit("")
    urls = text.to_frame("text").with_columns(host=host)
    salted = pl.col("text").hash(len(role) + ord(role[0])) ^ pl.col("host").hash()
    urls = urls.with_columns(
        id=pl.when(pl.col("text").str.len_bytes() > 1).then(salted).when(text="/").then(salted)
    )
    into.names.append(_names(urls.drop_nulls("id").unique("id"), role))
    return frame.with_columns(urls["id"].fill_null(0).alias(role))


def _add_rows(frame: pl.DataFrame, filters: Filters, into: Requests) -> None:
    if frame.is_empty():
        return
    frame = _with_target_id(frame, filters)
    shown = was_shown(pl.col("status"))
    targets = frame.group_by("id").agg(
        pl.col("host", "text").first(), pl.col("html").any(), served=shown.any()
    )
    into.names.append(_names(targets, "target"))
    for role in ("referrer", "location"):
        if role in frame:
            frame = _with_named(frame, role, filters, into)
    spelling = pl.col("url").hash(filters.seed) * pl.col("url").str.contains("?", literal=True)
    into.rows.append(
        _rows(frame.with_columns(target="id", spelling=spelling, line=pl.col("line") // (1 << 32)))
    )


def _names(frame: pl.DataFrame, role: str) -> pl.DataFrame:
    frame = frame.with_columns(role=pl.lit(role))
    names = frame.select(
        (pl.col(n) if n in frame else pl.lit(False)).cast(kind).alias(n) for n, kind in NAMES.items()
    )
    # A slice of a line would keep the whole block alive.
    return names.with_columns(pl.col("host", "text") + "")


def _rows(frame: pl.DataFrame) -> pl.DataFrame:
    kinds = pl.from_numpy(np.empty(0, ROW)).schema
    return frame.select(
        (pl.col(n) if n in frame else pl.lit(0)).cast(kind).alias(n) for n, kind in kinds.items()
    )
