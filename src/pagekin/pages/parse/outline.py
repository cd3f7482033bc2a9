"""What a link check needs of a page: the ids that it defines and the URLs that it refers to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagekin.pages.parse.head import Head, read_head
from pagekin.pages.sources.documents import media_type

# What a page does with a URL. Visitors follow links; the browser loads the rest with the page.
LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE = "link", "frame", "image", "script", "style sheet", "file"
ROLES = pl.Enum([LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE])

_LOADERS = "img, script, link, iframe, frame, source, video, audio, track, embed, object, input, noscript"
_ROLE_OF_TAG = {"img": IMAGE, "input": IMAGE, "script": SCRIPT, "iframe": FRAME, "frame": FRAME}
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
    length: int | None = None  # characters of visible text, without white space
    ids: str | None = None
    hrefs: str | None = None
    texts: str | None = None
    roles: str | None = None

    def links(self) -> list[str]:
        """The URLs of other pages that it links to or frames, as written."""
        pairs = zip((self.hrefs or "").split(_SEPARATOR), (self.roles or "").split(_SEPARATOR), strict=True)
        return [href for href, role in pairs if role in (LINK, FRAME)]


_LISTS = ("ids", "hrefs", "texts", "roles")
_OUTLINE = pl.Schema(dict.fromkeys(Outline._fields, pl.String) | {"noindex": pl.Boolean, "length": pl.UInt32})


def read_outline(tree: LexborHTMLParser, head: Head) -> Outline:
    """Each distinct reference once, with the first words that the page gives it. `tree` is not changed."""
    links, files, redirect = _links(tree), {}, head.redirect
    nodes = tree.css(_LOADERS)
    for node in nodes:
        if node.tag != "noscript":
            files.update(_files(node))
        elif "<" in (markup := node.text()):  # parsed with scripting on, its tags are text
            inner = LexborHTMLParser(markup)
            links = _links(inner) | links
            files.update(file for one in inner.css(_LOADERS) for file in _files(one))
            redirect = redirect or read_head(inner).redirect
    if redirect:
        links.setdefault(redirect, "")
    ids = [node.id or "" for node in tree.css("[id]")]
    ids += [node.attrs.get("name") or "" for node in tree.css("a[name]")]
    unseen = sum(_letters(node) for node in tree.css("body script, body style, body noscript"))
    return Outline(
        *(head.title, head.base, head.canonical, redirect, head.noindex),
        length=max(_letters(tree.body) - unseen, 0),
        ids=_SEPARATOR.join(ids),
        hrefs=_SEPARATOR.join([*links, *(href for href, _ in files)]),
        texts=_SEPARATOR.join([*links.values(), *files.values()]),
        roles=_SEPARATOR.join([LINK] * len(links) + [role for _, role in files]),
    )


def outline_table(batch: pl.DataFrame, outlines: Sequence[Outline | None]) -> pl.DataFrame:
    """A row for each document of a source's `batch`, whose outline is None unless it is HTML.

    The columns are `url`, `media` (its media type), `is_file`, and the fields of `Outline`, as real lists.
    """
    rows = [outline or Outline() for outline in outlines]
    read = pl.DataFrame(dict(zip(_OUTLINE, zip(*rows, strict=True), strict=False)), _OUTLINE)
    media = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    read = read.with_columns(pl.col(_LISTS).str.split(_SEPARATOR))
    return read.with_columns(
        batch["url"],
        pl.col("roles").cast(pl.List(ROLES), strict=False),
        title=pl.coalesce(batch["title"], "title"),
        redirect=pl.coalesce(batch["redirect"], "redirect"),
        noindex=pl.col("noindex") | batch["noindex"].fill_null(False),
        media=batch["content_type"].replace_strict(media, default=None, return_dtype=pl.String),
        is_file=batch["folder"].is_not_null(),
    )


def _links(tree: LexborHTMLParser) -> dict[str, str]:
    links: dict[str, str] = {}
    for node in tree.css("a[href], area[href]"):
        if (href := node.attrs.get("href")) and not links.get(href):
            links[href] = node.text().strip() or _label(node.css_first("[alt]") or node)
    return links


def _files(node: LexborNode) -> Iterator[tuple[tuple[str, str], str]]:
    """The URL and role of each file that an element loads, with the element's words."""
    attributes, role = node.attributes, _ROLE_OF_TAG.get(node.tag or "", FILE)
    if node.tag == "link":
        relations = set((attributes.get("rel") or "").lower().split())
        role = STYLE if "stylesheet" in relations else FILE
        found = [(attributes.get("href"), role)] if role == STYLE or relations & _LOADING_RELATIONS else []
    else:
        found = [(attributes.get("data" if node.tag == "object" else "src"), role)]
        found += [(url, IMAGE) for url in _SRCSET_URL.findall(attributes.get("srcset") or "")]
        found.append((attributes.get("poster"), IMAGE))
    for href, used_as in found:
        if href and not href.startswith("data:"):
            yield (href, used_as), _label(node)


def _label(node: LexborNode) -> str:
    attributes = node.attrs
    return attributes.get("alt") or attributes.get("aria-label") or attributes.get("title") or ""


def _letters(node: LexborNode | None) -> int:
    text = node.text() if node else ""
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")
