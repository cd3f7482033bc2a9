"""The one tokeniser."""

import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import unquote

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils.arrays import Array, Ints, chunks, starts_of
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
# For `bytes.translate`: ASCII letters become lower case, and ASCII that no word holds becomes a space.
_IN_WORDS = (string.ascii_letters + string.digits + "+#").encode()
_FOLD_ASCII = bytes(byte if byte in _IN_WORDS or byte > 127 else ord(" ") for byte in range(256)).lower()
# Measured: the arrays for this much text, or this many tokens, stay in the processor's cache.
_CHUNK_BYTES = 1_000_000
_CHUNK_TOKENS = 150_000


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

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """The texts of some parts that have one vocabulary."""
        starts = starts_of(np.concatenate([np.diff(part.starts) for part in parts]))
        return cls(np.concatenate([part.ids for part in parts]), starts, parts[0].vocabulary)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, texts: slice) -> Self:
        first, end, _ = texts.indices(len(self))
        starts = self.starts[first : end + 1]
        return replace(self, ids=self.ids[starts[0] : starts[-1]], starts=starts - starts[0])

    def chunks(self) -> list[Self]:
        """The texts, a few at a time. Work that takes several passes over the tokens is faster so."""
        return [self[part] for part in chunks(np.diff(self.starts), _CHUNK_TOKENS)]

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
        """How often each text holds each word: texts × vocabulary, with sorted columns."""
        return sparse.vstack([chunk._counts() for chunk in self.chunks()], format="csr")

    def counts_by_appearance(self) -> Matrix:
        """`counts`, more slowly, with each row's cells in an order that its own text sets.

        Ties and rounding within a row then fall the same way, whatever other texts share the vocabulary.
        """
        size, ones = len(self.vocabulary), np.ones(len(self.ids), np.float32)
        repeated = sparse.csr_array((ones, self.ids, self.starts), (len(self), size))
        return repeated @ sparse.eye_array(size, dtype=np.float32, format="csr")  # sums the repeats

    def _counts(self) -> Matrix:
        # A cell's key is its row's bits and then its column's. The narrower the keys, the faster they sort.
        shape, bits = (len(self), len(self.vocabulary)), len(self.vocabulary).bit_length()
        kind = np.int32 if len(self) << bits < 2**31 else np.int64
        rows: Ints = np.left_shift(np.arange(len(self) + 1), bits).astype(kind)
        cells, counts = np.unique(self.each(rows[:-1]) | self.ids, return_counts=True)
        columns, starts = cells & (1 << bits) - 1, np.searchsorted(cells, rows)
        return sparse.csr_array(
            (counts.astype(np.float32), columns.astype(np.int32), starts.astype(np.int32)), shape
        )


def tokenize(texts: pl.Series) -> Tokens:
    """What `words` gives, but faster: texts are cut at ASCII punctuation, and few pieces meet the regex."""
    encoded = texts.cast(pl.String).fill_null("").cast(pl.Binary)
    sizes = encoded.bin.size().to_numpy()
    cut = [_pieces(encoded[part]) for part in chunks(sizes, _CHUNK_BYTES)]
    which, pieces = number(pl.concat(chunk.vocabulary for chunk in cut))
    parts = _words_of(pieces.cast(pl.String))
    # Picking a sparse matrix's rows is the quickest ragged gather at hand, and keeps their order.
    shape = (len(parts), len(parts.vocabulary))
    spellings = sparse.csr_array((np.ones(len(parts.ids), np.bool_), parts.ids, parts.starts), shape)
    found, first = [], 0
    for chunk in cut:
        spelled = spellings[which[first : first + len(chunk.vocabulary)]][chunk.ids]
        found.append(Tokens(spelled.indices, spelled.indptr[chunk.starts], parts.vocabulary))
        first += len(chunk.vocabulary)
    return Tokens.concat(found)


def _pieces(texts: pl.Series) -> Tokens:
    """UTF-8 texts as the runs of bytes that `_FOLD_ASCII` leaves between spaces."""
    joined = b" ".join([b"", *texts.to_list(), b""]).translate(_FOLD_ASCII)
    is_space = np.frombuffer(joined, np.uint8) == ord(" ")
    starts, ends = (np.flatnonzero(is_space[1:] != is_space[:-1]) + 1).reshape(-1, 2).T
    pieces = pl.select(pl.lit(joined).bin.slice(pl.Series(starts), pl.Series(ends - starts))).to_series()
    ids, vocabulary = number(pieces)
    return Tokens(ids, np.searchsorted(starts, starts_of(texts.bin.size().to_numpy() + 1)), vocabulary)


def _words_of(pieces: pl.Series) -> Tokens:
    """The words of each piece. One of ASCII letters and digits is a word as it stands."""
    piece = pl.col("piece")
    is_word = ~piece.str.contains("[^a-z0-9]")
    # Polars works out both branches, so the costly one is given nulls where it is not needed.
    lists = pl.when(is_word).then(pl.concat_list(piece)).otherwise(words(pl.when(~is_word).then(piece)))
    return from_lists(pieces.to_frame("piece").select(lists).to_series())


def from_lists(lists: pl.Series) -> Tokens:
    """Texts that are already lists of strings. A null has no tokens."""
    ids, vocabulary = number(lists.explode(empty_as_null=False, keep_nulls=False))
    return Tokens(ids, starts_of(lists.list.len().fill_null(0).to_numpy()), vocabulary)
