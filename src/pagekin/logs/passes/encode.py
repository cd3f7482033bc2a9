"""A block of lines becomes rows of numbers. Addresses and agents end here: only hashes go on."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pagekin._utils.frames import distinct, first_rows
from pagekin.logs.identify import clients, request_urls
from pagekin.logs.identify.agents import describe_agents, unescaped
from pagekin.logs.identify.assets import files_by_type
from pagekin.logs.identify.cdn import is_edge
from pagekin.logs.parse.times import SECOND
from pagekin.logs.rows import NAMES, ROW, Filters, Kind, Trait, asset_folder, section, was_shown

_PAGE_EVENT = r"(?i)^(?:(?:\$|\$mp_web_|\[Amplitude\] )?page[ _-]?(?:view(?:ed)?|load)?|view|pv|action|1)$"
_OTHER_TYPES = ("track", "identify", "group", "alias", "screen")  # Segment's calls, besides "page"
_WHO = ("client", "forwarded", "agent", "visitor", "session")
_HEADERS = ("type", "destination", "purpose", "event", "search")


@dataclass
class Requests:
    """Frames of ROW, of declared bots' requests and of NAMES, and counts of the requests that are in none."""

    crawls: list[pl.DataFrame] = field(default_factory=list)  # line, target, status
    rows: list[pl.DataFrame] = field(default_factory=list)
    names: list[pl.DataFrame] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    without_status: int = 0  # a server's requests that are taken to have succeeded

    def without(self, frame: pl.DataFrame, reason: str, which: pl.Expr) -> pl.DataFrame:
        which_ = frame.select(which.fill_null(False)).to_series()
        self.dropped[reason] += int(which_.sum())
        return frame.filter(~which_) if which_.any() else frame

    def add_rows(self, frame: pl.DataFrame) -> None:
        columns = ((pl.col(name) if name in frame else pl.lit(0)).cast(ROW[name]).alias(name) for name in ROW)
        self.rows.append(frame.select(columns))

    def add_names(self, frame: pl.DataFrame, role: str) -> None:
        fixed = {"role": pl.lit(role)} | dict.fromkeys(("served", "html", "file", "www"), pl.lit(False))
        # Adding nothing makes a copy. A slice of a line would keep its whole block alive.
        fixed |= {name: pl.col(name) for name in frame.columns} | {
            n: pl.col(n) + "" for n in ("host", "text")
        }
        self.names.append(frame.select(fixed[name].cast(kind).alias(name) for name, kind in NAMES.items()))


def add_requests(fields: pl.DataFrame, filters: Filters, into: Requests) -> None:
    """Sort parsed requests into rows to keep and reasons to drop."""
    fields = into.without(fields, "outside the dates", ~pl.col("time").is_between(*filters.period))
    if fields.is_empty():
        return
    if not {"status", "visitor", "session"} & set(fields.columns):
        into.without_status += len(fields)
    logged, url = distinct(fields.select(name for name in request_urls.COLUMNS if name in fields))
    urls = request_urls.describe_targets(logged, filters)
    logged, who = distinct(fields.select(name for name in _WHO if name in fields))
    people = _describe_people(logged, filters.seed)
    # Requests are filtered several times, so they carry only their `row`, `url` and `who` until the end.
    frame = fields.select(
        *("time", "line", *(name for name in _HEADERS if name in fields)),
        *urls.select("valid", "get", "post", "file", "mark", "automatic")[url],
        status=_status(fields),
        url=url,
        who=who,
    ).with_row_index("row")

    frame = into.without(frame, "malformed request", ~pl.col("valid"))
    if filters.hosts:
        frame = into.without(
            frame, "other host", pl.lit(~urls["host"].is_in(["", *filters.hosts])).gather("url")
        )
    if "event" in frame:
        frame = into.without(frame, "other event", ~pl.col("event").str.contains(_PAGE_EVENT))
    if "type" in frame:
        frame = into.without(frame, "other event", pl.col("type").is_in(_OTHER_TYPES))
    _add_asset_folders(frame, urls["url"], into)
    if not filters.keep_bots:
        is_bot = people["bot"].is_not_null().gather(frame["who"])
        _add_crawlers(frame.filter(is_bot), people["bot"], urls["url"], filters, into)
        frame = frame.filter(~is_bot)

    posts = frame.filter("post").with_columns(html=False, kind=Kind.POST)
    marks, missing, frame = _files_apart(frame, urls, into)
    frame = into.without(frame, "not GET", ~pl.col("get"))
    if "purpose" in frame:
        frame = into.without(frame, "prefetch", pl.col("purpose").str.contains("(?i)prefetch|preview"))
    frame = pl.concat([frame.with_columns(kind=Kind.PAGE), missing.with_columns(kind=Kind.MISSING_FILE)])
    asked = frame.group_by("url").agg(pl.col("html").any(), served=was_shown(pl.col("status")).any())
    asked = asked.hstack(urls.select("hash", "host", "text", "www")[asked["url"]])
    into.add_names(asked.with_columns(pl.col("www") & pl.col("served")), "target")
    frame = pl.concat([frame, marks, posts], rechunk=True)
    frame = frame.hstack(people.drop("bot")[frame["who"]]).hstack(
        urls.select("spelling", target="hash")[frame["url"]]
    )
    traits = pl.col("traits") + Trait.REFERRER_LOGGED * ("referrer" in fields)
    if "search" in frame:
        traits += pl.col("search").str.to_lowercase().is_in(["true", "1"]).fill_null(False) * Trait.SEARCH
    _add_rows(frame.with_columns(traits=traits), fields, urls["host"], filters, into)


def _status(fields: pl.DataFrame) -> pl.Expr:
    """A table with no statuses lists only views."""
    text = pl.col("status") if "status" in fields else pl.lit(None, pl.String)
    number = text.str.head(3).cast(pl.UInt16, strict=False).fill_null(0)
    return pl.when(text.is_null()).then(200).otherwise(number)


def _describe_people(logged: pl.DataFrame, seed: int) -> pl.DataFrame:
    """`visitor`, `address`, `network`, `agent`, `traits` and `bot` for each distinct client."""
    nothing = pl.repeat(None, len(logged), dtype=pl.String, eager=True)
    client, forwarded, agent, visitor, session = (logged.get_column(name, default=nothing) for name in _WHO)
    agents, which = distinct(agent.to_frame("agent"))
    agent = unescaped(agents["agent"])
    frame = describe_agents(agent).with_columns(agent=agent.hash(seed + 5), logged=agent.is_not_null())[which]
    frame = frame.with_columns(
        text=clients.client_addresses(client, forwarded),
        name=pl.coalesce(visitor, session),
    )
    networks = clients.networks(frame["text"])
    # A table's own name for a visitor is better than their address.
    address = pl.when(pl.col("name").is_null()).then("text").fill_null("")
    frame = frame.with_columns(
        edge=pl.lit(is_edge(networks)) & pl.col("name").is_null(),
        private=address.str.contains(clients.PRIVATE),
    )
    # Behind a CDN one person comes from many addresses, so those all count as one.
    address = pl.coalesce("name", "text").hash(seed) * ~pl.col("edge")
    network = pl.coalesce(pl.lit(networks), "name")
    return frame.select(
        "bot",
        "agent",
        network=(network.hash(seed) % (1 << 32)).cast(pl.UInt32),
        address=address,
        visitor=(address ^ pl.col("agent") * pl.col("name").is_null()).hash(seed),
        traits=pl.col("browser") * Trait.BROWSER
        + pl.col("text_only") * Trait.TEXT_ONLY
        + pl.col("logged") * Trait.AGENT_LOGGED
        + pl.col("name").is_not_null() * Trait.COUNTED
        + pl.col("edge") * Trait.EDGE
        + pl.col("private") * Trait.PRIVATE,
    )


def _add_asset_folders(frame: pl.DataFrame, urls: pl.Series, into: Requests) -> None:
    served = pl.col("file") & (was_shown(pl.col("status")) | (pl.col("status") == 206))
    rows = np.flatnonzero(np.bincount(frame.select(pl.col("url").filter(served)).to_series()))
    folders = pl.select(text=asset_folder(pl.lit(urls.gather(rows))).unique())
    into.add_names(folders.with_columns(hash=pl.col("text").hash(), host=pl.lit("")), "asset folder")


def _add_crawlers(
    frame: pl.DataFrame, bots: pl.Series, urls: pl.Series, filters: Filters, into: Requests
) -> None:
    """Only a URL's section is reported, but the user's patterns need to see all of it."""
    texts = urls if filters.rules.has_patterns else pl.select(section(pl.lit(urls))).to_series()
    hashes = bots.hash(1).gather(frame["who"]) ^ texts.hash(filters.seed).gather(frame["url"])
    firsts = frame.select("who", "url", hash=hashes)[first_rows(hashes)]
    into.add_names(
        firsts.with_columns(host=bots.gather(firsts["who"]), text=texts.gather(firsts["url"])), "crawler"
    )
    into.crawls.append(frame.select("line", pl.col("status").cast(pl.UInt16), target=hashes))


def _files_apart(
    frame: pl.DataFrame, urls: pl.DataFrame, into: Requests
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Split into what assets say about their visitors, files that were missing, and what may be pages."""
    html, typed = files_by_type(frame)
    frame = frame.with_columns(html=html, file=pl.col("file") & ~html)
    if typed.any():
        # An answer of "not modified" has no type, so a URL that was once a file is remembered as one.
        unnamed = frame["url"].filter(typed & ~frame["file"]).unique()
        into.add_names(urls.select("hash", "host", "text", file=True)[unnamed], "target")
        mark = pl.when(typed & ~pl.col("file")).then(Kind.FILES).otherwise("mark")
        frame = frame.with_columns(mark=mark, file=pl.col("file") | typed)
    into.dropped["asset"] += int(frame["file"].sum())
    failed = pl.col("status") >= 400
    marks = frame.filter("file", (pl.col("mark") != Kind.FILES) | (pl.col("mark") == Kind.FILES) & ~failed)
    marks = marks.with_columns(kind="mark", time=pl.col("time") // SECOND * SECOND)
    missing = frame.filter("file", "get", failed, ~pl.col("automatic").fill_null(False))
    return marks, missing, frame.filter(~pl.col("file"))


def _add_rows(
    frame: pl.DataFrame, fields: pl.DataFrame, hosts: pl.Series, filters: Filters, into: Requests
) -> None:
    """Add referrers and locations as hashes, and note what those stand for."""
    frame = frame.with_columns(
        asked=pl.col("kind").is_in([Kind.PAGE, Kind.MISSING_FILE, Kind.POST]), referrer=pl.lit(0, pl.UInt64)
    )
    for salt, role in enumerate(("referrer", "location"), 6):
        if role not in fields or frame.is_empty():
            continue
        texts = fields[role].gather(frame["row"]).to_frame("text")
        if role == "location":  # which may be relative to the request's host
            texts = texts.with_columns(host=hosts.gather(frame["url"]))
        urls, which = distinct(texts)
        host = pl.col("host") if "host" in urls else pl.lit("")
        urls = urls.with_columns(text=request_urls.without_values(urls["text"], filters), host=host)
        given = ~pl.col("text").is_in(["", "-"]).fill_null(True)
        urls = urls.with_columns(
            hash=(pl.col("text").hash(filters.seed + salt) ^ pl.col("host").hash()) * given
        )
        # An icon's referrer may be an image that was opened alone, which would make it look like a page.
        counts = ~frame["kind"].is_in([Kind.ICON, Kind.ROBOTS])
        into.add_names(urls[which.filter(counts).unique()].filter(given), role)
        frame = frame.with_columns((urls["hash"].gather(which) * counts.cast(pl.UInt64)).alias(role))
    # A page's many assets leave one mark a second.
    mark = pl.col("visitor") ^ pl.col("referrer") ^ (pl.col("time") + pl.col("kind")).hash()
    frame = frame.filter(pl.col("asked") | mark.is_first_distinct())
    own = pl.col("target", "spelling", "status", "line")
    into.add_rows(
        frame.with_columns(pl.col("line") % (1 << 32)).with_columns(pl.when("asked").then(own).otherwise(0))
    )
