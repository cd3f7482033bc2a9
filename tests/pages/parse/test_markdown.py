import pytest
from one_page import page


@pytest.mark.parametrize(
    ("name", "source", "url", "title", "noindex"),
    [
        ("g/a.md", "# Tea\n\nLeaves", "/g/a", "Tea", False),
        ("g/index.md", "---\r\nTitle: Tea\r\n---\r\nLeaves", "/g/", "Tea", False),
        ("README.md", '+++\ntitle = "Tea"\ndraft = true\n+++\nLeaves', "/", "Tea", True),
        ("g/a.md", "\ufeff---\ntitle: Tea: a guide\ndraft: true\n---\nLeaves", "/g/a", "Tea: a guide", True),
        ("g/a.md", "---\ntitle: 1984\nslug: b\n---\nLeaves {{< note >}}", "/g/b", "1984", False),
        ("a.md", '---\ntitle: "\\ud83c\\udf75"\n---\nLeaves', "/a", "🍵", False),
        ("g/a.md", "---\npermalink: /tea/\n---\nLeaves", "/tea/", "", False),
        ("g/a.md", '+++\npath = "tea"\n+++\nLeaves', "/tea", "", False),
        ("a.md", "---\npermalink: false\n---\nLeaves", "/a", "", True),
        ("a.md", "---\ndate: 2999-01-01\n---\nLeaves", "/a", "", True),
        ("a.md", "+++\ndate = 2001-01-01\n[build]\nrender = 'never'\n+++\nLeaves", "/a", "", True),
        ("a.md", "Title: Tea\nStatus: draft\n\nLeaves", "/a", "Tea", True),
        ("a.html", "---\ntitle: Tea\npublished: false\n---\n<p>Leaves", "/a.html", "Tea", True),
        ("a.mdx", "import A from './a';\n\nexport const b = 1;\n\nLeaves {/* c */}", "/a", "", False),
    ],
)
def test_markdown(name, source, url, title, noindex):
    found = page(source, name)
    assert (found["url"], found["title"], found["noindex"]) == (url, title, noindex)
    assert found["text"].removeprefix("Tea\n") == "Leaves"


def test_markdown_links_and_topics():
    found = page("---\nlang: no\ntopics: [tea, cups]\n---\nSee [b](b.md#x) and [up](../index.md).", "g/a.md")
    assert found["links"] == [("/g/b", "b", False), ("/", "up", False)]
    assert found["lang"] == "no" and [one["topic"] for one in found["topics"]] == ["cups", "tea"]


def test_code_in_markdown_is_only_text():
    found = page("# Café\n\n```\n<meta charset=iso-8859-1>\nimport a from 'b'\n```", "a.md")
    assert found["text"] == "Café\n<meta charset=iso-8859-1> import a from 'b'"
