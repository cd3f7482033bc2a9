"""Texts as sequences of stems, for methods that need the order of words or the words behind stems."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin.text.languages import find_languages, is_content, stems
from pagekin.text.tokens import Tokens, number, tokenize

# Begins each term that is a stop word or a number. No stem begins so.
FILLER = "_"
# Enough words to show a text's language.
_OPENING = 60


@dataclass(frozen=True)
class Stemmed:
    """The same texts as `words` and as `terms`, token for token, and each text's language."""

    words: Tokens
    terms: Tokens
    langs: pl.Series


def stem_texts(texts: pl.Series, declared: pl.Series | None = None, usual: str | None = None) -> Stemmed:
    """Stem each text in its own language (see `find_languages`). Filler is marked, not dropped."""
    words = tokenize(texts)
    langs = find_languages(words.head(_OPENING).counts(), words.vocabulary, declared, usual)
    return Stemmed(words, stem_tokens(words, langs), langs)


def stem_tokens(words: Tokens, langs: pl.Series) -> Tokens:
    """`words` as terms, given each text's language."""
    which, distinct = number(langs)
    size = len(words.vocabulary)
    spellings = words.ids + words.each(which * np.int32(size)) if len(distinct) > 1 else words.ids
    used = np.zeros((len(distinct), size), np.bool_)
    used.reshape(-1)[spellings] = True
    terms = [
        _terms(words.vocabulary.filter(pl.Series(row)), lang)
        for row, lang in zip(used, distinct, strict=True)
    ]
    ids, vocabulary = number(pl.concat([words.vocabulary.clear(), *terms]))
    term_of = np.zeros(used.size, np.int32)
    term_of[used.reshape(-1)] = ids
    return replace(words, ids=term_of[spellings], vocabulary=vocabulary)


def is_filler(terms: pl.Series) -> NDArray[np.bool_]:
    return terms.str.starts_with(FILLER).to_numpy()


def _terms(words: pl.Series, lang: str) -> pl.Series:
    return stems(words, lang).zip_with(is_content(words, lang), FILLER + words).alias(words.name)
