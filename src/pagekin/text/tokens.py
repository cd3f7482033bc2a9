"""The one tokeniser."""

from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import unquote

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Array, Ints, starts_of
from pagekin._utils.frames import number
from pagekin._utils.sparse import Matrix

# Scripts written without spaces. Their words are overlapping pairs of characters.
UNSPACED = r"[\p{L}&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
# Marks belong to words: without them Devanagari falls apart into letters.
_WORD = (
    rf"c\+\+|[cf]#|(?:{UNSPACED}\p{{M}}*)+|[\p{{L}}\p{{N}}--{UNSPACED}][\p{{L}}\p{{N}}\p{{M}}--{UNSPACED}]*"
)
# Soft hyphens, joiners, variation selectors, and the dot that lower-casing İ leaves behind.
_INVISIBLE = "[\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\u0307]"


def words(text: pl.Expr) -> pl.Expr:
    """Each text's lower-case words, in order, with stop words and numbers."""
    # NFKC would glue "TM" to the word before ™.
    plain = text.str.replace_all("[™℠№]", " ").str.normalize("NFKC").str.to_lowercase()
    # Doubling turns ABC into A AB BC C.
    paired = plain.str.replace_all(_INVISIBLE, "").str.replace_all(rf"{UNSPACED}\p{{M}}*", "$0 $0")
    return paired.str.extract_all(_WORD)


def url_words(url: pl.Expr) -> pl.Expr:
    """The words of each URL's path and query, joined by spaces, in the case they were written in."""
    path = url.str.replace(r"^[A-Za-z][\w+.-]*://[^/]*", "").str.replace(
        r"(?i)(?:(^|/)(?:index|default))?\.(?:[sx]?html?|php|aspx?|jsp|cgi|md|txt|pdf)($|\?)", "$1$2"
    )
    decoded = path.map_batches(_unquoted, pl.String, is_elementwise=True)
    spaced = decoded.str.replace_all(r"(\p{Ll}{2})(\p{Lu}\p{Ll})", "$1 $2")
    return spaced.str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ").str.strip_chars()


def _unquoted(urls: pl.Series) -> pl.Series:
    quoted = urls.filter(urls.str.contains("%", literal=True)).unique()
    return urls.replace(quoted, pl.Series([unquote(url) for url in quoted], dtype=pl.String))


@dataclass(frozen=True)
class Tokens:
    """Texts as numbers: text i is `vocabulary[ids[starts[i]:starts[i + 1]]]`."""

    ids: Ints
    starts: Ints
    vocabulary: pl.Series

    def __len__(self) -> int:
        return len(self.starts) - 1

    def each(self, values: Array) -> Array:
        """A value for each text, repeated for each of its tokens."""
        return np.repeat(values, np.diff(self.starts))

    def head(self, length: int | Ints) -> Self:
        """The first tokens of each text."""
        lengths = np.minimum(np.diff(self.starts), length)
        starts = starts_of(lengths)
        at = np.arange(starts[-1], dtype=np.int32) + np.repeat(self.starts[:-1] - starts[:-1], lengths)
        return replace(self, ids=self.ids[at], starts=starts)

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """Only the tokens that `keep` marks."""
        kept = np.flatnonzero(keep)
        return replace(self, ids=self.ids[kept], starts=np.searchsorted(kept, self.starts).astype(np.int32))

    def counts(self) -> Matrix:
        """How often each text holds each word: texts × vocabulary, with unsorted columns."""
        size = len(self.vocabulary)
        repeated = sparse.csr_array(
            (np.ones(len(self.ids), np.float32), self.ids, self.starts), (len(self), size)
        )
        # A product sums repeats in linear time, where `sum_duplicates` would sort every row.
        return repeated @ sparse.eye_array(size, dtype=np.float32, format="csr")


def tokenize(texts: pl.Series) -> Tokens:
    """What `words` gives, but faster: only distinct space-separated pieces meet the regex."""
    pieces = from_lists(texts.cast(pl.String).fill_null("").str.split(" "))
    parts = from_lists(pieces.vocabulary.to_frame("piece").select(words(pl.col("piece"))).to_series())
    # Picking a sparse matrix's rows is the quickest ragged gather at hand, and keeps their order.
    shape = (len(parts), len(parts.vocabulary))
    spelled = sparse.csr_array((np.ones(len(parts.ids), np.bool_), parts.ids, parts.starts), shape)[
        pieces.ids
    ]
    return Tokens(spelled.indices, spelled.indptr[pieces.starts], parts.vocabulary)


def from_lists(lists: pl.Series) -> Tokens:
    """Texts that are already lists of strings. A null has no tokens."""
    ids, vocabulary = number(lists.explode(empty_as_null=False, keep_nulls=False))
    return Tokens(ids, starts_of(lists.list.len().fill_null(0).to_numpy()), vocabulary)
