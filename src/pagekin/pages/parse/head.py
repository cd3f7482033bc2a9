"""What a page declares about itself: its title, language, base, canonical URL and robots rules."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEAD_TAGS = ("meta", "link", "base", "title", "noscript")
# A refresh after more than 5 seconds leaves time to read the page, so it is not taken as a redirect.
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


@dataclass
class Head:
    """URLs are as the page writes them. `alternates` are its translations, and `up` is the page above it."""

    title: str | None = None
    lang: str | None = None
    topics: str | None = None
    noindex: bool = False
    base: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    up: str | None = None
    alternates: list[str] = field(default_factory=list)


def read_head(tree: LexborHTMLParser, nodes: Iterable[LexborNode] | None = None) -> Head:
    """`nodes` hold every element of `HEAD_TAGS`, if the caller has walked the tree already."""
    assert tree.root is not None
    head = Head(lang=tree.root.attrs.get("lang") or tree.root.attrs.get("xml:lang"))
    without_scripts = ""
    for node in tree.css(", ".join(HEAD_TAGS)) if nodes is None else nodes:
        if (tag := node.tag) == "meta":
            _read_meta(head, node.attributes)
        elif tag == "link":
            _read_link(head, node.attributes)
        elif tag == "base":
            head.base = head.base or node.attrs.get("href")
        elif tag == "noscript":
            without_scripts += node.text()
        elif tag == "title" and not head.title and not _is_in_svg(node):
            head.title = node.text().strip()
    # A script's redirect, as Javadoc writes one. Without the canonical it may lead to a "no scripts" notice.
    if head.canonical and "refresh" in without_scripts.lower() and f'{head.canonical}"' in without_scripts:
        head.redirect = head.canonical
    return head


def _is_in_svg(node: LexborNode | None) -> bool:
    while node is not None and node.tag != "svg":
        node = node.parent
    return node is not None


def _read_link(head: Head, attributes: dict[str, str | None]) -> None:
    if not (href := attributes.get("href")):
        return
    relations = (attributes.get("rel") or "").lower().split()
    if "canonical" in relations:
        head.canonical = head.canonical or href
    elif "up" in relations:
        head.up = href
    elif "alternate" in relations and attributes.get("hreflang") not in (None, "x-default"):
        head.alternates.append(href)


def _read_meta(head: Head, attributes: dict[str, str | None]) -> None:
    name = (attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
    content = attributes.get("content") or ""
    if name == "topics":
        head.topics = f"{head.topics}, {content}" if head.topics else content
    elif name in ("robots", "googlebot"):
        head.noindex |= forbids_indexing(content)
    elif name == "content-language":
        head.lang = head.lang or content
    elif name == "refresh" and (match := _REFRESH.match(content)):
        head.redirect = match[1]


def forbids_indexing(directives: str) -> bool:
    """Whether a list of robots directives says noindex. `max-image-preview: none` does not."""
    return bool(re.search(r"\bnoindex\b|(?:^|,)\s*none\s*(?:,|$)", directives, re.IGNORECASE))
