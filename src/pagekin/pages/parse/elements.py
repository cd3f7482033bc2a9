"""The elements of a batch of pages, as flat arrays.

Visiting each node from Python costs several times as much as parsing it, and holds the interpreter's lock.
So the parser writes each tree out again, as HTML in which every element is closed and every stray "<" is
escaped. That is cut at its tags, an element becomes a range of them, and a question about all the pages is
a few array operations.
"""

import re
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from pagekin._utils.arrays import Ints
from pagekin._utils.frames import patched
from pagekin.pages.parse import marks

Flags = NDArray[np.bool_]

# The HTML standard's void elements, which are written without an end tag.
_VOID = "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr"
HEADING_TAGS = "h1 h2 h3 h4 h5 h6"
# Those that a browser's own style sheet puts on a line of their own.
BLOCK_TAGS = (
    f"{HEADING_TAGS} html body div section table form ul ol dl menu main nav header footer aside p li dt "
    "dd tr th td caption summary legend pre br hr blockquote article address center figcaption"
)
# Comments, and elements whose content is neither escaped nor shown.
_RAW = re.compile(
    r"<(?:!--.*?(?:-->|$)|[!?][^>]*>?|(script|style|noscript|iframe|noembed|noframes)[ >].*?(?:</\1>|$))",
    re.DOTALL,
)
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": " "}
_SPACE = "(?:[ \t-\r]|&nbsp;)"
_MAX_PIECES = 200  # of text, between tags. A judgement: more than any link or heading has that people read.


def serialized(tree: LexborHTMLParser) -> str:
    """A tree's body, as `Elements` takes it."""
    top = tree.body or tree  # a frameset has no body
    html = top.html or ""
    if "<xmp" in html or "<plaintext" in html:  # shown, but written without escapes
        for node in tree.css("xmp, plaintext"):
            node.replace_with(node.text())
        html = top.html or ""
    for mark in marks.INLINE:
        html = html.replace(mark, "") if mark in html else html
    return _RAW.sub("", html)


@cache
def is_tag(names: str) -> pl.Expr:
    """For `Elements.where`: whether the element has one of `names`, which spaces part."""
    return pl.col("name").is_in(names.split())


@cache
def has(pattern: str) -> pl.Expr:
    """For `Elements.where`: whether the start tag matches. Each attribute is written as ` name="value"`."""
    return pl.col("tag").str.contains(pattern)


@cache
def attribute(name: str) -> pl.Expr:
    """For `Elements.where` and `Elements.values`: an attribute as it is written, or null."""
    return pl.col("tag").str.extract(f' {name}="([^"]*)"')


def unescaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(_ESCAPES)


def joined(pieces: pl.Series) -> pl.Series:
    """Pieces of written text, run together as a browser shows them. A "<" starts each line."""
    # Matching only the white space that must change is quicker than rewriting every space.
    whole = pieces.str.join("").str.replace_all(f"(?:[\t-\r]|&nbsp;){_SPACE}*| {_SPACE}+", " ")
    lines = whole.str.split("<").explode().slice(1).str.strip_chars()
    return patched(lines, lines.str.contains("&", literal=True), lambda some: some.str.replace_many(_ESCAPES))


class Elements:
    """Tags are numbered in the order of the pages, and an element is known by its start tag's number.

    Conditions and values are expressions on a tag: `is_tag`, `has` and `attribute`.

    Attributes:
        text: The text after each tag, as written. Shape (tags,), as are the rest.
        page: The page that each tag is on.
        end: For a start tag, its end tag. The element holds `text[start:end]`.
        letters: The bytes of each text, without white space at its ends.
    """

    def __init__(self, pages: Sequence[str]) -> None:
        parts = pl.Series(pages, dtype=pl.String).str.split("<")
        counts = parts.list.len().to_numpy().astype(np.intp)
        tags, text = parts.explode().str.split_exact(">", 1).struct.unnest()
        # Broken markup can leave a "<" in a tag's own name. What follows it is no tag.
        tags = tags.scatter((text.is_null() & (tags != "")).shift().arg_true(), "")
        tags = tags.cast(pl.Categorical(pl.Categories.random()))
        self.text = text.fill_null("")
        self.page = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        self.letters = self.text.str.strip_chars().str.len_bytes().to_numpy().astype(np.int32)
        # Most tags recur, so each distinct one is read once, as a row of `_tags`.
        distinct = tags.unique()
        rows = np.zeros(len(tags), np.intp)
        rows[distinct.to_physical().to_numpy()] = np.arange(len(distinct))
        self._rows = rows[tags.to_physical().to_numpy()]
        self._tags = distinct.cast(pl.String).to_frame("tag")
        self._tags = self._tags.with_columns(
            name=pl.col("tag").str.strip_prefix("/").str.extract("^[^ ]*", 0),
            closes=pl.col("tag").str.starts_with("/"),
        )
        step = pl.when(is_tag(_VOID) | (pl.col("name") == "")).then(0).when("closes").then(-1).otherwise(1)
        steps = self._tags.select(step.cast(pl.Int8)).to_series().to_numpy()[self._rows]
        # A start tag and its end tag are neighbours among the tags of their level. 16 bits sort fastest.
        self._level = (np.cumsum(steps, dtype=np.int16) + (steps <= 0)).view(np.uint16)
        paired = np.flatnonzero(steps)
        self._by_level = paired[np.argsort(self._level[paired], kind="stable")]
        self.end = np.arange(len(steps))
        self.end[self._by_level[:-1]] = self._by_level[1:]
        self.end = np.clip(self.end, np.arange(len(steps)), np.repeat(np.cumsum(counts) - 1, counts))

    def __len__(self) -> int:
        return len(self.page)

    def flags(self, condition: pl.Expr) -> Flags:
        """Whether each tag, start or end, meets `condition`."""
        meets = self._tags.select(condition.fill_null(False)).to_series().to_numpy()
        return meets.take(self._rows) if meets.any() else np.zeros(len(self), bool)

    def where(self, condition: pl.Expr) -> Ints:
        """The elements whose start tag meets `condition`, in order."""
        return np.flatnonzero(self.flags(condition & ~pl.col("closes")))

    def values(self, elements: Ints, value: pl.Expr) -> pl.Series:
        """`value` of each element's start tag."""
        rows, places = np.unique(self._rows[elements], return_inverse=True)
        return self._tags[rows].select(value).to_series().gather(places)

    def meet(self, elements: Ints, condition: pl.Expr) -> Flags:
        """Whether each element's start tag meets `condition`."""
        return self.values(elements, condition).to_numpy()

    def first_on_each_page(self, elements: Ints) -> Ints:
        return elements[np.unique(self.page[elements], return_index=True)[1]]

    def inside(self, elements: Ints) -> Flags:
        """Whether each tag, and the text after it, is in one of `elements`."""
        starts = np.sort(elements)
        ends = np.maximum.accumulate(self.end[starts])
        # Runs of tags, by turns outside and inside. An element within another adds nothing.
        starts = np.maximum(starts, np.append(0, ends[:-1])[: len(ends)])
        edges = np.concatenate([[0], np.column_stack([starts, ends]).ravel(), [len(self)]])
        return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))

    def first_inside(self, elements: Ints, others: Ints) -> Ints:
        """For each element, the first of the sorted `others` that it is or holds. -1 if there is none."""
        first = np.append(others, len(self))[np.searchsorted(others, elements)]
        return np.where(first <= self.end[elements], first, -1)

    def parents(self, elements: Ints) -> Ints:
        """Each element's parent. <body> has none, and must not be asked about."""
        places = np.searchsorted(
            self._level_keys, (self._level[elements].astype(np.int64) - 1) * len(self) + elements
        )
        return self._by_level[places - 1]

    def texts(self, elements: Ints, hidden: Flags) -> pl.Series:
        """Each element's text on one line, without what is `hidden`."""
        sizes = np.clip(self.end[elements] - elements, 1, _MAX_PIECES)
        firsts = np.cumsum(sizes) - sizes
        tags = np.repeat(elements - firsts, sizes) + np.arange(sizes.sum())
        before = self._breaks[tags].astype(np.uint8)
        before[firsts] = 2
        shown = ~hidden[tags] & (tags < np.repeat(self.end[elements], sizes))
        text = self.text.gather(tags).scatter(np.flatnonzero(~shown), "")
        return joined(pl.Series(["", " ", "<"]).gather(before) + text)

    @cached_property
    def _level_keys(self) -> Ints:
        return self._level[self._by_level].astype(np.int64) * len(self) + self._by_level

    @cached_property
    def _breaks(self) -> Flags:
        return self.flags(is_tag(BLOCK_TAGS))
