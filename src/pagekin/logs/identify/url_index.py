"""Every distinct URL in the logs is identified once, here, and given a number: its URL id."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin._utils.frames import distinct, number, once_each, patched, positions
from pagekin._utils.parallel import LOCAL
from pagekin.logs.identify import hosts
from pagekin.logs.identify.assets import files_by_name, path_patterns
from pagekin.logs.rows import section
from pagekin.urls.identity import UrlRules, plain_host
from pagekin.urls.resolve import identified

MOBILE_PREFIXES = ("/m", "/mobile", "/amp")
_PART_ROWS = 100_000  # enough that the fixed cost of each call to Polars is lost in its work
_TARGET, _REFERRER = (pl.col("role") == role for role in ("target", "referrer"))
_FLAGS = ("served", "html", "file", "www")
_NO_VALUES = r"\?(?:[A-Za-z_]+=&)*[A-Za-z_]+=$"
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
        asset_folders: Folders from which files, known as such by their names, were served.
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
    asset_folders: pl.Series


def merged(names: pl.DataFrame) -> pl.DataFrame:
    """Blocks' names, each once."""
    which, hashes = number(names["hash"])
    once = names[_a_row_of_each(which, len(hashes))].with_columns(
        _any(names.select(_FLAGS), which, len(hashes))
    )
    return once.with_columns(pl.col("host", "text") + "")  # copies, so that the blocks' can be freed


def build_index(
    names: pl.DataFrame, rules: UrlRules, given: Sequence[str], known: pl.Series, home: str | None = None
) -> UrlIndex:
    """Identify the merged `names`.

    Args:
        given: The user's hosts.
        known: The keys of supplied pages.
        home: A referring host that was found to be the site.
    """
    urls, referrers = _web_urls(names)
    referring, logged = _hosts_of(referrers), _hosts_of(urls.select("host", "role").filter(_TARGET))
    urls = urls.drop("host").hstack(_identified(urls, rules))

    foreign = [] if given else hosts.strangers(urls["host"].filter(urls["served"]), referring)
    urls = urls.with_columns(foreign=_TARGET & pl.col("host").is_in(foreign))
    asked = urls.select(pl.col("hash", "foreign").filter(_TARGET))
    urls = urls.filter(pl.col("path").is_not_null(), ~pl.col("foreign"))
    params = _dropped_params(urls.filter(_TARGET, pl.col("text").str.contains("=", literal=True)))
    urls = urls.drop("text")
    urls, own, mobile = _on_site(urls, known, [home] if home else given)
    table, ids = _url_table(urls, mobile)
    numbered = urls.select("hash", "role", id=ids)

    def with_ids(hashes: pl.DataFrame, role: str, name: str) -> pl.DataFrame:
        found = numbered.filter(role=role).select("hash", pl.col("id").alias(name))
        return hashes.join(found, on="hash", how="left").fill_null(0)

    outsiders = pl.Series(["", *sorted(referring - own.keys())])
    outside = positions(referrers["host"], outsiders).clip(0).astype(np.uint32)
    crawlers = names.filter(role="crawler")
    crawlers = crawlers.select("hash", bot="host", url=_identified(crawlers, rules)["url"]).drop_nulls()
    return UrlIndex(
        rules=dataclasses.replace(
            rules, mobile=mobile, www=tuple(sorted(_hosts_of(urls.filter("www")) - {""}))
        ),
        hosts=sorted(set(own.values()) - {""} or filter(hosts.is_name, own)),
        urls=table,
        targets=with_ids(asked, "target", "page"),
        referrers=with_ids(referrers.select("hash", "search", outside=outside), "referrer", "referrer"),
        locations=numbered.filter(role="location").select("hash", location="id"),
        outsiders=outsiders,
        params=params,
        unseen=sorted(set(given) - logged - referring),
        crawlers=crawlers.select("hash", "bot", section=section(pl.col("url"))),
        asset_folders=names.filter(role="asset folder")["text"],
    )


def _web_urls(names: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The names that may be the site's pages; and each referrer's `hash`, `host` and `search`."""
    referrers, locations = (_in_parts(_split, names.filter(role=role)) for role in ("referrer", "location"))
    search = once_each(referrers["host"], lambda each: each.str.contains(hosts.SEARCH_ENGINE))
    kinds = (names.filter(_TARGET), referrers.filter(~search, "web"), locations)
    urls = pl.concat(one.select(names.columns) for one in kinds)
    return urls, referrers.select("hash", "host", search=search)


def _on_site(
    urls: pl.DataFrame, known: pl.Series, given: Sequence[str]
) -> tuple[pl.DataFrame, dict[str, str], tuple[str, ...]]:
    """The site's URLs, with `supplied` and under its own host names; `own_hosts`; and its mobile prefixes."""
    # Paths are compared as numbers, which is several times as fast. The home page's is 0.
    known = known.str.extract("/.*", 0).drop_nulls()
    ids, paths = number(pl.concat([pl.Series(["/"]), known, urls["path"]]))
    supplied, logged = np.split(ids[1:], [len(known)])
    urls = urls.with_columns(path_id=logged, supplied=np.isin(logged, supplied))
    served = pl.col("served") if urls["served"].any() else _TARGET

    def places(which: pl.Expr) -> pl.DataFrame:
        return urls.select(pl.col("host", "path_id").filter(which))

    own = hosts.own_hosts(places(served), places(_REFERRER), pl.Series(supplied), given)
    urls = urls.filter(_TARGET | pl.col("host").is_in(list(own)))
    urls = urls.with_columns(once_each(urls["host"], lambda each: each.replace(own)))
    seen = np.bincount(np.append(places(served | _REFERRER)["path_id"], supplied), minlength=len(paths)) > 0
    return urls, own, _mobile_prefixes(paths.filter(seen))


def _in_parts(change: Callable[[pl.DataFrame], pl.DataFrame], urls: pl.DataFrame) -> pl.DataFrame:
    """`change(urls)` on all cores, with only a part's intermediate texts in memory on each."""
    return pl.concat(LOCAL.map(change, urls.iter_slices(_PART_ROWS) if len(urls) else [urls]), rechunk=True)


def _hosts_of(urls: pl.DataFrame) -> set[str]:
    return set(number(urls["host"])[1])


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
        text=patched(rest, ~rest.str.starts_with("/"), lambda some: "/" + some),
        web=once_each(start, lambda each: ~each.str.contains("://") | each.str.contains("(?i)^https?:")),
    )
    return urls.filter((start != "") | rest.str.starts_with("/").fill_null(False))


def _identified(urls: pl.DataFrame, rules: UrlRules) -> pl.DataFrame:
    """For each `host` and `text`: `path` (its key without a host), `url`, and `host` after any rewrite."""
    which, paths = number(urls["text"])
    # In a request line, "//a/b" is a path.
    paths = patched(paths, paths.str.starts_with("//"), lambda some: some.str.replace("^/+", "/"))
    if not rules.has_patterns:  # parameters with no values then change nothing
        paths = patched(paths, paths.str.ends_with("="), lambda some: some.str.replace(_NO_VALUES, ""))
    keys, spellings = _in_parts(lambda some: identified(some[:, 0], rules), paths.to_frame()).select(
        "key", "url"
    )
    if not rules.rewrites:
        return pl.DataFrame({"path": keys, "url": spellings})[which].with_columns(urls["host"])
    moved = keys.str.extract("^[^/]+", 0)
    found = pl.DataFrame(
        {"path": keys.str.strip_prefix(moved.fill_null("")), "url": spellings, "host": moved}
    )
    return found[which].with_columns(pl.col("host").fill_null(urls["host"]))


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


def _url_table(urls: pl.DataFrame, mobile: Sequence[str]) -> tuple[pl.DataFrame, Ints]:
    """`UrlIndex.urls`, and the URL id of each of `urls`."""
    path = urls["path"]
    if mobile:  # as `UrlRules.desktop` does
        path = path.str.replace(rf"^(?:{'|'.join(mobile)})(?:/|$|(\?))", "/$1")
    pairs, which = distinct(urls.select("host", path=path))
    unsorted = (pairs["host"] + pairs["path"]).to_frame("key").with_row_index()
    # The streaming engine sorts texts four times as fast as `arg_sort`.
    order, keys = unsorted.lazy().sort("key").collect(engine="streaming").rechunk()
    ids = np.empty(len(keys), np.uint32)
    ids[order.to_numpy()] = np.arange(len(keys))
    ids = ids[which]

    # The spelling to show is one that worked, is not the mobile one, and is short.
    spelling = urls["url"][_a_row_of_each(ids, len(keys))]
    contested = np.isin(ids, ids[(spelling.gather(ids) != urls["url"]).to_numpy()])
    rivals = urls.select("url", "served", id=ids, mobile=path != urls["path"]).filter(contested)
    rivals = rivals.sort(~pl.col("served"), "mobile", pl.col("url").str.len_bytes(), "url")
    best = rivals.unique("id", keep="first")
    flags = urls.select("served", "html", "file", "supplied", requested=_TARGET, refers=_REFERRER)
    urls = pl.DataFrame({"key": keys, "url": spelling.scatter(best["id"], best["url"])})
    # Copied into their new order, the texts are much faster to search.
    urls = urls.with_columns(pl.col("key", "url") + "", *_any(flags, ids, len(keys)))
    certain = pl.col("html") | pl.col("supplied")
    unserved = ~urls["served"]
    named_files = patched(unserved, unserved, lambda _: files_by_name(urls["url"].filter(unserved)))
    weak = patched(unserved, unserved, lambda _: urls["url"].filter(unserved).str.contains(_WEAK_SPOTS))
    urls = urls.with_columns(
        certain=certain,
        file=~certain & (pl.col("file") | named_files),
        probe=~pl.col("supplied") & (pl.col("url").str.contains(_SECRET_FILES) | weak),
    )
    nowhere = urls.clear(1).with_columns(pl.col(pl.Boolean).fill_null(False), pl.col(pl.String).fill_null(""))
    return path_patterns(pl.concat([nowhere, urls], rechunk=True)), ids + 1


def _a_row_of_each(groups: Ints, count: int) -> Ints:
    rows = np.empty(count, np.uint32)
    rows[groups] = np.arange(len(groups), dtype=np.uint32)
    return rows


def _any(flags: pl.DataFrame, groups: Ints, count: int) -> list[pl.Series]:
    """For each column and group, whether any row is true."""
    return [pl.Series(one.name, np.bincount(groups[one.to_numpy()], minlength=count) > 0) for one in flags]


def _dropped_params(queried: pl.DataFrame) -> pl.DataFrame:
    """Only what looks like a name is reported: a bare "?token" is a value."""

    def names(column: str) -> pl.Expr:
        return (
            pl.col(column)
            .str.extract_all(r"[?&][A-Za-z_][\w.\[\]-]{0,30}=")
            .list.eval(pl.element().str.strip_chars("?&="))
        )

    return (
        queried.select("hash", name=names("text").list.set_difference(names("url")))
        .explode("name")
        .drop_nulls()
    )
