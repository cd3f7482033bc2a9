"""Documents × terms matrices."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Array, Floats
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.sparse import Matrix, document_frequency, unit_rows, with_values
from pagekin.text.batching import batches
from pagekin.text.stemming import is_filler, stem_texts, usual_language
from pagekin.text.tokens import Tokens


@dataclass(frozen=True)
class TermCounts:
    """`matrix` is documents × `terms` (sorted stems). `words` has each stem's commonest whole word."""

    matrix: Matrix
    terms: pl.Series
    words: pl.Series


def count_terms(texts: pl.Series, langs: pl.Series | None = None, *, workers: Workers = LOCAL) -> TermCounts:
    """Count each text's stems, without stop words, numbers and lone letters.

    Stems and stop words follow each text's language: its entry in `langs`, or else a guess.
    """
    declared = texts.clear(len(texts)) if langs is None else langs
    count = partial(_count_batch, usual_language(texts, langs))
    parts = list(workers.map(count, ((texts[part], declared[part]) for part in batches(texts))))
    usual = pl.concat(spellings for *_, spellings in parts).group_by("term", "word").sum()
    usual = usual.sort("term", "count", "word", descending=[False, True, False])
    usual = usual.filter(pl.col("term").is_first_distinct())

    blocks = []
    while parts:  # popping frees each batch, so that no more than two copies of the whole are ever held
        block, terms, _ = parts.pop(0)
        # Both lists of terms are sorted, so each row's columns stay so.
        columns = positions(terms, usual["term"])[block.indices]
        blocks.append(sparse.csr_array((block.data, columns, block.indptr), (block.shape[0], len(usual))))
    return TermCounts(sparse.vstack(blocks, format="csr"), usual["term"], usual["word"])


def tfidf(counts: Matrix, rarity: Floats | None = None) -> Matrix:
    """Weigh counts by (1 + log count) × `rarity`, in L2-normalised rows. By default that is their `idf`."""
    counts = counts.tocsr().astype(np.float32)  # a copy, so that the result shares no index with the input
    if rarity is None:
        rarity = idf(document_frequency(counts), counts.shape[0])
    return unit_rows(with_values(counts, (1 + np.log(counts.data)) * rarity[counts.indices]))


def idf(frequency: Array, documents: int) -> Floats:
    """The smoothed inverse document frequency of terms that occur in `frequency` of the `documents`."""
    return (1 + np.log((1 + documents) / (1 + frequency))).astype(np.float32)


def _count_batch(usual: str, batch: tuple[pl.Series, pl.Series]) -> tuple[Matrix, pl.Series, pl.DataFrame]:
    """Counts over the batch's own sorted terms, those terms, and the `count` of each `term` and `word`."""
    found = stem_texts(*batch, usual)
    words, terms = found.words, found.stems.filter(~pl.Series(is_filler(found.stems))).sort()
    column = positions(found.stems, terms)[found.stem_of]
    content = words.where((column >= 0)[words.ids])
    spellings = pl.DataFrame(
        {
            "term": found.stems.gather(found.stem_of),
            "word": words.vocabulary,
            "count": np.bincount(content.ids, minlength=len(column)),
        }
    )
    counts = Tokens(column[content.ids], content.starts, terms).counts()
    return counts, terms, spellings.filter(pl.col("count") > 0)
