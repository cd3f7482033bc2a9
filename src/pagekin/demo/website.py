"""The demo's pages: read from `pages.txt`, and written as HTML."""

import html
import re
from dataclasses import dataclass
from importlib import resources

NAME = "The Small Plot Handbook"
STYLESHEET = "/assets/site.css"
MENU = ("/kitchen/", "/garden/", "/bees/", "/hens/", "/workshop/", "/journal/")
FOOTER = ("/", "/about.html")

_LINK = re.compile(r"\[([^]]+)\]\(([^)]+)\)")
_MISSING_LINK = re.compile(r"\{([^}]+)\}\(([^)]+)\)")
_FAULTS = {
    "pictured": '\n<img src="/assets/espalier.jpg" alt="Three tiers on wires">',
    "jumps": '\n<p><a href="#top-tips">Back to the tips</a></p>',
}
_STYLE = """\
body { font: 18px/1.6 Georgia, serif; max-width: 40rem; margin: 2rem auto; padding: 0 1rem; }
nav a, footer a { margin-right: 1em; }
footer { margin-top: 3rem; font-size: 0.8em; }
"""


@dataclass(frozen=True)
class Page:
    """A page, with the URLs that its text `links` to and those it mentions but is `missing` a link to."""

    url: str
    subject: str
    popularity: int
    title: str
    trait: str
    body: str
    links: tuple[str, ...]
    missing: tuple[str, ...]


def read_pages() -> dict[str, Page]:
    """The pages by URL."""
    text = resources.files(__package__).joinpath("pages.txt").read_text(encoding="utf-8")
    entries = [entry.strip().splitlines() for entry in text.split("\n== ")[1:]]
    heads = [[field.strip() for field in f"{entry[0]}|".split("|")[:5]] for entry in entries]
    listed = sorted((title, path) for path, _, _, title, trait in heads if trait != "unlisted")
    paths = {path.rpartition("/")[2]: path for path, *_ in heads} | {"/index": "/index"}

    def url_of(name: str) -> str:
        # A name that no page has is the planted broken link.
        return _url(paths.get(name, f"/kitchen/{name}"))

    pages = {}
    for (path, subject, popularity, title, trait), (_, *paragraphs) in zip(heads, entries, strict=True):
        url = _url(path)
        source = "\n".join(f"<p>{html.escape(paragraph, quote=False)}</p>" for paragraph in paragraphs)
        body = _LINK.sub(lambda link: _anchor(url_of(link[2]), link[1]), _MISSING_LINK.sub(r"\1", source))
        if url in MENU:
            inside = [(name, other) for name, other in listed if other.startswith(url) and other != path]
            items = "".join(f"<li>{_anchor(_url(other), name)}</li>\n" for name, other in inside)
            body += f"\n<ul>\n{items}</ul>"
        links = tuple(re.findall(r'href="([^"]+)"', body))
        missing = tuple(url_of(name) for _, name in _MISSING_LINK.findall(source))
        pages[url] = Page(url, subject, int(popularity), title, trait, body, links, missing)
    return pages


def site_files(pages: dict[str, Page]) -> dict[str, str]:
    """The text of each file of the site, by its path."""
    menu = " ".join(_anchor(url, pages[url].title) for url in MENU)
    footer = " ".join(_anchor(url, pages[url].title) for url in FOOTER)
    files = {STYLESHEET: _STYLE}
    title = NAME
    for url, page in pages.items():
        content = f"<main>\n<h1>{page.title}</h1>\n{page.body}{_FAULTS.get(page.trait, '')}\n</main>"
        if page.trait != "bare":
            note = "<p>A simulated site, written for the pagekin demo.</p>"
            content = f"<nav>{menu}</nav>\n{content}\n<footer>{footer}{note}</footer>"
        usual = NAME if url == "/" else f"{page.title} | {NAME}"
        title = {"untitled": "", "cloned": title}.get(page.trait, usual)
        files[f"{url}index.html" if url.endswith("/") else url] = (
            f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>{title}</title>\n'
            f'<link rel="stylesheet" href="{STYLESHEET}">\n{content}\n</html>\n'
        )
    return files


def _url(path: str) -> str:
    return path.removesuffix("index") if path.endswith("/index") else f"{path}.html"


def _anchor(url: str, words: str) -> str:
    return f'<a href="{url}">{words}</a>'
