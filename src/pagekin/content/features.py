"""What works are compared by: the terms of their text and of its opening, and the designer's topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import document_frequency, keep, unit_rows, with_values
from pagekin.text.terms import idf, tfidf

OPENING_WEIGHT = 0.6  # beside 1 for the whole text, and 1 for the designer's topics (chosen on Wikispeedia)
BLOCK_WORKS = 20_000  # bounds the copies that are made. All the rows of a large site take gigabytes.


@dataclass(frozen=True)
class Features:
    """A sparse matrix with a row for each of `works`, which is worked out a block at a time.

    Attributes:
        parts: The counts of whole texts and of openings, and the topics' weights. Each has all works' rows.
        frequencies: The document frequency of each part's columns, among `works`.
        mild: Use log(1 + count) and the root of the IDF, as broad subjects show in common words.
    """

    parts: tuple[csr_array, csr_array, csr_array]
    works: Ints
    frequencies: list[Floats]
    mild: bool = False

    @classmethod
    def of(cls, whole: csr_array, openings: csr_array, topics: csr_array, works: Ints) -> Self:
        parts = whole, openings, topics
        frequencies = [
            np.sum([document_frequency(part[some]) for some in _split(works)], 0) for part in parts
        ]
        return cls(parts, works, frequencies)

    def blocks(self) -> Iterator[csr_array]:
        return map(self.take, _split(np.arange(len(self.works))))

    def take(self, rows: Ints) -> csr_array:
        """Some rows, with the parts side by side, and without the values that only one work has."""
        whole, openings, topics = (part[self.works[rows]] for part in self.parts)
        whole, openings = map(self._tfidf, (whole, openings), self.frequencies)
        weighed = zip((whole, OPENING_WEIGHT * openings, topics), self.frequencies, strict=True)
        shared = [keep(part, (frequency > 1)[part.indices]) for part, frequency in weighed]
        return sparse.hstack(shared, format="csr", dtype=np.float32)

    def _tfidf(self, counts: csr_array, frequency: Floats) -> csr_array:
        rarity = idf(frequency, len(self.works))
        if self.mild:
            return unit_rows(with_values(counts, np.log1p(counts.data) * np.sqrt(rarity)[counts.indices]))
        return tfidf(counts, rarity)


def _split(rows: Ints) -> list[Ints]:
    return np.split(rows, np.arange(BLOCK_WORKS, len(rows), BLOCK_WORKS))
