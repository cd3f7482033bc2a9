"""Which page a URL names, and what each page is called."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pagekin._utils.arrays import Array
from pagekin.io.serialize import stored
from pagekin.urls.identity import UrlRules, split_key

if TYPE_CHECKING:
    import polars as pl

    from pagekin.site.model import Site

_LOCAL = r"|localhost|127\.0\.0\.1"
MAX_DEPTH = 20  # folders of an unknown URL that are looked for


@stored("Texts", "data starts")
@dataclass(frozen=True)
class Texts:
    """Strings in one array of UTF-8, so that half a million of them load at once."""

    data: Array
    starts: Array

    @classmethod
    def of(cls, texts: "pl.Series") -> "Texts":
        texts = texts.fill_null("")
        ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
        return cls(np.frombuffer("".join(texts.to_list()).encode(), np.uint8), np.append(0, ends))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> str:
        return str(self.data.data[self.starts[row] : self.starts[row + 1]], "utf-8")


@stored("Catalogue", "rules hosts names keys named urls titles")
@dataclass(frozen=True)
class Catalogue:
    """A site's pages, as far as naming them goes.

    Attributes:
        hosts: The hosts in the keys, busiest first, and the `names` that the site is known by.
        keys: Every key that leads to a page, sorted, and `named`, that page.
        urls: Each page's URL, and its `titles`; empty unless it is offered.
    """

    rules: UrlRules
    hosts: tuple[str, ...]
    names: tuple[str, ...]
    keys: Texts
    named: Array
    urls: Texts
    titles: Texts

    @classmethod
    def of(cls, site: "Site") -> "Catalogue":
        import polars as pl

        pages, offered = site.pages.with_row_index("page"), pl.col("offered")
        names = pl.concat(
            [pages.select("key", "page"), site.aliases.select("key", pl.col("page").cast(pl.UInt32))]
        )
        names = names.unique("key", keep="first").sort("key")
        hosts = pages.group_by(host=pl.col("key").str.extract("^([^/]*)")).agg(pl.col("views").sum())
        return cls(
            rules=site.rules,
            hosts=tuple(hosts.sort("views", "host", descending=[True, False])["host"]),
            names=tuple(site.summary["hosts"]),
            keys=Texts.of(names["key"]),
            named=names["page"].to_numpy(),
            urls=Texts.of(pages.select(pl.when(offered).then("url")).to_series()),
            titles=Texts.of(pages.select(pl.when(offered).then("title")).to_series()),
        )

    def find(self, url: str) -> int | None:
        """The page that any spelling of a URL names."""
        for key in self._keys_for(url):
            at = bisect_left(self.keys, key)
            if at < len(self.keys) and self.keys[at] == key:
                return int(self.named[at])
        return None

    def nearby(self, url: str) -> Array:
        """The pages in the deepest folder of a URL that holds any."""
        for key in self._keys_for(url):
            parts = key.partition("?")[0].split("/")[:MAX_DEPTH]
            for depth in range(len(parts), 0, -1):
                # "0" is the character after "/".
                first, end = (bisect_left(self.keys, "/".join(parts[:depth]) + mark) for mark in "/0")
                if end > first:
                    return self.named[first:end]
        return self.named[:0]

    def _keys_for(self, url: str) -> list[str]:
        page = self.rules.identify(url)
        if page is None or not url.strip():
            return []
        host, path = split_key(page.key)
        # A referrer such as https://www.google.com/ is not the home page.
        if path == "/" and self.names and host not in self.names and not re.fullmatch(_LOCAL, host):
            return []
        # One site is also itself under another name, such as a preview's on localhost.
        anywhere = not host or len(set(self.hosts) - {""}) < 2
        return [known + path for known in self.hosts if anywhere or known in (host, "")]
