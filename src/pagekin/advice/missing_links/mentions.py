"""Where one page's text names another page, found in one pass over the text."""

from itertools import pairwise

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array
from pagekin._utils.parallel import LOCAL
from pagekin.advice.missing_links.page_names import MAX_CHARS, NUMBERING, flat, phrases_of
from pagekin.site.model import Site
from pagekin.text.tokens import UNSPACED

# Small blocks of text reuse memory, but each builds the search automaton anew.
# Building it for a byte of phrases takes as long as searching thirty of text.
BLOCK_BYTES, BLOCK_BYTES_PER_PHRASE_BYTE = (8_000_000, 100_000_000), 120
# Words that are not a page's title name it only if they link to it on this share of the pages that
# use them. "Options" links to the page on options now and then, but mostly means something else.
MIN_ANCHOR_SHARE = 0.15
MAX_ITEM_BYTES = 40  # between commas, on average, in a line that may be a list of links


def find_mentions(site: Site, sources: Array) -> pl.DataFrame:
    """A row for each phrase in the text of each of the `sources` works.

    The columns are `source`, `phrase`, `target`, `count`, `words` (as the text spells it), their
    `length` and `capital`, and the `place` and `depth` (0 to 1) of its first among the source's phrases.
    """
    phrases, links = phrases_of(site), site.work_links
    patterns = _patterns(phrases)
    texts = site.works.select("title", "text", source=pl.col("work").cast(pl.UInt32))[sources]
    size = np.clip(BLOCK_BYTES_PER_PHRASE_BYTE * int(patterns.str.len_bytes().sum()), *BLOCK_BYTES)
    block = np.cumsum(texts["text"].str.len_bytes().to_numpy(), dtype=np.int64) // size
    edges = [0, *(np.flatnonzero(np.diff(block)) + 1), len(texts)]

    def search(texts: pl.DataFrame) -> pl.DataFrame:
        return _search(texts, _anchors(texts, links), patterns, phrases)

    found = pl.concat(LOCAL.map(search, (texts[start:end] for start, end in pairwise(edges))))
    usual = (pl.col("uses") == 0) | (pl.col("uses") >= MIN_ANCHOR_SHARE * pl.len().over("phrase"))
    found = found.filter(pl.col("is_title") | usual).drop("is_title", "uses").sort("source", "place")
    place = pl.col("place").rank("ordinal").over("source")
    return found.with_columns(place=place, depth=place / pl.len().over("source"))


def _patterns(phrases: pl.DataFrame) -> pl.Series:
    """What to search flat text for. The search ignores the case of ASCII letters only."""
    keys, written = phrases["key"], flat(phrases["spelling"]).str.strip_chars()
    cased = pl.concat([written, keys.str.head(1).str.to_uppercase() + keys.str.slice(1)])
    forms = pl.concat([keys, cased.filter(cased.str.contains(r"[\p{Lu}--A-Z]"))]).unique()
    return forms.zip_with(forms.str.contains(UNSPACED), " " + forms + " ")


def _anchors(texts: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The `text` of links, titles and numbered headings, and any target that it `stays` a mention of.

    Those words cannot be linked to another page. A link's would still name its own target if it were
    removed, unless it is in a list of links, as under "See also".
    """
    own = links.filter(~pl.col("template"), pl.col("source").is_in(texts["source"].implode()))
    own = own.select(pl.col("source").cast(pl.UInt32), "target", text=pl.col("anchor").fill_null(""))
    text = pl.col("text")
    lines = texts.select("source", text.str.split("\n")).explode("text")
    commas = text.str.count_matches(", ", literal=True)
    lines = lines.filter(text.str.len_bytes() <= MAX_CHARS + MAX_ITEM_BYTES * commas)
    items = lines.with_row_index("line").with_columns(text.str.split(", ")).explode("text")
    items = items.with_columns(text.str.strip_suffix("."), items=pl.len().over("line"))
    listed = items.join(own, on=["source", "text"]).filter(2 * pl.len().over("line") >= pl.col("items"))
    headings = lines.filter(text.str.contains(NUMBERING + "[^.]*$")).join(own, ["source", "text"], "anti")
    parts = [
        own.join(listed, on=["source", "target"], how="anti").rename({"target": "stays"}),
        own.join(listed, on=["source", "target"], how="semi").drop("target"),
        headings,
        texts.select("source", text="title"),
    ]
    return pl.concat(parts, how="diagonal")


def _search(
    texts: pl.DataFrame, anchors: pl.DataFrame, patterns: pl.Series, phrases: pl.DataFrame
) -> pl.DataFrame:
    both = pl.concat([texts.with_columns(count=1), anchors.with_columns(count=-1)], how="diagonal")
    matches = flat(both["text"]).str.extract_many(
        patterns.implode(), ascii_case_insensitive=True, overlapping=True
    )
    found = both.select("source", "count", "stays", match=matches).explode("match", empty_as_null=False)
    forms = _forms(found["match"].unique(), phrases)
    found = (
        found.with_row_index("place")
        .join(forms.select("match", "form", "phrase", "target"), on="match", maintain_order="left")
        .filter(pl.col("target").ne_missing(pl.col("stays")), pl.col("target") != pl.col("source"))
        .group_by("source", "phrase")
        .agg(pl.col("form", "place").first(), pl.col("count").sum())
        .filter(pl.col("count") > 0)
        .join(forms.drop("match", "phrase"), on="form")
    )
    # The search saw no punctuation, so "<Location>" has matched every "location".
    marked = found.filter("marked").join(texts.drop("title"), on="source")
    exact = marked.filter(pl.col("text").str.contains(pl.col("words"), literal=True)).drop("text")
    return pl.concat([found.filter(~pl.col("marked")), exact]).drop("form", "marked")


def _forms(matches: pl.Series, phrases: pl.DataFrame) -> pl.DataFrame:
    """Each way that the text spells a phrase."""
    words, marked = pl.col("match").str.strip_chars(), pl.col("spelling").str.to_lowercase() != pl.col("key")
    forms = matches.to_frame().with_columns(key=words.str.to_lowercase()).join(phrases, on="key")
    return forms.with_row_index("form").select(
        *("form", "match", "phrase", "target", "is_title", "uses"),
        marked=marked,
        words=pl.when(marked).then("spelling").otherwise(words),
        length=words.str.count_matches(" +") + 1,
        capital=words.str.contains(r"^\p{Lu}"),
    )
