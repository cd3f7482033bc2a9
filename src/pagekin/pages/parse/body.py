"""A page's DOM tree to its own text, headings and links."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagekin.pages.parse import marks, navigation
from pagekin.pages.parse.marks import BLOCK, LINK_END, LINK_START

# On a list of related pages, this keeps pagekin from learning from its own suggestions.
IGNORE = "data-pagekin-ignore"
# A judgement: a page with more characters than this has something to say besides its search box.
SEARCH_CHARACTERS = 2_000

# The elements that are looked at, by what is done with them.
_TAGS = {
    "link": "a area frame",
    "box": "div section table form",
    "list": "ul ol menu",
    "landmark": "main nav header footer aside",
    "block": "p li dd td blockquote article address center figcaption",
    "break": "br hr",
    "heading": "h1 h2 h3 h4 h5 h6 dt",
    "label": "th caption summary legend",
    "code": "code tt kbd var samp",
    "listing": "pre xmp",
    "control": "button",
    "formula": "math",
    "unseen": "title script style noscript template svg select textarea iframe dialog noframes noembed rt rp",
}
# What is written before and after the elements of each group.
_BETWEEN = (BLOCK, BLOCK)
_LABEL = (BLOCK + marks.LABEL_START, marks.LABEL_END + BLOCK)
_MARKS = dict.fromkeys(("box", "list", "landmark", "block"), _BETWEEN) | {
    "heading": _LABEL,
    "label": _LABEL,
    "code": (marks.CODE_START, marks.CODE_END),
    "listing": (BLOCK + marks.LISTING_START, marks.LISTING_END + BLOCK),
}
# Classes of code blocks that are not <pre>, as Doxygen, Javadoc and GeSHi write them.
_LISTING_NAME = re.compile(r"(?i)(?:^|[\s_-])(?:fragment|memproto|signature|code|codeblock)(?:\s|$)")
_SEQUENCE = {"prev", "previous", "next", "up", "p", "n", "u"}  # values of `rel` and `accesskey`
_UNSEEN_BEFORE = ("-text", "-comment", "a", "span")  # may be blank, between a section and its heading
_RESULTS = "[id*=result i], [class*=result i], [id*=search i], input[type=search]"

Nodes = dict[str, list[LexborNode]]


@dataclass
class Body:
    """What a page shows.

    Attributes:
        text: Its own text, with `marks` for its structure.
        headings: The level, id and text of each heading in that text.
        hrefs: Each link's target as it is written. `anchors` has its words, and `menus` whether it is
            in a menu. If not, it has a LINK_START in `text`.
        up: The link to the page above this one.
        searches: It has little but a search box or a place for results.
    """

    text: str = ""
    headings: list[tuple[int, str | None, str]] = field(default_factory=list)
    hrefs: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    menus: list[bool] = field(default_factory=list)
    breadcrumbs: list[str] = field(default_factory=list)
    up: str | None = None
    first_heading: str | None = None
    searches: bool = False


def read_body(tree: LexborHTMLParser, *, ignoring: bool = True) -> Body:
    """Read `tree`, which is changed on the way. `ignoring` is False if the page is known to lack IGNORE."""
    root = tree.root
    assert root is not None
    _remove(root.css(f"body [{IGNORE}]") if ignoring else [])
    nodes, body = _grouped(root), Body()
    _remove(nodes["unseen"])
    _remove([source for formula in nodes["formula"] for source in formula.css("annotation")])
    for node in nodes["break"]:
        node.insert_before(BLOCK)
    links, sequence = _read_links(body, nodes["link"])
    main = _without_navigation(body, root, nodes, sequence)

    own = {node.mem_id for node in main.css("a, area, frame, h1, h2, h3, h4, h5, h6, dt[id]")}
    body.headings = [_heading(node) for node in nodes["heading"] if node.mem_id in own]
    body.menus = [link.mem_id not in own for link in links]
    for link, in_menu in zip(links, body.menus, strict=True):
        if not in_menu:
            link.insert_before(LINK_START)
            link.insert_after(LINK_END)
    for group, (before, after) in _MARKS.items():
        for node in nodes[group]:
            node.insert_before(before)
            node.insert_after(after)
    body.text = main.text()
    if body.text.count(LINK_START) != body.menus.count(False):  # the page holds the mark itself
        body.text = re.sub(f"[{LINK_START}{LINK_END}]", "", body.text)
        body.text += BLOCK + (LINK_START + LINK_END) * body.menus.count(False)
    body.searches = len(body.text) < SEARCH_CHARACTERS and main.css_first(_RESULTS) is not None
    return body


def _grouped(root: LexborNode) -> Nodes:
    """One walk in Python is several times quicker than a selector for each tag."""
    nodes: Nodes = {group: [] for group in _TAGS}
    group_of = {tag: nodes[group] for tag, group in _groups_by_tag_id().items()}.get
    for node in root.traverse():
        if (group := group_of(node.tag_id)) is not None:
            group.append(node)
    return nodes


@lru_cache(maxsize=1)
def _groups_by_tag_id() -> dict[int, str]:
    """Reading a node's tag as a number saves making a string for each."""
    document = LexborHTMLParser("")
    return {document.create_node(tag).tag_id: group for group, tags in _TAGS.items() for tag in tags.split()}


def _remove(nodes: list[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def _read_links(body: Body, nodes: list[LexborNode]) -> tuple[list[LexborNode], list[LexborNode]]:
    """Put the links in `body`, and remove permalink signs. Gives them, and those to the pages around."""
    links, sequence = [], []
    for node in nodes:
        attributes = node.attributes
        if not (href := attributes.get("href") or attributes.get("src")):
            continue
        anchor = node.text().strip()
        if href[0] == "#" and len(anchor) == 1 and not anchor.isalnum():
            node.decompose(recursive=False)
            continue
        if not anchor and (image := node.css_first("img[alt]")):
            anchor = image.attrs.get("alt") or ""
        relation = attributes.get("accesskey") or attributes.get("rel")
        if relation and relation.lower() in _SEQUENCE:
            sequence.append(node)
            body.up = href if relation[0] in "uU" and href[0] != "#" else body.up
        links.append(node)
        body.hrefs.append(href)
        body.anchors.append(anchor)
    return links, sequence


def _without_navigation(body: Body, root: LexborNode, nodes: Nodes, sequence: list[LexborNode]) -> LexborNode:
    """The element that holds the page's own content, with navigation taken out."""
    boxes = list(nodes["landmark"])
    for node in (*nodes["box"], *nodes["list"]):
        if attributes := node.attributes:
            names = attributes.get("class")
            if (
                "role" in attributes
                or navigation.is_named(names)
                or navigation.is_named(attributes.get("id"))
            ):
                boxes.append(node)
            elif _is_listing(names):
                nodes["listing"].append(node)
    mains = [node for node in boxes if (node.attrs.get("role") or node.tag) == "main"]
    main = next((node for node in mains[:3] if "hidden" not in node.attrs and _has_text(node)), None)
    titles = [node for node in nodes["heading"] if node.tag == "h1"]
    body.first_heading = titles[0].text() if titles else None
    body.breadcrumbs = navigation.breadcrumbs(boxes)
    # A wrapper may be called "sidebar" and still hold the article.
    keep = navigation.ancestors([*mains, *titles])
    _remove(list(navigation.menus(boxes, keep, margins=main is None)))
    _remove([bar for link in sequence if (bar := navigation.bar_around(link, keep))])
    _remove([node for node in nodes["control"] if node.parent and node.parent.tag not in ("h1", "h2", "h3")])
    return main or root


def _has_text(node: LexborNode) -> bool:
    return any(one.is_text_node for one in node.traverse(include_text=True, skip_empty=True))


@lru_cache(maxsize=4096)
def _is_listing(names: str | None) -> bool:
    return bool(names and _LISTING_NAME.search(names))


def _heading(node: LexborNode) -> tuple[int, str | None, str]:
    tag = node.tag or ""
    return marks.TERM_LEVEL if tag == "dt" else int(tag[1]), node.id or _id_near(node), node.text()


def _id_near(heading: LexborNode) -> str | None:
    """The id of the section that a heading opens, or of an anchor just before it or in it."""
    node, anchor = heading, None
    while node.parent is not None and node.tag not in ("body", "main"):
        before = node.prev
        while before is not None and before.tag in _UNSEEN_BEFORE and not before.text().strip():
            anchor = anchor or (before if before.is_element_node else None)
            before = before.prev
        if before is not None:
            break
        node = node.parent
        if node.id:
            return node.id
    anchor = anchor or heading.css_first("[id], a[name]")
    return anchor and (anchor.id or anchor.attrs.get("name"))
