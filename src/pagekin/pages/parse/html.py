"""One HTML page to its title, main text, links and declarations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate

import polars as pl
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

# Marks left in `Markup.text`, so that a whole batch can be cut into blocks at once.
BLOCK, LINK = "\x01", "\x02"
# Parsing takes time in proportion to tags × depth. Browsers stop nesting at 512.
MAX_DEPTH = 5_000
# On a list of related pages, this keeps pagekin from learning from its own suggestions.
IGNORE = "data-pagekin-ignore"

_BLANK = f" \t\r\n\xa0{BLOCK}"
_BOXES = ("div", "ul", "ol", "table", "section", "header", "footer", "aside", "nav", "form", "main", "menu")
_HEADINGS = ("h1", "h2", "h3")
_LINES = (*_BOXES, *_HEADINGS, "h4", "h5", "h6", "p", "li", "dt", "dd", "tr", "td", "th", "pre", "br", "hr")
_BLOCKS = (*_LINES, "blockquote", "article", "address", "center", "figcaption", "caption", "summary")
_BLOCK_TAGS = [f"<{slash}{tag}{end}" for tag in _BLOCKS for slash in ("", "/") for end in ">/ \t\r\n"]
_STYLING = r"""(?i)</?(?:span|code|em|strong|b|i|font|tt)(?:>|\s(?:[^<>"']|"[^"<]*"|'[^'<]*')*>)"""
_NO_TAG = "</>"  # parsers skip this, and it keeps a stray "<" from joining the next word
# The tags that are looked at, by what is done with them.
_KINDS = {
    "head": ("meta", "link", "base", "title"),
    "link": ("a", "area", "frame"),
    "box": _BOXES,
    "h1": ("h1",),
    "control": ("button", "dialog"),
    "unseen": ("script", "style", "noscript", "template", "svg", "select", "textarea", "iframe"),
}
_KINDS["unseen"] += ("annotation", "noframes", "noembed", "rt", "rp")
_MENU_ROLES = {"nav", "navigation", "banner", "contentinfo", "search", "menubar", "dialog"}
_MARGIN_ROLES = {"header", "footer", "aside", "complementary"}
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

Nodes = dict[str, list[LexborNode]]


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


def prepared(sources: Sequence[str]) -> list[bytes]:
    """HTML for `read_html`: with BLOCK before each block's tags, and without tags that only style words.

    Those are most of a page's tags. Handling them here, for a batch at once, takes a fraction of the time
    that visiting their nodes would, and leaves other threads free to run.
    """
    html = pl.Series(sources, dtype=pl.String).str.replace_all(_STYLING, _NO_TAG)
    html = html.str.replace_many(
        _BLOCK_TAGS, [BLOCK + tag for tag in _BLOCK_TAGS], ascii_case_insensitive=True
    )
    return html.cast(pl.Binary).to_list()


def read_html(html: bytes) -> Markup:
    # With scripting on, a tracking pixel in <noscript> does not end the head.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    root = tree.root
    assert root is not None
    for node in root.css(f"body [{IGNORE}]") if IGNORE.encode() in html else ():
        node.decompose(recursive=False)
    nodes = _by_kind(root)
    page = Markup(lang=root.attrs.get("lang") or root.attrs.get("xml:lang"))
    _read_head(page, nodes["head"])
    links = _links(nodes["link"])
    for node in nodes["unseen"]:
        node.decompose(recursive=False)
    page.title = page.title or next((node.text() for node in nodes["h1"]), None)
    main = _without_menus(root, nodes)

    headings, in_text = [], set()
    for node in main.css("a, area, frame, h1, h2, h3"):
        if (node_id := node.mem_id) in links:
            node.insert_before(LINK)
            in_text.add(node_id)
        elif node.tag in _HEADINGS:
            headings.append(" ".join(node.text().replace(BLOCK, " ").split()))
    page.headings = "\n".join(headings)
    page.text = main.text()
    if page.text.count(LINK) != len(in_text):  # the page holds the mark itself
        page.text = page.text.replace(LINK, "") + BLOCK + LINK * len(in_text)
    page.links = [(href, anchor, node_id not in in_text) for node_id, (href, anchor) in links.items()]
    return page


def _by_kind(root: LexborNode) -> Nodes:
    """One walk in Python is several times quicker than a selector for each kind of tag."""
    nodes: Nodes = {kind: [] for kind in _KINDS}
    list_for = {tag: nodes[kind] for kind, tags in _KINDS.items() for tag in tags}.get
    for node in root.traverse():
        if (found := list_for(node.tag or "")) is not None:
            found.append(node)
    return nodes


def _read_head(page: Markup, nodes: list[LexborNode]) -> None:
    for node in nodes:
        if (tag := node.tag) == "meta":
            _read_meta(page, node.attributes)
        elif tag == "title":
            if not page.title and node.parent and node.parent.tag in ("head", "body"):
                page.title = node.text().replace(_NO_TAG, "").strip()
            node.decompose(recursive=False)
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


def _links(nodes: list[LexborNode]) -> dict[int, tuple[str, str]]:
    """The href and anchor text of each link that leaves the page, by node. Permalink signs are removed."""
    links = {}
    for node in nodes:
        attrs = node.attrs
        if not (href := attrs.get("href") or attrs.get("src")):
            continue
        anchor = node.text()
        if href[0] != "#":
            image = None if anchor.strip(_BLANK) else node.css_first("img[alt]")
            links[node.mem_id] = href, (image.attrs.get("alt") or "") if image else anchor
        elif anchor in _PERMALINKS:
            node.decompose(recursive=False)
    return links


def _without_menus(root: LexborNode, nodes: Nodes) -> LexborNode:
    """The element that holds the page's own content, with what is marked as a menu taken out."""
    roles = [(node, node.attrs.get("role") or node.tag) for node in nodes["box"]]
    mains = [node for node, role in roles if role == "main"]
    main = next(
        (node for node in mains[:3] if "hidden" not in node.attrs and node.text().strip(_BLANK)), None
    )
    # A wrapper may be called "sidebar" and still hold the article.
    wrappers = set()
    for node in (*mains, *nodes["h1"]):
        while (parent := node.parent) is not None and parent.mem_id not in wrappers:
            wrappers.add(parent.mem_id)
            node = parent
    for node, role in roles:
        if node.mem_id not in wrappers and _is_menu(node, role, margins=main is None):
            node.decompose(recursive=False)
    for node in nodes["control"]:
        if node.tag == "dialog" or (node.parent and node.parent.tag not in _HEADINGS):
            node.decompose(recursive=False)
    return main or root


def _is_menu(node: LexborNode, role: str | None, margins: bool) -> bool:
    if role in _MENU_ROLES:
        return True
    if margins and role in _MARGIN_ROLES:
        return node.parent is None or node.parent.tag not in ("article", "section")
    names = node.attrs.get("class")
    if not (_names_menu(names) or _names_menu(node.id)):
        return False
    # A name is only a hint: a restaurant's "menu" is content. A site's menu is largely links.
    return "nav" in (names or "") or 5 * sum(map(_letters, node.css("a[href]"))) >= _letters(node)


def _letters(node: LexborNode) -> int:
    return sum(map(len, node.text().replace(BLOCK, "").split()))


@lru_cache(maxsize=4096)
def _names_menu(names: str | None) -> bool:
    return bool(names and _MENU_NAME.search(names))
