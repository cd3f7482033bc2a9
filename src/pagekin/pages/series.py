"""Series: pages whose titles differ only in a release number or a date, as release notes and minutes do."""

import polars as pl

MIN_MEMBERS = 5  # a judgement: fewer are as well placed one by one, by their subjects

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NUMERIC_DATE = r"\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{4}"
_DATE = rf"{_NUMERIC_DATE}|(?:{_DAY} )?{_MONTH}(?: {_DAY},?)? \d{{4}}"
_RELEASE = r"v?\d+(?:\.(?:\d+|x))+(?:[-. ]?(?:alpha|beta|rc|pre|[a-z])[-. ]?\d*)?"
# A plain number is left alone: "Apollo 11" and "Model 3" are subjects, not instalments.
_INSTALMENT = rf"(?i)(?:\b(?:on|of|for|in|from|version) )?\b(?:{_DATE}|{_RELEASE})\b|#\d+\b"
_SECTION_NUMBER = r"^(?:[A-Z]|\d+)(?:\.\d+)*\.\s+|^\d+(?:\.\d+)+\s+"


def find_series(titles: pl.Series) -> pl.Series:
    """For each title, the words that its series shares, such as "Django release notes", or ""."""
    # A subtitle after the number is the instalment's own.
    title = pl.col("title").str.replace(_SECTION_NUMBER, "").str.replace(r"(\d)(?::| [-–—(]).*", "$1")
    name = (
        pl.col("title")
        .str.replace_all(_INSTALMENT, " ")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars(" ,:-–—()[]")
    )
    pages = (
        titles.to_frame("title")
        .select(title)
        .with_columns(name=pl.when(pl.col("title").str.contains(_INSTALMENT)).then(name))
    )
    stem = pl.col("name").str.to_lowercase()
    is_series = pl.col("name").str.contains(r"\p{L}") & (pl.col("title").n_unique().over(stem) >= MIN_MEMBERS)
    return pages.select(
        series=pl.when(is_series).then(pl.col("name").min().over(stem)).otherwise(pl.lit(""))
    ).to_series()
