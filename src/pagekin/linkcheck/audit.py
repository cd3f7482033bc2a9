"""The link check from end to end: an inventory in, and what is wrong with it out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import together
from pagekin._utils.wording import counted
from pagekin.io.serialize import stored
from pagekin.linkcheck.dead_links import dead_links
from pagekin.linkcheck.graph import page_graph
from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.references import follow_references
from pagekin.linkcheck.server import UNREACHABLE, Server, State
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.private import holds_secret

if TYPE_CHECKING:
    from pagekin.pages import Pages

CUT_SHORT = "the whole site's pages"  # what the check lacks when reading stopped early
OFFLINE_HOSTS = 3  # a judgement: when so many other sites are all out of reach, the fault is on our side


@stored("Audit", "dead pages deleted alive unverified references lacks warnings asset_folders")
@dataclass(frozen=True)
class Audit:
    """What the link check found. Keys and URLs have a host only where the pages have several.

    Attributes:
        dead: A row for each page (`source_key`, `source`) and dead target (`key`, `url`, and the `fragment`
            if that is what is missing): its `kind` of advice, the `href`, `role` and `text` of the reference,
            the `reason`, a likely `fix` with its `evidence`, `is_external`, and the `absent_folder` that it
            would be in, if the source has no file there at all.
        pages: A row for each HTML page: `key`, `url`, `title`, `digest` (of its text), `depth` (clicks from
            a home page; null if it cannot be reached) and `parent` (the URL before it on that way). `length`,
            `menu` and `linked` count the characters of its text, of its links to the pages in the menu, and
            of its other links, and `listing` those of its longest block of code.
            Also `is_home`, `is_linked`, `is_indexed` (it is open to search engines, and
            no redirect or declared copy), `is_scripted` (a script names it), `has_scripts`, `has_menu` (of
            two pages or more), `leads_on` (to another page of the site) and `refers_on` (to another site, or
            to a reachable page outside the menu).
        deleted: The keys of dead targets that lie among the folder's own pages, so were not served elsewhere.
        alive: The keys of the logged URLs that the source serves, by a file or a redirect.
        unverified: The keys of link targets that are neither known to work nor in `dead`.
        references: How many were checked.
        lacks: What the check needed to be complete, if anything.
        warnings: What could not be checked.
        asset_folders: The absent folders from which the log shows files to be served.
    """

    dead: pl.DataFrame
    pages: pl.DataFrame
    deleted: list[str]
    alive: list[str]
    unverified: list[str]
    references: int
    lacks: str | None
    warnings: list[str]
    asset_folders: list[str] = field(default_factory=list)


def audit_pages(
    pages: "Pages",
    settings: Settings,
    hosts: Iterable[str] = (),
    logged: Iterable[str] = (),
    asset_folders: Iterable[str] = (),
) -> Audit:
    """Check pages that were read with their outlines.

    Args:
        hosts: The site's names in its log.
        logged: The URLs that the log shows not to have been found.
        asset_folders: The folders from which it shows images and other files to be served.
    """
    rules = UrlRules.of(settings, pages.params)
    where = pages.summary["prefix"], {*pages.hosts, *hosts}
    inventory = Inventory.of(pages.outlines, pages.notes, rules, *where, pages.summary["links_known"])
    result = audit(inventory, settings, logged)
    served = {folder[: slash.end()] for folder in asset_folders for slash in re.finditer("/", folder)}
    return replace(result, asset_folders=sorted(served.intersection(result.dead["absent_folder"])))


def audit(inventory: Inventory, settings: Settings, logged: Iterable[str] = ()) -> Audit:
    with progress.stage("Checking links"):
        server = Server(inventory)
        references = follow_references(inventory, server, settings)
        dead, pages = together(
            partial(dead_links, inventory, references), partial(page_graph, inventory, references, server)
        )
    doubted = references.targets.filter("is_doubted")
    lacks = _lacks(inventory, pages)
    warnings = [] if lacks else _warnings(doubted, server, inventory)
    if _is_offline(doubted):
        dead, lacks = dead.filter(~pl.col("is_external")), lacks or "a connection to other sites"
    served = [url for url in set(logged) if server.answer(url).state == State.ALIVE]
    alive = inventory.names(pl.Series(served, dtype=pl.String))["key"].drop_nulls().sort().to_list()
    return Audit(
        dead=dead,
        pages=pages,
        deleted=_deleted(dead, pages, inventory),
        alive=alive,
        unverified=_unverified(references.targets, dead, inventory),
        references=len(references.links),
        lacks=lacks,
        warnings=warnings,
    )


def _unverified(targets: pl.DataFrame, dead: pl.DataFrame, inventory: Inventory) -> list[str]:
    targets = targets.filter(pl.col("state") != State.ALIVE.value)
    own = inventory.names(targets.filter(~pl.col("is_external"))["address"])["key"].drop_nulls()
    return sorted({*own, *targets.filter("is_external")["address"]} - {*dead["key"]})


def _lacks(inventory: Inventory, pages: pl.DataFrame) -> str | None:
    if pages.is_empty():
        return "the built site's HTML"
    if inventory.notes.partial:
        return CUT_SHORT
    return "a folder, archive or crawl of the site" if inventory.notes.is_table else None


def _is_offline(doubted: pl.DataFrame) -> bool:
    asked = doubted.filter("is_external", pl.col("state") != State.UNKNOWN.value)
    hosts = asked["address"].str.extract("//([^/]*)")
    return hosts.n_unique() >= OFFLINE_HOSTS and bool(
        asked["reason"].fill_null("").str.starts_with(UNREACHABLE).all()
    )


def _warnings(doubted: pl.DataFrame, server: Server, inventory: Inventory) -> list[str]:
    warnings = list(server.rules.warnings)
    warnings += [
        f"Ignored the rule in {file} that catches every URL, as it would hide all dead links. "
        "Name the URLs that it rightly serves with --elsewhere REGEX."
        for file in sorted(server.fallbacks)
    ]
    unknown = doubted.filter(pl.col("state") == State.UNKNOWN.value)
    unasked = f"outside {inventory.prefix}" if inventory.is_files else "that gave no answer or were not asked"
    for is_external, which in ((False, unasked), (True, "on other sites, which refused or did not answer")):
        # A query or a token has no place in a warning, which the report shows.
        urls = unknown.filter(is_external=is_external).select(url=pl.col("address").str.replace(r"\?.*", ""))
        example = "".join(f", such as {url}" for url in urls.filter(~holds_secret(pl.col("url")))["url"][:1])
        if len(urls):
            warnings.append(f"Could not check {counted(len(urls), 'linked URL')} {which}{example}.")
    return warnings


def _deleted(dead: pl.DataFrame, pages: pl.DataFrame, inventory: Inventory) -> list[str]:
    """A path such as /login may well be served by a program, so it must be beside pages to be missed."""
    key = pl.col("key")
    folder = key.str.replace("/[^/]*$", "")
    beside = folder.is_in(pages.select(folder.unique()).to_series().implode())
    is_top = (folder + "/") == inventory.prefix
    lost = dead.filter(pl.col("kind") == "broken_link", ~key.is_in(pages["key"].implode()))
    if inventory.is_files:
        lost = lost.filter(beside, ~is_top | pl.col("url").str.contains(r"\.html?$"))
    return lost["key"].unique().sort().to_list()
