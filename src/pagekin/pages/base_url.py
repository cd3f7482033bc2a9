"""Where supplied pages are served: their prefix and hosts, and so their keys and their links'."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from pagekin.pages.parameters import page_params
from pagekin.settings import Settings
from pagekin.urls.conventions import ORIGIN
from pagekin.urls.identity import UrlRules, plain_host
from pagekin.urls.prefixes import prefix_votes
from pagekin.urls.resolve import folder_url, identified, page_urls, resolved

_HOST = r"^[^/]*"
# Judgements: a site's own links name this share of its files, and a host with this many is its own.
LINKED_SHARE = 1 / 3
HOST_VOTES = 3


@dataclass(frozen=True)
class Locator:
    """Where the pages are served.

    Attributes:
        prefix: What goes before a file's path, as given or as the site's own links show.
        hosts: The site's host names.
        hostless: The pages have no host in their keys, so their links lose theirs too.
    """

    rules: UrlRules
    params: tuple[str, ...]
    prefix: str | None
    hosts: tuple[str, ...]
    hostless: bool

    @classmethod
    def learn(cls, pages: pl.DataFrame, links: pl.DataFrame, settings: Settings) -> Self:
        spelled = links["href"].unique().cast(pl.String)
        hrefs = pl.concat([spelled, pages["canonical"].drop_nulls()])
        prefix, hosts = find_mount(pages["url"], hrefs, pages["folder"].is_not_null().all(), settings)
        urls = page_urls(pages["url"], prefix)
        own = cls(UrlRules(), (), prefix, hosts, not urls.str.contains(ORIGIN).any())
        queried = links.select("href", row="source")
        with_query = spelled.filter(spelled.str.contains("?", literal=True)).cast(links["href"].dtype)
        queried = queried.filter(pl.col("href").is_in(with_query.implode())).cast({"href": pl.String})
        queried = queried.join(pages.select("row", base=urls), on="row")
        linked = resolved(queried["href"], queried["base"]).drop_nulls().unique()
        linked = linked.filter(own.keys(linked)["key"].is_not_null())
        params = page_params(pages.select("text", url=urls).filter(~pages["stub"]), linked)
        return replace(own, rules=UrlRules.of(settings, params), params=tuple(params))

    def locate(self, pages: pl.DataFrame) -> pl.DataFrame:
        """Add `key` (null if unwanted) and `address` (the whole URL), and give named pages their keys."""
        address = page_urls(pages["url"], self.prefix)
        # People know the file guide/index.html as /guide/.
        address = address.str.replace(r"/index\.html$", "/").zip_with(pages["folder"].is_not_null(), address)
        # A Markdown file's base is its own path, which moves with the prefix.
        base = page_urls(pages["base"], self.prefix).zip_with(pages["is_source"], pages["base"])
        base = page_urls(resolved(base, address).fill_null(address), None)
        pages = pages.with_columns(*self.keys(address), address=address, base=base)
        named = (
            self.keys(resolved(pages[name], base))["key"].alias(name)
            for name in ("canonical", "redirect", "up")
        )
        pages = pages.with_columns(named)
        others = pages.select("row", "base", "alternates").explode("alternates").drop_nulls()
        others = others.select(
            "row", alternates=self.keys(resolved(others["alternates"], others["base"]))["key"]
        )
        others = others.drop_nulls().group_by("row").agg(pl.col("alternates").unique().sort())
        pages = pages.drop("alternates").join(others, on="row", how="left", maintain_order="left")
        return pages.with_columns(pl.col("alternates").fill_null([]))

    def keys(self, urls: pl.Series) -> pl.DataFrame:
        """`key` and `url`, null for what is not on the site."""
        found = identified(urls, self.rules)
        key = pl.col("key").str.replace(_HOST, "") if self.hostless else pl.col("key")
        own = pl.col("key").str.extract(_HOST, 0).is_in(["", *self.hosts])
        return found.select(key=pl.when(own).then(key), url=pl.when(own).then("url"))


def find_mount(
    urls: pl.Series, hrefs: pl.Series, are_files: bool, settings: Settings
) -> tuple[str | None, tuple[str, ...]]:
    """The prefix and hosts under which pages are served: as the settings say, or else as their links show.

    Args:
        urls: The pages' URLs, as the source gives them.
        hrefs: Their distinct links and canonicals, as written.
        are_files: Only a folder's or an archive's files can be served somewhere else than they say.
    """
    prefix, hosts = settings.prefix, set(map(plain_host, settings.host))
    urls = page_urls(urls, prefix)
    named = set(map(plain_host, urls.str.extract(ORIGIN, 0).drop_nulls().unique().str.replace("^//", "")))
    if not named:
        found, linked_hosts = mount_point(urls, hrefs.filter(hrefs.str.contains("^(/|https?://)")))
        if found and not prefix and are_files:
            prefix = found
        if not found or found == prefix:
            hosts |= linked_hosts
    return prefix and folder_url(prefix), tuple(sorted(hosts or named))


def mount_point(urls: pl.Series, hrefs: pl.Series) -> tuple[str, set[str]]:
    """The prefix and hosts under which a folder's own links expect it to be served.

    Args:
        urls: The files' paths from the folder's root.
        hrefs: The absolute and root-relative links and canonicals in them.
    """
    files, targets = (identified(one, UrlRules())["key"].drop_nulls().unique() for one in (urls, hrefs))
    named = targets.filter(targets.str.contains("/.")).str.extract(_HOST, 0).alias("host").value_counts()
    votes, enough = pl.col("votes"), len(files.filter(files != "/")) * LINKED_SHARE
    # Links to an older copy of the site, or to its source, name only a few of its pages.
    sure = prefix_votes(targets, files).join(named, on="host", maintain_order="left")
    sure = sure.filter(2 * votes >= pl.col("count"), (pl.col("prefix") == "") | (votes >= max(2, enough)))
    if sure.is_empty():
        return "", set()
    prefix = sure["prefix"][0]
    return prefix, set(sure.filter(votes >= min(HOST_VOTES, enough), prefix=prefix)["host"]) - {""}
