"""Which hosts are the site's own. Most logs do not say, but their referrers do."""

import re
from collections.abc import Sequence

import polars as pl

from pagekin._utils.frames import patched

SEARCH_ENGINE = (
    r"^(?:(?:encrypted\.)?google(?:\.[a-z]{2,3}){1,2}|com\.google\.android\.googlequicksearchbox|(?:cn\.)?bing\.com"
    r"|(?:[a-z]+\.)?search\.(?:yahoo|naver|seznam|brave|aol|daum)\.[a-z.]+|(?:[a-z]+\.)?duckduckgo\.com"
    r"|(?:m\.)?(?:baidu|sogou|so)\.com|yandex(?:\.[a-z]{2,3}){1,2}|ya\.ru"
    r"|(?:ecosia|qwant|startpage|kagi|mojeek|ask)\.(?:org|com))$"
)
# An AMP cache serves the site's page under its own name.
_AMP_CACHE = (
    r"^https://(?:[^/]+\.(?:ampproject\.org|bing-amp\.com)/[a-z]{1,2}|(?:www\.)?google\.[a-z.]+/amp)/(?:s/)?"
)
# Judgements. A referrer's page may have been cached, or viewed before the log starts.
_MIN_SHARED = 0.3  # of a host's referring paths, the share that must be paths of the site
_MIN_PATHS = 5  # or a tenth of the best host's; a stranger may share /about and /blog
_MIN_TRAFFIC = 0.02  # of a hostless log's URLs, the share that makes a named host one of the site's


def is_name(host: str) -> bool:
    """False for an address or a placeholder, which say nothing about the site."""
    return not re.fullmatch(r"[0-9.]*|.*[:%].*|[_-]|localhost", host)


def has_www(authorities: pl.Series) -> pl.Series:
    return authorities.str.contains(r"(?i)^(?:https?://)?www\.")


def unwrapped(referrers: pl.Series) -> pl.Series:
    """Referrers as the pages that the visitor saw. Null for an AMP cache that does not say which."""

    def inner(cached: pl.Series) -> pl.Series:
        urls = cached.str.replace(_AMP_CACHE, "https://")
        return urls.set(urls.str.contains(r"^https://[^/]+\.(?:ampproject\.org|bing-amp\.com)(?:/|$)"), None)

    return patched(referrers, referrers.str.contains("amp[/.p]"), inner)


def own_hosts(
    served: pl.DataFrame, referrers: pl.DataFrame, known: pl.Series, given: Sequence[str]
) -> dict[str, str]:
    """For each host that is the site, "" included, the host that its keys should have.

    Both frames have `host` and `path_id`, which is 0 for the home page. `known` are supplied pages' path ids.
    """
    logged = sorted(set(served["host"].unique()) - {""})
    own = {host: host for host in logged}
    own |= {host: host if logged else "" for host in given}
    # A name that the referrers never use is a slip, and must not make the site's own into strangers.
    if not referrers["host"].is_in(given).any():
        pages = served.select("path_id", site="host")
        if not logged:
            pages = pl.concat([pages, known.to_frame("path_id").with_columns(site=pl.lit(""))])
        for host, site, paths in _lookalikes(pages.unique(), referrers, logged):
            if site and own[site] == site and paths >= _MIN_PATHS and not given:
                own[site] = host  # the log has a backend's name, and people see this one
            own[host] = own.get(site, "")
    # What names no host belongs to the one host that the logs name, if there is only one.
    only = own[logged[0]] if len(logged) == 1 else ""
    return {host: site or only for host, site in (own | {"": ""}).items()}


def _lookalikes(
    pages: pl.DataFrame, referrers: pl.DataFrame, logged: list[str]
) -> list[tuple[str, str, int]]:
    """Referring hosts whose paths are a site's: host, site and how many paths, most first."""
    deep = referrers.filter(pl.col("path_id") != 0).select("host", "path_id").unique()
    settled = pl.col("host").is_in([*logged, ""])
    others = deep.filter(~settled).with_columns(size=pl.len().over("host"))
    shared = others.join(pages, on="path_id").group_by("host", "site", "size").len()
    best = shared.sort("len", "site", "host", descending=[True, False, False])
    best = best.unique("host", keep="first", maintain_order=True)
    most = max([deep.filter(settled)["path_id"].n_unique(), *best["len"]])
    likely = best.filter(
        pl.col("len") >= _MIN_SHARED * pl.col("size"),
        (pl.col("len") == most) | (pl.col("len") >= max(_MIN_PATHS, most / 10)),
        # Where the log's own name is in referrers too, a host with the same paths is a mirror.
        ~pl.col("site").is_in(sorted(set(referrers["host"].unique()) & set(logged))),
    )
    return likely.select("host", "site", "len").rows()


def home_referrer(rows: pl.DataFrame) -> pl.Series:
    """Outside hosts that are named right after the visitor saw the home page, once for each time.

    This finds the site's name when only its home page is ever a referrer. `rows` are page
    requests in order, with `home` and `outside`.
    """
    follows = (pl.col("visitor") == pl.col("visitor").shift()) & pl.col("home").shift() & ~pl.col("home")
    return rows.filter(follows, pl.col("outside") > 0, pl.col("outside") != pl.col("outside").shift())[
        "outside"
    ]


def strangers(served: pl.Series, referring: set[str]) -> list[str]:
    """Hosts that a hostless log names only in a few requests, as when the server is tried as a proxy."""
    sizes = dict(served.value_counts().rows())
    few = _MIN_TRAFFIC * sizes.get("", 0)
    return sorted({host for host, size in sizes.items() if host and size < few} - referring)
