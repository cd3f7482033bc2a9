"""Fields as one sparse matrix: a TF-IDF column for each field's terms and collocations (set phrases)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, document_frequency, inverse, scale_rows, with_values
from pagekin.io.serialize import stored
from pagekin.text.terms import idf
from pagekin.text.tokens import Tokens

# These were chosen on the training parts of WebKB, 20 Newsgroups and ODP (that of "characters" is a
# judgement). Saved models depend on them. A field's weight is its part's L2 norm. The body is first.
FIELD_WEIGHTS = {
    "body": 1.0, "lead": 0.45, "title": 0.45, "headings": 0.3, "url": 0.5, "form": 0.6, "characters": 0.7,
}  # fmt: skip
PAIR_WEIGHT = 0.8  # against a single term's
SATURATION = 1.5  # BM25's k1: the count at which a term has half of its greatest weight
IDF_POWER = 0.8  # under 1, as the scorers also favour rare terms
PHRASE_LIFT = 3  # a pair of terms is a phrase if it is this many times commoner than chance would have it
# Limits that keep a model's size, and the memory to train it, in bounds whatever the corpus.
MAX_TERMS = 400_000
MAX_PAIRS = 300_000
PAIR_SAMPLE = 4_000_000  # tokens
_BAGS = ("form", "characters")  # fields whose order says nothing more
_SIEVE_BITS = 22  # 4 MB, which the pairs fill to 7% at most
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing


@dataclass(frozen=True)
class Counted:
    """One field of a batch, with its documents × `tokens.vocabulary` counts."""

    tokens: Tokens
    counts: Matrix

    @classmethod
    def each(cls, fields: Mapping[str, Tokens]) -> dict[str, Self]:
        return {name: cls(tokens, tokens.counts()) for name, tokens in fields.items()}


@stored("Columns", "terms pairs idf")
@dataclass(frozen=True)
class Vocabulary:
    """One field's columns: any unknown term, then `terms`, then `pairs` of them."""

    terms: pl.Series
    pairs: pl.Series
    idf: Floats

    @classmethod
    def learn(cls, batches: Sequence[Counted], *, ordered: bool) -> Self:
        """Learn from batches in random order. Only a field whose tokens are `ordered` has pairs."""
        documents = sum(len(batch.tokens) for batch in batches)
        seen = pl.concat(
            pl.DataFrame({"term": b.tokens.vocabulary, "frequency": document_frequency(b.counts)})
            for b in batches
        )
        seen = seen.group_by("term").sum().filter(pl.col("frequency") > 0)
        seen = seen.sort("frequency", "term", descending=[True, False]).head(MAX_TERMS)
        pairs, pair_idf = _phrases(batches, seen["term"]) if ordered else (pl.Series(dtype=pl.Int64), [])
        rarities = np.concatenate([idf(np.append(0, seen["frequency"]), documents), pair_idf])
        return cls(seen["term"], pairs, rarities.astype(np.float32) ** IDF_POWER)

    def weigh(self, batch: Counted) -> tuple[Matrix, Ints, Matrix]:
        """Unit TF-IDF rows over the batch's own vocabulary; its terms' columns; and the rows of pairs."""
        columns = positions(batch.tokens.vocabulary, self.terms) + 1
        terms = _weighed(batch.counts, self.idf[columns])
        pairs: Matrix = sparse.csr_array((len(batch.tokens), 0), dtype=np.float32)  # type: ignore[assignment]
        if len(self.pairs):
            counts = _among(batch.tokens, columns, self.pairs).counts()
            pairs = _weighed(counts, PAIR_WEIGHT * self.idf[1 + len(self.terms) :])
        # Unknown terms count toward a row's length, so an unfamiliar document scores low in every class.
        scale = inverse(np.sqrt(with_values(terms, terms.data**2).sum(axis=1)))
        return scale_rows(terms, scale), columns, scale_rows(pairs, scale)


def learn_vocabularies(batches: Sequence[Mapping[str, Counted]]) -> dict[str, Vocabulary]:
    """The vocabulary of the body, and of each other field that some document has."""
    names = [
        name for name in FIELD_WEIGHTS if name == "body" or any(batch[name].counts.nnz for batch in batches)
    ]
    learned = LOCAL.map(
        lambda name: Vocabulary.learn([batch[name] for batch in batches], ordered=name not in _BAGS), names
    )
    return dict(zip(names, learned, strict=True))


def with_idf_of(examples: Mapping[str, Counted], fields: Mapping[str, Vocabulary]) -> dict[str, Vocabulary]:
    """The same columns, weighed by their rarity among some `examples` alone.

    Among all the documents, the very words that mark a class that fills most of a site would seem common.
    """
    features = vectorize(examples, fields)[0]
    rarities = idf(document_frequency(features), features.shape[0]) ** IDF_POWER
    parts = np.split(rarities, np.cumsum([len(field.idf) for field in fields.values()]))
    return {
        name: replace(field, idf=part) for (name, field), part in zip(fields.items(), parts, strict=False)
    }


def vectorize(batch: Mapping[str, Counted], fields: Mapping[str, Vocabulary]) -> tuple[Matrix, Matrix, Ints]:
    """The `features`, `body` and `columns` of a `Batch`."""
    weighed = {name: field.weigh(batch[name]) for name, field in fields.items()}
    blocks = []
    for name, (terms, columns, pairs) in weighed.items():
        shape, weight = (terms.shape[0], 1 + len(fields[name].terms)), np.float32(FIELD_WEIGHTS[name])
        blocks += [
            sparse.csr_array((terms.data * weight, columns[terms.indices], terms.indptr), shape),
            pairs * weight,
        ]
    return sparse.hstack(blocks, format="csr"), *weighed["body"][:2]


def _weighed(counts: Matrix, rarities: Floats) -> Matrix:
    return with_values(counts, counts.data / (counts.data + SATURATION) * rarities[counts.indices])


def _before(columns: Ints, starts: Ints) -> Ints:
    """For each token, the column of the one before it, or 0 for the first of a text."""
    before = np.roll(columns, 1)
    before[starts[starts < len(columns)]] = 0
    return before


def _pair_keys(first: Ints, second: Ints) -> Ints:
    """One number for each pair of columns, as a `Vocabulary` keeps them."""
    return first.astype(np.int64) << 32 | second


def _among(tokens: Tokens, columns: Ints, pairs: pl.Series) -> Tokens:
    """The tokens that end one of `pairs`. A Bloom filter with one hash turns most others away first."""

    def slot(values: Ints) -> Ints:
        return (values.view(np.uint64) * _SCATTER >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)

    sieve = np.zeros(1 << _SIEVE_BITS, np.bool_)
    sieve[slot(pairs.to_numpy())] = True
    sifted = []
    for chunk in tokens.chunks():
        own = columns.take(chunk.ids)
        keys = _pair_keys(_before(own, chunk.starts), own)
        sifted.append(replace(chunk, ids=keys).where(sieve[slot(keys)]))
    likely = Tokens.concat(sifted)
    found = positions(pl.Series(likely.ids), pairs)
    return Tokens(found, likely.starts, pairs).where(found >= 0)


def _phrases(batches: Sequence[Counted], terms: pl.Series) -> tuple[pl.Series, Floats]:
    """The keys and inverse document frequencies of the set phrases in the first documents."""
    parts, room = [], PAIR_SAMPLE
    for batch in batches:
        part = batch.tokens[: np.searchsorted(batch.tokens.starts[:-1], room)]
        columns = positions(part.vocabulary, terms) + 1
        parts.append(replace(part, ids=columns[part.ids]))
        if (room := room - len(part.ids)) <= 0:
            break
    sample, width = Tokens.concat(parts), 1 + len(terms)
    pairs, frequency = np.unique_counts(np.concatenate([_distinct_pairs(c, width) for c in sample.chunks()]))
    first, second = np.divmod(pairs[frequency > 1], width)
    frequency, uses = frequency[frequency > 1], np.bincount(sample.ids, minlength=width)
    chance = uses[first] * uses[second] / max(len(sample.ids), 1)
    phrase = (first > 0) & (second > 0) & (frequency >= PHRASE_LIFT * chance)
    # The commonest are kept, and all or none of those that are equally common.
    phrase &= frequency > np.sort(np.append(frequency[phrase], np.zeros(MAX_PAIRS + 1)))[-MAX_PAIRS - 1]
    return pl.Series(_pair_keys(first, second)[phrase]), idf(frequency[phrase], len(sample))


def _distinct_pairs(texts: Tokens, width: int) -> Ints:
    """Each text's pairs of columns once, as `first * width + second`."""
    pairs = _before(texts.ids, texts.starts).astype(np.int64) * width + texts.ids
    cells = pairs * len(texts) + texts.each(np.arange(len(texts)))
    return np.unique_counts(cells).values // len(texts)  # plain `unique` hashes, which is slower here
