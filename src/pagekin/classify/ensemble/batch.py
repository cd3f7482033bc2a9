"""Documents in every form that a scorer reads."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import Matrix
from pagekin.classify.ensemble.expansion import View


@dataclass(frozen=True)
class Batch:
    """Some documents as numbers.

    Attributes:
        features: TF-IDF of every field, of shape (documents, the model's features).
        body: TF-IDF of the title and text alone, of shape (documents, `terms`).
        terms: The batch's stems, known to the model or not.
        columns: Each term's column among the features; 0 if it is unknown.
        views: The concepts of those terms.
        english: Which documents are in English, the language of the thesauri.
        vectors: Sentence vectors, of shape (documents, dimensions), if there is an encoder.
    """

    features: Matrix
    body: Matrix
    terms: pl.Series
    columns: Ints
    views: Mapping[str, View]
    english: NDArray[np.bool_]
    vectors: Floats | None

    def __len__(self) -> int:
        return len(self.english)
