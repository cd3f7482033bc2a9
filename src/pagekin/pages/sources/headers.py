"""What the headers of an HTTP response say about its page, in a crawl or a web archive."""

import re
from collections.abc import Iterable

from pagekin.pages.parse.head import forbids_indexing

# "otherbot: noindex" names a crawler, but these directives have a colon of their own.
_CRAWLER = re.compile(r"(?:^|,)\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:", re.IGNORECASE)
_HEEDED = ("", "googlebot", "pagekin")


def is_noindex(robots_headers: Iterable[str]) -> bool:
    """Whether any X-Robots-Tag header says noindex to every crawler, or to Google's or pagekin's."""
    for header in robots_headers:
        parts = ["", *_CRAWLER.split(header)]
        for crawler, directives in zip(parts[::2], parts[1::2], strict=True):
            if crawler.lower() in _HEEDED and forbids_indexing(directives):
                return True
    return False
