"""A page's bytes to its DOM tree, as a browser builds it."""

import re
from itertools import accumulate

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

# Parsing takes time in proportion to tags × depth. Browsers stop nesting at 512; this is ten times that.
MAX_DEPTH = 5_000
_QUICK_TAGS = 4 * MAX_DEPTH  # so few parse in under a second, however they nest
# Tags that stay open until they are closed: all but void ones and those whose end tag is optional.
_NESTING = re.compile(
    r"<(/?)(?!(?:a|p|li|d[dt]|t[dhr]|option|[bh]r|img|input|meta|link|area|col|source|wbr|path|use)[\s/>])[a-z]",
    re.IGNORECASE,
)


def parse_tree(body: bytes, content_type: str) -> LexborHTMLParser | None:
    """The tree of an HTML file or response. None if it nests too deeply to parse in good time."""
    html = html_to_unicode(content_type, body)[1]
    if _too_deep(html):
        return None
    # With scripting on, a tracking pixel in <noscript> does not end the head.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)


def _too_deep(html: str) -> bool:
    if len(html) < _QUICK_TAGS * len("<b>") or html.count("<") < _QUICK_TAGS:
        return False
    # Counting every tag as one that nests is far quicker, and clears most long pages.
    spans = ((start, start + MAX_DEPTH) for start in range(0, len(html), MAX_DEPTH))
    if (
        max(accumulate(html.count("<", *span) - 2 * html.count("</", *span) for span in spans))
        < MAX_DEPTH / 2
    ):
        return False
    return max(accumulate(map({"": 1, "/": -1}.__getitem__, _NESTING.findall(html))), default=0) > MAX_DEPTH
