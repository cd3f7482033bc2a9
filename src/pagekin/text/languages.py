"""Each text's language, and that language's stop words and stems."""

from functools import cache

import numpy as np
import polars as pl
import Stemmer
import stopwordsiso

from pagekin._utils.sparse import Matrix
from pagekin.text.tokens import UNSPACED, words

# The usual long English lists hold "computer", "home" and "research", which are subjects on the web.
_ENGLISH = """
a about above across after again against all almost along already also although always am among an and
another any anyone anything are aren around as at be became because become becomes been before being below
between both but by can cannot could couldn d did didn do does doesn doing don done down during each e eg
either else enough etc even ever every few for from further g get gets got had hadn has hasn have haven
having he her here hers herself him himself his how however i ie if in into is isn it its itself just least
less let like ll m many may me might more most much must my myself neither never no nor not now of off often
on once one only onto or other others otherwise our ours ourselves out over own per perhaps quite rather re s
same several shall she should shouldn since so some something sometimes still such t than that the their
theirs them themselves then there therefore these they this those though through throughout thus to too
toward towards two under unless until up upon us use used uses using ve very via was wasn we well were weren
what whatever when where whereas whether which while who whom whose why will with within without would
wouldn yet you your yours yourself yourselves
"""
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hr": "serbian", "hu": "hungarian",
    "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "ms": "indonesian",
    "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish", "ta": "tamil", "tr": "turkish",
    "yi": "yiddish",
}  # fmt: skip
# Breton's and Vietnamese's lists are full of other languages' short words; Malay's is mostly Indonesian's.
_GUESSED = ("en", *sorted(set(stopwordsiso.langs()) - {"en", "br", "vi", "ms"}))
# A judgement, so that a quoted phrase or a few names do not change a text's language:
# to overrule the expected language takes this many distinct stop words, which must be this share of
# the text's distinct words, and twice as many as the expected language has there.
_MIN_STOP_WORDS = 3
_MIN_STOP_SHARE = 0.04
# A judgement: anything longer is a hash, or encoded data.
_LONGEST_WORD = 40


@cache
def stop_words(lang: str) -> frozenset[str]:
    """The words that carry no subject in a language such as "en" or "pt-BR". None, if it is unknown."""
    code = _codes(pl.Series([lang]))[0]
    return frozenset(_stop_table().filter(lang=code)["word"])


def is_content(vocabulary: pl.Series, lang: str) -> pl.Series:
    """Which words can carry a subject. English stop words turn up in pages of every language."""
    wordlike = vocabulary.str.contains(rf"\p{{L}}.|.\p{{L}}|[{UNSPACED}&&\p{{Han}}]")
    stop = vocabulary.is_in(list(stop_words(lang) | stop_words("en")))
    return wordlike & ~stop & (vocabulary.str.len_chars() <= _LONGEST_WORD)


def find_languages(
    counts: Matrix, vocabulary: pl.Series, declared: pl.Series | None = None, usual: str | None = None
) -> pl.Series:
    """Each text's language code, given texts × `vocabulary` counts.

    A text is in its `declared` language, or else the `usual` one (by default the commonest here),
    unless its stop words plainly say otherwise: templates often declare the wrong language.
    """
    listed = vocabulary.to_frame("word").with_row_index().join(_stop_table(), on="word")
    # Lone Latin letters are as likely to be formulas or encoded data.
    listed = listed.filter(pl.col("lang").is_in(_GUESSED), pl.col("word").str.len_bytes() > 1)
    columns, rows = np.unique(listed["index"], return_inverse=True)
    marks = np.zeros((len(columns), len(_GUESSED)), np.float32)
    # One stop word in another script is no coincidence.
    worth = np.where(listed["word"].str.contains(r"\p{Latin}"), 1, _MIN_STOP_WORDS)
    marks[rows, listed["lang"].cast(pl.Enum(_GUESSED)).to_physical()] = worth
    hits = counts[:, columns].sign() @ marks
    most, best = hits.max(axis=1), pl.Series(_GUESSED).gather(hits.argmax(axis=1))
    plain = most >= np.maximum(_MIN_STOP_WORDS, _MIN_STOP_SHARE * np.diff(counts.indptr))

    expected = best.clear(len(best)) if declared is None else _codes(declared)
    known = pl.concat([expected, best.filter(pl.Series(plain))]).drop_nulls()
    expected = expected.fill_null(usual or min(known.mode(), default="en"))
    column = expected.cast(pl.Enum(_GUESSED), strict=False).to_physical()
    own = hits[np.arange(len(hits)), column.fill_null(0).to_numpy()]
    # Without a list of its stop words, nothing speaks for the expected language: trust it.
    overruled = pl.Series(plain & (most >= 2 * own)) & column.is_not_null()
    return best.zip_with(overruled, expected).alias("lang")


def stems(vocabulary: pl.Series, lang: str) -> pl.Series:
    """Each word's Snowball stem, or the word itself in a language that has no stemmer."""
    if lang not in _STEMMERS:
        return vocabulary
    stemmer = Stemmer.Stemmer(_STEMMERS[lang], 0)  # the words are distinct, so a cache only costs
    return pl.Series(vocabulary.name, stemmer.stemWords(vocabulary.to_list()), pl.String)


def _codes(tags: pl.Series) -> pl.Series:
    codes = tags.cast(pl.String).str.to_lowercase().str.extract(r"^\s*([a-z]{2,3})(?:[-_]|\s*$)")
    return codes.replace({"nb": "no", "nn": "no", "und": None})


@cache
def _stop_table() -> pl.DataFrame:
    """`lang` and `word`, spelled as the tokeniser spells them."""
    lists = {lang: list(stopwordsiso.stopwords(lang)) for lang in stopwordsiso.langs()}
    lists["en"] = _ENGLISH.split()
    table = pl.DataFrame({"lang": list(lists), "word": list(lists.values())}).explode("word")
    # Of a phrase, or a pair of unspaced characters, only the whole is a stop word.
    whole = pl.col("word").str.normalize("NFKC").str.to_lowercase()
    return table.filter(words(pl.col("word")).list.contains(whole)).with_columns(whole).unique()
