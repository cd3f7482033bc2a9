"""Every distinct URL in the logs is identified once, here, and given a number: its URL id."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pagekin._utils.frames import distinct, once_each
from pagekin.logs.identify import hosts
from pagekin.logs.identify.assets import files_by_name, path_patterns
from pagekin.logs.rows import section
from pagekin.urls.identity import UrlRules, plain_host

MOBILE_PREFIXES = ("/m", "/mobile", "/amp")
_BATCH = 100_000  # URLs held as Python objects at once
# What scanners look for. No one clicks on the first kind, even where a server answers every URL with a page.
_SECRET_FILES = r"(?i)/\.(?:env|git|svn|aws|ssh|ds_store)(?:[./]|$)|/vendor/phpunit/.*\.php|^/etc/passwd"
_WEAK_SPOTS = (
    r"(?i)wp-login|wp-admin|wp-includes|wp-config|phpmyadmin|/actuator/|/boaform|/hnap1|/etc/passwd"
    r"|/administrator\b|/admin\.php|/manager/html|\.(?:sql|bak)$"
)


@dataclass(frozen=True)
class UrlIndex:
    """What the hashes in rows stand for. URL id 0, and outside host 0, are none.

    Attributes:
        urls: A row per URL id, by `key`: `url`, `served`, `requested`, `supplied`, `file`, `probe`,
            and the columns of `path_patterns`.
        targets: `hash`, `page` (0 if not wanted) and `foreign` (on another host).
        referrers: `hash`, `referrer` (a URL id), `outside` (a row of `outsiders`) and `search`.
        locations: `hash` and `location` (a URL id).
        params: For each target `hash`, the `name` of each query parameter that was dropped.
        unseen: The hosts that the user gave and that are nowhere in the logs.
        crawlers: `hash`, `bot` and `section` of declared bots' requests for wanted URLs.
    """

    rules: UrlRules
    hosts: list[str]
    urls: pl.DataFrame
    targets: pl.DataFrame
    referrers: pl.DataFrame
    locations: pl.DataFrame
    outsiders: pl.Series
    params: pl.DataFrame
    unseen: list[str]
    crawlers: pl.DataFrame


def merged(names: pl.DataFrame) -> pl.DataFrame:
    """Blocks' names, each once."""
    flags = pl.col("served", "html", "file", "www").any()
    names = names.group_by("hash").agg(pl.col("role", "host", "text").first(), flags)
    return names.with_columns(pl.col("host", "text") + "")  # copies, so that the blocks' can be freed


def build_index(
    names: pl.DataFrame, rules: UrlRules, given: Sequence[str], known: pl.Series, home: str | None = None
) -> UrlIndex:
    """`known` are the keys of supplied pages. `home` is a referring host that was found to be the site."""
    targets = names.filter(role="target")
    referrers, locations = (_split(names.filter(role=role)) for role in ("referrer", "location"))
    referrers = referrers.with_columns(search=pl.col("host").str.contains(hosts.SEARCH_ENGINE))
    followed = referrers.filter(~pl.col("search"), "web")
    spellings = _identified(pl.concat([targets["text"], followed["text"], locations["text"]]).unique(), rules)
    targets, followed, locations = (
        frame.join(spellings, on="text", how="left").with_columns(host=pl.coalesce("moved", "host"))
        for frame in (targets, followed, locations)
    )
    known = known.str.extract("/.*", 0)

    foreign = [] if given else hosts.strangers(targets.filter("served"), referrers["host"])
    targets = targets.with_columns(foreign=pl.col("host").is_in(foreign))
    wanted = targets.filter(pl.col("path").is_not_null(), ~pl.col("foreign"))
    served = wanted.filter("served") if wanted["served"].any() else wanted
    own = hosts.own_hosts(served, followed.drop_nulls("path"), known, [home] if home else given)
    wanted = wanted.with_columns(pl.col("host").replace(own))
    followed, locations = (_at_home(frame, own) for frame in (followed, locations))
    seen = pl.concat([served["path"], followed["path"], known])
    www = sorted(wanted.filter("www", pl.col("host") != "")["host"].unique())
    rules = dataclasses.replace(rules, mobile=_mobile_prefixes(seen.unique()), www=tuple(www))
    wanted, followed, locations = (_keyed(frame, rules) for frame in (wanted, followed, locations))
    urls = _url_table(wanted, followed, locations, known)

    def with_ids(frame: pl.DataFrame, name: str) -> pl.DataFrame:
        return frame.join(urls.select("key").with_row_index(name), on="key").select("hash", name)

    outside = pl.when(~pl.col("host").is_in(list(own))).then("host")
    outsiders = pl.concat(
        [pl.Series([""]), referrers.select(outside).to_series().drop_nulls().unique().sort()]
    )
    referrers = referrers.join(outsiders.to_frame("host").with_row_index("outside"), on="host", how="left")
    crawlers = names.filter(role="crawler")
    crawlers = crawlers.select("hash", bot="host", url=_identified(crawlers["text"], rules)["url"])
    return UrlIndex(
        rules=rules,
        hosts=sorted(set(own.values()) - {""} or filter(hosts.is_name, own)),
        urls=urls,
        targets=targets.select("hash", "foreign")
        .join(with_ids(wanted, "page"), on="hash", how="left")
        .fill_null(0),
        referrers=referrers.select("hash", "outside", "search")
        .join(with_ids(followed, "referrer"), on="hash", how="left")
        .fill_null(0),
        locations=with_ids(locations, "location"),
        outsiders=outsiders,
        params=_dropped_params(wanted),
        unseen=sorted(set(given) - {*targets["host"].unique(), *referrers["host"].unique()}),
        crawlers=crawlers.drop_nulls().select("hash", "bot", section=section(pl.col("url"))),
    )


def _split(urls: pl.DataFrame) -> pl.DataFrame:
    """Absolute or relative URLs as `host` and `text`. `web` is false for an app's or a file's."""
    text = hosts.unwrapped(urls["text"])
    start = text.str.extract(r"^(?:(?:[A-Za-z][\w+.-]*:)?//|[\w-]+\.)[^/?#]*", 0).fill_null("")
    host = once_each(
        start, lambda each: pl.Series((plain_host(one.lstrip("/")) for one in each), dtype=pl.String)
    )
    rest = text.str.strip_prefix(start)
    urls = urls.with_columns(
        host=pl.when(start == "").then("host").otherwise(host),
        text=pl.when(rest.str.starts_with("/")).then(rest).otherwise("/" + rest),
        web=~start.str.contains("://", literal=True) | start.str.contains("(?i)^https?:"),
    )
    return urls.filter((start != "") | rest.str.starts_with("/").fill_null(False))


def _identified(texts: pl.Series, rules: UrlRules) -> pl.DataFrame:
    """Each text's `path` (its key without a host) and `url`. `moved` is a host that a rewrite gave it."""
    # In a request line, "//a/b" is a path.
    paths = texts.str.replace("^//+", "/")
    if not rules.has_patterns:  # parameters with no values then change nothing
        paths = paths.str.replace(r"\?(?:[A-Za-z_]+=&)*[A-Za-z_]+=$", "")
    distinct_paths, which = distinct(paths.to_frame())
    paths, found = distinct_paths.to_series(), [pl.DataFrame(schema={"key": pl.String, "url": pl.String})]
    for start in range(0, len(paths), _BATCH):
        pages = list(map(rules.identify, paths.slice(start, _BATCH).to_list()))
        columns = [page and page.key for page in pages], [page and page.url for page in pages]
        found.append(pl.DataFrame(columns, found[0].schema, orient="col"))
    keys, urls = pl.concat(found)[which]
    moved = keys.str.extract("^[^/]+", 0)
    return pl.DataFrame(
        {"text": texts, "path": keys.str.strip_prefix(moved.fill_null("")), "url": urls, "moved": moved}
    )


def _at_home(urls: pl.DataFrame, own: Mapping[str, str]) -> pl.DataFrame:
    return urls.with_columns(pl.col("host").replace_strict(own, default=None)).drop_nulls(["host", "path"])


def _mobile_prefixes(paths: pl.Series) -> tuple[str, ...]:
    """Prefixes under which the site repeats itself: some pages are twins, and most folders are."""
    found = []
    for prefix in MOBILE_PREFIXES:
        under = paths.str.starts_with(f"{prefix}/")
        if not under.any():
            continue
        inner, outer = paths.filter(under).str.strip_prefix(prefix), paths.filter(~under)
        top, tops = (side.str.extract("^/[^/?]*", 0) for side in (inner, outer))
        if inner.is_in(outer.implode()).any() and 2 * top.is_in(tops.implode()).sum() >= len(top):
            found.append(prefix)
    return tuple(found)


def _keyed(urls: pl.DataFrame, rules: UrlRules) -> pl.DataFrame:
    path = urls["path"]
    if rules.mobile:
        path = pl.Series(map(rules.desktop, path.to_list()), dtype=pl.String)
    return urls.with_columns(key=pl.col("host") + path, mobile=pl.col("path") != path)


def _url_table(
    targets: pl.DataFrame, referrers: pl.DataFrame, locations: pl.DataFrame, known: pl.Series
) -> pl.DataFrame:
    columns = ("key", "url", "path", "mobile", "served", "html", "file", "role")
    urls = pl.concat(frame.select(columns) for frame in (targets, referrers, locations))
    # The spelling to show is one that worked, is not the mobile one, and is short.
    rank = (~pl.col("served")) * (1 << 30) + pl.col("mobile") * (1 << 20) + pl.col("url").str.len_bytes()
    urls = (
        urls.with_columns(
            rank=rank, requested=pl.col("role") == "target", refers=pl.col("role") == "referrer"
        )
        .sort("key", "rank", "url")
        .with_columns(supplied=pl.col("path").is_in(known.implode()))
        .group_by("key", maintain_order=True)
        .agg(pl.col("url").first(), pl.col("served", "html", "file", "requested", "refers", "supplied").any())
    )
    certain = pl.col("html") | pl.col("supplied")
    urls = urls.with_columns(
        certain=certain,
        file=~certain & (pl.col("file") | ~pl.col("served") & files_by_name(urls["url"])),
        probe=~pl.col("supplied")
        & (
            pl.col("url").str.contains(_SECRET_FILES)
            | pl.col("url").str.contains(_WEAK_SPOTS) & ~pl.col("served")
        ),
    )
    nowhere = urls.clear(1).with_columns(pl.col(pl.Boolean).fill_null(False), pl.col(pl.String).fill_null(""))
    return path_patterns(pl.concat([nowhere, urls]).rechunk())


def _dropped_params(targets: pl.DataFrame) -> pl.DataFrame:
    """Only what looks like a name is reported: a bare "?token" is a value."""

    def names(column: str) -> pl.Expr:
        return (
            pl.col(column)
            .str.extract_all(r"[?&][A-Za-z_][\w.\[\]-]{0,30}=")
            .list.eval(pl.element().str.strip_chars("?&="))
        )

    queried = targets.filter(pl.col("text").str.contains("=", literal=True))
    return (
        queried.select("hash", name=names("text").list.set_difference(names("url")))
        .explode("name")
        .drop_nulls()
    )
