"""Markdown with front matter, read as a site generator would publish it."""

import re
import tomllib
from functools import cache
from typing import Any

from pagekin.pages.parse.html import Markup
from pagekin.pages.parse.topics_tag import paired, spelled

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_SOURCE_NAME = re.compile(r"(?:(?<![^/])(?:_?index|readme))?\.(?:md|markdown|mdx)(?=$|[#?])", re.IGNORECASE)
_SHORTCODE = re.compile(r"\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}")


def rendered(source: str) -> tuple[str, dict[str, Any]]:
    """A file's HTML, and its front matter."""
    source = re.sub(r"\r\n?", "\n", source)
    match = _FRONT_MATTER.match(source)
    matter = _front_matter(match[1], match[2] or "") if match else None
    body = source[match.end() :] if match and matter is not None else source
    return _renderer().render(_SHORTCODE.sub("", body)), matter or {}


def publish(page: Markup, matter: dict[str, Any], url: str | None) -> str | None:
    """Put what the front matter says in `page`, and give the URL at which the file at `url` is served."""
    said = {key: paired(value) for key, value in matter.items() if isinstance(value, str)}
    page.title = said.get("title") or page.title
    page.lang = said.get("lang") or said.get("language")
    page.topics = spelled(matter["topics"]) if matter.get("topics") else page.topics
    flags = (said.get("draft", ""), said.get("noindex", ""))
    hidden = "true" in map(str.lower, flags) or said.get("published", "").lower() == "false"
    page.noindex |= hidden or "noindex" in said.get("robots", "")
    page.links = [(href if "//" in href else _published(href), *rest) for href, *rest in page.links]  # type: ignore[misc]
    if url is None:
        return None
    page.base = url  # links are written from the file's place, wherever it is published
    slug = said.get("slug", "")
    own = said.get("url") or said.get("permalink") or (slug if slug.startswith("/") else "")
    if own and ":" not in own:
        return "/" + own.lstrip("/")
    url = _published(url)
    return f"{url.rstrip('/').rpartition('/')[0]}/{slug}" if slug and url != "/" else url


def _published(path: str) -> str:
    return _SOURCE_NAME.sub("", path) or "./"


def _front_matter(fence: str, text: str) -> dict[str, Any] | None:
    """None if what stands between the fences is not front matter, but text between two rules."""
    import yaml

    try:
        if fence == "+++":
            matter = {k: str(v) if isinstance(v, bool) else v for k, v in tomllib.loads(text).items()}
        elif re.search(r"[\s\[,]\*\w", text) and re.search(r"\s&\w", text):
            raise ValueError("aliases can expand without bound")
        else:
            # The base loader keeps every value as text, so `lang: no` stays Norwegian.
            matter = yaml.load(text, yaml.BaseLoader) or {}
    except (ValueError, yaml.YAMLError, RecursionError):
        # One bad line, such as `title: Tea: a guide`, must not cost a draft its flag.
        lines = re.findall(r"""^(\w+) *[:=] *["']?(.*?)["']?$""", text, re.MULTILINE)
        matter = dict(lines) or None  # type: ignore[assignment]
    return {str(key).lower(): value for key, value in matter.items()} if isinstance(matter, dict) else None


@cache
def _renderer() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")
