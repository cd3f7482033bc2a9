"""Every reference in a site's pages, with where it leads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np
import polars as pl

from pagekin._utils.arrays import chunks
from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.server import Answer, Server, State
from pagekin.pages.parse.outline import SCRIPT
from pagekin.settings import Settings
from pagekin.urls.identity import UrlRules, compiled
from pagekin.urls.resolve import identified, resolved

SHELL_LETTERS = 20  # a judgement: a page with less, such as "Loading...", is only a shell for its script
LINKS_AT_ONCE = 500_000  # bounds the copies that are made, where every page has a long menu
_ANSWERS = {"state": pl.String, "page": pl.UInt32, "reason": pl.String, "keeps_fragment": pl.Boolean}


@dataclass(frozen=True)
class References:
    """The references in a site's pages, and the answer for each URL that they name.

    Attributes:
        parts: `links` in parts of whole pages, for work that would copy them all.
        links: A row for each reference, by `source` (a page): `href`, `text`, `role`, `fragment` (or null)
            and `target` (a row of `targets`). Those such as mailto: are left out. Strings are categorical.
        targets: A row for each distinct URL: `target`, `address`, `is_external`, the fields of `Answer`, and
            `is_doubted`: the source does not show it to be alive, and the settings do not exempt it.
    """

    parts: list[pl.DataFrame]
    targets: pl.DataFrame

    @property
    def links(self) -> pl.DataFrame:
        return pl.concat(self.parts, rechunk=False)


def follow_references(inventory: Inventory, server: Server, settings: Settings) -> References:
    parts, addresses = _resolved_links(inventory.documents)
    answers = [server.answer(url) for url in addresses]
    targets = addresses.to_frame("address").with_row_index("target").hstack(_table(answers))
    state = pl.col("state")
    targets = targets.with_columns(is_external=state == State.EXTERNAL.value)
    doubted = targets.filter(state != State.ALIVE.value, ~pl.col("is_external") | settings.external)
    doubted = doubted.filter(~_exempt(doubted, inventory.rules, settings.elsewhere))
    is_wanted = inventory.documents["key"].is_not_null()
    wanted = pl.concat(links["target"].filter(is_wanted.gather(links["source"])).unique() for links in parts)
    doubted = doubted.filter(pl.col("target").is_in(wanted.implode()))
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
    return References(parts, targets)


def missing_anchors(references: References, documents: pl.DataFrame) -> pl.DataFrame:
    """The links whose fragment names nothing on their target `page` (HTML, "Scrolling to a fragment")."""
    # Where a script writes the page, it writes the ids too.
    is_shell = (pl.col("length") < SHELL_LETTERS) & pl.col("roles").list.contains(SCRIPT)
    readable = documents.filter(pl.col("ids").is_not_null(), ~is_shell)
    targets = references.targets.filter("keeps_fragment", pl.col("page").is_in(readable["page"].implode()))
    fragment = pl.col("fragment")
    ids = readable.select("page", fragment="ids").explode("fragment")
    asked = references.links.select("target", written="fragment").drop_nulls().unique()
    asked = asked.join(targets.select("target", "page"), on="target")
    asked = asked.with_columns(fragment=pl.col("written").cast(pl.String))
    left = asked.join(ids, on=["page", "fragment"], how="anti")
    # A text directive follows ":~:", and "#/" and "#!" are a script's routes.
    left = left.with_columns(fragment.str.replace("(?s):~:.*", ""))
    left = left.filter(~fragment.str.contains("(?i)^(top$|$|[/!])"))
    for spelling in (unquote, _first_line):
        spellings = {one: spelling(one) for one in left["fragment"].unique()}
        left = left.with_columns(tried=fragment.replace_strict(spellings, return_dtype=pl.String))
        left = left.join(ids, left_on=["page", "tried"], right_on=["page", "fragment"], how="anti")
    links = references.links.filter(pl.col("target").is_in(left["target"].implode()))
    return links.rename({"fragment": "written"}).join(left, on=["target", "written"]).drop("tried", "written")


def _first_line(fragment: str) -> str:
    """Source listings mark a range such as #L10-L20 by script, and have an id for each line."""
    return re.sub(r"^(L?\d+)-L?\d+$", r"\1", unquote(fragment))


def _resolved_links(documents: pl.DataFrame) -> tuple[list[pl.DataFrame], pl.Series]:
    """`References.parts`, and the distinct URLs that they lead to.

    A menu's links are written from each page's own folder. With their leading "../" steps taken first, they
    are the same for all pages, and are resolved once.
    """
    bases, levels = _ancestors(documents["base"])
    lists = documents.select(source="page", href="hrefs", text="texts", role="roles")
    parts = [
        lists[part].explode("href", "text", "role").filter(pl.col("href") != "")
        for part in chunks(lists["href"].list.len().fill_null(0).to_numpy(), LINKS_AT_ONCE)
    ]
    hrefs = _taken_apart(pl.concat(links["href"].unique() for links in parts).unique(), levels)
    # Each base and rest is numbered by the first row that has it.
    base_numbers, rest_numbers, size = _first_rows(bases), _first_rows(hrefs["rest"]), max(len(hrefs), 1)
    spellings = np.zeros(hrefs["href"].to_physical().to_numpy().max(initial=0) + 1, np.uint32)
    spellings[hrefs["href"].to_physical().to_numpy()] = hrefs["spelling"]

    def spelled(links: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
        """Each link's row of `hrefs`, and a number for its base and rest together."""
        spelling = pl.Series(spellings[links["href"].to_physical().to_numpy()])
        base = base_numbers.gather(hrefs["level"].gather(spelling) * len(documents) + links["source"])
        return spelling, base.cast(pl.UInt64) * size + rest_numbers.gather(spelling)

    distinct = pl.concat(spelled(links)[1].unique() for links in parts).unique().sort()
    addresses = resolved(hrefs["rest"].gather(distinct % size), bases.gather(distinct // size))
    targets = addresses.rank("dense") - 1
    for at, links in enumerate(parts):
        spelling, pairs = spelled(links)
        target = targets.gather(distinct.search_sorted(pairs))
        parts[at] = links.with_columns(hrefs["fragment"].gather(spelling), target=target).drop_nulls("target")
    return parts, addresses.drop_nulls().unique().sort()


def _ancestors(bases: pl.Series) -> tuple[pl.Series, int]:
    """The bases, then their folders, then the folders above those, up to the root; and how many levels."""
    levels = [bases, bases.str.replace(r"/[^/?]*(\?.*)?$", "/")]
    while not (above := levels[-1].str.replace(r"(^|[^/:])/[^/]+/$", "$1/")).equals(levels[-1]):
        levels.append(above)
    return pl.concat(levels), len(levels)


def _taken_apart(hrefs: pl.Series, levels: int) -> pl.DataFrame:
    """For each href, numbered as `spelling`: the `level` of its base, its `rest` and its `fragment`."""
    path = pl.col("path")
    parts = (
        hrefs.cast(pl.String).str.strip_chars().str.splitn("#", 2).struct.rename_fields(["path", "fragment"])
    )
    climb = path.str.extract(r"^(?:\.\./)*", 0)
    level = (
        pl.when((path == "") | path.str.starts_with("?")).then(0)
        .when(path.str.starts_with("/") | path.str.contains("^https?:")).then(levels - 1)
        .otherwise((1 + climb.str.len_bytes() // len("../")).clip(0, levels - 1))
    )  # fmt: skip
    rest = pl.when(climb == "").then(path).otherwise("./" + path.str.strip_prefix(climb))
    table = parts.struct.unnest().with_row_index("spelling")
    return table.select(
        "spelling",
        pl.col("fragment").cast(pl.Categorical),
        href=hrefs,
        level=level.cast(pl.UInt32),
        rest=rest,
    )


def _first_rows(values: pl.Series) -> pl.Series:
    return values.to_frame("value").with_row_index().select(pl.col("index").first().over("value")).to_series()


def _table(answers: Sequence[Answer]) -> pl.DataFrame:
    return pl.DataFrame([(state.value, *rest) for state, *rest in answers], _ANSWERS, orient="row")


def _exempt(targets: pl.DataFrame, rules: UrlRules, elsewhere: Sequence[str]) -> pl.Series:
    """Which targets match `exclude` in their path, or `elsewhere` in their path or whole URL."""
    own = replace(rules, include=(), exclude=(*rules.exclude, *elsewhere))
    by_path = identified(targets["address"], own)["key"].is_null() & ~targets["is_external"]
    patterns = list(map(compiled, elsewhere))
    whole = [any(pattern.search(url) for pattern in patterns) for url in targets["address"]]
    return by_path | pl.Series(whole, dtype=pl.Boolean)
