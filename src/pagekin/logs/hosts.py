"""Which hosts are the site's own. Most logs do not say, but their referrers do."""

from collections.abc import Sequence

import polars as pl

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
_MIN_SHARED = 0.3  # of a host's referring paths, the share that must be paths of the site
_MIN_PATHS = 5  # or a tenth of the best host's; a stranger may share /about and /blog
_MIN_TRAFFIC = 0.02


def unwrapped(referrers: pl.Series) -> pl.Series:
    """Referrers as the pages that the visitor saw. Null for an AMP cache that does not say which."""
    referrers = referrers.str.replace(_AMP_CACHE, "https://")
    return referrers.set(
        referrers.str.contains(r"^https://[^/]+\.(?:ampproject\.org|bing-amp\.com)(?:/|$)"), None
    )


def own_referrers(targets: pl.DataFrame, referrers: pl.DataFrame, given: Sequence[str]) -> dict[str, str]:
    """For each referring host that is the site, the name under which the log knows it ("" for none).

    Both frames have `host` and `path`, a key without its host.
    """
    logged = set(targets["host"]) - {""}
    own = {host: host for host in logged} | {
        host: "" if not logged else host for host in given if host not in logged
    }
    if given:
        return own
    deep = (
        referrers.filter(pl.col("path") != "/", ~pl.col("host").is_in([*own, ""]))
        .select("host", "path")
        .unique()
    )
    sizes = deep.group_by("host").len("size")
    shared = deep.join(targets.select("path", site="host").unique(), on="path").group_by("host", "site").len()
    best = (
        shared.sort("len", "site", descending=[True, False])
        .unique("host", keep="first")
        .join(sizes, on="host")
    )
    settled = referrers.filter(pl.col("path") != "/", pl.col("host").is_in(list(own)))["path"].n_unique()
    most = max([settled, *best["len"]])
    likely = best.filter(
        pl.col("len") >= _MIN_SHARED * pl.col("size"),
        (pl.col("len") == most) | (pl.col("len") >= max(_MIN_PATHS, most / 10)),
    )
    # Where the log's own name is in referrers too, another host with the same paths is a mirror or a sibling.
    named = set(referrers["host"]) & logged
    return own | {host: site for host, site in likely.select("host", "site").rows() if site not in named}


def home_referrer(rows: pl.DataFrame) -> pl.Series:
    """Outside hosts that are named right after the visitor saw the home page, once for each time.

    This finds the site's name when only its home page is ever a referrer. `rows` are page
    requests in order, with `home` and `outside`.
    """
    follows = (pl.col("visitor") == pl.col("visitor").shift()) & pl.col("home").shift() & ~pl.col("home")
    return rows.filter(follows, pl.col("outside") > 0, pl.col("outside") != pl.col("outside").shift())[
        "outside"
    ]


def strangers(targets: pl.DataFrame, referring: pl.Series) -> list[str]:
    """Hosts that a hostless log names only in a few requests, as when the server is tried as a proxy."""
    sizes = dict(targets.group_by("host").len().rows())
    few = _MIN_TRAFFIC * sizes.get("", 0)
    return sorted({host for host, size in sizes.items() if host and size < few} - set(referring))
