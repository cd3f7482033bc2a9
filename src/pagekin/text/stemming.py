"""Texts as sequences of stems."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints
from pagekin._utils.frames import number
from pagekin.text.languages import find_languages, is_content, stems
from pagekin.text.tokens import Tokens, tokenize

# Begins each term that is a stop word or a number. No stem begins so.
FILLER = "_"
# Judgements: words enough to show a text's language; texts, and characters of each, to show the usual one.
_OPENING = 80
_SAMPLE = 1_000


@dataclass(frozen=True)
class Stemmed:
    """Texts as `words`, and each text's language.

    A word has an entry in the vocabulary for each language that uses it, and entry i has the term
    `stems[stem_of[i]]`. Filler is marked, not dropped.
    """

    words: Tokens
    stem_of: Ints
    stems: pl.Series
    langs: pl.Series

    @cached_property
    def terms(self) -> Tokens:
        """The texts as terms, token for token."""
        return replace(self.words, ids=self.stem_of[self.words.ids], vocabulary=self.stems)


def stem_texts(texts: pl.Series, declared: pl.Series | None = None, usual: str | None = None) -> Stemmed:
    """Stem each text in its own language (see `find_languages`)."""
    words = tokenize(texts)
    return stem_words(words, find_languages(words.head(_OPENING).counts(), words.vocabulary, declared, usual))


def stem_words(words: Tokens, langs: pl.Series) -> Stemmed:
    """Stem texts whose languages are known."""
    which, distinct = number(langs)
    vocabularies = [words.vocabulary]
    if len(distinct) > 1:
        spellings = words.each(which * np.int32(len(words.vocabulary)))
        spellings += words.ids
        used = np.zeros((len(distinct), len(words.vocabulary)), np.bool_)
        used.reshape(-1)[spellings] = True
        vocabularies = [words.vocabulary.filter(pl.Series(row)) for row in used]
        words = replace(
            words, ids=(used.cumsum(dtype=np.int32) - 1)[spellings], vocabulary=pl.concat(vocabularies)
        )
    terms = [_terms(own, lang) for own, lang in zip(vocabularies, distinct, strict=False)]
    return Stemmed(words, *number(pl.concat([words.vocabulary.clear(), *terms])), langs)


def usual_language(texts: pl.Series, declared: pl.Series | None = None) -> str:
    """The commonest language, or else English, by a sample that does not depend on the order of the texts."""
    frame = pl.DataFrame({"text": texts.cast(pl.String).str.head(_SAMPLE), "lang": declared})
    sample = frame.filter(pl.col("text") != "").bottom_k(_SAMPLE, by=[pl.col("text").hash(), "lang"])
    words = tokenize(sample["text"]).head(_OPENING)
    return min(find_languages(words.counts(), words.vocabulary, sample["lang"]).mode(), default="en")


def is_filler(terms: pl.Series) -> NDArray[np.bool_]:
    return terms.str.starts_with(FILLER).to_numpy()


def _terms(words: pl.Series, lang: str) -> pl.Series:
    return stems(words, lang).zip_with(is_content(words, lang), FILLER + words).alias(words.name)
