"""The sentence around a mention, and whether it is a sentence at all."""

import polars as pl

from pagekin.pages.parse.marks import CODE_END, LINK_END, without_marks
from pagekin.site.model import Site
from pagekin.text.tokens import UNSPACED

MAX_SIDE = 200  # bytes shown before and after the words: about two lines of a table's cell
# Judgements. A signature or a label has fewer plain words beside the mention, or fewer than other tokens.
MIN_WORDS, MIN_WORDS_WITH_STOP = 5, 2

_STOP = rf"""(?:[.!?]["')”{LINK_END}{CODE_END}]*\s+|[。！？।]\s*)"""
_CAPITALS = r"\S \p{Lu}\p{L}+ (?:\p{Ll}{2,3} )?$"  # not a sentence's first word; "of" or the like may follow
_PLAIN_WORD = rf"""{UNSPACED}|(?:^| )[("“„]?[\p{{L}}\p{{M}}'’-]+[)"”,.;:!?।]*(?: |$)"""


def contexts(site: Site, mentions: pl.DataFrame) -> pl.DataFrame:
    """The `context` of each mention (`source`, `start`, `words`), with what it shows of the words.

    That is whether it `is_sentence`, and whether they are `in_title`: capitals in a run of capitals, as in
    a citation of "Applied Linear Algebra".
    """
    prose = pl.lit(site.works["prose"].gather(mentions["source"]).cast(pl.Binary))
    start = pl.col("start").cast(pl.Int64)
    sides = mentions.select(
        prose.bin.slice((start - MAX_SIDE).clip(0), start.clip(0, MAX_SIDE)).alias("before"),
        prose.bin.slice(start + pl.col("words").str.len_bytes(), MAX_SIDE).alias("after"),
    )
    # Where a side was cut, an ellipsis takes the place of its broken word.
    before = _decoded(sides["before"], r"^[^\s。]{0,30} ?").str.replace(r"(?s)^.*\n", "")
    after = _decoded(sides["after"], r" ?[^\s。]{0,30}$").str.replace(r"(?s)\n.*", "")
    # A stop before a small letter ends an abbreviation.
    parts = pl.select(
        before=without_marks(pl.lit(before).str.replace(rf"^.*{_STOP}([^\p{{Ll}}]|$)", "$1")),
        words=mentions["words"],
        after=without_marks(pl.lit(after).str.replace(rf"({_STOP})[^\p{{Ll}}].*", "$1")),
    )
    rest = (pl.col("before") + pl.col("after")).str.strip_chars()
    plain = rest.str.replace_all(" ", "  ", literal=True).str.count_matches(_PLAIN_WORD)
    enough = pl.when(rest.str.contains("[.!?:。！？।]$")).then(MIN_WORDS_WITH_STOP).otherwise(MIN_WORDS)
    return parts.select(
        context=pl.concat_str(pl.all()).str.strip_chars(),
        in_title=pl.col("words").str.contains(r"^\p{Lu}\p{Ll}+( |$)")
        & pl.col("before").str.contains(_CAPITALS),
        is_sentence=(plain >= enough) & (2 * plain >= rest.str.count_matches("[^ ]+")),
    )


def is_excerpt(site: Site, mentions: pl.DataFrame) -> pl.Series:
    """Which mentions (`source`, `context`) a home page quotes from another page, as a blog's does."""
    sentences = mentions["context"].str.strip_chars("…")
    on_home = pl.Series(site.homes[mentions["source"].to_numpy()])
    if not on_home.any():
        return on_home
    others = site.works["text"].filter(~site.homes)
    quoted = others.str.extract_many(sentences.filter(on_home).implode()).explode(empty_as_null=False)
    return on_home & sentences.is_in(quoted.implode())


def _decoded(side: pl.Series, loose_end: str) -> pl.Series:
    text = pl.Series([part.decode(errors="ignore") for part in side], dtype=pl.String)
    return text.zip_with(side.bin.size() < MAX_SIDE, text.str.replace(loose_end, "…"))
