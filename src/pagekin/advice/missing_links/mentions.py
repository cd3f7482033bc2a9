"""Where one page's prose names another page, found by Aho-Corasick in one pass over the site.

Places are byte offsets into `prose`, whose links and inline code lie between marks.
"""

import string
from itertools import chain, pairwise

import numpy as np
import polars as pl
from ahocorasick_rs import BytesAhoCorasick
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints
from pagekin.advice.missing_links.page_names import PUNCTUATION
from pagekin.pages.parse.marks import CODE_END, CODE_START, LINK_END, LINK_START
from pagekin.site.model import Site
from pagekin.text.tokens import UNSPACED

Flags = NDArray[np.bool_]

BLOCK_BYTES = 4_000_000  # small blocks reuse memory
# Judgements, in bytes.
MAX_EXTRA = 6  # that a link or inline code may hold beside a phrase, as "{% tag %}" does
MIN_AROUND = 12  # of other unlinked text in a line: with less it is a label, or a list of links
FULL_LINE = 60  # of such text, in a line that is more likely a sentence than a caption


def _one_of(characters: str) -> Flags:
    return np.isin(np.arange(256), list(characters.encode()))


_ENDS_WORD = bytes(range(ord(" "))) + PUNCTUATION.encode("ascii", "ignore")
_FOLD = bytes.maketrans(_ENDS_WORD, b" " * len(_ENDS_WORD)).lower()
_WIDE_PUNCTUATION = [mark.encode() for mark in PUNCTUATION if not mark.isascii()]
_FIRST_LEAD_BYTE = 0xC2  # in UTF-8
_STARTS_PUNCTUATION = _one_of(PUNCTUATION)
_JOINER = _one_of("-./\\:@$=")  # of a path, an option, an address or a compound
_JOINED = _one_of(string.ascii_letters + string.digits + ":_" + LINK_START + CODE_START)
_CAPITAL, _DIGIT = _one_of(string.ascii_uppercase + string.digits), _one_of(string.digits)
_MARGIN = b"\n" * 4  # so that the bytes around any match can be looked at


def find_mentions(site: Site, phrases: pl.DataFrame, sources: Ints) -> pl.DataFrame:
    """A row for each spelling of each phrase in the prose of each of the `sources` works.

    A mention is a whole link, a whole span of inline code, or whole words, in a line of running text.
    The columns are `source`, `phrase` (a row of `phrases`), `words`, `in_code`, `count`, `is_link` (they are
    a link somewhere on the page) and, of the best place to link them: `start`, `line`, `opens_sentence`,
    `in_name` (they are quoted, or a capital or number follows) and `link_gap` (to the nearest other link).
    """
    patterns = _patterns(phrases)
    automaton = BytesAhoCorasick(patterns["pattern"].cast(pl.Binary).to_list())
    texts = site.works.select("prose", source="work")[sources]
    block = np.cumsum(texts["prose"].str.len_bytes().to_numpy(), dtype=np.int64) // BLOCK_BYTES
    edges = [0, *(np.flatnonzero(np.diff(block)) + 1), len(texts)]
    blocks = (texts[start:end] for start, end in pairwise(edges))
    # On one core, as clustering runs beside this and takes longer.
    return pl.concat(_search(some, automaton, patterns) for some in blocks)


def _folded(text: bytes) -> bytes:
    """UTF-8 with spaces for punctuation, and ASCII in lower case. Every byte keeps its place."""
    folded = np.frombuffer(bytearray(text.translate(_FOLD)), np.uint8)
    # Visiting only the first bytes of non-ASCII characters takes a quarter of the time of a second search.
    leads = np.flatnonzero(folded >= _FIRST_LEAD_BYTE)
    leads = leads[_STARTS_PUNCTUATION[folded[leads]]]
    for size in (2, 3):
        places = np.minimum(leads[:, None] + np.arange(size), len(folded) - 1)
        marks = [int.from_bytes(mark, "little") for mark in _WIDE_PUNCTUATION if len(mark) == size]
        folded[places[np.isin(folded[places] @ 256 ** np.arange(size), marks)]] = ord(" ")
    return folded.tobytes()


def _patterns(phrases: pl.DataFrame) -> pl.DataFrame:
    """Each folded `pattern`, its `phrase`, and its `padding`: a space at each end finds only whole words."""
    spelling, lower = pl.col("spelling"), pl.col("spelling").str.to_lowercase()
    cased = pl.concat_list(spelling, lower, lower.str.head(1).str.to_uppercase() + lower.str.slice(1))
    forms = phrases.select(cased).with_row_index("phrase").explode("spelling", empty_as_null=False)
    parts = _folded(b"\xff".join(forms["spelling"].cast(pl.Binary))).split(
        b"\xff"
    )  # no UTF-8 holds that byte
    folded = pl.Series(parts[: len(forms)], dtype=pl.Binary).cast(pl.String).str.strip_chars()
    spaced = ~folded.str.contains(UNSPACED)
    forms = forms.select(
        "phrase", pattern=(" " + folded + " ").zip_with(spaced, folded), padding=spaced.cast(int)
    )
    return forms.unique("pattern", keep="last", maintain_order=True)


def _longest_matches(folded: bytes, automaton: BytesAhoCorasick, padding: Ints) -> tuple[Ints, Ints, Ints]:
    """The pattern, start and end of each match not inside another, as "Africa" is in "South Africa"."""
    matches = automaton.find_matches_as_indexes(folded, overlapping=True)
    pattern, start, end = np.fromiter(chain.from_iterable(matches), np.int64).reshape(-1, 3).T
    start, end = start + padding[pattern], end - padding[pattern]
    order = np.argsort(start * len(folded) - end, kind="stable")
    longest = order[np.diff(np.maximum.accumulate(end[order]), prepend=0) > 0]
    return pattern[longest], start[longest], end[longest]


class _Prose:
    """Texts joined into one array of bytes, with the places of their marks."""

    def __init__(self, joined: bytes) -> None:
        self.bytes = np.frombuffer(joined, np.uint8)
        self.marks = np.flatnonzero(self.bytes < ord(" "))
        self.breaks, self.link_starts, self.link_ends = map(self._places, ("\n", LINK_START, LINK_END))

    def _places(self, mark: str) -> Ints:
        return self.marks[self.holds(self.marks, mark)]

    def holds(self, places: Ints, character: str) -> Flags:
        """Whether the byte at each place is the last of `character`."""
        return self.bytes[places] == character.encode()[-1]

    def enclosing(self, places: Ints, opening: str, closing: str) -> tuple[Flags, Ints, Ints]:
        """Whether each place is between these marks, and where the text between them starts and ends."""
        opens, closes = self._places(opening), self._places(closing)
        opened, closed = np.searchsorted(opens, places), np.searchsorted(closes, places)
        return opened > closed, np.append(0, opens)[opened] + 1, np.append(closes, 0)[closed]

    def with_brackets(self, end: Ints) -> Ints:
        """`end`, moved past a function's "()" or a manual page's "(1)"."""
        numbered = _DIGIT[self.bytes[end + 1]]
        return end + (self.holds(end, "(") & self.holds(end + 1 + numbered, ")")) * (2 + numbered)

    def is_joined(self, start: Ints, end: Ints) -> Flags:
        """Whether each span is part of a longer token."""
        before, after = self.bytes[start - 1], self.bytes[end]
        return _JOINER[before] | (_JOINER[after] & _JOINED[self.bytes[end + 1]]) | _one_of("<>")[after]

    def unlinked_bytes(self) -> Ints:
        """Of each line."""
        line = np.searchsorted(self.breaks, self.link_starts) - 1
        linked = np.bincount(line, self.link_ends - self.link_starts, len(self.breaks) - 1)
        return np.diff(self.breaks) - linked.astype(np.int64)

    def link_gaps(self, start: Ints, end: Ints) -> Ints:
        """The bytes between each span and the nearest link outside it."""
        before = np.append(0, self.link_ends)[np.searchsorted(self.link_ends, start)]
        after = np.append(self.link_starts, len(self.bytes))[np.searchsorted(self.link_starts, end)]
        return np.minimum(start - before, after - end)


def _search(texts: pl.DataFrame, automaton: BytesAhoCorasick, patterns: pl.DataFrame) -> pl.DataFrame:
    """`find_mentions` for a block of texts, which are searched as one."""
    joined = b"\n".join([_MARGIN, *texts["prose"].cast(pl.Binary), _MARGIN])
    prose = _Prose(joined)
    pattern, start, end = _longest_matches(_folded(joined), automaton, patterns["padding"].to_numpy())
    unbroken = np.searchsorted(prose.marks, start) == np.searchsorted(prose.marks, end)
    end = prose.with_brackets(end)

    in_code, code_start, code_end = prose.enclosing(start, CODE_START, CODE_END)
    in_link, link_start, link_end = prose.enclosing(start, LINK_START, LINK_END)
    whole = ~in_code | (code_end - code_start - (end - start) <= MAX_EXTRA)
    # Inline code is linked whole. It may enclose its link, or the link enclose it.
    start = np.where(in_code, code_start + prose.holds(code_start, LINK_START), start)
    end = np.where(in_code, code_end - prose.holds(code_end - 1, LINK_END), end)
    whole &= ~in_link | (link_end - link_start - (end - start) <= MAX_EXTRA)
    outer_start, outer_end = start - in_link - in_code, end + in_link + in_code
    line = np.searchsorted(prose.breaks, start) - 1
    around = prose.unlinked_bytes()[line] - (end - start) * ~in_link

    page_starts = np.cumsum(
        np.append(len(_MARGIN) + 1, texts["prose"].str.len_bytes().to_numpy() + 1), dtype=np.int64
    )
    page = np.searchsorted(page_starts, start, "right") - 1
    quoted = np.any([prose.holds(outer_start - 1, mark) for mark in '"“„'], axis=0)
    found = pl.DataFrame(
        {
            "source": texts["source"].gather(page),
            "phrase": patterns["phrase"].gather(pattern),
            "in_code": in_code,
            "is_link": in_link,
            "start": (start - page_starts[page]).astype(np.uint32),
            "line": (line + 1 - np.searchsorted(prose.breaks, page_starts)[page]).astype(np.uint32),
            "opens_sentence": prose.holds(outer_start - 1, "\n") | prose.holds(outer_start - 2, "."),
            "in_name": quoted | (prose.holds(outer_end, " ") & _CAPITAL[prose.bytes[outer_end + 1]]),
            "in_short_line": around < FULL_LINE,
            "link_gap": prose.link_gaps(start, end).astype(np.uint32),
        }
    )
    usable = unbroken & whole & (around >= MIN_AROUND) & ~prose.is_joined(outer_start, outer_end)
    spans = pl.DataFrame({"start": start[usable], "size": (end - start)[usable]})
    words = spans.select(pl.lit(joined).bin.slice(pl.col("start"), pl.col("size"))).to_series()
    best_place = pl.col("start", "line", "opens_sentence", "in_name", "link_gap").first()
    return (
        found.filter(usable)
        .with_columns(words=words.cast(pl.String))
        .sort(
            4 * pl.col("in_name").cast(pl.UInt8) + 2 * pl.col("in_short_line") + pl.col("opens_sentence"),
            maintain_order=True,
        )
        .group_by("source", "phrase", "words", "in_code")
        .agg(best_place, pl.col("is_link").any(), count=pl.len())
    )
