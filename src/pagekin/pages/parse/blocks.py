"""Pages' text, cut into blocks: paragraphs, list items, cells and headings. Each is a line of `text`."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.pages.parse import marks
from pagekin.pages.parse.elements import (
    BLOCK_TAGS,
    HEADING_TAGS,
    NEW_LINE,
    Elements,
    Flags,
    as_lines,
    has,
    is_tag,
    joined,
)

_LABELS = f"{HEADING_TAGS} dt th caption summary legend"  # text that is not prose
_INLINE_CODE = "code tt kbd var samp"
# Classes of code blocks that are not <pre>, as Doxygen, Javadoc and GeSHi write them.
_LISTING_CLASS = r'(?i) class="(?:[^"]*\s)?(?:fragment|memproto|code|codeblock|\w+-signature)[\s"]'
# What may go before a piece of text: a mark or none, and the same at the start of a line.
_MARKS = ("", *marks.INLINE)
_PREFIXES = (*_MARKS, *(NEW_LINE + mark for mark in _MARKS))


def read_blocks(
    elements: Elements, hidden: Flags, links: Ints, leaving: Ints, *, marked: bool
) -> tuple[pl.DataFrame, Ints]:
    """`Bodies.blocks`, and for each tag the row that it is in, or -1.

    Args:
        links: The elements that are links, and `leaving` those that lead off their page.
        marked: Whether `prose` gets its marks.
    """
    line = np.cumsum(elements.flags(BLOCK_TAGS), dtype=np.int32)
    letters = elements.letters * ~hidden
    has_text = np.bincount(line, letters > 0) > 0
    row = np.where(hidden, -1, np.where(has_text, np.cumsum(has_text) - 1, -1)[line])
    prefix = np.zeros(len(elements), np.uint8)

    def mark(inline: Ints, start: str, end: str) -> Ints:
        """Mark those of the elements that stay within a line. Gives the others."""
        inline = inline[~hidden[inline] & (elements.end[inline] > inline)]
        stays = line[inline] == line[elements.end[inline]]
        prefix[inline[stays]], prefix[elements.end[inline[stays]]] = _MARKS.index(start), _MARKS.index(end)
        return inline[~stays]

    # A link or inline code that holds whole blocks is a card or a listing, not words in a sentence.
    cards = mark(links, marks.LINK_START, marks.LINK_END)
    long_code = mark(elements.where(_INLINE_CODE), marks.CODE_START, marks.CODE_END)
    listings = np.append(long_code, elements.where("pre div table", is_tag("pre") | has(_LISTING_CLASS)))
    not_prose = np.concatenate([listings, cards, elements.where(_LABELS)])

    tags = np.flatnonzero(row >= 0)
    firsts = np.flatnonzero(np.diff(row[tags], prepend=-1))
    prefixes = prefix[tags] * marked
    prefixes[firsts] += len(_MARKS)
    written = joined(pl.Series(_PREFIXES).gather(prefixes) + elements.text.gather(tags))

    def bytes_in(holders: Ints) -> Ints:
        """How much of each block's text is in one of the `holders`."""
        return np.add.reduceat((letters * elements.inside(holders))[tags], firsts, dtype=np.uint32)

    blocks = pl.DataFrame(
        {"page": elements.page[tags[firsts]], "listing": bytes_in(listings) > 0, "linked": bytes_in(leaving)}
    )
    prose = as_lines(written)
    text = as_lines(written.translate(None, "".join(marks.INLINE).encode())) if marked else prose
    return blocks.with_columns(prose=pl.when(pl.Series(bytes_in(not_prose) == 0)).then(prose), text=text), row
