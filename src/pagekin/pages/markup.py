"""One HTML page to its title, main text, links and declarations."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

# Marks left in `Markup.text`, so that a whole batch can be cut into blocks at once.
BLOCK, LINK = "\x01", "\x02"
# Parsing takes time in proportion to tags × depth. Browsers stop nesting at 512.
MAX_DEPTH = 5_000

_BOXES = {"div", "ul", "ol", "table", "section", "header", "footer", "aside", "nav", "form", "main", "menu"}
_HEADINGS = {"h1", "h2", "h3"}
_BLOCKS = {"p", "li", "dt", "dd", "td", "th", "pre", "br", "hr", "blockquote", "article", "address", "center"}
_BLOCKS |= {"figure", "figcaption", "caption", "details", "summary", "legend", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "noscript", "template", "svg", "select", "textarea", "iframe", "annotation"}
_UNSEEN |= {"title", "noframes", "noembed", "rt", "rp"}
_LINKS = {"a": "href", "area": "href", "frame": "src"}
_READ = _BOXES | _HEADINGS | _BLOCKS | _UNSEEN | _LINKS.keys() | {"meta", "link", "base", "button", "dialog"}
_MENU_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog"}
_MENU_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|side|global)[-_]?)?"
    r"(?:nav(?:bar|igation|header|footer)?|menu|sidebar|footer|breadcrumbs?|pagination|pager)(?:\s|$)",
    re.IGNORECASE,
)
_PERMALINKS = {"¶", "#", "§", "🔗", "\u200b", "\uf0c1"}
# Tags that stay open until they are closed: all but void ones and those whose end tag is optional.
_NESTING = re.compile(
    r"<(/?)(?!(?:a|p|li|d[dt]|t[dhr]|option|[bh]r|img|input|meta|link|area|col|source|wbr|path|use)[\s/>])[a-z]",
    re.IGNORECASE,
)
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


@dataclass
class Markup:
    """What a page says. `text` has BLOCK around each block, and LINK before each link outside a menu."""

    title: str | None = None
    text: str = ""
    headings: str = ""
    lang: str | None = None
    topics: str | None = None
    noindex: bool = False
    base: str | None = None
    canonical: str | None = None
    redirect: str | None = None
    alternates: list[str] = field(default_factory=list)
    links: list[tuple[str, str, bool]] = field(default_factory=list)  # href, anchor, is in a menu


def too_deep(html: str) -> bool:
    if html.count("<") < 4 * MAX_DEPTH:  # quick to parse, however it nests
        return False
    return max(accumulate(-1 if slash else 1 for slash in _NESTING.findall(html)), default=0) > MAX_DEPTH


def read_html(html: str) -> Markup:
    # With scripting on, a tracking pixel in <noscript> does not end the head.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    root = tree.root
    assert root is not None
    # One walk in Python is several times quicker than a selector for each kind of tag.
    nodes = [(tag, node) for node in root.traverse() if (tag := node.tag) in _READ]
    page = Markup(lang=root.attrs.get("lang") or root.attrs.get("xml:lang"))
    _read_head(page, nodes)
    links = _links(nodes)
    for tag, node in nodes:
        if tag in _UNSEEN:
            node.decompose(recursive=False)
    first_heading = next((node.text() for tag, node in nodes if tag == "h1"), None)
    page.title = page.title or first_heading
    main = _without_menus(root, nodes)

    headings, in_text = [], set()
    for node in list(main.traverse()):
        tag = node.tag or ""
        if tag in _BLOCKS or tag in _BOXES or tag in _HEADINGS:
            node.insert_before(BLOCK)
            node.insert_after(BLOCK)
            if tag in _HEADINGS:
                headings.append(node)
        elif tag in _LINKS and node.mem_id in links:
            node.insert_before(LINK)
            in_text.add(node.mem_id)
    page.headings = "\n".join(" ".join(_unmarked(node.text()).split()) for node in headings)
    page.text = main.text()
    if page.text.count(LINK) != len(in_text):  # the page holds the mark itself
        page.text = page.text.replace(LINK, "") + BLOCK + LINK * len(in_text)
    page.links = [(href, anchor, node_id not in in_text) for node_id, (href, anchor) in links.items()]
    return page


def _unmarked(text: str) -> str:
    return text.replace(LINK, "").replace(BLOCK, " ")


def _read_head(page: Markup, nodes: list[tuple[str, LexborNode]]) -> None:
    for tag, node in nodes:
        if tag == "meta":
            _read_meta(page, node.attributes)
        elif tag == "title" and not page.title and node.parent and node.parent.tag in ("head", "body"):
            page.title = node.text().strip()
        elif tag == "base":
            page.base = page.base or node.attrs.get("href")
        elif tag == "link" and (href := node.attrs.get("href")):
            relations = (node.attrs.get("rel") or "").lower().split()
            if "canonical" in relations:
                page.canonical = page.canonical or href
            elif "alternate" in relations and node.attrs.get("hreflang") not in (None, "x-default"):
                page.alternates.append(href)


def _read_meta(page: Markup, attributes: dict[str, str | None]) -> None:
    name = (attributes.get("name") or attributes.get("http-equiv") or "").strip().lower()
    content = attributes.get("content") or ""
    if name == "topics":
        page.topics = f"{page.topics}, {content}" if page.topics else content
    elif name in ("robots", "googlebot"):
        page.noindex |= forbids_indexing(content)
    elif name == "content-language":
        page.lang = page.lang or content
    elif name == "refresh" and (match := _REFRESH.match(content)):
        page.redirect = match[1]


def forbids_indexing(directives: str) -> bool:
    """Whether a robots tag or X-Robots-Tag header says noindex. `max-image-preview: none` does not."""
    return bool(re.search(r"\bnoindex\b|(?:^|,)\s*none\s*(?:,|$)", directives, re.IGNORECASE))


def _links(nodes: list[tuple[str, LexborNode]]) -> dict[int, tuple[str, str]]:
    """The href and anchor text of each link that leaves the page, by node. Permalink signs are removed."""
    links = {}
    for tag, node in nodes:
        if tag not in _LINKS or not (href := node.attrs.get(_LINKS[tag])):
            continue
        anchor = node.text()
        if href[0] != "#":
            image = None if anchor.strip() else node.css_first("img[alt]")
            links[node.mem_id] = href, (image.attrs.get("alt") or "") if image else anchor
        elif anchor in _PERMALINKS:
            node.decompose(recursive=False)
    return links


def _without_menus(root: LexborNode, nodes: list[tuple[str, LexborNode]]) -> LexborNode:
    """The element that holds the page's own content, with what is marked as a menu taken out."""
    boxes = [(tag, node, node.attributes) for tag, node in nodes if tag in _BOXES]
    mains = [node for tag, node, attrs in boxes if tag == "main" or attrs.get("role") == "main"]
    main = next((node for node in mains[:3] if "hidden" not in node.attrs and node.text().strip()), None)
    # A wrapper may be called "sidebar" and still hold the article.
    wrappers = set()
    for node in (*mains, *(node for tag, node in nodes if tag == "h1")):
        while (parent := node.parent) is not None and parent.mem_id not in wrappers:
            wrappers.add(parent.mem_id)
            node = parent
    margins = ("nav",) if main else ("nav", "header", "footer", "aside")
    for tag, node, attrs in boxes:
        marked = tag in margins or attrs.get("role") in _MENU_ROLES
        if (marked or _names_menu(attrs.get("class")) or _names_menu(attrs.get("id"))) and (
            node.mem_id not in wrappers and _is_margin(tag, node, marked)
        ):
            node.decompose(recursive=False)
    for tag, node in nodes:
        if tag == "dialog" or (tag == "button" and node.parent and node.parent.tag not in _HEADINGS):
            node.decompose(recursive=False)
    return main or root


def _is_margin(tag: str, node: LexborNode, marked: bool) -> bool:
    if marked:
        return tag == "nav" or node.parent is None or node.parent.tag not in ("article", "section")
    # A name is only a hint: a restaurant's "menu" is content. A site's menu is largely links.
    linked = sum(len("".join(link.text().split())) for link in node.css("a[href]"))
    return 5 * linked >= len("".join(node.text().split())) or "nav" in (node.attrs.get("class") or "")


@lru_cache(maxsize=4096)
def _names_menu(names: str | None) -> bool:
    return bool(names and _MENU_NAME.search(names))
