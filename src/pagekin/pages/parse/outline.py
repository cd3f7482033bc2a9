"""What a link check needs of pages: the ids that each defines and the URLs that it refers to."""

import re
import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl
from selectolax.lexbor import LexborHTMLParser

from pagekin._utils.arrays import Ints
from pagekin.pages.parse.elements import Elements, attribute, has, is_tag, serialized, unescaped
from pagekin.pages.parse.head import Head, read_head
from pagekin.pages.sources.documents import media_type

# What a page does with a URL. Visitors follow links; the browser loads the rest with the page.
LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE = "link", "frame", "image", "script", "style sheet", "file"
ROLES = pl.Enum([LINK, FRAME, IMAGE, SCRIPT, STYLE, FILE])

_LOADING = "img input script link iframe frame source video audio track embed object"
_ROLE_OF_TAG = {"img": IMAGE, "input": IMAGE, "script": SCRIPT, "iframe": FRAME, "frame": FRAME}
_RELATION = r'(?i) rel="(?:[^"]*\s)?(?:{})[\s"]'
_LOADING_RELATIONS = "stylesheet|icon|apple-touch-icon|mask-icon|manifest|preload|modulepreload"
_REFERS = re.compile("href|src|refresh", re.IGNORECASE)
# A candidate's URL runs to white space, and may hold commas (HTML, "Parsing a srcset attribute").
_SRCSET_URL = r"[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)"
_HEAD = pl.Schema(dict.fromkeys(["title", "base", "canonical"], pl.String) | {"noindex": pl.Boolean})
_STRINGS = pl.Categorical()  # menus repeat hrefs and their words


def read_outlines(heads: Sequence[Head], elements: Elements) -> pl.DataFrame:
    """A row for each page.

    Returns:
        `title`, `base`, `canonical`, `redirect` and `noindex`. The `length` of its visible text in bytes,
        and a `digest` of its text, which its copies share. Its `ids`. Each distinct reference once, in the
        lists `hrefs`, `texts` (its first words) and `roles`.
    """
    redirects = pl.Series("redirect", [head.redirect for head in heads], pl.String)
    ids, references = _ids(elements), _references(elements)
    if trees := {page: tree for page, head in enumerate(heads) if (tree := _without_scripts(head))}:
        owners, inner = pl.Series(list(trees), dtype=pl.UInt32), Elements([*map(serialized, trees.values())])
        owned = pl.lit(owners).gather("page").alias("page")
        references = pl.concat([references, _references(inner).with_columns(owned)])
        refreshes = [heads[page].redirect or read_head(tree).redirect for page, tree in trees.items()]
        redirects = redirects.scatter(owners, pl.Series(refreshes, dtype=pl.String))
    outlines = pl.DataFrame({name: [getattr(head, name) for head in heads] for name in _HEAD}, _HEAD)
    outlines = outlines.with_columns(redirects, *_text_measures(elements)).with_row_index("page")
    moves = outlines.select("page", hrefs=pl.col("redirect").cast(_STRINGS)).drop_nulls()
    moves = moves.with_columns(texts=pl.lit("", _STRINGS), roles=pl.lit(LINK, ROLES))
    for part in (ids, _first_of_each(pl.concat([references, moves]))):
        outlines = outlines.join(
            part.group_by("page").agg(pl.all()), on="page", how="left", maintain_order="left"
        )
    return outlines.drop("page").with_columns(pl.col("ids", "hrefs", "texts", "roles").fill_null([]))


def outline_table(batch: pl.DataFrame, outlines: pl.DataFrame) -> pl.DataFrame:
    """A row for each document of a source's `batch`, given the `outlines` of some by their row, `source`.

    It adds `url`, `media` (its media type), `is_file` and `refreshes` (its redirect is in its HTML).
    """
    rows = pl.select(source=pl.int_range(len(batch), dtype=pl.UInt32))
    read = rows.join(outlines, on="source", how="left", maintain_order="left").drop("source")
    media = {header: media_type(header) for header in batch["content_type"].drop_nulls().unique()}
    return read.with_columns(
        batch["url"],
        refreshes=pl.col("redirect").is_not_null(),
        title=pl.coalesce(batch["title"], "title"),
        redirect=pl.coalesce(batch["redirect"], "redirect"),
        noindex=pl.col("noindex").fill_null(False) | batch["noindex"].fill_null(False),
        media=batch["content_type"].replace_strict(media, default=None, return_dtype=pl.String),
        is_file=batch["folder"].is_not_null(),
    )


def linked_urls(tree: LexborHTMLParser, head: Head) -> list[str | None]:
    """Where one page leads, as written: its links, frames and refresh. A crawl cannot wait for a batch."""
    found = [node.attrs.get("href") for node in tree.css("a, area")]
    found += [node.attrs.get("src") for node in tree.css("frame, iframe")]
    inner = _without_scripts(head)
    return [*found, head.redirect, *(linked_urls(inner, read_head(inner)) if inner else ())]


def _without_scripts(head: Head) -> LexborHTMLParser | None:
    return LexborHTMLParser(head.noscript) if _REFERS.search(head.noscript) else None


def _text_measures(elements: Elements) -> list[pl.Series]:
    shown = elements.letters * ~elements.inside(elements.where("title template"))
    ends = np.cumsum(np.bincount(elements.page, elements.letters, elements.pages)).astype(int)
    text = memoryview(elements.stripped.str.join("").cast(pl.Binary).item())
    digests = [zlib.crc32(text[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return [
        pl.Series("length", np.bincount(elements.page, shown, elements.pages)).cast(pl.UInt32),
        pl.Series("digest", digests, pl.UInt32),
    ]


def _real(elements: Elements, names: str | None, condition: pl.Expr) -> Ints:
    """`elements.where`, but not in a <template>, whose content is a pattern for a script to fill in."""
    found = elements.where(names, condition)
    if len(templates := elements.where("template")):
        return found[~elements.inside(templates)[found] | np.isin(found, templates)]
    return found


def _ids(elements: Elements) -> pl.DataFrame:
    """Each `page` and one of its `ids`. The name of an <a> serves as one."""
    holders = {"id": _real(elements, None, has(' id="')), "name": _real(elements, "a area", has(' name="'))}
    return pl.concat(
        pl.DataFrame({"page": elements.page[some], "ids": elements.attributes(some, attribute(name))})
        for name, some in holders.items()
    )


def _references(elements: Elements) -> pl.DataFrame:
    """Each `page` and one of its `hrefs`, `texts` and `roles`, with repeats."""
    links = _real(elements, "a area", has(' href="[^"]'))
    texts = elements.texts(links)
    wordless = links[(texts == "").to_numpy()]
    if len(wordless):
        pictures = elements.first_inside(wordless, elements.where(None, has(' alt="')))
        label = _first_given("alt", "aria-label", "title")
        labels = elements.attributes(np.where(pictures >= 0, pictures, wordless), label)
        texts = texts.scatter(np.searchsorted(links, wordless), labels)
    hrefs = elements.attributes(links, attribute("href")).cast(_STRINGS)
    found = pl.DataFrame({"page": elements.page[links], "hrefs": hrefs, "texts": texts.cast(_STRINGS)})
    return pl.concat([found.with_columns(roles=pl.lit(LINK, ROLES)), _files(elements)])


def _files(elements: Elements) -> pl.DataFrame:
    """The references to what the browser loads with a page."""
    loaders = _real(elements, _LOADING, ~is_tag("link") | has(_RELATION.format(_LOADING_RELATIONS)))
    file = (
        pl.when(is_tag("link")).then(attribute("href"))
        .when(is_tag("object")).then(attribute("data"))
        .otherwise(attribute("src"))
    )  # fmt: skip
    role = pl.col("name").replace_strict(_ROLE_OF_TAG, default=FILE)
    role = pl.when(has(_RELATION.format("stylesheet"))).then(pl.lit(STYLE)).otherwise(role)
    candidates = attribute("srcset").fill_null("").str.extract_all(_SRCSET_URL)
    pictures = pl.concat_list(
        attribute("poster"), candidates.list.eval(pl.element().str.extract(_SRCSET_URL))
    )
    said = pl.struct(hrefs=file, texts=_first_given("alt", "title"), roles=role, pictures=pictures)
    tags = elements.values(loaders, said).struct.unnest().with_columns(page=elements.page[loaders])
    others = tags.select("page", hrefs="pictures", texts="texts", roles=pl.lit(IMAGE)).explode("hrefs")
    found = pl.concat([tags.select(others.columns), others])
    found = found.filter(pl.col("hrefs") != "", ~pl.col("hrefs").str.starts_with("data:"))
    return found.with_columns(unescaped(found["hrefs"]), unescaped(found["texts"])).cast(
        {"hrefs": _STRINGS, "texts": _STRINGS, "roles": ROLES}
    )


def _first_given(*names: str) -> pl.Expr:
    """The first of these attributes that is not empty, or ""."""
    return pl.coalesce(*(attribute(name).replace("", None) for name in names), pl.lit(""))


def _first_of_each(references: pl.DataFrame) -> pl.DataFrame:
    """Of a page's references to one URL in one role, the first that has words."""
    references = references.sort(pl.col("texts") == "", maintain_order=True)
    return references.unique(["page", "hrefs", "roles"], keep="first", maintain_order=True)
