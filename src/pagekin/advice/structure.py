"""What the structural checks read: the link check's result, with whatever else is known of the pages."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import polars as pl

from pagekin.advice.finding import Unchecked
from pagekin.linkcheck.audit import Audit
from pagekin.pages.kinds import ARTICLE, overruled
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified

if TYPE_CHECKING:
    from pagekin.site.model import Site

# Judgements, made by reading the unlinked pages of Debian's documentation sites.
FEWEST_LETTERS = 100  # a page with less is a stub, such as a search result or a proof of ownership
SIGNPOST = 0.25  # of the usual length; a shorter page that points to another is there only to point
LIST_SHARE = 1 / 3  # of its text outside the menu; a page with more of it in links is an index
UNSEEN_LINK = 3  # visitors who, by stepping between two pages, show a link that the HTML does not
# Pages that are meant to be reached, or left, without a link.
_BY_DESIGN = (
    r"(?i)/(40[0-4]|410|50[0-4x]|_?not-?found|error|offline|search|thanks|thank-?you|success|log-?(in|out))$"
    r"|/(legal-?notice|licen[cs]e)$"
    r"|/_?(includes|partials|fragments|static)/"
)


@dataclass(frozen=True)
class Structure:
    """A site's HTML pages, as the checks on navigation and titles see them.

    Attributes:
        pages: `Audit.pages`, with `section`, `visitors`, `exits`, `work` (shared by a page's copies),
            `is_content` (someone wrote it to be read), `is_stub`, `is_list`, and `clicked_to` and
            `clicked_from` (visitors used a link that the HTML does not show).
        lacks: What the pages would need to be the whole site, if anything.
    """

    pages: pl.DataFrame
    lacks: str | None

    @classmethod
    def of_audit(cls, audit: Audit) -> Self:
        key, length = pl.col("key"), pl.col("length").cast(pl.Int64)
        usual = pl.coalesce(
            length.filter(pl.col("is_indexed") & pl.col("depth").is_not_null()).median(), length.median()
        )
        is_signpost = pl.col("refers_on") & (length < SIGNPOST * usual) & ~pl.col("is_home")
        top = posixpath.commonpath(audit.pages["key"].to_list() or [""]).rstrip("/")
        folder = key.str.extract(f"^{pl.escape_regex(top)}[^/]*/(?:[^/?]+/)?", 0).fill_null(f"{top}/")
        pages = audit.pages.with_columns(
            section=folder,
            work=pl.struct("digest", "length").rank("dense"),
            is_content=pl.col("is_indexed") & ~key.str.contains(_BY_DESIGN) & ~is_signpost,
            is_stub=length <= pl.min_horizontal(FEWEST_LETTERS, usual / 2),
            is_list=pl.col("linked") > LIST_SHARE * (length - pl.col("menu")),
            visitors=0,
            exits=0,
            clicked_to=False,
            clicked_from=False,
        )
        return cls(pages, audit.lacks)

    @classmethod
    def of_site(cls, site: "Site") -> Self:
        """With the traffic, kinds and editions that an analysis knows, and its spelling of each URL."""
        if site.audit is None:
            return cls(pl.DataFrame(), "the whole site's pages")
        plain = cls.of_audit(site.audit)
        steps = site.views.filter(pl.col("source").is_not_null(), bool(site.summary.get("referrers")))
        steps = steps.group_by("source", "page").agg(pl.col("visitor").n_unique())
        steps = steps.filter(pl.col("visitor") >= UNSEEN_LINK)
        unseen = steps.join(site.links, left_on=["source", "page"], right_on=["source", "target"], how="anti")
        known = (
            pages_by_audit_key(site)
            .filter("supplied")
            .select(
                *("key", "url", "visitors", "exits", "work"),
                is_written=~pl.col("generated"),
                clicked_to=pl.col("page").is_in(unseen["page"].implode()),
                clicked_from=pl.col("page").is_in(unseen["source"].implode()),
            )
        )
        pages = plain.pages.drop(known.drop("key", "is_written").columns).join(
            known, on="key", maintain_order="left"
        )
        return cls(
            pages.with_columns(pl.col("is_content") & pl.col("is_written")).drop("is_written"), plain.lacks
        )

    def with_kinds(self, overrules: Mapping[str, str]) -> Self:
        """With the pages that the user's `[kinds]` call generated taken out of the content."""
        pages = self.pages.select("key", "url", kind=pl.lit(ARTICLE), series=pl.lit(""))
        is_content = self.pages["is_content"] & ~overruled(pages, overrules)["generated"]
        return replace(self, pages=self.pages.with_columns(is_content))

    def whole(self) -> pl.DataFrame:
        """`pages`, for a check that needs them all."""
        if self.lacks:
            raise Unchecked(self.lacks)
        return self.pages


def pages_by_audit_key(site: "Site") -> pl.DataFrame:
    """`Site.pages`, numbered as `page` and keyed as the link check keys them."""
    return site.pages.with_row_index("page").with_columns(pl.col("key").str.strip_prefix(_sole_host(site)))


def audit_keys(urls: pl.Series, site: "Site") -> pl.Series:
    """The link check's keys for URLs as outputs write them."""
    return identified(urls, UrlRules(params=site.rules.params))["key"].str.strip_prefix(_sole_host(site))


def working_keys(site: "Site") -> pl.Series:
    """The keys that lead to a page or file now, by the pages, their redirects, or the log's last answer."""
    pages = pages_by_audit_key(site).filter(~pl.col("gone"), pl.col("supplied") | (pl.col("views") > 0))
    aliases = site.aliases.filter(pl.col("page").is_in(pages["page"].implode()))["key"]
    served = pl.Series(site.audit.alive if site.audit else [], dtype=pl.String)
    return pl.concat([pages["key"], aliases.str.strip_prefix(_sole_host(site)), served])


def _sole_host(site: "Site") -> str:
    """Where a log covers several hosts and the pages one, the link check's keys lack that one."""
    hosts = site.pages.filter("supplied")["key"].str.extract("^[^/]*", 0).unique()
    return hosts.item() if len(hosts) == 1 else ""
