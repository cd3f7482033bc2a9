"""What is not a page: by type where that is logged, by name, and by how its path pattern behaves."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.frames import number, once_each, patched
from pagekin.logs.parse.times import SECOND
from pagekin.logs.rows import Kind, Trait, has, was_shown
from pagekin.urls.conventions import ASSET_SUFFIXES, IMAGE_SUFFIXES

_MACHINE_FILES = (
    r"(?:robots|ads|app-ads|security|humans|llms|llms-full)\.txt|(?:xmlrpc|wp-cron|admin-ajax)\.php"
    r"|objects\.inv"
)
_MACHINE_PATHS = (
    r"\.well-known/|cdn-cgi/|wp-json/|_next/|_nuxt/|_vercel/|_ipx/|socket\.io/|apple-app-site"
    r"|(?:healthz|healthcheck|readyz|livez|feed|rss|comments/feed)/?(?:[?#]|$)"
)
_FILE = (
    rf"(?i)^[^?#]*(?:\.(?:{ASSET_SUFFIXES})|/(?:{_MACHINE_FILES}))(?:[?#;]|$)|^/+(?:{_MACHINE_PATHS})"
    # What AMP's frames and lists, Next.js's prefetches and WooCommerce's scripts add to their requests.
    r"|[?&](?:__amp_source_origin|parentOrigin|_rsc|wc-ajax)="
)
_WIKI_PAGE = r"^/wiki/[^/?#]+(?:[?#]|$)"  # such as /wiki/Node.js and /wiki/File:Map.png
# A browser fetches these to show a page. A download says nothing about who fetched it.
EMBEDDED = rf"(?i)\.(?:{IMAGE_SUFFIXES}|css|m?js|woff2?|ttf|json)(?:[?#;]|$)|^/_(?:next|nuxt|ipx)/"
ICON = r"(?i)/(?:favicon|apple-touch-icon|android-chrome|mstile)|manifest"
ROBOTS = r"^/(?:robots\.txt|sitemap[^/]*\.xml)"
# Browsers and their extensions ask for these by themselves.
AUTOMATIC = (
    r"(?i)^/(?:\.well-known/|apple-app-site)|^[^?]*(?:/(?:favicon|apple-touch-icon|android-chrome|mstile)[^/?]*"
    r"|/(?:browserconfig\.xml|manifest\.json|sw\.js|service-worker\.js|crossdomain\.xml|sitemap[^/?]*\.xml)"
    r"|/(?:robots|ads|app-ads|security|humans|llms)\.txt|\.(?:map|ico|webmanifest))(?:\?|$)"
)
_HEX = "/[0-9a-f-]{16,}"  # a hash or a UUID
_PAGE_TYPES = r"(?i)^(?:text/html|application/xhtml)"
_FILE_TYPES = (
    r"(?i)^(?:(?:image|audio|video|font|application)/"
    r"|text/(?:css|javascript|xml|csv|event|calendar|x-component))"
)

# A pattern is an asset's when its URLs are hardly ever referrers and most requests for them come in bursts.
# These are judgements, checked on the benchmarks' shop log, whose images have no suffix.
MAX_REFERRING = 0.05
MIN_BURST_SHARE = 0.6
MIN_BURST_REQUESTS = 8
_VISITOR_CAP = 50  # no one visitor's requests count for more than this


def files_by_name(urls: pl.Series, known: Sequence[str] = ()) -> pl.Series:
    """Which URLs are files by their suffix or place. `known` paths are pages whatever they look like."""
    files = urls.str.contains(_FILE)
    files &= ~urls.str.contains(_WIKI_PAGE)
    return files & ~urls.str.extract("^[^?#]*", 0).is_in(known) if known else files


def files_by_type(requests: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Which requests the logged headers show to be for pages, and which for files."""
    html = typed = pl.repeat(False, len(requests), eager=True)
    if "type" in requests:
        # An error page is HTML whatever was asked for.
        good, kind = requests["status"].is_in([200, 206]), requests["type"]
        html = good & once_each(kind, lambda each: each.str.contains(_PAGE_TYPES)).fill_null(False)
        typed = good & once_each(kind, lambda each: each.str.contains(_FILE_TYPES)).fill_null(False) & ~html
    if "destination" in requests:
        # A service worker passes navigations on as "empty", and so does a page that loads the next by script.
        destination = requests["destination"]
        embedded = ~destination.is_in(["document", "empty", "frame", "-", ""]).fill_null(True)
        html, typed = html & ~embedded, typed | embedded
    return html, typed


def path_patterns(urls: pl.DataFrame) -> pl.DataFrame:
    """Add numbers for the `pattern` (the path with digits masked), `section` and `folder`, and `suspect`.

    Pages at the top of a site share a section, but each pattern there is a folder of its own.
    A URL is suspect if it might be an asset, since its pattern is hardly ever a referrer.
    """
    keys = urls["key"]
    paths = patched(keys, keys.str.contains("?", literal=True), lambda some: some.str.extract("^[^?]*", 0))
    sections, names = number(paths.str.extract("^[^/]*(?:/[^/]+/)?", 0))
    masked = patched(
        paths, paths.str.contains("/[0-9a-f-]{16}"), lambda some: some.str.replace_all(_HEX, "0")
    )
    masks = masked.to_frame().lazy().select(pl.all().str.replace_all("[0-9]+", "0"))
    patterns = number(masks.collect(engine="streaming").to_series())[0]
    folders = np.where(names.str.ends_with("/").to_numpy()[sections], sections, patterns + len(names))
    numbers = {"pattern": patterns, "folder": folders, "section": sections}
    urls = urls.with_columns(**{name: values.astype(np.uint32) for name, values in numbers.items()})
    quiet = {name: pl.col("refers").mean().over(name) <= MAX_REFERRING for name in ("pattern", "folder")}
    return urls.with_columns(suspect=quiet["pattern"] & ~pl.col("certain"), quiet_folder=quiet["folder"])


def count_bursts(rows: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each suspect pattern in a bucket: `requests`, and how many of them came in `bursts`."""
    rows = rows.select("visitor", "time", "page", "referrer", "kind", "status", "traits")
    shown = (pl.col("kind") == Kind.PAGE) & was_shown(pl.col("status"))
    pages = rows.filter(shown, ~has(Trait.COUNTED))
    pages = pages.with_columns(urls.select("pattern", "folder", "suspect")[pages["page"]])
    suspects = pages.filter("suspect")
    referred, blind = suspects.filter(pl.col("referrer") > 0), suspects.filter(~has(Trait.REFERRER_LOGGED))
    bursts = []
    if len(referred):
        at = _moments(referred, "referrer")
        files, others = _moments(rows.filter(kind=Kind.FILES), "referrer"), _moments(pages, "referrer")
        # Among the page's known assets, in the same second as another, or with another just after their page.
        burst = _near(at, files, 2, 5) > 0
        at = at[~burst]
        after_page = (_near(at, _moments(pages, "page"), 3, 0) > 0) & (_near(at, others, 1, 1) > 1)
        burst[~burst] = after_page | (_near(at, others, 0, 0) > 1)
        bursts.append(referred.filter(burst))
    if len(blind):
        # With no referrers: many of one pattern at once, just after something else.
        at = _moments(blind, "pattern")
        alike = _near(at, at, 3, 0)
        before = _near(_moments(blind, "kind"), _moments(pages, "kind"), 3, 0)
        bursts.append(blind.filter((_near(at, at, 1, 1) >= 4) & (before > alike)))
    counted = pl.concat(
        [suspects.with_columns(bursts=0, requests=1), *(b.with_columns(bursts=1, requests=0) for b in bursts)]
    )
    each = counted.group_by("visitor", "pattern", "folder").agg(pl.col("bursts", "requests").sum())
    capped = pl.col("requests").clip(upper_bound=_VISITOR_CAP)
    return each.group_by("pattern", "folder").agg(
        bursts=(pl.col("bursts") * capped // pl.col("requests")).sum(), requests=capped.sum()
    )


def _moments(rows: pl.DataFrame, column: str) -> NDArray[np.uint64]:
    """A number for each row. Those of one visitor and value of `column` are as far apart as their seconds."""
    group = (pl.col("visitor").cast(pl.UInt64) * (1 << 32) + pl.col(column)).hash() // 2
    return rows.select(group + (pl.col("time") // SECOND).cast(pl.UInt64)).to_series().to_numpy()


def _near(at: NDArray[np.uint64], among: NDArray[np.uint64], before: int, after: int) -> NDArray[np.intp]:
    among, order = np.sort(among), np.argsort(at)
    counts = np.empty(len(at), np.intp)
    counts[order] = np.searchsorted(among, at[order] + after, "right") - np.searchsorted(
        among, at[order] - before
    )
    return counts


def find_assets(urls: pl.DataFrame, bursts: pl.DataFrame) -> pl.Series:
    """Which urls are assets. A whole folder may be, which takes in its hot-linked and odd URLs."""

    def bursting(level: str) -> pl.Expr:
        sums = bursts.group_by(level).agg(pl.col("bursts", "requests").sum())
        enough = pl.col("bursts") >= pl.max_horizontal(
            MIN_BURST_REQUESTS, MIN_BURST_SHARE * pl.col("requests")
        )
        return pl.col(level).is_in(sums.filter(enough)[level].implode())

    behaves = pl.col("suspect") & (bursting("pattern") | pl.col("quiet_folder") & bursting("folder"))
    return urls.select(pl.col("file") | behaves).to_series()
