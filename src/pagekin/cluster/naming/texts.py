"""The short texts that say what a work is about: where names are looked for."""

from urllib.parse import unquote

import polars as pl

from pagekin.pages.kinds import LIST
from pagekin.pages.parse.marks import without_marks
from pagekin.site.model import Site

# These bound the work.
HEADINGS, DEEPEST_HEADING = 12, 3
OPENING_CHARACTERS, SEARCHED_CHARACTERS = 400, 4000  # of sentences, and of the text that they are sought in
FOLDER_DEPTH, LISTS = 6, 3

# A judgement: a longer list, or one of over a fifth of the site, is an index of everything.
LONGEST_LIST = 100
SHORT_LINE = 120  # a judgement: characters of a first line that is a summary, though it is no sentence
FEW_TITLES = 3  # a judgement: a title that more pages have is a form; a CamelCase name, a word of its own

_NUMBERING = r"^(?:\p{L}+\s)?(?:[0-9]+|[IVX]+|[A-Z])(?:\.[0-9]+)*\.\s+"  # "Chapter 5. ", "F.12. "
_INSTALMENT = r"\b(?i:part[ei]?|partie|pt\.|teil|deel|часть|vol\.|episode) (?:\d+|[IVX]+)\b"  # of a serial
_TEMPLATE_ARGUMENTS = r"<[^<>]*>"  # "Matrix<Scalar, Rows>" is about matrices
_CAMEL_CASE = r"\b[\p{L}\d]*\p{L}\p{Lu}\p{Ll}{2}[\p{L}\d]*"
_SENTENCE_END = r"[.!?:。।]\W{0,3}$"


def short_texts(site: Site, sample: pl.DataFrame) -> pl.DataFrame:
    """`row` (of `sample`, which holds works), `place` and `text`.

    The places are "title", "parent" and "ancestor" (by breadcrumbs or folders), "list", "url", "heading"
    and "opening". A work known only from the log has each step of its URL as a parent.
    """
    heading = pl.element().struct
    headings = pl.element().filter(heading["level"] <= DEEPEST_HEADING).struct["text"]
    sample = sample.with_row_index("row")
    supplied = sample.filter("supplied")
    own_title = pl.when(pl.len().over("title") <= FEW_TITLES).then("title")
    written = pl.concat(
        [
            _rows(supplied, "title", pl.concat_list(own_title, "series")),
            _rows(supplied, "parent", pl.col("breadcrumbs").list.tail(1)),
            _rows(supplied, "ancestor", pl.col("breadcrumbs")),
            _folder_titles(site, sample),
            _list_titles(site, sample),
            _rows(supplied, "heading", pl.col("headings").list.eval(headings).list.head(HEADINGS)),
        ]
    ).with_columns(
        pl.col("text")
        .str.replace_all(f"{_NUMBERING}|{_TEMPLATE_ARGUMENTS}", "")
        .str.replace_all(_INSTALMENT, ":")
    )

    steps = pl.col("key").str.replace(r"^[^/]*/", "").str.replace(r"\?.*|\.\w{2,4}$", "").str.split("/")
    in_urls = pl.concat(
        [
            _rows(supplied, "url", steps.list.reverse().list.slice(1)),
            _rows(sample.filter(~pl.col("supplied")), "parent", steps),
        ]
    )
    decoded = pl.Series(map(unquote, in_urls["text"]), dtype=pl.String)
    # A hyphen parts words, but holds "apollo-13" together.
    in_urls = in_urls.with_columns(text=decoded.str.replace_all(r"[_+]|-(\D)", " $1"))
    openings = _rows(supplied, "opening", pl.concat_list(_opening()))
    return pl.concat([written, _split_identifiers(written.filter(place="title")), in_urls, openings])


def _rows(works: pl.DataFrame, place: str, texts: pl.Expr) -> pl.DataFrame:
    return works.select("row", place=pl.lit(place), text=texts).explode("text").drop_nulls()


def _opening() -> pl.Expr:
    """The first sentences. Tables and captions before them are passed over, where there are any."""
    lines = without_marks(pl.col("prose").str.head(SEARCHED_CHARACTERS)).str.split("\n")
    line = pl.element()
    summary = (pl.int_range(pl.len()) == 0) & (line.str.len_chars() <= SHORT_LINE)
    sentences = lines.list.eval(line.filter(summary | line.str.contains(_SENTENCE_END))).list.join("\n")
    text = pl.when(sentences != "").then(sentences).otherwise(pl.col("text").str.head(SEARCHED_CHARACTERS))
    return (text + " ").str.head(OPENING_CHARACTERS).str.replace(r"\w{1,30}$", "")  # no word is cut in two


def _folder_titles(site: Site, sample: pl.DataFrame) -> pl.DataFrame:
    """The titles of the offered front pages of the folders that each work is in."""
    fronts = site.pages.filter("supplied", "offered").select(folder="key", text="title")
    folders = [pl.col("key").str.extract(f"^(.*)(?:/[^/]*){{{up}}}$") for up in range(1, FOLDER_DEPTH + 1)]
    above = pl.concat(
        sample.select("row", place=pl.lit("ancestor" if at else "parent"), folder=folder)
        for at, folder in enumerate(folders)
    )
    return above.join(fronts, on="folder", maintain_order="left").drop("folder")


def _list_titles(site: Site, sample: pl.DataFrame) -> pl.DataFrame:
    """The titles of the shortest offered lists, such as tables of contents and tags, that each work is on."""
    lists = site.works.filter("offered", "supplied", kind=LIST).select(source="work", text="title")
    entries = site.work_links.filter(~pl.col("template")).join(lists, on="source")
    entries = entries.select("source", "text", work="target", length=pl.len().over("source"))
    entries = entries.filter(pl.col("length") <= min(LONGEST_LIST, len(site.works) / 5))
    entries = entries.join(sample.select("row", "work"), on="work").sort("row", "length", "source")
    return entries.filter(pl.int_range(pl.len()).over("row") < LISTS).select(
        "row", place=pl.lit("list"), text="text"
    )


def _split_identifiers(titles: pl.DataFrame) -> pl.DataFrame:
    """Names such as BoundedInputStream, as words, so that they can be found to share "Input Stream"."""
    names = titles.with_columns(pl.col("text").str.extract_all(_CAMEL_CASE)).explode("text").drop_nulls()
    words = pl.col("text").str.replace_all(r"(\p{L})(\p{Lu}\p{Ll}{2})", "$1 $2")
    return names.filter(pl.len().over("text") <= FEW_TITLES).with_columns(words)
