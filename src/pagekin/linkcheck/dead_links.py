"""The references that lead nowhere, each with what it probably meant."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

import polars as pl

from pagekin.linkcheck.fixes import Fix, Fixes, Speller, fix_table, is_distinctive
from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.references import References, missing_anchors
from pagekin.linkcheck.server import State
from pagekin.pages.parse.outline import LINK
from pagekin.urls.identity import UrlRules

MAX_TEXT = 200  # characters of a link's words; a link may wrap a whole card
NO_SCHEME = "link lacks https://"
# Other suffixes, such as .sh and .md, are as likely a file's.
_NO_SCHEME = re.compile(r"www\.[\w-]+\.\w|[\w.-]+\.(?:com|org|net|edu|gov|io)(?:[/?#]|$)")
DEAD = pl.Schema(
    dict.fromkeys(["kind", "source_key", "source", "key", "url", "fragment", "href", "role"], pl.String)
    | dict.fromkeys(["text", "reason", "fix", "evidence", "absent_folder"], pl.String)
    | {"is_external": pl.Boolean}
)


def dead_links(inventory: Inventory, references: References) -> pl.DataFrame:
    """A row for each page and dead target. See `Audit.dead`."""
    documents, targets = inventory.documents, references.targets
    dead = targets.filter("is_doubted", pl.col("state") == State.DEAD.value)
    own = inventory.names(dead["address"], replace(inventory.rules, include=()))
    dead = dead.select(
        "target",
        "reason",
        *(pl.when("is_external").then("address").otherwise(own[name]).alias(name) for name in ("key", "url")),
        "is_external",
    )
    dead = dead.with_columns(absent_folder=_absent_folders(dead["key"], inventory))
    broken = references.links.filter(pl.col("target").is_in(dead["target"].implode())).join(dead, on="target")
    broken = _on_pages(broken, documents).with_columns(
        kind=pl.when(pl.col("role") == LINK).then(pl.lit("broken_link")).otherwise(pl.lit("broken_file")),
    )
    anchors = missing_anchors(references, documents)
    anchors = _on_pages(anchors.with_columns(documents.select("key", "url")[anchors["page"]]), documents)
    both = pl.concat(
        [
            broken.hstack(_target_fixes(broken, inventory, references)).drop("fragment"),
            anchors.hstack(_anchor_fixes(anchors, documents)).with_columns(
                kind=pl.lit("broken_anchor"),
                reason=pl.lit("The page has no element with that id."),
                is_external=False,
            ),
        ],
        how="diagonal",
    )
    both = both.sort("source_key", "key", "kind", "fragment", pl.col("text") == "", "href")
    both = both.unique(["source_key", "key", "kind", "fragment"], keep="first", maintain_order=True)
    return both.select(DEAD.names()).cast(DEAD)


def _absent_folders(keys: pl.Series, inventory: Inventory) -> pl.Series:
    """The highest folder on the way to each key that holds no file at all, or null."""

    def folders(key: str) -> list[str]:
        return [key[: slash.end()] for slash in re.finditer("/", key)] if key.startswith("/") else []

    if keys.is_empty() or not inventory.is_files:
        return pl.repeat(None, len(keys), dtype=pl.String, eager=True)
    urls = pl.concat([inventory.documents["address"], inventory.files()])
    held = {
        folder
        for key in inventory.names(urls, UrlRules())["key"].drop_nulls()
        for folder in folders(f"{key}/")
    }
    absent = (
        next((one for one in folders(f"{key}/") if one not in held), None) for key in keys.fill_null("")
    )
    return pl.Series(absent, dtype=pl.String)


def _on_pages(links: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """`links` with their pages named and their words tidied, without those that the settings leave out."""
    text = pl.col("text").cast(pl.String).str.replace_all(r"\s+", " ").str.head(MAX_TEXT)
    named = links.with_columns(documents.select(source_key="key", source="url")[links["source"]])
    return named.drop_nulls(["source_key", "key"]).with_columns(pl.col("href").cast(pl.String), text)


def _target_fixes(broken: pl.DataFrame, inventory: Inventory, references: References) -> pl.DataFrame:
    if broken.is_empty():
        return fix_table([])
    documents = inventory.documents
    pages = documents.filter(pl.col("url").is_not_null(), pl.col("redirect").is_null(), ~pl.col("noindex"))
    files = inventory.names(inventory.files())["url"].drop_nulls()
    texts = broken["text"].unique().cast(pl.Categorical).implode()
    worded = references.links.select("text", "target").filter(
        pl.col("text").is_in(texts), pl.col("text") != ""
    )
    worded = worded.join(references.targets.select("target", "page"), on="target")
    worded = worded.join(pages.select("page", "url"), on="page")
    targets_by_text: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, url, count in worded.group_by("text", "url").len().sort("url").iter_rows():
        targets_by_text[text][url] = count
    titles = dict(pages.select("url", "title").drop_nulls().iter_rows())
    fixes = Fixes([*pages["url"], *files], titles, targets_by_text)
    by_url, by_text = cache(fixes.by_url), cache(fixes.by_text)

    def fix(source: str, url: str, href: str, text: str, role: str, is_external: bool) -> Fix | None:
        if _NO_SCHEME.match(href):
            return Fix(f"https://{href}", NO_SCHEME)
        found = None if is_external else by_url(url) or (by_text(text) if role == LINK else None)
        return found if found and found.url != source else None

    return fix_table(
        [
            fix(*row)
            for row in broken.select("source", "url", "href", "text", "role", "is_external").iter_rows()
        ]
    )


def _anchor_fixes(anchors: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """The id as the page now spells it, or else the one other page that has it."""
    if anchors.is_empty():
        return fix_table([])
    wanted = pl.Series(list(map(unquote, anchors["fragment"].unique()))).implode()
    holders = (
        documents.select("url", "ids")
        .explode("ids")
        .filter(pl.col("ids").is_in(wanted))
        .drop_nulls()
        .unique()
    )
    moved = dict(holders.filter(pl.col("ids").is_unique()).select("ids", "url").iter_rows())
    speller = cache(lambda page: Speller(documents["ids"][page]))

    @cache
    def fix(page: int, url: str, fragment: str) -> Fix | None:
        if same := speller(page).same(fragment):
            return Fix(f"{url}#{same}", "same name")
        if fragment in moved and is_distinctive(fragment):
            return Fix(f"{moved[fragment]}#{fragment}", "same name")
        close = speller(page).close(fragment)
        return Fix(f"{url}#{close}", "similar name") if close else None

    return fix_table(
        [
            fix(page, url, unquote(one))
            for page, url, one in anchors.select("page", "url", "fragment").iter_rows()
        ]
    )
