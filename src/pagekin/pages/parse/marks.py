"""How a page's `prose` shows its links and inline code, and the form of its `headings`."""

import polars as pl

# Control characters, which no page has a use for. They may nest, and are balanced within each line.
LINK_START, LINK_END, CODE_START, CODE_END = INLINE = ("\x02", "\x03", "\x04", "\x05")

HEADING = pl.Schema({"level": pl.UInt8, "id": pl.String, "text": pl.String})
HEADINGS = pl.List(pl.Struct(HEADING))
TERM_LEVEL = 7  # a definition term with an id, as API references give each entry


def without_marks(text: pl.Expr) -> pl.Expr:
    """The words of `prose` alone."""
    return text.str.replace_many(list(INLINE), [""] * len(INLINE))
