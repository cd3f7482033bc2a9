"""Every reference in a site's pages, with where it leads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

import polars as pl

from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.server import Answer, Server, State
from pagekin.pages.parse.outline import SCRIPT
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, compiled
from pagekin.urls.resolve import identified, resolved

SHELL_LETTERS = 20  # a judgement: a page with less, such as "Loading...", is only a shell for its script
_ANSWERS = {"state": pl.String, "page": pl.UInt32, "reason": pl.String, "keeps_fragment": pl.Boolean}


@dataclass(frozen=True)
class References:
    """
    Attributes:
        links: A row for each reference: `source` (a page), `href`, `text`, `role`, `fragment` (or null) and
            `target` (a row of `targets`). Those such as mailto: are left out.
        targets: A row for each distinct URL: `target`, `address`, `is_external`, the fields of `Answer`, and
            `is_doubted`: the source does not show it to be alive, and the settings do not exempt it.
    """

    links: pl.DataFrame
    targets: pl.DataFrame


def follow_references(inventory: Inventory, server: Server, settings: Settings) -> References:
    links, addresses = _resolved_links(inventory.documents)
    answers = [server.answer(url) for url in addresses]
    targets = addresses.to_frame("address").with_row_index("target").hstack(_table(answers))
    state = pl.col("state")
    targets = targets.with_columns(is_external=state == State.EXTERNAL.value)
    doubted = targets.filter(state != State.ALIVE.value, ~pl.col("is_external") | settings.external)
    doubted = doubted.filter(~_exempt(doubted, inventory.rules, settings.elsewhere))
    wanted = links["target"].filter(inventory.documents["key"].is_not_null().gather(links["source"]))
    doubted = doubted.filter(pl.col("target").is_in(wanted.unique().implode()))
    targets = targets.with_columns(is_doubted=pl.col("target").is_in(doubted["target"].implode()))

    # What a stopped crawl did not reach is not asked for either.
    is_whole_crawl = inventory.notes.crawled is not None and not inventory.notes.partial
    may_ask = pl.col("is_external") | is_whole_crawl | (settings.external and inventory.notes.crawled is None)
    asked = doubted.filter(may_ask, state != State.DEAD.value, pl.col("address").str.contains("^[^/]*//"))
    if len(asked):
        from pagekin.linkcheck.probe import probe  # a check of files needs no HTTP client

        found = probe(asked["address"], inventory.notes.crawled, settings.crawl_minutes)
        probed = _table([found[url] for url in asked["address"]]).with_columns(asked["target"])
        targets = targets.update(probed, on="target")
    return References(links, targets)


def missing_anchors(references: References, documents: pl.DataFrame) -> pl.DataFrame:
    """The links whose fragment names nothing on their target `page` (HTML, "Scrolling to a fragment")."""
    # Where a script writes the page, it writes the ids too.
    is_shell = (pl.col("length") < SHELL_LETTERS) & pl.col("roles").list.contains(SCRIPT)
    readable = documents.filter(pl.col("ids").is_not_null(), ~is_shell)
    targets = references.targets.filter("keeps_fragment", pl.col("page").is_in(readable["page"].implode()))
    fragment = pl.col("fragment")
    links = references.links.filter(fragment != "").join(targets.select("target", "page"), on="target")
    ids = readable.select("page", fragment="ids").explode("fragment")
    left = links.join(ids, on=["page", "fragment"], how="anti")
    # A text directive follows ":~:", and "#/" and "#!" are a script's routes.
    left = left.with_columns(fragment.str.replace("(?s):~:.*", "")).filter(
        ~fragment.str.contains("(?i)^(top$|$|[/!])")
    )
    for spelling in (unquote, _first_line):
        spellings = {one: spelling(one) for one in left["fragment"].unique()}
        left = left.with_columns(tried=fragment.replace_strict(spellings, return_dtype=pl.String))
        left = left.join(ids, left_on=["page", "tried"], right_on=["page", "fragment"], how="anti")
    return left.drop("tried")


def _first_line(fragment: str) -> str:
    """Source listings mark a range such as #L10-L20 by script, and have an id for each line."""
    return re.sub(r"^(L?\d+)-L?\d+$", r"\1", unquote(fragment))


def _resolved_links(documents: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Pages in one folder repeat each other's links, so each distinct one is resolved only once."""
    base, path = pl.col("base"), pl.col("path")
    pages = documents.select(base, folder=base.str.replace(r"/[^/?]*(\?.*)?$", "/"))
    bases = pl.concat([pages["base"], pages["folder"]])
    first = (
        bases.to_frame("base").with_row_index("row").select(pl.col("row").first().over("base")).to_series()
    )
    links = documents.select(source="page", href="hrefs", text="texts", role="roles")
    links = links.explode("href", "text", "role").filter(pl.col("href") != "")
    parts = pl.col("href").str.strip_chars().str.splitn("#", 2).struct.rename_fields(["path", "fragment"])
    links = links.with_columns(parts=parts).unnest("parts")
    needs_page = (path == "") | path.str.starts_with("?")
    row = pl.when(needs_page).then("source").otherwise(pl.col("source") + len(documents))
    links = links.with_columns(base=first.gather(links.select(row).to_series()))
    distinct = links.select("base", "path").unique().sort("base")
    distinct = distinct.with_columns(
        address=resolved(distinct["path"], bases.gather(distinct["base"]))
    ).drop_nulls()
    distinct = distinct.with_columns(target=pl.col("address").rank("dense") - 1)
    links = links.join(distinct.drop("address"), on=["base", "path"], maintain_order="left")
    return links.drop("base", "path"), distinct["address"].unique().sort()


def _table(answers: Sequence[Answer]) -> pl.DataFrame:
    return pl.DataFrame([(state.value, *rest) for state, *rest in answers], _ANSWERS, orient="row")


def _exempt(targets: pl.DataFrame, rules: UrlRules, elsewhere: Sequence[str]) -> pl.Series:
    """Which targets match `exclude` in their path, or `elsewhere` in their path or whole URL."""
    own = replace(rules, include=(), exclude=(*rules.exclude, *elsewhere))
    by_path = identified(targets["address"], own)["key"].is_null() & ~targets["is_external"]
    patterns = list(map(compiled, elsewhere))
    whole = [any(pattern.search(url) for pattern in patterns) for url in targets["address"]]
    return by_path | pl.Series(whole, dtype=pl.Boolean)
