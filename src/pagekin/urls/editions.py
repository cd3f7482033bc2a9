"""Which pages are one work: copies, versions, translations, mobile twins and source twins."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from pagekin._utils.frames import patched
from pagekin.urls.conventions import LANGUAGE, TWIN, VERSION

# Every threshold in this module is a judgement. A mark in a URL needs more evidence the likelier it is
# to mean something else: /m/ and /it/ may be sections, and /15/ a record.
MIN_COPY = 30  # characters; shorter texts ("Loading...") are alike by chance
LONG_COPY = 200  # from here on, the same text is a copy even under another title
SAME_VERSION = 0.4  # the resemblance of one page in two versions
SAMPLE_WORKS = 20  # compared at each place, to tell whether its folders are versions
COMPARED = 50_000  # characters of a text, which bounds the time for a pair

# A word or, from Thai on in Unicode, where the scripts without spaces are, a character.
_UNIT = r"[^\s\u0e00-\U0010ffff]+|\S"
_SOURCE = r"^(.*?)/_sources(/.*?)(?:\.(?:rst|md|ipynb))?\.txt$|^(.*?)(?:\.html)?\.(?:md|txt|rst)$"

# Each cuts a key in four: the place that all pages with the mark share, the page's name if that comes
# before the mark, the mark, and the rest.
_SEGMENT = r"^(.*?)()/({})(/.*|\?.*|)$"
_SUBDOMAIN = r"^()()({})\.([^/]+\.[^/]+/.*)$"
_PARAMETER = r"^()(.*)[?&]lang=({})()$"
_SUFFIX = r"^()(.*/[^/]*?)(?:\.html)?\.({})()$"

Believe = Callable[[pl.DataFrame], pl.Expr]


def unmarked(urls: pl.Expr) -> pl.Expr:
    """URLs or keys without whatever might name an edition, with no evidence asked for."""
    urls = urls.str.replace_all(rf"/(?:(?:{LANGUAGE}|{VERSION}|m|mobile)/)+", "/")
    return urls.str.replace(rf"(^|//)(?:{LANGUAGE}|m)\.", "$1")


def resemblance(first: str, second: str) -> float:
    """The share of their runs of three words that two texts have in common, from 0 to 1."""
    if first == second:
        return 1.0

    def runs(text: str) -> set[tuple[str, ...]]:
        words = re.findall(_UNIT, text[:COMPARED])
        return set(zip(words, words[1:], words[2:], strict=False))

    a, b = runs(first), runs(second)
    return len(a & b) / max(len(a | b), 1)


def find_editions(pages: pl.DataFrame) -> pl.DataFrame:
    """For each page, the row of the page that stands for its work (`original`), and its `edition`.

    An edition is "", or a name such as "de", "2.0", "de/2.0" or "m". A mark in a URL counts only where
    the site bears it out, so /it/contact and /hr/contact may stay two departments.

    Args:
        pages: `key`, `title`, `text` ("" if not supplied), `lang`, `alternates`, `generated` and `views`.
    """
    pages = pages.select(
        "key", "title", "text", "alternates", "generated", "views", pl.col("lang").cast(pl.String)
    )
    pages = pages.with_row_index("row").with_columns(stem=source_stems(pages["key"]))
    for name, mark, shapes, believe in (
        ("twin", TWIN, [_SUBDOMAIN, _SEGMENT], _is_twin),
        ("language", LANGUAGE, [_SUBDOMAIN, _SEGMENT, _PARAMETER, _SUFFIX], _is_language),
        ("version", rf"[1-9]\d?|{VERSION}", [_SEGMENT], _is_numbered_version),
        ("version", VERSION, [_SEGMENT], _is_version),
    ):
        for shape in shapes:
            pages = _take_marks(pages, name, shape.format(mark), believe)
    pages = pages.with_columns(work=_works(pages))
    declared = pages.filter(pl.col("text") != "").unique("text")["lang"].drop_nulls()
    main = _commonest(declared) or _commonest(pages["language"].drop_nulls().str.head(2))
    # A translation that only hreflang shows takes its name from its declared language.
    translated = (pl.col("lang").n_unique().over("work") > 1) & (pl.col("lang") != pl.lit(main, pl.String))
    pages = pages.with_columns(pl.col("language").fill_null(pl.when(translated).then("lang")))
    pages = pages.with_columns(
        edition=pl.concat_str("language", "version", "twin", separator="/", ignore_nulls=True)
    )
    pages = pages.with_columns(version_views=pl.col("views").cast(pl.Int64).sum().over("version"))
    ranked = pages.filter(pl.col("work").is_duplicated()).sort(_preference(main), nulls_last=False)
    originals = ranked.select("row", original=pl.col("row").first().over("work"))
    return (
        pages.select("row", "edition", original="row")
        .update(originals, on="row")
        .select("original", "edition")
    )


def source_stems(keys: pl.Series) -> pl.Series:
    """Each key or, for the source text of a page that is there, that page's key."""

    def stems(sources: pl.Series) -> pl.Series:
        page = _folded(sources.str.replace(_SOURCE, "${1}${2}${3}"))
        return page.zip_with(page.is_in(keys.implode()), sources)

    return patched(keys, keys.str.contains(r"\.(md|txt|rst)$"), stems)


def _folded(stems: pl.Series) -> pl.Series:
    """Keys again, after a part was cut out."""
    return stems.str.replace(r"/index$", "").str.replace(r"^([^/?]*)(\?|$)", "$1/$2")


def _take_marks(pages: pl.DataFrame, name: str, pattern: str, believe: Believe) -> pl.DataFrame:
    """Move the marks that `pattern` finds, and that the site bears out, from `stem` to the column `name`."""
    if name not in pages.columns:
        pages = pages.with_columns(pl.lit(None, pl.String).alias(name))
    marked = pages.filter(pl.col(name).is_null(), pl.col("stem").str.contains(pattern))
    if marked.is_empty():
        return pages
    place, before, mark, rest = marked["stem"].str.extract_groups(pattern).struct.unnest()
    marked = marked.with_columns(
        place=place, mark=mark.str.to_lowercase(), rest=rest, bare=_folded(place + before + rest)
    )
    plain = pl.col("bare").is_in(pages["stem"].implode())
    marked = marked.with_columns(shared=plain | (pl.col("mark").n_unique().over("bare") > 1))
    believed = marked.filter(believe(marked)).select("row", stem="bare", **{name: "mark"})
    return pages.update(believed, on="row")


def _shared(*by: str) -> pl.Expr:
    """How many pages below a mark's own front page are also found under another mark, or under none."""
    below = (pl.col("rest") != "") | ~pl.col("stem").str.to_lowercase().str.ends_with("/" + pl.col("mark"))
    return pl.col("bare").filter(pl.col("shared") & below).n_unique().over(by)


def _share(*by: str) -> pl.Expr:
    return pl.col("shared").mean().over(by)


def _is_twin(marked: pl.DataFrame) -> pl.Expr:
    ending = (pl.col("rest") == "") & pl.col("mark").is_in(["amp", "print"]) & pl.col("shared")
    return ending | ((_shared("place", "mark") >= 2) & (_share("place", "mark") >= 0.3))


def _is_language(marked: pl.DataFrame) -> pl.Expr:
    by = ("place", "mark")
    declared = (pl.col("lang") == pl.col("mark").str.head(2)).any().over(by)
    silent = pl.col("lang").is_null().all().over(by)
    # Many sites leave lang="en" on every translation, so enough twins outweigh it.
    twinned = (_shared(*by) >= pl.when(silent).then(2).otherwise(5)) & (_share(*by) >= 0.5)
    return declared | twinned | pl.col("stem").str.contains("lang=", literal=True)


def _is_version(marked: pl.DataFrame) -> pl.Expr:
    alike, unlike = _compared(marked, by_title=True)
    return alike | (~unlike & (_shared("place") >= 2))


def _is_numbered_version(marked: pl.DataFrame) -> pl.Expr:
    """/docs/15/ has many pages under few numbers. /product/15/reviews has few under many."""
    pages, marks = _shared("place"), pl.col("mark").n_unique().over("place")
    alike, unlike = _compared(marked.filter(pages >= 2, 3 * pages >= marks), by_title=False)
    named = pl.col("rest").str.contains("[a-zA-Z]{3}").mean().over("place") > 0.5
    is_month = pl.col("place").str.contains(r"/\d{4}$")
    return alike | (~unlike & (pages >= 10) & (pages > marks) & named & ~is_month)


def _compared(marked: pl.DataFrame, *, by_title: bool) -> tuple[pl.Expr, pl.Expr]:
    """Whether, at a place, the same page reads alike under two marks; and whether it does not."""
    work = ("place", "bare", "language")
    texts = marked.filter(pl.col("text") != "", pl.col("rest") != "").sort("bare", "mark", "key")
    texts = texts.filter(pl.struct(*work, "mark").is_first_distinct())
    pairs = texts.group_by(work, maintain_order=True).agg(pl.col("text", "title").tail(2))
    pairs = pairs.filter(pl.col("text").list.len() == 2).group_by("place").head(SAMPLE_WORKS)
    votes = [
        (by_title and titles[0] == titles[1] != "") or resemblance(*texts) >= SAME_VERSION
        for texts, titles in pairs.select("text", "title").iter_rows()
    ]
    pairs = pairs.with_columns(vote=pl.Series(votes, dtype=pl.Boolean))
    alike = pairs.filter(pl.col("vote").mean().over("place") >= 0.5)["place"]
    place = pl.col("place")
    return place.is_in(alike.implode()), place.is_in(pairs["place"].implode()) & ~place.is_in(alike.implode())


def _works(pages: pl.DataFrame) -> pl.Series:
    """A number shared by pages that have one stem or one text, or that name each other as translations."""
    from scipy import sparse  # late: reading pages does not need it

    row, size = pl.col("row"), pl.col("text").str.len_chars()
    title = pl.when(size < LONG_COPY).then("title")
    copies = pages.filter(size >= MIN_COPY).select(row, other=row.first().over(pl.col("text").hash(), title))
    named = pages.select("row", "lang", key="alternates").explode("key").drop_nulls("key")
    named = (
        named.join(pages.select("key", other="row"), on="key")
        .filter(row != pl.col("other"))
        .select("row", "other")
    )
    # Search engines ignore hreflang that is not returned: many sites point every page at a home page.
    mutual = named.join(named.select(row="other", other="row"), on=["row", "other"], how="semi")
    edges = pl.concat([pages.select(row, other=row.first().over("stem")), copies, mutual]).cast(pl.Int32)
    graph = sparse.coo_array(
        (np.ones(len(edges)), (edges["row"].to_numpy(), edges["other"].to_numpy())), shape=(len(pages),) * 2
    )
    return pl.Series(sparse.csgraph.connected_components(graph, directed=False)[1])


def _commonest(languages: pl.Series) -> str | None:
    counts = dict(languages.value_counts().iter_rows())
    return min(counts, key=lambda code: (-counts[code], code != "en", code), default=None)


def _preference(main: str | None) -> list[pl.Expr]:
    """Sort keys that put first the page that should stand for a work. One language keeps texts comparable."""
    code, version = pl.col("language").str.head(2), pl.col("version")
    numbers = version.str.extract_all(r"\d{1,6}").list.eval(pl.element().cast(pl.Int32))
    return [
        pl.col("generated"),
        pl.col("text") == "",
        pl.col("key").str.contains(r"\.(md|txt|rst)$"),
        pl.coalesce("lang", code) != pl.lit(main, pl.String),
        (code != pl.lit(main, pl.String)).fill_null(False),
        pl.col("twin").is_not_null(),
        -pl.col("version_views"),
        ~version.is_in(["stable", "current", "latest"]),
        *(-numbers.list.get(place, null_on_oob=True).fill_null(-1) for place in range(3)),
        -pl.col("views").cast(pl.Int64),
        pl.col("key").str.len_bytes(),
        pl.col("key"),
    ]
