import polars as pl
import pytest
from samples import write

from pagekin.pages import read_pages


def sources(files):
    for name, text in ({"about.md": "About", "tea.md": "Tea"} | files).items():
        write(f"site/{name}", text)
    return read_pages("site")


def test_drafts_and_parts_are_not_indexable():
    hidden = ["_layouts/post.html", "layouts/list.html", "_includes/note.md", "docs/_partial.mdx"]
    files = dict.fromkeys(hidden, "{{ content }}") | {"themes/dark.md": "A chapter", "docs/_index.md": "Docs"}
    found = sources(files | {"_drafts/secret.md": "---\npermalink: /soon/\n---\nSoon"})
    assert found.frame.filter(~pl.col("noindex"))["url"].to_list() == [
        "/about",
        "/docs/",
        "/tea",
        "/themes/dark",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "[Tea]({% link tea.md %})"),
        ("a.md", '[Tea]({{< ref "tea" >}})'),
        ("a.md", "[Tea](@/tea.md)"),
        ("_posts/2024-01-02-a.md", "A post"),
        ("01-start/a.md", "First"),
        ("hugo.toml", "title = 'Tea'"),
    ],
)
def test_sources_whose_links_cannot_be_known_say_so(name, text):
    summary = sources({name: text}).summary
    assert not summary["links_known"]
    assert name in summary["warnings"][0] and "Build the site" in summary["warnings"][0]


def test_plain_markdown_and_built_sites_are_known():
    assert sources({"a.md": "[Tea](tea.md)"}).summary["links_known"]
    built = sources(
        {f"{name}.html": name for name in ("01-a/b", "layouts/c", "d", "e", "f")} | {"hugo.toml": ""}
    )
    assert built.summary["links_known"] and not built.frame["noindex"].any()
