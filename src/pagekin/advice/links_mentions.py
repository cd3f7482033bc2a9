"""Where one page's text names another page: by its title, or in the words that link to it elsewhere."""

import string
from itertools import pairwise

import numpy as np
import polars as pl

from pagekin.recommend.features import Array
from pagekin.site import Site
from pagekin.text import stop_words
from pagekin.text.tokens import UNSPACED
from pagekin.workers import LOCAL

MAX_PHRASE_WORDS = 8
MAX_PHRASE_CHARS = 80
# Small blocks of text reuse memory, but each builds the search automaton anew.
MIN_BLOCK_BYTES, BLOCK_BYTES_PER_PHRASE = 8_000_000, 200

_PUNCTUATION = (string.punctuation.translate(str.maketrans("", "", "_+#")) + "\n\t").encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_OTHER_PUNCTUATION = "[\u00a0«»\u2010-\u2027।、。，]"
_TITLE_PARTS = r"\s+[-|–—·•»:]+\s+|:\s+|\s+\(|\)$"


def _flat(texts: pl.Series) -> pl.Series:
    """Texts with a space for each punctuation mark and at each end, so that spaces bound every word."""
    plain = texts.str.replace_all(_OTHER_PUNCTUATION, " ").cast(pl.Binary)
    return pl.Series([b" %b " % text.translate(_TO_SPACES) for text in plain], dtype=pl.Binary).cast(
        pl.String
    )


def _key(spellings: pl.Series) -> pl.Series:
    return _flat(spellings).str.strip_chars().str.to_lowercase()


def phrases_of(site: Site) -> pl.DataFrame:
    """The phrases that name one work each: `phrase` (the row), `key`, `spelling`, `target`, `is_title`."""
    works = site.works.filter("offered", ~pl.col("generated"))
    parts = pl.col("title").str.replace_all(_TITLE_PARTS, "\n").str.split("\n")
    titles = works.select(target=pl.col("work").cast(pl.UInt32), spelling=parts).explode("spelling")
    # What several titles share is the site's or a section's name. What is left leads with the page's own.
    titles = titles.filter(pl.len().over("spelling") <= 2).unique("target", keep="first", maintain_order=True)
    titles = titles.with_columns(pl.col("spelling").str.replace(r"^(?:\w+ )?(?:\w\.)?[\d.]+\.\s+", ""))
    anchors = site.work_links.filter(~pl.col("template"), pl.col("target").is_in(works["work"].implode()))
    anchors = anchors.select("source", pl.col("target").cast(pl.UInt32), spelling="anchor").drop_nulls()
    named = pl.concat([titles, anchors], how="diagonal").filter(
        pl.col("spelling").str.len_chars() <= MAX_PHRASE_CHARS
    )
    spellings = named["spelling"].unique()
    keys = pl.DataFrame({"spelling": spellings, "key": _key(spellings)})
    named = named.join(keys.filter(_telling(site)), on="spelling")
    phrases = (
        named.group_by("key", "target")
        .agg(pl.col("spelling").min(), is_title=pl.col("source").is_null().any(), uses=pl.len())
        .filter(pl.col("is_title") | (pl.col("uses") > 1))
    )
    # Singular for plural and plural for singular. How often each is linked will show whether it means the page.
    swapped = {
        name: pl.when(pl.col("key").str.ends_with("s"))
        .then(pl.col(name).str.head(-1))
        .otherwise(pl.col(name) + "s")
        for name in ("key", "spelling")
    }
    inflected = phrases.filter("is_title", pl.col("key").str.contains("[a-z]{4}$"))
    return (
        pl.concat([phrases, inflected.with_columns(**swapped, is_title=False, uses=pl.lit(0, pl.UInt32))])
        .sort(
            "key",
            pl.col("uses") + pl.col("is_title"),
            "target",
            "spelling",
            descending=[False, True, False, False],
        )
        .unique("key", keep="first", maintain_order=True)
        .drop("uses")
        .with_row_index("phrase")
    )


def _telling(site: Site) -> pl.Expr:
    """Whether a key could name a page: it is not "here", "see more", a number or a sentence."""
    languages = {"en", *site.works["lang"].drop_nulls().unique()}
    common = sorted({word for language in languages for word in stop_words(language)})
    word = pl.element()
    telling = ~word.is_in(common) & word.str.contains(rf"\p{{L}}[^ ]{{2}}|{UNSPACED}{{2}}")
    split = pl.col("key").str.split(" ")
    return split.list.eval(telling).list.any() & (split.list.len() <= MAX_PHRASE_WORDS)


def find_mentions(site: Site, phrases: pl.DataFrame, sources: Array) -> pl.DataFrame:
    """A row for each phrase in each source's text: `source`, `phrase`, `target`, `count`, `words` (as
    that text spells it), their `length` and `capital`, and its `place` and `depth` (0 to 1) among the others."""
    written = _flat(phrases["spelling"]).str.strip_chars()
    keys = phrases["key"]
    # The search ignores the case of ASCII letters only.
    cased = pl.concat([written, keys.str.head(1).str.to_uppercase() + keys.str.slice(1)])
    forms = pl.concat([keys, cased.filter(cased.str.contains(r"[\p{Lu}--A-Z]"))]).unique().to_frame("form")
    form = pl.col("form")
    patterns = forms.select(
        pl.when(form.str.contains(UNSPACED)).then(form).otherwise(" " + form + " ")
    ).to_series()
    texts = site.works.select("text", source=pl.col("work").cast(pl.UInt32))[sources]
    block = (
        texts["text"].str.len_bytes().cast(pl.Int64).cum_sum()
        // max(MIN_BLOCK_BYTES, BLOCK_BYTES_PER_PHRASE * len(patterns))
    ).to_numpy()
    edges = [0, *(np.flatnonzero(np.diff(block)) + 1), len(texts)]
    blocks = (texts[start:end] for start, end in pairwise(edges))
    found = list(LOCAL.map(lambda block: _search(site.work_links, block, patterns, phrases), blocks))
    place = pl.col("place").rank("ordinal").over("source")
    return (
        pl.concat(found)
        .sort("source", "place")
        .with_columns(place=place, depth=place / pl.len().over("source"))
    )


def _search(
    links: pl.DataFrame, texts: pl.DataFrame, patterns: pl.Series, phrases: pl.DataFrame
) -> pl.DataFrame:
    matches = _flat(texts["text"]).str.extract_many(
        patterns.implode(), ascii_case_insensitive=True, overlapping=True
    )
    found = texts.select("source", words=matches).with_columns(
        place=pl.int_ranges(pl.col("words").list.len(), dtype=pl.UInt32)
    )
    found = found.explode("words", "place").drop_nulls()
    words = pl.col("words").str.strip_chars()
    spelled = found.select(pl.col("words").unique()).with_columns(key=words.str.to_lowercase())
    spelled = (
        spelled.join(phrases, on="key")
        .with_row_index("form")
        .select(
            "form",
            "words",
            "phrase",
            "target",
            # The search saw no punctuation, so a phrase that has some is given as the site spells it.
            shown=pl.when(pl.col("spelling").str.to_lowercase() == pl.col("key"))
            .then(words)
            .otherwise("spelling"),
            length=words.str.count_matches(" +") + 1,
            capital=words.str.contains(r"^\p{Lu}"),
        )
    )
    found = (
        found.join(spelled.select("words", "form", "phrase"), on="words", maintain_order="left")
        .group_by("source", "phrase")
        .agg(pl.col("form", "place").first(), count=pl.len().cast(pl.Int32))
        .join(spelled.select("form", "target", "length", "capital", words="shown"), on="form")
        .drop("form")
        .filter(pl.col("source") != pl.col("target"))
    )
    # A link on a line of its own, as under "See also", would take its words with it if it were removed.
    lines = texts.select("source", anchor=pl.col("text").str.split("\n")).explode("anchor")
    lines = lines.filter(pl.col("anchor").str.len_bytes() <= 3 * MAX_PHRASE_CHARS)
    listed = links.join(lines, on=["source", "anchor"], how="semi").select("source", "target", listed=1)
    found = found.join(listed, on=["source", "target"], how="left")
    found = found.with_columns(pl.col("count") - pl.col("listed").fill_null(0)).drop("listed")
    return found.filter(pl.col("count") > 0)
