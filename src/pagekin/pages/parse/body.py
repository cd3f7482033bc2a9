"""What a batch of pages shows: each one's own text in blocks, its headings, links and breadcrumbs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.pages.parse.blocks import read_blocks
from pagekin.pages.parse.elements import Elements, Flags, attribute, has, is_tag
from pagekin.pages.parse.headings import read_headings
from pagekin.pages.parse.navigation import Navigation

# On a list of related pages, this keeps pagekin from learning from its own suggestions.
IGNORE = "data-pagekin-ignore"
MAX_ANCHOR = 200  # characters. A judgement: past this, a link holds a whole teaser.
SEARCH_BYTES = 2_000  # a judgement: a page with more has something to say besides its search box

_UNSEEN = "head title template svg select textarea dialog annotation rt rp"
_HREF = pl.col("tag").str.extract(' (?:href|src)="([^"]*)"').fill_null("")
_PERMALINK = r"^[^\p{L}\p{N}]$"  # a sign such as ¶, as the whole of a link within its page
_RESULTS = r'(?i) (?:id|class)="[^"]*result| id="[^"]*search| type="search"'
_UP = r'(?i) (?:rel="up|accesskey="u)"'


@dataclass(frozen=True)
class Bodies:
    """In each frame, `page` is a place in the batch.

    Attributes:
        pages: A row for each: `headings`, `breadcrumbs`, `h1`, `up` (its link to the page above it), and
            `searches` (it has little but a search box or a place for results).
        blocks: The lines of the pages' own text, in order: `text`; `prose` (the same with `marks`, or null
            if it is no running text); whether it is in a code `listing`; and how many bytes are `linked`.
        links: Those that leave their page, in order: `href`, `anchor`, whether it is `wordless` or in a
            `menu`, and the `block` that it is in, as a row of `blocks`, or null where no text is around it.
    """

    pages: pl.DataFrame
    blocks: pl.DataFrame
    links: pl.DataFrame


def read_bodies(pages: Sequence[bytes], *, wording: bool = True) -> Bodies:
    """Read pages as `serialized` gives them. Without `wording`: no anchors, marks or heading ids."""
    elements = Elements(pages)
    ignored = elements.inside(elements.where(None, has(f' {IGNORE}="') & ~is_tag("html body")))
    unseen = ignored | elements.inside(elements.where(_UNSEEN))
    links = elements.where("a area frame", has(' href="[^"]') | is_tag("frame"))
    links = links[~ignored[links]]
    hrefs = elements.attributes(links, _HREF.str.strip_chars())
    is_local = hrefs.str.starts_with("#").to_numpy()
    local, leaving = links[is_local], links[~is_local]
    unseen |= elements.inside(local[elements.texts(local, unseen).str.contains(_PERMALINK).to_numpy()])
    navigation = Navigation(elements, unseen, links)
    hidden = unseen | navigation.hidden()

    blocks, row = read_blocks(elements, hidden, links, leaving, marked=wording)
    found = pl.DataFrame(
        {
            "page": elements.page[leaving],
            "href": hrefs.filter(~is_local),
            "anchor": _anchors(elements, leaving, unseen)
            if wording
            else pl.repeat("", len(leaving), eager=True),
            "wordless": navigation.size(leaving) == 0,
            "menu": hidden[leaving],
            "block": pl.Series(row[leaving]).replace(-1, None),
        }
    )
    facts = pl.select(page=pl.int_range(len(pages), dtype=pl.UInt32))
    parts = [
        read_headings(elements, hidden, ids=wording),
        navigation.breadcrumbs(),
        *_other_facts(elements, unseen, hidden),
    ]
    for part in parts:
        facts = facts.join(part, on="page", how="left", maintain_order="left")
    return Bodies(facts, blocks, found)


def _anchors(elements: Elements, links: Ints, unseen: Flags) -> pl.Series:
    """A link's anchor is its words, or else its picture's."""
    anchors = elements.texts(links, unseen)
    wordless = (anchors == "").arg_true().to_numpy()
    pictures = elements.first_inside(links[wordless], elements.where("img"))
    alt = attribute("alt").fill_null("").str.replace_all(r"(?:\s|&nbsp;)+", " ").str.strip_chars()
    anchors = anchors.scatter(wordless[pictures >= 0], elements.attributes(pictures[pictures >= 0], alt))
    return anchors.str.head(MAX_ANCHOR)


def _other_facts(elements: Elements, unseen: Flags, hidden: Flags) -> list[pl.DataFrame]:
    """The `h1`, `up` and `searches` of the pages that have them."""
    titles = elements.first_on_each_page(elements.where("h1"))
    ups = elements.first_on_each_page(elements.where("a", has(_UP) & has(' href="[^#]')))
    boxes = elements.where(None, ~is_tag("a") & has(_RESULTS))
    boxes = elements.first_on_each_page(boxes[~hidden[boxes]])
    is_short = np.bincount(elements.page, elements.letters * ~hidden) < SEARCH_BYTES
    return [
        pl.DataFrame({"page": elements.page[titles], "h1": elements.texts(titles, unseen)}),
        pl.DataFrame({"page": elements.page[ups], "up": elements.attributes(ups, attribute("href"))}),
        pl.DataFrame({"page": elements.page[boxes], "searches": is_short[elements.page[boxes]]}),
    ]
