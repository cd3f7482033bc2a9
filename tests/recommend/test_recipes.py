"""The recipes for related.json, exactly as the guide prints them, in the real generators."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import samples
from samples import prose, write

GUIDE = (Path(__file__).parents[2] / "docs" / "guides" / "recommend.md").read_text(encoding="utf-8")
PAGES = {
    f"{subject}/{n}": (f"{subject} {n} & <", prose(subject, n))
    for subject in ("tea", "sailing")
    for n in range(3)
}
SITE_URL = "https://example.org/docs/"


def recipe(language, holding):
    return next(code for code in re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL) if holding in code)


def hugo():
    write("layouts/partials/related.html", recipe("go-html-template", "related.json"))
    write(
        "layouts/_default/single.html",
        '<title>{{ .Title }}</title>{{ .Content }}{{ partial "related.html" . }}',
    )
    write("hugo.toml", f'baseURL = "{SITE_URL}"', 'disableKinds = ["home", "section", "taxonomy", "term"]')
    for path, (title, text) in PAGES.items():
        write(f"content/{path}.md", "---", f"title: {title}", "---", text)
    return ["hugo", "--panicOnWarning", "-d", "site"], "site/tea/0/index.html"


def mkdocs():
    write("related.py", recipe("python", "on_page_content"))
    write("theme/main.html", "<title>{{ page.title }}</title>{{ page.content }}")
    theme = ("theme: {name: null, custom_dir: theme}", "plugins: []")
    write("mkdocs.yml", "site_name: Club", f"site_url: {SITE_URL}", "hooks: [related.py]", *theme)
    for path, (title, text) in PAGES.items():
        write(f"docs/{path}.md", f"# {title}", "", text)
    return [sys.executable, "-m", "mkdocs", "build", "--strict"], "site/tea/0/index.html"


def sphinx():
    write("docs/related.py", recipe("python", "html-page-context"))
    settings = (
        "import os, sys",
        "extensions = []",
        f'html_baseurl = "{SITE_URL}"',
        'html_theme_options = {"nosidebar": True}',
    )
    write("docs/conf.py", *settings, *re.search(r"end that with `(.*?)` and `(.*?)`", GUIDE).groups())
    write("docs/index.rst", "Club", "====", "", ".. toctree::", "", *(f"   {path}" for path in PAGES))
    for path, (title, text) in PAGES.items():
        write(f"docs/{path}.rst", title, "=" * len(title), "", text)
    return [sys.executable, "-m", "sphinx", "-a", "-W", "-d", "doctrees", "docs", "site"], "site/tea/0.html"


@pytest.mark.parametrize(
    "generator",
    [
        pytest.param(hugo, marks=pytest.mark.skipif(not shutil.which("hugo"), reason="needs Hugo")),
        mkdocs,
        sphinx,
    ],
)
def test_the_page_shows_its_related_pages_and_they_do_not_feed_back(generator):
    command, page = generator()

    def build_and_analyze():
        subprocess.run(command, check=True)
        samples.pagekin("analyze", "--pages", "site", "--prefix", "/docs/", "--out", "out")
        return Path("out/related.json").read_text(encoding="utf-8")

    first = build_and_analyze()
    write("assets/related.json", first)
    assert build_and_analyze() == first
    box = re.search(r"<nav data-pagekin-ignore>.*?</nav>", Path(page).read_text(encoding="utf-8"), re.DOTALL)
    links = re.findall(r'<a href="(.*?)(?:/|/index.html|.html)">(.*?)</a>', box[0])
    assert sorted(links) == [(f"/docs/tea/{n}", f"tea {n} &amp; &lt;") for n in (1, 2)]
