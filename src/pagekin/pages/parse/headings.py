"""Pages' headings, each with the id that a link to its section would name."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.pages.parse import marks
from pagekin.pages.parse.elements import HEADING_TAGS, Elements, Flags, attribute, has, is_tag

_HAS_ID = has(' id="[^"]')


def read_headings(elements: Elements, hidden: Flags, *, ids: bool) -> pl.DataFrame:
    """The `headings` of each `page` that has some outside what is `hidden`."""
    headings = elements.where(f"{HEADING_TAGS} dt", ~is_tag("dt") | _HAS_ID)
    headings = headings[~hidden[headings]]
    level = pl.col("name").str.slice(1).cast(pl.UInt8, strict=False).fill_null(marks.TERM_LEVEL)
    found = pl.DataFrame(
        {
            "page": elements.page[headings],
            "level": elements.values(headings, level),
            "id": _ids(elements, headings)
            if ids
            else pl.repeat(None, len(headings), dtype=pl.String, eager=True),
            "text": elements.texts(headings, hidden),
        }
    )
    return found.filter(pl.col("text") != "").group_by("page").agg(headings=pl.struct(*marks.HEADING))


def _ids(elements: Elements, headings: Ints) -> pl.Series:
    """Each heading's own id, or that of the section it opens, or of an anchor in it or just before it."""
    named = elements.where(None, _HAS_ID | is_tag("a") & has(' name="[^"]'))
    with_text = np.flatnonzero(elements.letters)
    last_text = np.append(0, with_text)[np.searchsorted(with_text, headings)]

    def just_before(names: str) -> Ints:
        candidates = named[elements.meet(named, is_tag(names))]
        nearest = np.append(0, candidates)[np.searchsorted(candidates, headings)]
        return np.where(
            (nearest > last_text) & (elements.page[nearest] == elements.page[headings]), nearest, -1
        )

    section, anchor = just_before("section div li"), just_before("a span")
    inner = elements.first_inside(headings, named)
    found = [inner == headings, (section >= 0) & (elements.end[section] > headings), inner >= 0, anchor >= 0]
    holders = np.select(found, [headings, section, inner, anchor], headings)
    return elements.attributes(holders, pl.coalesce(attribute("id"), attribute("name")))
