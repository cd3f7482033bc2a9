"""What a link check needs of a page: the ids that it defines and the URLs that it refers to."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagekin.pages.parse.head import HEAD_TAGS, Head, read_head
from pagekin.pages.sources.documents import media_type

# What a page does with a URL. Visitors follow links; the browser loads the rest with the page.
LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE = "link", "frame", "image", "script", "style sheet", "file"
ROLES = pl.Enum([LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE])

_LINKING = frozenset({"a", "area"})
_LOADING = {
    "img",
    "script",
    "link",
    "iframe",
    "frame",
    "source",
    "video",
    "audio",
    "track",
    "embed",
    "object",
}
_ROLE_OF_TAG = {"img": IMAGE, "input": IMAGE, "script": SCRIPT, "iframe": FRAME, "frame": FRAME}
_UNSEEN = ("script", "style", "noscript")
_WANTED = _LINKING | {*_LOADING, *_ROLE_OF_TAG, *_UNSEEN, *HEAD_TAGS, "pre"}
_REFERS = re.compile("href|src|refresh", re.IGNORECASE)
_LOADING_RELATIONS = {"icon", "apple-touch-icon", "mask-icon", "manifest", "preload", "modulepreload"}
# A candidate's URL runs to white space, and may hold commas (HTML, "Parsing a srcset attribute").
_SRCSET_URL = re.compile(r"[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)")
_SEPARATOR = "\0"  # the parser leaves none in attributes or text


class Outline(NamedTuple):
    """`ids`, `hrefs`, `texts` and `roles` are lists joined by NUL, which Polars takes in far faster."""

    title: str | None = None
    base: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    noindex: bool = False
    length: int | None = None  # characters of visible text
    listing: int | None = None  # characters of its longest block of code
    digest: int | None = None  # of all its text, which its copies share
    ids: str | None = None
    hrefs: str | None = None
    texts: str | None = None
    roles: str | None = None

    def links(self) -> list[str]:
        """The URLs of other pages that it links to or frames, as written."""
        pairs = zip((self.hrefs or "").split(_SEPARATOR), (self.roles or "").split(_SEPARATOR), strict=True)
        return [href for href, role in pairs if role in (LINK, FRAME)]


_LISTS = ("ids", "hrefs", "texts", "roles")
_OUTLINE = pl.Schema(
    dict.fromkeys(Outline._fields, pl.String)
    | {"noindex": pl.Boolean, "length": pl.UInt32, "listing": pl.UInt32, "digest": pl.UInt32}
)


@dataclass
class _Collected:
    links: dict[str, str] = field(default_factory=dict)  # the words of each href
    files: dict[tuple[str, str], str] = field(default_factory=dict)  # the words of each href and role
    names: list[str] = field(default_factory=list)  # of <a name> anchors
    listings: list[LexborNode] = field(default_factory=list)
    unseen: int = 0  # characters of scripts and styles
    redirect: str | None = None


def read_outline(tree: LexborHTMLParser) -> tuple[Head, Outline]:
    """The head, and each distinct reference once with its first words. `tree` is not changed."""
    assert tree.root is not None
    found = _Collected()
    head = _collect(tree, found)
    links, files = found.links, found.files
    text = tree.root.text(strip=True)
    if found.redirect:
        links.setdefault(found.redirect, "")
    return head, Outline(
        *(head.title, head.base, head.canonical, found.redirect, head.noindex),
        length=max(len(text) - len(head.title or "") - found.unseen, 0),
        listing=max((len(node.text(strip=True)) for node in found.listings), default=0),
        digest=zlib.crc32(text.encode()),
        ids=_SEPARATOR.join([node.id or "" for node in tree.css("[id]")] + found.names),
        hrefs=_SEPARATOR.join([*links, *(href for href, _ in files)]),
        texts=_SEPARATOR.join([*links.values(), *files.values()]),
        roles=_SEPARATOR.join([LINK] * len(links) + [role for _, role in files]),
    )


def outline_table(batch: pl.DataFrame, outlines: Sequence[Outline | None]) -> pl.DataFrame:
    """A row for each document of a source's `batch`, whose outline is None unless it is HTML.

    The columns are `url`, `media` (its media type), `is_file`, `refreshes` (its redirect is in its HTML), and
    the fields of `Outline`, as real lists. Menus repeat `hrefs` and `texts`, so those are categorical.
    """
    rows = [outline or Outline() for outline in outlines]
    read = pl.DataFrame(dict(zip(_OUTLINE, zip(*rows, strict=True), strict=False)), _OUTLINE)
    media = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    read = read.with_columns(pl.col(_LISTS).str.split(_SEPARATOR))
    return read.with_columns(
        batch["url"],
        pl.col("hrefs", "texts").cast(pl.List(pl.Categorical)),
        pl.col("roles").cast(pl.List(ROLES), strict=False),
        refreshes=pl.col("redirect").is_not_null(),
        title=pl.coalesce(batch["title"], "title"),
        redirect=pl.coalesce(batch["redirect"], "redirect"),
        noindex=pl.col("noindex") | batch["noindex"].fill_null(False),
        media=batch["content_type"].replace_strict(media, default=None, return_dtype=pl.String),
        is_file=batch["folder"].is_not_null(),
    )


def _collect(tree: LexborHTMLParser, found: _Collected) -> Head:
    """One walk in Python is quicker than a selector for each kind of tag."""
    assert tree.root is not None
    links = found.links
    others: list[LexborNode] = []
    for node in [node for node in tree.root.traverse() if node.tag in _WANTED]:
        if node.tag in _LINKING:
            attributes = node.attributes
            if (href := attributes.get("href")) and not links.get(href):
                links[href] = node.text().strip() or _label(node.css_first("[alt]") or node)
            if "name" in attributes:
                found.names.append(attributes["name"] or "")
        else:
            (found.listings if node.tag == "pre" else others).append(node)
    if b"fragment" in tree.raw_html:
        found.listings += tree.css("div.fragment")  # Doxygen's
    head = read_head(tree, others)
    found.redirect = found.redirect or head.redirect
    for node in others:
        _add_files(node, found.files)
        if (tag := node.tag) in _UNSEEN:
            found.unseen += len(text := node.text(strip=True))
            if tag == "noscript" and _REFERS.search(text):  # parsed with scripting on, its tags are text
                _collect(LexborHTMLParser(text), found)
    return head


def _add_files(node: LexborNode, files: dict[tuple[str, str], str]) -> None:
    """Add the URL and role of each file that an element loads, with the element's words."""
    get, tag = node.attributes.get, node.tag or ""
    if tag == "link":
        relations = (get("rel") or "").lower().split()
        role = STYLE if "stylesheet" in relations else FILE
        found = [(get("href"), role)] if role == STYLE or _LOADING_RELATIONS.intersection(relations) else []
    else:
        found = [(get("data" if tag == "object" else "src"), _ROLE_OF_TAG.get(tag, FILE))]
    if poster := get("poster"):
        found.append((poster, IMAGE))
    if srcset := get("srcset"):
        found += [(url, IMAGE) for url in _SRCSET_URL.findall(srcset)]
    for href, role in found:
        if href and not href.startswith("data:"):
            files[href, role] = get("alt") or get("title") or ""


def _label(node: LexborNode) -> str:
    attributes = node.attrs
    return attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or ""
