"""A document's stemmed nouns: the term set of the interior-exterior paper."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from importlib.resources import files

import polars as pl

from pagekin.text.stemming import Stemmed, is_filler, stem_texts

# Given a text, yields each word with its Penn or Universal Dependencies tag.
Tagger = Callable[[str], Iterable[tuple[str, str]]]

_NOUN_TAGS = ("NN", "NOUN", "PROPN")
# A word that the lexicon lacks is a noun, unless it ends as verbs, adjectives and adverbs do.
NOT_NOUN_ENDING = r"...(?:ing|ed|ly|able|ible|ful|ous|less|ish|ive|ize|ise|ify|ical)$"


def is_noun(words: pl.Series) -> pl.Series:
    """Which lower-case English words are nouns in their commonest use, by Brill's lexicon."""
    return words.str.contains(NOT_NOUN_ENDING) == words.is_in(_exceptions().implode())


def stem_nouns(
    texts: pl.Series,
    declared: pl.Series | None = None,
    usual: str | None = None,
    tagger: Tagger | None = None,
) -> Stemmed:
    """`stem_texts`, keeping only nouns that are not stop words.

    Without a `tagger`, texts that are not in English keep all but their stop words.
    """
    found = stem_texts(texts, declared, usual)
    if tagger:
        nouns = [
            " ".join(word for word, tag in tagger(text or "") if tag.startswith(_NOUN_TAGS)) for text in texts
        ]
        found = stem_texts(pl.Series(nouns, dtype=pl.String), found.langs)
    words, content = found.words, ~is_filler(found.stems)[found.stem_of]
    keep = content[words.ids]
    if not tagger:
        keep &= is_noun(words.vocabulary).to_numpy()[words.ids] | words.each((found.langs != "en").to_numpy())
    return replace(found, words=words.where(keep))


@cache
def _exceptions() -> pl.Series:
    """The words that their ending would class wrongly."""
    return pl.read_parquet((files("pagekin.text") / "data" / "nouns.parquet").read_bytes())["word"]
