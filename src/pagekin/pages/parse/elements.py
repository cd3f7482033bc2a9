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
from pagekin._utils.frames import number, patched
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
# Comments, and elements whose content is written without escapes. Only the last two show theirs.
_RAW = re.compile(
    rb"<(?=[!?sinxp])(?:!--.*?(?:-->|$)|[!?][^>]*>?"
    rb"|(script|style|noscript|iframe|noembed|noframes|xmp|plaintext)(?: [^>]*)?>(.*?)(?:</\1>|$))",
    re.DOTALL,
)
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": "\xa0"}
NEW_LINE = "\0"  # the parser leaves none in a page
_AS_SHOWN = bytes.maketrans(b"\t\n\v\f\r\0", b"     \n")
_TAG = re.compile(b"<([^>]*)")
_NEW_PAGE = "!"  # a tag that no page has, once its comments are gone
_MAX_PIECES = 200  # of text, between tags. A judgement: more than any link or heading has that people read.


def serialized(tree: LexborHTMLParser) -> bytes:
    """A tree's body, as `Elements` takes it."""
    html = ((tree.body or tree).html or "").encode()  # a frameset has no body
    for mark in map(str.encode, marks.INLINE):
        html = html.replace(mark, b"")
    return _RAW.sub(_shown, html)


def _shown(raw: re.Match[bytes]) -> bytes:
    if raw[1] not in (b"xmp", b"plaintext"):
        return b""
    return raw[2].replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")


@cache
def is_tag(names: str) -> pl.Expr:
    """For `Elements.meet`: whether the element has one of `names`, which spaces part."""
    return pl.col("name").is_in(names.split())


@cache
def has(pattern: str) -> pl.Expr:
    """For `Elements.where`: whether the start tag matches. Each attribute is written as ` name="value"`."""
    return pl.col("tag").str.contains(pattern)


@cache
def attribute(name: str) -> pl.Expr:
    """For `Elements.where` and `Elements.values`: an attribute as it is written, or null."""
    return pl.col("tag").str.extract(f' {name}="([^"]*)"')


def joined(pieces: pl.Series) -> bytes:
    """Pieces of text, run together. `NEW_LINE` starts each line."""
    return pieces.str.join("").cast(pl.Binary).item().translate(_AS_SHOWN).replace("\xa0".encode(), b" ")


def as_lines(text: bytes) -> pl.Series:
    """The lines of `joined` text, with one space for each run of them, as a browser shows it."""
    letters = np.frombuffer(text + b"\n", np.uint8)
    is_space = letters == ord(" ")
    single = letters[np.append(~(is_space[:-1] & is_space[1:]), True)]
    return pl.read_lines(single.tobytes()).to_series().rechunk().slice(1).str.strip_chars()


class Elements:
    """Tags are numbered in the order of the pages, and an element is known by its start tag's number.

    Conditions and values are expressions on a tag: `is_tag`, `has` and `attribute`.

    Attributes:
        text: The text after each tag. Shape (tags,), as are the rest.
        page: The page that each tag is on.
        end: For a start tag, its end tag. The element holds `text[start:end]`.
        letters: The bytes of each text, without white space at its ends.
    """

    def __init__(self, pages: Sequence[bytes]) -> None:
        tags, self.text = _cut(pages)
        # Most tags recur, so each distinct one is read once, as a row of `_tags`.
        self._rows = tags.to_physical().to_numpy().astype(np.intp)
        firsts = np.zeros(self._rows.max(initial=-1) + 1, np.intp)
        firsts[self._rows] = np.arange(len(tags))
        tag = tags.gather(firsts).cast(pl.String)
        name = tag.str.strip_prefix("/").str.splitn(" ", 2).struct[0]
        self._tags = pl.DataFrame({"tag": tag, "name": name})
        self._name_numbers, names = number(name)
        self._names = names.to_list()
        self._closes = tag.str.starts_with("/").to_numpy()
        counts = np.diff(np.flatnonzero(self.flags(_NEW_PAGE)), append=len(tags))
        self.page = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        self.letters = self.text.str.strip_chars().str.len_bytes().to_numpy().astype(np.int32)
        step = np.where(self._closes, -1, 1) * ~self._are_named(f"{_VOID} {_NEW_PAGE}")
        steps = step.astype(np.int8).take(self._rows)
        self._starts = np.flatnonzero(~self._closes.take(self._rows))
        self._start_rows = self._rows.take(self._starts)
        # A start tag and its end tag are neighbours among the tags of their level. 16 bits sort fastest.
        self._level = (np.cumsum(steps, dtype=np.int16) + (steps <= 0)).view(np.uint16)
        paired = np.flatnonzero(steps)
        self._by_level = paired[np.argsort(self._level[paired], kind="stable")]
        self.end = np.arange(len(steps))
        self.end[self._by_level[:-1]] = self._by_level[1:]
        self.end = np.clip(self.end, np.arange(len(steps)), np.repeat(np.cumsum(counts) - 1, counts))

    def __len__(self) -> int:
        return len(self.page)

    def flags(self, names: str) -> Flags:
        """Whether each tag, start or end, has one of `names`, which spaces part."""
        return self._are_named(names).take(self._rows)

    def where(self, names: str | None, condition: pl.Expr | None = None) -> Ints:
        """The elements that have one of `names` (or any name) and meet `condition`, in order."""
        meets = ~self._closes if names is None else self._are_named(names) & ~self._closes
        if condition is not None and len(rows := np.flatnonzero(meets)):
            meets[rows] = self._tags[rows].select(condition.fill_null(False)).to_series().to_numpy()
        return self._starts[np.flatnonzero(meets.take(self._start_rows))] if meets.any() else self._starts[:0]

    def values(self, elements: Ints, value: pl.Expr) -> pl.Series:
        """`value` of each element's start tag."""
        rows, is_wanted = self._rows.take(elements), np.zeros(len(self._tags), bool)
        is_wanted[rows] = True
        found = self._tags[np.flatnonzero(is_wanted)].select(value).to_series()
        return found.gather(np.cumsum(is_wanted, dtype=np.uint32).take(rows) - 1)

    def attributes(self, elements: Ints, value: pl.Expr) -> pl.Series:
        """`values` that are attributes, with their escapes undone."""
        return _unescaped(self.values(elements, value))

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
        return as_lines(joined(pl.Series(["", " ", NEW_LINE]).gather(before) + text))

    def _are_named(self, names: str) -> Flags:
        """For each row of `_tags`."""
        wanted = set(names.split())
        return np.array([name in wanted for name in self._names], bool).take(self._name_numbers)

    @cached_property
    def _level_keys(self) -> Ints:
        return self._level[self._by_level].astype(np.int64) * len(self) + self._by_level

    @cached_property
    def _breaks(self) -> Flags:
        return self.flags(BLOCK_TAGS)


def _cut(pages: Sequence[bytes]) -> tuple[pl.Series, pl.Series]:
    """Each tag, as a category, and the text after it.

    Taken as lines that end at "<", with fields that ">" parts, this is a CSV file. Polars reads that twice
    as fast as it splits strings.
    """
    html = f"<{_NEW_PAGE}>".encode().join([b"tag>text", *pages])
    schema = {"tag": pl.Categorical(pl.Categories.random()), "text": pl.String()}
    table = pl.read_csv(
        html, separator=">", eol_char="<", quote_char=None, schema=schema, truncate_ragged_lines=True
    )
    if np.count_nonzero(np.frombuffer(html, np.uint8) == ord(">")) != len(table) + 1:
        # Broken markup can leave a "<" in the name of a tag or an attribute.
        mended = [_TAG.sub(lambda tag: b"<" + tag[1].replace(b"<", b"&lt;"), page) for page in pages]
        if mended != list(pages):
            return _cut(mended)
    tags, text = table.rechunk()
    return tags, _unescaped(text.fill_null(""))


def _unescaped(text: pl.Series) -> pl.Series:
    return patched(text, text.str.contains("&", literal=True), lambda some: some.str.replace_many(_ESCAPES))
