"""A page's bytes to its DOM tree, as a browser builds it."""

import re
from itertools import accumulate

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

# Parsing takes time in proportion to tags × depth. Browsers stop nesting at 512; this is ten times that.
MAX_DEPTH = 5_000
_QUICK_TAGS = 4 * MAX_DEPTH  # so few parse in under a second, however they nest
# Tags that stay open until they are closed: all but void ones and those whose end tag is optional.
_NESTING = re.compile(
    rb"<(/?)(?!(?:a|p|li|d[dt]|t[dhr]|option|[bh]r|img|input|meta|link|area|col|source|wbr|path|use)[\s/>])[a-z]",
    re.IGNORECASE,
)


def parse_tree(body: bytes, content_type: str) -> LexborHTMLParser | None:
    """The tree of an HTML file or response. None if it nests too deeply to parse in good time."""
    html = html_to_unicode(content_type, body)[1].encode()
    if _too_deep(html):
        return None
    # With scripting on, a tracking pixel in <noscript> does not end the head.
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)


def _too_deep(html: bytes) -> bool:
    if len(html) < _QUICK_TAGS * len("<b>"):
        return False
    letters = np.frombuffer(html, np.uint8)
    closes = letters[1:][np.flatnonzero(letters[:-1] == ord("<"))] == ord("/")
    # Counting every tag as one that nests is far quicker, and clears most long pages.
    if len(closes) < _QUICK_TAGS or np.cumsum(np.where(closes, -1, 1)).max() < MAX_DEPTH / 2:
        return False
    return max(accumulate(-1 if slash else 1 for slash in _NESTING.findall(html)), default=0) > MAX_DEPTH
