"""Documents × terms matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pagekin.text.languages import find_languages, is_content, stems
from pagekin.text.tokens import number, tokenize
from pagekin.workers import LOCAL, Workers

# Larger batches repeat less work on the common words; smaller ones need less memory.
_BATCH_BYTES = 24_000_000
_ROW_BYTES = 100  # even an empty text takes up a row


@dataclass(frozen=True)
class TermCounts:
    """`matrix` is documents × `terms` (sorted stems). `words` has each stem's commonest whole word."""

    matrix: Any
    terms: pl.Series
    words: pl.Series


def count_terms(texts: pl.Series, langs: pl.Series | None = None, *, workers: Workers = LOCAL) -> TermCounts:
    """Count each text's stems, without stop words, numbers and lone letters.

    Stems and stop words follow each text's language: its entry in `langs`, or else a guess.
    """
    counts, vocabulary = _stack(list(workers.map(_count_words, (texts[part] for part in batches(texts)))))
    found = find_languages(counts, vocabulary, langs)
    parts = {lang: (found == lang).arg_true().to_numpy() for lang in found.unique().sort()} or {"en": []}
    blocks = [counts[rows] for rows in parts.values()]
    spellings = [_spellings(block, vocabulary, lang) for lang, block in zip(parts, blocks, strict=True)]
    usual = pl.concat(spellings).group_by("term", "word").agg(pl.col("count").sum())
    usual = usual.sort("term", "count", "word", descending=[False, True, False])
    usual = usual.filter(pl.col("term").is_first_distinct()).with_row_index("column")

    merged = []
    for block, spelled in zip(blocks, spellings, strict=True):
        at = spelled.join(usual, on="term").select(pl.col("index", "column").cast(pl.Int32))
        ones = np.ones(len(at), np.float32)
        merged.append(block @ sparse.csr_array((ones, tuple(at)), (len(vocabulary), len(usual))))
    matrix = sparse.vstack(merged, format="csr")[np.argsort(np.concatenate(list(parts.values())))]
    # Transposing twice sorts the columns in linear time.
    return TermCounts(matrix.tocsc().tocsr(), usual["term"], usual["word"])


def tfidf(counts: Any) -> Any:
    """Weigh counts by (1 + log count) × smoothed inverse document frequency, in rows of unit length."""
    weights = sparse.csr_array(counts, dtype=np.float32, copy=True)
    holders = np.bincount(weights.indices, minlength=weights.shape[1])
    weights.data = (1 + np.log(weights.data)) * idf(holders, weights.shape[0])[weights.indices]
    return unit_rows(weights)


def idf(holders: Any, documents: int) -> Any:
    """The inverse document frequency of terms that `holders` of the `documents` hold."""
    return (1 + np.log((1 + documents) / (1 + holders))).astype(np.float32)


def unit_rows(matrix: Any) -> Any:
    """Scale a CSR matrix's rows to unit length, in place. Empty rows stay empty."""
    matrix.data /= np.repeat(row_lengths(matrix), np.diff(matrix.indptr))
    return matrix


def row_lengths(matrix: Any) -> Any:
    """The Euclidean length of each row of a CSR matrix, or 1 where that is 0, so that it can divide."""
    squares = sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    lengths = np.sqrt(squares @ np.ones(matrix.shape[1], matrix.dtype))
    return np.where(lengths > 0, lengths, 1)


def batches(texts: pl.Series, cost: float = 1) -> list[slice]:
    """At least one slice of `texts`: even, and of a size that tokenises well, divided by `cost`."""
    sizes = np.cumsum(
        texts.cast(pl.String).str.len_bytes().fill_null(0).to_numpy().astype(np.int64) + _ROW_BYTES
    )
    total = sizes.max(initial=0)
    ends = np.linspace(0, total, int(total * cost / _BATCH_BYTES) + 2)[1:-1]
    cuts = sorted(set(np.searchsorted(sizes, ends).tolist()) - {0})
    return [slice(*pair) for pair in pairwise([0, *cuts, len(texts)])]


def _stack(parts: Sequence[tuple[Any, pl.Series]]) -> tuple[Any, pl.Series]:
    """Stack CSR matrices that each name their own columns."""
    ids, names = number(pl.concat([own for _, own in parts]))
    renumberings = np.split(ids, np.cumsum([len(own) for _, own in parts]))
    blocks = [
        sparse.csr_array((part.data, new[part.indices], part.indptr), (part.shape[0], len(names)))
        for (part, _), new in zip(parts, renumberings, strict=False)
    ]
    return sparse.vstack(blocks, format="csr"), names


def _count_words(texts: pl.Series) -> tuple[Any, pl.Series]:
    tokens = tokenize(texts)
    return tokens.counts(), tokens.vocabulary


def _spellings(counts: Any, vocabulary: pl.Series, lang: str) -> pl.DataFrame:
    """`index`, `word`, `count` and `term` for the content words of one language's texts."""
    totals = np.bincount(counts.indices, counts.data, len(vocabulary)).astype(np.int64)
    used = pl.DataFrame({"word": vocabulary, "count": totals}).with_row_index().filter(pl.col("count") > 0)
    used = used.filter(is_content(used["word"], lang))
    return used.with_columns(term=stems(used["word"], lang))
