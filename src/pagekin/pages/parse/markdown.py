"""A generator's source files: Markdown or HTML, with front matter that says how each is published."""

import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl

from pagekin.pages.parse.head import Head, forbids_indexing
from pagekin.pages.parse.topics_tag import joined_surrogates, topics_as_tag

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_HEADER_LINES = re.compile(r"(?i)()(title:.*\n(?:\w+:.*\n)+)\n")  # Pelican's and MultiMarkdown's: no fence
_FENCE = re.compile(rb"(?:\xef\xbb\xbf)?(?:---|\+\+\+)[ \t]*\r?\n")
_SOURCE_NAME = r"(?i)(?:(^|/)(?:_?index|readme))?\.(?:md|markdown|mdx)($|[#?])"
# Hugo's shortcodes, Liquid's and Jinja's tags, MDX's comments, and a variable at the start of a link.
_TEMPLATE_TAG = re.compile(r"\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}|\{/\*[^{}]*\*/\}|(?<=\]\()\{\{[^{}]*\}\}")
# A link whose target the generator works out: by a tag, by Zola's "@/", or by Pelican's "{filename}".
_TEMPLATED_LINK = re.compile(
    r"""(?:\]\(|\]: |href=["'])\s*(?:\{|@/)|\{[%{][<%-]?\s*(?:link|post_url|ref|relref)\b"""
)
_MDX_STATEMENT = re.compile(
    r"""import\s+(?:[\w{*][^'"]*\sfrom\s+)?['"]|export\s+(?:const|default|function)\s"""
)

# Front matter with which Jekyll, Hugo, Zola, Eleventy, Docusaurus or Pelican keeps a page from the public.
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "never")
_UNPUBLISHED = (
    dict.fromkeys(("draft", "noindex", "unlisted", "private", "headless"), _TRUE)
    | dict.fromkeys(("published", "permalink", "render"), _FALSE)
    | {"status": ("draft", "hidden", "private")}
)


@dataclass(frozen=True)
class SourceFile:
    """`matter` has keys in lower case. `templated` says that the generator fills in some of its links."""

    html: str
    matter: dict[str, Any]
    templated: bool

    def publish(self, head: Head, url: str | None) -> str | None:
        """Put what the front matter says in `head`. Gives the URL of the page built from `url`."""
        build = self.matter.get("build") or self.matter.get("_build")
        matter = self.matter | build if isinstance(build, dict) else self.matter
        said = {
            key: joined_surrogates(str(one))
            for key, one in matter.items()
            if not isinstance(one, list | dict)
        }
        head.title = said.get("title") or head.title
        head.lang = said.get("lang") or said.get("language") or head.lang
        head.topics = topics_as_tag(matter["topics"]) if matter.get("topics") else head.topics
        head.noindex |= _is_unpublished(said)
        if url is None:
            return None
        head.base = url  # links are written from the file's place, wherever it is published
        slug = said.get("slug", "")
        own = (
            said.get("url") or said.get("permalink") or said.get("path") or (slug if slug[:1] == "/" else "")
        )
        if own and not re.search("[:{]", own) and own.lower() not in _FALSE:
            return "/" + own.lstrip("/")
        url = re.sub(_SOURCE_NAME, r"\1\2", url)
        return f"{url.rstrip('/').rpartition('/')[0]}/{slug}" if slug and url != "/" else url


def has_front_matter(content: bytes) -> bool:
    return _FENCE.match(content) is not None


def read_source(text: str, *, is_markdown: bool) -> SourceFile:
    text = re.sub(r"\r\n?", "\n", text)
    match = _FRONT_MATTER.match(text) or _HEADER_LINES.match(text)
    matter = _front_matter(match[1], match[2] or "") if match else None
    text = text[match.end() :] if match and matter is not None else text
    plain = _TEMPLATE_TAG.sub("", text)
    return SourceFile(
        _rendered(plain) if is_markdown else plain,
        matter or {},
        not is_markdown or bool(_TEMPLATED_LINK.search(text)),
    )


def published(hrefs: pl.Expr) -> pl.Expr:
    """Links to source files, as links to the pages that are built from them."""
    own = hrefs.str.replace(r"(?i)^(_?index|readme)\.", "./$1.").str.replace(_SOURCE_NAME, "$1$2")
    return pl.when(hrefs.str.contains("//", literal=True)).then(hrefs).otherwise(own)


def _is_unpublished(said: dict[str, str]) -> bool:
    """Generators also hold back a page until its date, and withdraw it when it expires."""
    today = datetime.now(UTC).date().isoformat()
    dates = {key: value[:10] for key, value in said.items() if re.match(r"\d{4}-\d\d-\d\d", value)}
    return (
        any(said.get(key, "").lower() in values for key, values in _UNPUBLISHED.items())
        or forbids_indexing(said.get("robots", ""))
        or not dates.get("publishdate", dates.get("date", today)) <= today <= dates.get("expirydate", today)
    )


def _front_matter(fence: str, text: str) -> dict[str, Any] | None:
    """None if what stands between the fences is not front matter, but text between two rules."""
    import yaml

    matter: object
    try:
        if fence == "+++":
            matter = tomllib.loads(text)
        elif re.search(r"[\s\[,]\*\w", text) and re.search(r"\s&\w", text):
            raise ValueError("aliases can expand without bound")
        else:
            # The base loader keeps every value as text, so `lang: no` stays Norwegian.
            matter = yaml.load(text, yaml.BaseLoader) or {}
    except (ValueError, yaml.YAMLError, RecursionError):
        # One bad line, such as `title: Tea: a guide`, must not cost a draft its flag.
        matter = dict(re.findall(r"""^(\w+) *[:=] *["']?(.*?)["']?$""", text, re.MULTILINE)) or None
    return {str(key).lower(): value for key, value in matter.items()} if isinstance(matter, dict) else None


def _rendered(text: str) -> str:
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type == "inline" and token.level == 1 and _MDX_STATEMENT.match(token.content):
            token.children = []
    return parser.renderer.render(tokens, parser.options, {})


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")
