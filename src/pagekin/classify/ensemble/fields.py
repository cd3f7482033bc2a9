"""What a document offers a classifier: its words, and where they stand."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin._utils.frames import number
from pagekin.text import words
from pagekin.text.stemming import Stemmed, stem_texts, stem_words
from pagekin.text.tokens import UNSPACED, Tokens, from_lists, tokenize

# The lead is the first quarter of a text, up to this many words: about a sentence, or a message's subject.
_LEAD = 25
_FRONT_PAGE = r"(?:index|default)\.[a-z]+$"


@dataclass(frozen=True)
class Fields:
    """A batch's `body` (title and text), and every field as `terms`, the body's included."""

    body: Stemmed
    terms: dict[str, Tokens]

    @property
    def english(self) -> NDArray[np.bool_]:
        return (self.body.langs == "en").to_numpy()


def whole_text(documents: pl.DataFrame) -> pl.Series:
    """Each document's title and text."""
    if not documents["title"].str.len_bytes().sum():
        return documents["text"]
    return documents.select(pl.concat_str("title", "text", separator=" ", ignore_nulls=True)).to_series()


def read_fields(documents: pl.DataFrame, language: str) -> Fields:
    """Read `url`, `title`, `text`, `headings` and `lang`. Texts of unknown language are in `language`."""
    body = stem_texts(whole_text(documents), documents["lang"], language)
    lead = body.terms.head(np.minimum(np.diff(body.terms.starts) // 4, _LEAD))
    terms = {"body": body.terms, "lead": lead}
    for name in ("title", "headings"):
        terms[name] = stem_words(tokenize(_without_digits(documents[name])), body.langs).terms
    url = documents["url"].str.replace(r"^[A-Za-z]+://|#.*", "")
    terms["url"] = from_lists(
        (_without_digits(url).str.to_lowercase() + "$").str.extract_all(r"\p{L}+|0+|[/~?$]")
    )
    terms["characters"] = _characters(body.words)
    terms["form"] = from_lists(_forms(documents.with_columns(url=url)))
    return Fields(body, terms)


def _characters(words: Tokens) -> Tokens:
    """The single characters of unspaced scripts. Their words are pairs, but one character is often a word."""
    # Each character of a run begins exactly one word, but for the first, which begins two.
    first = words.vocabulary.str.extract(rf"^{UNSPACED}\p{{M}}*", 0)
    if first.is_null().all():
        return Tokens(words.ids[:0], np.zeros_like(words.starts), first.clear())
    ids, characters = number(first.fill_null(""))
    kept = words.where(first.is_not_null().to_numpy()[words.ids])
    return Tokens(ids[kept.ids], kept.starts, characters)


def _without_digits(texts: pl.Series) -> pl.Series:
    """In a title or URL, what tells is that a number is there: "CS 537", "/2024/05/"."""
    return texts.str.replace_all("[0-9]", "0")


def _forms(documents: pl.DataFrame) -> pl.Series:
    """Marks of what kind of page a URL names, apart from its words. Null for a document without one."""
    if documents["url"].is_null().all():
        return pl.Series([None] * len(documents), dtype=pl.List(pl.String))
    path = pl.col("url").str.replace(_FRONT_PAGE, "")
    folder = path.str.replace("/[^/]*$", "")
    parent = path.str.strip_chars_end("/").str.replace("/[^/]*$", "")
    name = path.str.to_lowercase().str.extract(r"([^/.]+)[^/]*/?$")
    shape = path.str.replace("^[^/]*", "")
    for characters, mark in (r"\p{Ll}+", "a"), (r"\p{Lu}+", "A"), ("[0-9]+", "0"):
        shape = shape.str.replace_all(characters, mark)
    front = path.str.ends_with("/").cast(pl.String)
    heading = pl.concat_str("title", "headings", separator=" ", ignore_nulls=True).str.to_lowercase()
    marks = {
        "shape": shape,
        **{f"end{length}": shape.str.tail(length) for length in (1, 2, 3, 5, 7)},
        "depth": front + path.str.count_matches("/").cast(pl.String),
        "folder": front + folder,
        "parent": parent,
        "grandparent": parent.str.replace("/[^/]*$", ""),
        # A page about what its URL names, or named as its folder is, tends to head a section.
        "titled": front
        + heading.str.contains(words(name).list.first().str.tail(4), literal=True).cast(pl.String),
        "namesake": front + folder.str.to_lowercase().str.contains(name, literal=True).cast(pl.String),
        "length": front + pl.col("text").str.len_bytes().add(1).log(2).cast(pl.Int8).cast(pl.String),
    }
    return documents.select(
        pl.concat_list(f"{kind} " + mark for kind, mark in marks.items()).list.drop_nulls()
    ).to_series()
