"""Marked text, cut into blocks a batch at a time. A block is a line of a page's `text`."""

import polars as pl

from pagekin.pages.parse import marks

# A judgement: long enough to be one page's own words, and shorter than a teaser that quotes them.
OPENING = 50


def tidied(text: pl.Expr) -> pl.Expr:
    """Runs of white space as one space, as a browser shows them."""
    # Matching only what must change is quicker than rewriting every space.
    return text.str.replace_all(r"[\x01\t-\r\xa0][ \x01\t-\r\xa0]*| [ \x01\t-\r\xa0]+", " ").str.strip_chars()


def cut(pages: pl.DataFrame) -> pl.DataFrame:
    """A row for each block of the pages (`source`, `text` with marks) that is not blank.

    Its `marked` text keeps the marks, and its `text`, which may be empty, does not.
    """
    blocks = pages.select("source", marked=pl.col("text").str.split(marks.BLOCK)).explode("marked")
    blocks = blocks.with_columns(pl.col("marked").str.strip_chars()).filter(pl.col("marked") != "")
    return blocks.with_columns(text=tidied(marks.without_marks(pl.col("marked"))))


def described(blocks: pl.DataFrame) -> pl.DataFrame:
    """What is kept of each block until the site's template is known.

    Returns:
        `source`; `block` and `opening`, the hashes of its text and of how that starts; its `size` in bytes;
        the number of `links` that start in it; whether it is in a `listing`; and its marked text if it is
        `prose`, or else null.
    """
    marked, text = pl.col("marked"), pl.col("text")
    blocks = blocks.with_columns(
        marked.str.count_matches(mark, literal=True).alias(mark) for mark in marks.PAIRS
    )

    def open_at_end(start: str, end: str) -> pl.Expr:
        return (pl.col(start).cast(pl.Int32) - pl.col(end).cast(pl.Int32)).cum_sum().over("source") > 0

    def inside(start: str, end: str) -> pl.Expr:
        return open_at_end(start, end) | (pl.col(end) > 0)

    def crossed(start: str, end: str) -> pl.Expr:
        """A link or inline code that holds whole blocks is a card or a listing, not words in a sentence."""
        return open_at_end(start, end) | (pl.col(start) != pl.col(end))

    blocks = blocks.with_columns(
        listing=inside(marks.LISTING_START, marks.LISTING_END) | crossed(marks.CODE_START, marks.CODE_END),
        apart=inside(marks.LABEL_START, marks.LABEL_END) | crossed(marks.LINK_START, marks.LINK_END),
    )
    return blocks.select(
        "source",
        "listing",
        block=text.hash(),
        opening=text.str.head(OPENING).hash(),
        size=text.str.len_bytes(),
        links=pl.col(marks.LINK_START),
        prose=tidied(pl.when(~pl.col("listing"), ~pl.col("apart"), text != "").then(marked)),
    )
