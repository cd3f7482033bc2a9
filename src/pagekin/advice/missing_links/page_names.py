"""The phrases that name a page: its title, and the words that link to it."""

import string

import polars as pl

from pagekin.site.model import Site
from pagekin.text import stop_words
from pagekin.text.tokens import UNSPACED

MAX_WORDS, MAX_CHARS = 8, 80
MAX_PHRASES = 200_000  # those of the busiest pages; this bounds the memory of searching for them
MAX_NAMESAKES = 2  # a part that more titles share is the site's or a section's name

_PUNCTUATION = (string.punctuation.translate(str.maketrans("", "", "_+#")) + "\n\t").encode()
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_OTHER_PUNCTUATION = "[\u00a0«»\u2010-\u2027।、。，]"
_TITLE_BREAK = r"\s+[-|–—·•»:]+\s+|:\s+|\s+\(.*\)"
NUMBERING = r"^(?:\w+ )?(?:\d+|[A-Z])(?:\.\d+)*\.\s+"  # "Chapter 3. ", "B.4. "


def flat(texts: pl.Series) -> pl.Series:
    """Texts with a space for each punctuation mark and at each end, so that spaces bound every word."""
    encoded = texts.str.replace_all(_OTHER_PUNCTUATION, " ").cast(pl.Binary)
    spaced = [b" %b " % text.translate(_TO_SPACES) for text in encoded]
    return pl.Series(texts.name, spaced, pl.Binary).cast(pl.String)


def names_of(site: Site) -> pl.DataFrame:
    """Each `target` work's own `name`: its title without the site's name, a number or a subtitle."""
    parts = pl.col("title").str.replace(NUMBERING, "").str.replace_all(_TITLE_BREAK, "\n").str.split("\n")
    works = site.works.filter("offered", ~pl.col("generated"))
    names = works.select(target=pl.col("work").cast(pl.UInt32), name=parts).explode("name")
    names = names.filter(pl.col("name") != "", pl.len().over("name") <= MAX_NAMESAKES)
    return names.unique("target", keep="first", maintain_order=True)


def phrases_of(site: Site) -> pl.DataFrame:
    """Phrases that name one work each: `phrase` (the row), `key` (flat, in lower case), `spelling`,
    `target`, `is_title`, and how many links have it as their words (`uses`)."""
    titles = names_of(site).select("target", spelling="name", is_title=True)
    links = site.work_links.filter(~pl.col("template"))
    anchors = links.select(pl.col("target").cast(pl.UInt32), spelling="anchor", is_title=False)
    named = pl.concat([titles, anchors]).filter(pl.col("spelling").str.len_chars() <= MAX_CHARS)
    named = named.group_by("spelling", "target").agg(
        pl.col("is_title").any(), uses=(~pl.col("is_title")).sum()
    )
    named = named.with_columns(key=flat(named["spelling"]).str.strip_chars().str.to_lowercase())
    phrases = (
        named.filter(_telling(site))
        .group_by("key", "target")
        .agg(
            pl.col("spelling").sort_by("uses", "spelling").last(),
            pl.col("is_title").any(),
            pl.col("uses").sum(),
        )
        .filter(pl.col("is_title") | (pl.col("uses") > 1))
    )
    ranked = pl.concat([phrases, _other_numbers(phrases)]).sort(
        pl.col("uses") + pl.col("is_title"), "target", "spelling"
    )
    ranked = ranked.unique("key", keep="last")
    views = pl.lit(site.works["views"].gather(ranked["target"]))
    return ranked.sort(views, "key").tail(MAX_PHRASES).with_row_index("phrase")


def _other_numbers(phrases: pl.DataFrame) -> pl.DataFrame:
    """Short titles with an "s" added or taken off. How often each is linked shows if it means the page."""
    plain = phrases.filter("is_title", pl.col("spelling").str.contains(r"^(\p{L}+ )?\p{L}*[a-z]{4}$"))
    both = pl.col("key", "spelling")
    other = pl.when(pl.col("key").str.ends_with("s")).then(both.str.head(-1)).otherwise(both + "s")
    return plain.with_columns(other, is_title=False, uses=pl.col("uses") * 0)


def _telling(site: Site) -> pl.Expr:
    """Whether a key could name a page: it is not "here", a number or a sentence."""
    languages = {"en", *site.works["lang"].drop_nulls().unique()}
    common = sorted({word for language in languages for word in stop_words(language)})
    word, words = pl.element(), pl.col("key").str.split(" ")
    telling = ~word.is_in(common) & word.str.contains(rf"\p{{L}}[^ ]{{2}}|{UNSPACED}{{2}}")
    return words.list.eval(telling).list.any() & (words.list.len() <= MAX_WORDS)
