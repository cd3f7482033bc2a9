"""Pages' headings, each with the id that a link to its section would name."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.pages.parse import marks
from pagekin.pages.parse.elements import HEADING_TAGS, Elements, Flags, attribute, has, is_tag, unescaped


def read_headings(elements: Elements, hidden: Flags) -> pl.DataFrame:
    """The `headings` of each `page` that has some outside what is `hidden`."""
    has_id = has(' id="[^"]')
    headings = elements.where(is_tag(HEADING_TAGS) | is_tag("dt") & has_id)
    headings = headings[~hidden[headings]]
    level = pl.col("name").str.slice(1).cast(pl.UInt8, strict=False).fill_null(marks.TERM_LEVEL)
    named = _named_by(elements, headings, elements.where(has_id | is_tag("a") & has(' name="[^"]')))
    ids = elements.values(named, unescaped(pl.coalesce(attribute("id"), attribute("name"))))
    found = pl.DataFrame(
        {
            "page": elements.page[headings],
            "level": elements.values(headings, level),
            "id": ids,
            "text": elements.texts(headings, hidden),
        }
    )
    return found.filter(pl.col("text") != "").group_by("page").agg(headings=pl.struct(*marks.HEADING))


def _named_by(elements: Elements, headings: Ints, named: Ints) -> Ints:
    """The element that gives each heading its id: itself, the section that it opens, or an anchor at it."""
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
    return np.select(found, [headings, section, inner, anchor], headings)
