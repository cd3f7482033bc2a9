"""Control characters that keep a page's structure in its text, so that whole batches can be cut at once."""

import polars as pl

BLOCK = "\x01"  # between blocks: paragraphs, list items, cells
LINK_START, LINK_END = "\x02", "\x03"
CODE_START, CODE_END = "\x04", "\x05"  # inline code
LISTING_START, LISTING_END = "\x06", "\x07"  # a code block
LABEL_START, LABEL_END = "\x0e", "\x0f"  # a heading, a term, a column's name: text that is not prose
PAIRS = (LINK_START, LINK_END, CODE_START, CODE_END, LISTING_START, LISTING_END, LABEL_START, LABEL_END)

HEADING = pl.Schema({"level": pl.UInt8, "id": pl.String, "text": pl.String})
HEADINGS = pl.List(pl.Struct(HEADING))
TERM_LEVEL = 7  # a definition term with an id, as API references give each entry


def without_marks(text: pl.Expr) -> pl.Expr:
    """A block's words alone."""
    return text.str.replace_many(list(PAIRS), [""] * len(PAIRS))
