"""What a request is reduced to, once it has been read."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.urls.conventions import SCRIPT_PARAMS
from pagekin.urls.identity import UrlRules


class Kind:
    """What a row is. Requests that are none of these are only counted."""

    PAGE = 0  # a GET of what may be a page, whatever the answer
    FILES = 1  # the visitor fetched assets for `referrer` in this second
    ICON = 2  # or only an icon, which browsers ask for wherever the assets are
    MISSING_FILE = 3  # an asset was refused
    ROBOTS = 4  # robots.txt or a sitemap
    POST = 5  # a form was sent


class Trait:
    """The bits of a row's `traits`."""

    BROWSER = 1
    TEXT_ONLY = 2
    AGENT_LOGGED = 4
    REFERRER_LOGGED = 8
    EDGE = 16  # the address is a CDN's
    PRIVATE = 32
    COUNTED = 64  # an analytics tool has already judged this to be a person's view
    SEARCH = 128  # and said that it came from a search engine


# URLs are hashes into the block's `names`; 0 is none. `spelling` tells apart URLs that differ in their query.
_HASHES = ("visitor", "address", "agent", "target", "referrer", "location", "spelling")
ROW: dict[str, type[pl.DataType]] = dict.fromkeys(_HASHES, pl.UInt64)
ROW |= {"time": pl.Int64, "line": pl.UInt32, "network": pl.UInt32}
ROW |= {"status": pl.UInt16, "kind": pl.UInt8, "traits": pl.UInt8}
# The flags say whether any request for the URL was answered so. `www`: served under that prefix.
NAMES: dict[str, pl.DataType | type[pl.DataType]] = {
    "hash": pl.UInt64,
    "role": pl.Enum(["target", "referrer", "location", "crawler", "asset folder"]),
    "host": pl.String,
    "text": pl.String,
    "served": pl.Boolean,
    "html": pl.Boolean,
    "file": pl.Boolean,
    "www": pl.Boolean,
}


@dataclass(frozen=True)
class Filters:
    """What is wanted of a block. `seed` keys the hashes, and is never stored."""

    rules: UrlRules
    hosts: tuple[str, ...]
    period: tuple[int, int]
    keep_bots: bool
    known_files: tuple[str, ...]  # supplied pages whose paths look like files'
    seed: int

    @property
    def unneeded_values(self) -> str | None:
        """Finds the values of query parameters that name no page. None if the user's patterns need them."""
        if self.rules.has_patterns:
            return None
        kept = "|".join(map(pl.escape_regex, sorted(self.rules.kept_params | SCRIPT_PARAMS)))
        return rf"([?&](?:amp;)?(?i:{kept})=[^&]*)|([?&][A-Za-z0-9_.\[\]-]+=)[^&]*"


def was_shown(status: pl.Expr) -> pl.Expr:
    """A page came, or the browser was told that its copy is good."""
    return (status == 200) | (status == 304) | (status == 203)


def section(path: pl.Expr) -> pl.Expr:
    """The top folder of a path, or "/" for a page that is in none."""
    return path.str.extract("^/[^/?#;]{1,80}/", 0).fill_null("/")


def asset_folder(url: pl.Expr) -> pl.Expr:
    """A URL's folder, cut to three levels, below which uploads and hashed names make too many."""
    return url.str.extract("^/(?:[^/?#]+/){0,3}", 0)


def has(trait: int) -> pl.Expr:
    return pl.col("traits") & trait > 0


def run_starts(values: pl.Series) -> Ints:
    """The rows at which each run of equal values starts."""
    return values.ne_missing(values.shift()).arg_true().to_numpy().astype(np.intp)
