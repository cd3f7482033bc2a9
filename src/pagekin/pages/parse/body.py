"""What a batch of pages shows: each one's own text in blocks, its headings, links and breadcrumbs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.pages.parse import marks
from pagekin.pages.parse.elements import Elements, Flags, attribute, has, is_tag, joined, unescaped
from pagekin.pages.parse.navigation import Navigation

# On a list of related pages, this keeps pagekin from learning from its own suggestions.
IGNORE = "data-pagekin-ignore"
MAX_ANCHOR = 200  # characters. A judgement: past this, a link holds a whole teaser.
SEARCH_BYTES = 2_000  # a judgement: a page with more has something to say besides its search box

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_LABELS = f"{_HEADINGS} dt th caption summary legend"  # text that is not prose
_BLOCKS = (
    f"{_LABELS} html div section table form ul ol dl menu main nav header footer aside p li dd tr td "
    "pre br hr blockquote article address center figcaption"
)
_UNSEEN = "head title template svg select textarea dialog annotation rt rp"
# Classes of code blocks that are not <pre>, as Doxygen, Javadoc and GeSHi write them.
_LISTING_CLASS = r'(?i) class="(?:[^"]*[\s_-])?(?:fragment|memproto|signature|code|codeblock)[\s"]'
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
        links: Those that leave their page, in order: `href`, `anchor`, `menu`, and the `block` that it is
            in, as a row of `blocks`, or null where no text is around it.
    """

    pages: pl.DataFrame
    blocks: pl.DataFrame
    links: pl.DataFrame


def read_bodies(pages: Sequence[str]) -> Bodies:
    """Read pages as `serialized` gives them."""
    elements = Elements(pages)
    ignored = elements.inside(elements.where(has(f' {IGNORE}="') & ~is_tag("html body")))
    unseen = ignored | elements.inside(elements.where(is_tag(_UNSEEN)))
    links = elements.where(is_tag("a area") & has(' href="[^"]') | is_tag("frame"))
    links = links[~ignored[links]]
    found = _links(elements, links, unseen)
    is_local = found["href"].str.starts_with("#").to_numpy()
    is_permalink = is_local & found["anchor"].str.contains(r"^[^\p{L}\p{N}]$").to_numpy()
    unseen |= elements.inside(links[is_permalink])
    navigation = Navigation(elements, unseen, links)
    hidden = unseen | navigation.hidden()

    blocks, block_of = _blocks(elements, hidden, links, links[~is_local])
    found = found.with_columns(
        menu=hidden[links], block=pl.Series(np.where(hidden[links], -1, block_of[links])).replace(-1, None)
    )
    facts = pl.select(page=pl.int_range(len(pages), dtype=pl.UInt32))
    for part in (
        _headings(elements, hidden),
        navigation.breadcrumbs(),
        *_other_facts(elements, unseen, hidden),
    ):
        facts = facts.join(part, on="page", how="left", maintain_order="left")
    return Bodies(facts, blocks, found.filter(~is_local))


def _links(elements: Elements, links: Ints, unseen: Flags) -> pl.DataFrame:
    """A link's anchor is its words, or else its picture's."""
    href = unescaped(pl.coalesce(attribute("href"), attribute("src"), pl.lit(""))).str.strip_chars()
    anchors = elements.texts(links, unseen)
    wordless = (anchors == "").arg_true().to_numpy()
    pictures = elements.first_inside(links[wordless], elements.where(is_tag("img")))
    alt = elements.values(
        pictures[pictures >= 0],
        unescaped(attribute("alt").fill_null("")).str.replace_all(r"\s+", " ").str.strip_chars(),
    )
    anchors = anchors.scatter(wordless[pictures >= 0], alt).str.head(MAX_ANCHOR)
    return pl.DataFrame(
        {"page": elements.page[links], "href": elements.values(links, href), "anchor": anchors}
    )


def _blocks(elements: Elements, hidden: Flags, links: Ints, leaving: Ints) -> tuple[pl.DataFrame, Ints]:
    """`Bodies.blocks`, and the row that each tag is in, or -1."""
    line = np.cumsum(elements.flags(is_tag(_BLOCKS)), dtype=np.int32)
    letters = elements.letters * ~hidden
    has_text = np.bincount(line, letters > 0) > 0
    block_of = np.where(has_text, np.cumsum(has_text) - 1, -1)[line]

    # A link or inline code that holds whole blocks is a card or a listing, not words in a sentence.
    before, spanning = np.zeros(len(elements), np.uint8), []
    for number, marked in enumerate((links, elements.where(is_tag("code tt kbd var samp")))):
        marked = marked[~hidden[marked] & (elements.end[marked] > marked)]
        within = line[marked] == line[elements.end[marked]]
        before[marked[within]], before[elements.end[marked[within]]] = 2 * number + 1, 2 * number + 2
        spanning.append(marked[~within])
    listings = elements.where(is_tag("pre") | is_tag("div table") & has(_LISTING_CLASS))
    in_listing = elements.inside(np.concatenate([listings, spanning[1]]))
    apart = in_listing | elements.inside(np.concatenate([elements.where(is_tag(_LABELS)), spanning[0]]))

    tags = np.flatnonzero((block_of >= 0) & ~hidden)
    block = block_of[tags]
    firsts = np.flatnonzero(np.diff(block, prepend=-1))
    inline = ["", *marks.INLINE]
    before = before[tags]
    before[firsts] += len(inline)
    prefixes = pl.Series([*inline, *(f"<{mark}" for mark in inline)])
    marked = joined(prefixes.gather(before) + elements.text.gather(tags))

    def total(amounts: Ints) -> Ints:
        return np.bincount(block, amounts[tags], len(firsts)).astype(np.uint32)

    blocks = pl.DataFrame(
        {
            "page": elements.page[tags[firsts]],
            "marked": marked,
            "listing": total(letters * in_listing) > 0,
            "apart": total(letters * apart) > 0,
            "linked": total(letters * elements.inside(leaving)),
        }
    )
    text = marks.without_marks(pl.col("marked")).str.replace_all("  +", " ").str.strip_chars()
    return blocks.select(
        "page", "listing", "linked", text=text, prose=pl.when(~pl.col("apart")).then("marked")
    ), block_of


def _headings(elements: Elements, hidden: Flags) -> pl.DataFrame:
    has_id = has(' id="[^"]')
    headings = elements.where(is_tag(_HEADINGS) | is_tag("dt") & has_id)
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

    section, inner, anchor = (
        just_before("section div li"),
        elements.first_inside(headings, named),
        just_before("a span"),
    )
    found = [inner == headings, (section >= 0) & (elements.end[section] > headings), inner >= 0, anchor >= 0]
    return np.select(found, [headings, section, inner, anchor], headings)


def _other_facts(elements: Elements, unseen: Flags, hidden: Flags) -> list[pl.DataFrame]:
    """The `h1`, `up` and `searches` of the pages that have them."""
    titles = elements.first_on_each_page(elements.where(is_tag("h1")))
    ups = elements.first_on_each_page(elements.where(is_tag("a") & has(_UP) & has(' href="[^#]')))
    boxes = elements.where(~is_tag("a") & has(_RESULTS))
    boxes = elements.first_on_each_page(boxes[~hidden[boxes]])
    is_short = np.bincount(elements.page, elements.letters * ~hidden) < SEARCH_BYTES
    return [
        pl.DataFrame({"page": elements.page[titles], "h1": elements.texts(titles, unseen)}),
        pl.DataFrame({"page": elements.page[ups], "up": elements.values(ups, unescaped(attribute("href")))}),
        pl.DataFrame({"page": elements.page[boxes], "searches": is_short[elements.page[boxes]]}),
    ]
