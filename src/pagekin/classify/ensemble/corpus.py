"""The training documents as numbers, made once and shared by every fold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pagekin._utils import progress
from pagekin._utils.arrays import Floats, Ints, starts_of
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix
from pagekin.classify.ensemble.batch import Batch
from pagekin.classify.ensemble.expansion import View
from pagekin.classify.ensemble.fields import read_fields, whole_text
from pagekin.classify.ensemble.tfidf import Counted, Vocabulary, learn_vocabularies, vectorize, with_idf_of
from pagekin.text.batching import batches
from pagekin.text.encoder import Encoder
from pagekin.text.stemming import FILLER
from pagekin.text.thesaurus import Thesaurus

_IDF_EXAMPLES = 5_000  # a judgement: enough to tell common terms from rare ones


@dataclass(frozen=True)
class Corpus:
    """`features` is (documents, features). Its first columns are the body's `terms`. See also `Batch`."""

    vocabularies: dict[str, Vocabulary]
    features: Matrix
    terms: pl.Series
    views: dict[str, View]
    english: NDArray[np.bool_]
    vectors: Floats | None

    @classmethod
    def read(
        cls,
        documents: pl.DataFrame,
        language: str,
        thesauri: Mapping[str, Thesaurus | None],
        encoder: Encoder | None,
    ) -> Self:
        """From the documents of `fit_ensemble`. `thesauri` names the views; a built-in one has None."""

        def count(part: slice) -> tuple[Mapping[str, Counted], NDArray[np.bool_]]:
            fields = read_fields(documents[part], language)
            return Counted.each(fields.terms), fields.english

        examples = documents.filter(pl.col("label").is_not_null(), ~pl.col("is_name"))
        parts, counted, english = batches(documents["text"]), [], []
        with progress.stage("Counting words", len(parts)) as advance:
            for batch, in_english in LOCAL.map(count, parts):
                counted.append(batch)
                english.append(in_english)
                advance(1)
        with progress.stage("Weighing words"):
            vocabularies = learn_vocabularies(counted)
            if documents["label"].has_nulls() and len(examples):
                fields = read_fields(examples.head(_IDF_EXAMPLES), language)
                vocabularies = with_idf_of(Counted.each(fields.terms), vocabularies)
            # Popping frees each batch as its rows are made.
            rows = LOCAL.map(lambda batch: vectorize(batch, vocabularies)[0], (counted.pop(0) for _ in parts))
            features = _stacked(rows)
        terms = pl.concat([pl.Series([FILLER]), vocabularies["body"].terms])  # column 0 is any unknown term
        views = {name: View.of(name, thesaurus, terms) for name, thesaurus in thesauri.items()}
        vectors = encoder.encode(whole_text(documents)) if encoder else None
        return cls(vocabularies, features, terms, views, np.concatenate(english), vectors)

    def batch(self, rows: Ints) -> Batch:
        """Some of the documents, over only the terms that they use."""
        features = self.features[rows]
        used = np.flatnonzero(np.bincount(features.indices)[: len(self.terms)])
        views = {
            name: replace(one, term_concepts=one.term_concepts[used]) for name, one in self.views.items()
        }
        vectors = None if self.vectors is None else self.vectors[rows]
        terms, english = self.terms.gather(used), self.english[rows]
        return Batch(features, features[:, used], terms, used, views, english, vectors)


def _stacked(blocks: Iterable[Matrix]) -> Matrix:
    """`sparse.vstack`, but each block is added as it comes, so that the whole is never held twice."""
    values, columns, lengths = bytearray(), bytearray(), []
    for block in blocks:
        values += block.data.astype(np.float32, copy=False).data
        columns += block.indices.astype(np.int32, copy=False).data
        lengths.append(np.diff(block.indptr))
    starts = starts_of(np.concatenate(lengths))
    arrays = np.frombuffer(values, np.float32), np.frombuffer(columns, np.int32), starts
    return sparse.csr_array(arrays, (len(starts) - 1, block.shape[1]))
