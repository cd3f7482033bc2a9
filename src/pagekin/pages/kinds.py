"""What kind of page each is, from what it holds and what links to it. Words in its URL are no evidence.

The thresholds are judgements, made by reading the pages of Debian's Django, SQLite, Git, Eigen, Commons IO,
PostgreSQL and Python manuals, Wikispeedia and three blogs. Where in doubt a page stays an article.
"""

import re
from collections.abc import Mapping

import polars as pl

from pagekin.errors import PagekinError
from pagekin.pages.measures import measure
from pagekin.pages.series import find_series
from pagekin.pages.sources.documents import HTML, TEXT
from pagekin.urls.conventions import GENERATED_KEY
from pagekin.urls.editions import source_stems, unmarked
from pagekin.urls.identity import UrlRules, compiled, split_key

ARTICLE, SERIES, LIST, SOURCE = "article", "series", "list", "source"
SEARCH, PRINT, REDIRECT, STRAY = "search", "print", "redirect", "stray"
KINDS = (ARTICLE, SERIES, LIST, SOURCE, SEARCH, PRINT, REDIRECT, STRAY)
CONTENT = (ARTICLE, SERIES)

FEW = 3  # links that make a list, pages that make an all-in-one copy, citations that make a subject
LIST_SHARE = 0.45  # of a list's text is links, or quoted from the pages that they lead to
LIST_LEAD = 3  # times as much of that as of its own sentences
SIGNATURE_BYTES = 2  # of code for each link: a reference page declares something, and a list does not
LEAD_BYTES = 250  # before a list's first teaser: its name and a sentence, not a post above related ones
TEASER_BYTES = 2_000  # a title and a paragraph or two
COPY_SHARE = 0.6  # of an all-in-one copy is other pages
LISTING_SHARE = 0.6  # of a source listing is code blocks, and the rest is little but its title
CODE_PUNCTUATION = 0.02  # of a program's characters are one of {}();=_
STUB_BYTES = 100  # a few words, such as "Loading... No matches"
SHORT_BYTES = 500  # a few sentences, such as how to search
WEB_SHARE = 1 / 3  # of a site's files are linked pages. Where fewer are, it is a heap of documents.
FAMILY_PAGES = 10  # that are titled or filed alike, to be judged together
FAMILY_MOSTLY = 0.5  # of them are plainly lists,
FAMILY_LISTS, FAMILY_BARE = 0.1, 0.8  # or some are, and nearly all say little of their own
NAMES_SHARE = 0.05  # of a table of names with no sentence, such as a folder's files, is links

_SEARCH_TITLE = (
    r"(?i)^\W*(search|such|recherche|busca|búsqueda|ricerca|cerca|zoek|pesquis|поиск|検索|搜索)\w*( \w+)?\W*$"
)
_URL = r"(https?:/)?/[^][(){}|*+^$\\]*"
_ERROR_TITLE = r"(?i)\b404\b|not found"


def looks_generated(keys: pl.Series) -> pl.Series:
    """Whether each key is one that site generators give to lists and sources. For pages not supplied."""
    return keys.str.contains(GENERATED_KEY)


def find_kinds(
    pages: pl.DataFrame, blocks: pl.DataFrame, links: pl.DataFrame, overrules: Mapping[str, str]
) -> pl.DataFrame:
    """Each page's `kind`, the name of its `series` or "", and whether it is `generated`: not content.

    Args:
        pages: `key`, `url`, `title`, `text`, `headings`, `media`, `folder`, `searches` and `part`.
        blocks: The pages' own blocks, and `links` their links, as `measure` takes them.
        overrules: The user's kind for each URL or pattern.
    """
    pages = pages.hstack(measure(pages, blocks, links))
    pages = pages.with_columns(
        series=find_series(pages["title"]), twin=source_stems(pages["key"]) != pages["key"]
    )
    pages = pages.with_columns(is_list=_is_list())
    key = pl.col("key")
    is_home = unmarked(pl.col("url").str.strip_suffix("index.html")) == "/"
    is_home |= (key == key.min()) & (key.max().str.starts_with(key + "/"))  # of a site under a prefix
    found = (
        pl.when("part").then(pl.lit(STRAY))
        .when(is_home).then(pl.lit(ARTICLE))
        .when(_is_source()).then(pl.lit(SOURCE))
        .when(_is_search()).then(pl.lit(SEARCH))
        .when(_is_stray()).then(pl.lit(STRAY))
        .when(pl.col("series") != "").then(pl.lit(SERIES))
        .when(_in_list_family()).then(pl.lit(LIST))
        .when((pl.col("holds") >= FEW) & (pl.col("held") >= COPY_SHARE)).then(pl.lit(PRINT))
        .otherwise(pl.lit(ARTICLE))
    )  # fmt: skip
    pages = overruled(pages.with_columns(kind=found), overrules)
    return pages.select("kind", "series", "generated")


def overruled(pages: pl.DataFrame, overrules: Mapping[str, str]) -> pl.DataFrame:
    """`pages` (`key`, `url`, `kind`, `series`) with the user's kinds, and `generated` to match.

    A later rule wins over an earlier one. The pages of one "series" rule are one series.
    """
    for rule, kind in check_overrules(overrules).items():
        matches = _matches(rule, pages)
        name = " ".join(re.findall(r"[^\W\d_]{2,}", rule)) or rule
        pages = pages.with_columns(
            kind=pl.when(matches).then(pl.lit(kind)).otherwise("kind"),
            series=pl.when(matches).then(pl.lit(name)).otherwise("series"),
        )
    return pages.with_columns(
        series=pl.when(pl.col("kind") == SERIES).then("series").otherwise(pl.lit("")),
        generated=~pl.col("kind").is_in(CONTENT),
    )


def unused_overrules(pages: pl.DataFrame, overrules: Mapping[str, str]) -> list[str]:
    """A warning for each of the user's rules that matches none of `pages`."""
    unused = (rule for rule in overrules if not _matches(rule, pages).any())
    return [f"[kinds] has {rule}, which matches no page." for rule in unused]


def _matches(rule: str, pages: pl.DataFrame) -> pl.Series:
    """A URL names its page and, if it ends in a slash, all under it. The rest are regular expressions."""
    paths = pages["key"].str.replace("^[^/]*", "")
    path = split_key(named.key)[1] if (named := UrlRules().identify(rule)) else ""
    if not re.fullmatch(_URL, rule) and path not in paths:
        return pl.Series(map(bool, map(compiled(rule).search, pages["url"])), dtype=pl.Boolean)
    return (paths == path) | (paths.str.starts_with(f"{path}/") & rule.endswith("/"))


def check_overrules(overrules: Mapping[str, str]) -> dict[str, str]:
    """The user's rules with their kinds in lower case, or an error that names the one that is no kind."""
    rules = {rule: kind.strip().lower() for rule, kind in overrules.items()}
    for rule, kind in rules.items():
        if kind not in KINDS:
            raise PagekinError(f"kinds for {rule} is {kind!r}, but must be one of {', '.join(KINDS)}.")
    return rules


def _is_source() -> pl.Expr:
    """The source text of another page, or a program: as a text file among web pages, or as one listing."""
    title = pl.col("title")
    listing = (pl.col("listing") > LISTING_SHARE * pl.col("size")) & (pl.col("prose") == 0)
    listing &= pl.col("size") - pl.col("listing") < pl.col("linked") + STUB_BYTES
    # A post may be a few words and some code too, but it has a title in words.
    listing &= title.str.contains(r"(?i)^$|\w[./][a-z_]|\bsource\b")
    text = pl.when(listing | (_is_file_beside_pages() & (pl.col("linked_from") > 0))).then("text")
    is_code = text.str.count_matches("[{}();=_]") > CODE_PUNCTUATION * text.str.len_bytes()
    is_twin = pl.col("twin") & (pl.col("media") != HTML)
    return is_twin | is_code.fill_null(False) | (listing & title.str.contains(r"^[!-~]*\w[./]\w[!-~]*$"))


def _is_search() -> pl.Expr:
    nameless = (pl.col("headings").list.len() == 0) & (pl.col("linked_from") == 0)
    stub = nameless & (pl.col("size") < STUB_BYTES)
    form = pl.col("title").str.contains(_SEARCH_TITLE) & (pl.col("prose") < SHORT_BYTES)
    return pl.col("searches") & (stub | form)


def _is_stray() -> pl.Expr:
    """Nothing leads to it, and it is no page of the site: a build file, a fragment, the error page."""
    is_fragment = (pl.col("title") == "") & (pl.col("links") == 0) & (pl.col("size") < STUB_BYTES)
    heading = pl.col("headings").list.first().struct["text"].fill_null("")
    is_error = (pl.col("title") + " " + heading).str.contains(_ERROR_TITLE) & (pl.col("size") < SHORT_BYTES)
    is_site = ((pl.col("media") != TEXT) & (pl.col("linked_from") > 0)).mean() >= WEB_SHARE
    return (pl.col("linked_from") == 0) & (_is_file_beside_pages() | is_site & (is_fragment | is_error))


def _is_file_beside_pages() -> pl.Expr:
    is_site = ((pl.col("media") != TEXT).mean() >= WEB_SHARE) & (pl.col("linked_from").sum() > 0)
    return is_site & (pl.col("media") == TEXT) & pl.col("folder").is_not_null()


def _is_list() -> pl.Expr:
    """It mostly points at other pages, and is not itself a subject, as a class with many methods is."""
    pointing, links = pl.col("linked") + pl.col("quoted"), pl.col("links")
    points = (pointing >= LIST_SHARE * pl.col("size")) & (pointing >= LIST_LEAD * pl.col("sentences"))
    is_cited = (pl.col("sentences") > 0) & (pl.col("cited") >= FEW) & (FEW * pl.col("cited") >= links)
    teasers = pl.col("teasers")
    others = pl.col("headings").list.len().cast(pl.Int64) - 1 - teasers  # one heading is the page's own
    teases = (teasers > 0) & (teasers >= others) & (pl.col("lead") < LEAD_BYTES)
    teases &= pl.col("size") <= TEASER_BYTES * teasers
    return teases | ((links >= FEW) & points & ~is_cited & ~_declares())


def _declares() -> pl.Expr:
    return pl.col("own_listing") > SIGNATURE_BYTES * pl.col("links")


def _in_list_family() -> pl.Expr:
    """The lists, and their siblings with few entries or none, such as a tag with one post."""
    is_list, no_subject = pl.col("is_list"), (pl.col("cited") == 0) & ~_declares()
    bare = is_list | (no_subject & (pl.col("sentences") < STUB_BYTES + pl.col("linked") + pl.col("quoted")))
    only_names = no_subject & (pl.col("sentences") == 0) & (pl.col("linked") > NAMES_SHARE * pl.col("size"))
    by_title = [pl.col("title").str.extract(words, 0) for words in (r"^\S+(:| \S+) ", r"\S+ \S+$")]
    by_folder = pl.col("key").str.extract(r"^(.*/[^/]+)/[^/]*$")

    def share(members: pl.Expr, family: pl.Expr) -> pl.Expr:
        return members.mean().over(family) * (family.count().over(family) >= FAMILY_PAGES)

    return pl.any_horizontal(
        is_list,
        share(is_list, pl.col("title").replace("", None)) >= FAMILY_MOSTLY,
        *(only_names & (share(only_names, family) >= FAMILY_BARE) for family in by_title),
        *(no_subject & (share(is_list, family) >= FAMILY_MOSTLY) for family in by_title),
        *(
            bare & (share(bare, family) >= FAMILY_BARE) & (share(is_list, family) >= FAMILY_LISTS)
            for family in (*by_title, by_folder)
        ),
    )
