"""What a source holds, as far as links are concerned, and the quick way to read just that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.errors import PagekinError
from pagekin.pages.base_url import find_mount
from pagekin.pages.parse.batch import map_batches, parse_outlines
from pagekin.pages.robots import closed_by_robots
from pagekin.pages.sources.dispatch import Source, read_source, source_name
from pagekin.pages.sources.documents import HTML, MARKDOWN, Notes
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, compiled
from pagekin.urls.resolve import folder_url, identified, page_urls, resolved

_HOST = "^[^/]*"


@dataclass(frozen=True)
class Inventory:
    """A source's documents and other files, and where they are served.

    Attributes:
        documents: The rows of `outline_table`, sorted by `address` (the whole URL) and numbered as `page`.
            `base` is what links are resolved against. `key` and `url` are as `names` gives them.
        notes: What else the source holds.
        prefix: The path under which the documents are served, with a slash at each end.
        hosts: The site's host names.
    """

    documents: pl.DataFrame
    notes: Notes
    prefix: str
    hosts: frozenset[str]
    rules: UrlRules

    @classmethod
    def of(
        cls,
        outlines: pl.DataFrame,
        notes: Notes,
        rules: UrlRules,
        prefix: str | None,
        hosts: Iterable[str],
        is_built: bool = True,
    ) -> Self:
        documents = outlines.drop_nulls("url")
        address = page_urls(documents["url"], prefix)
        base = page_urls(resolved(documents["base"], address).fill_null(address), None)
        # Of several captures of one URL, the fullest page stands for it.
        documents = documents.with_columns(address=address, base=base)
        order = documents.select("address", "length", "title").with_row_index()
        order = order.sort("address", "length", "title", descending=[False, True, False], nulls_last=True)
        kept = order.unique("address", keep="first", maintain_order=True)["index"]
        documents = documents[kept].with_row_index("page")
        # Links among a generator's sources are not those that visitors get.
        if not is_built or documents["media"].eq(MARKDOWN).sum() > documents["media"].eq(HTML).sum():
            documents = documents.clear()
        path = page_urls(pl.Series(["/"]), prefix).str.replace("^[^/]*//[^/]*", "").item()
        whole = cls(documents, notes, folder_url(path) or "/", frozenset(hosts), rules)
        # People know the file guide/index.html as /guide/.
        known_as = (
            pl.when("is_file").then(pl.col("address").str.replace(r"/index\.html$", "/")).otherwise("address")
        )
        named = documents.drop("url").with_columns(whole.names(documents.select(known_as).to_series()))
        return cls(named, notes, whole.prefix, whole.hosts, rules)

    @cached_property
    def is_files(self) -> bool:
        """Whether the source lists every file, as a folder does, so that what it lacks does not exist."""
        return bool(self.documents["is_file"].all())

    @cached_property
    def has_several_hosts(self) -> bool:
        return self.documents["address"].str.extract(r"//(?:www\.)?([^/:]*)").drop_nulls().n_unique() > 1

    def closed(self) -> pl.Series:
        """Whether each document is closed to search engines. On a staging site all are, so none counts."""
        closed = closed_by_robots(self.documents["address"], self.notes.robots) | self.documents["noindex"]
        return closed & (not closed.filter(self.documents["length"] > 0).all())

    def files(self) -> pl.Series:
        """The URLs of what exists but is not a document: images, scripts, downloads and the like."""
        found = [url for url, status in self.notes.statuses.items() if status == 200]
        return page_urls(pl.Series(found, dtype=pl.String), self.prefix)

    def names(self, urls: pl.Series, rules: UrlRules | None = None) -> pl.DataFrame:
        """The `key` and `url` of URLs on the site, with a host only if it has several. Null if unwanted."""
        found = identified(urls, rules or self.rules)
        if not self.has_several_hosts:
            return found.select(pl.col("key").str.replace(_HOST, ""), "url")
        return found.select("key", url="https://" + pl.col("key").str.extract(_HOST, 0) + pl.col("url"))


def read_inventory(source: Source, settings: Settings, workers: Workers = LOCAL) -> Inventory:
    """Read a source for its links alone, which takes a fraction of the time that its text would."""
    for pattern in settings.elsewhere:
        compiled(pattern)  # a bad one is refused before the long part
    rules, notes, parts = UrlRules.of(settings), Notes(), []
    with progress.stage("Reading pages") as advance:
        for part in map_batches(parse_outlines, read_source(source, settings, notes), workers):
            parts.append(part)
            advance(len(part))
    if not parts:
        raise PagekinError(f"Found no pages in {source_name(source)}. Give the folder of the built site.")
    outlines = pl.concat(parts)
    unparsed = outlines.filter(
        pl.col("media") == HTML, pl.col("length").is_null(), pl.col("redirect").is_null()
    )
    for url in unparsed["url"].drop_nulls():
        notes.skip("nested too deeply", url)
    hrefs = outlines["hrefs"].explode().unique().cast(pl.String).append(outlines["canonical"]).drop_nulls()
    prefix, hosts = find_mount(outlines["url"].drop_nulls(), hrefs, bool(outlines["is_file"].all()), settings)
    return Inventory.of(outlines, notes, rules, prefix, hosts)
