"""A site generator's sources: which files it does not publish, and whether its links can be known."""

import re
from urllib.parse import unquote

import polars as pl

from pagekin.pages.sources.documents import HTML, NOT_A_PAGE, Notes

_CONFIGURATION = re.compile(
    r"^/(_config\.ya?ml|(hugo|config|zola|book)\.toml|hugo\.ya?ml|mkdocs\.ya?ml|(pelican)?conf\.py"
    r"|(docusaurus|astro|eleventy)\.config\.\w+|gatsby-config\.\w+)$"
)
# Generators drop or rearrange a date or an ordering number at the start of a name.
_REWRITTEN = r"/_posts/|/\d+[-_][^/\d][^/]*/|/\d{4}-\d\d-\d\d-[^/]*$|/0\d[-_][^/]*$"
# What generators build pages from: layouts, partials, themes and the blanks for new pages.
_PARTS = r"/(_layouts|_includes|_templates|layouts|themes|archetypes|scaffolds)/"


def mark_unpublished(pages: pl.DataFrame, notes: Notes) -> tuple[pl.DataFrame, bool]:
    """Add whether each document is a `draft`, or a `part` that a generator builds pages from.

    Also gives whether the site's URLs and links can be known. If they cannot, a warning says why.
    """
    # Front matter may have changed the URL, but a file's base is still its own path.
    path = pl.when("is_source").then("base").otherwise("url")
    is_file, is_html = pl.col("folder").is_not_null(), (pl.col("media") == HTML) & ~pl.col("is_source")
    is_source = is_file & (pl.col("is_source") | path.str.ends_with(".rst"))
    # A Markdown file with a real title under "themes/" may be a manual's chapter on them.
    is_template = (
        is_html | path.str.contains(r"/_|\.html$") | pl.col("title").str.contains("{{", literal=True)
    )
    is_partial = path.str.contains(r"/_[^/]*\.mdx?$") & ~path.str.contains("/_index.", literal=True)
    is_part = (path.str.contains(_PARTS) & is_template) | is_partial
    files = pages.with_columns(path=path).filter(is_file, ~is_part)
    sources = files.filter(is_source)
    is_unbuilt = len(sources) > len(files.filter(is_html))
    is_draft = path.str.contains("/_drafts/", literal=True)
    pages = pages.with_columns(draft=is_file & is_draft, part=is_file & is_part & is_unbuilt)
    if not is_unbuilt or not (sign := _unknowable(sources, notes)):
        return pages, True
    notes.warnings.append(
        f"These are a site generator's sources ({sign}), so its URLs and links cannot be known, "
        "and there is no advice on links. Build the site, and give the built folder."
    )
    return pages, False


def _unknowable(sources: pl.DataFrame, notes: Notes) -> str | None:
    """What shows that only the generator can tell the site's URLs or links, if anything."""
    paths = sources["path"]
    signs = {
        "has template tags": paths.filter(sources["templated"]),
        "has a date or number that the generator may drop": paths.filter(paths.str.contains(_REWRITTEN)),
        "configures the generator": pl.Series(filter(_CONFIGURATION.match, notes.names[NOT_A_PAGE])),
        "is reStructuredText": paths.filter(paths.str.ends_with(".rst")),
    }
    return next((f"{unquote(min(names))[1:]} {sign}" for sign, names in signs.items() if len(names)), None)
