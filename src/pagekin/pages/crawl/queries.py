"""Which query parameters are worth sending, before a site's own have been learned."""

import re

from pagekin.urls.conventions import AMBIGUOUS_PARAMS, NON_PAGE_PARAM
from pagekin.urls.identity import UrlRules


def without_tracking(query: list[tuple[str, str]], rules: UrlRules) -> list[tuple[str, str]]:
    """The parameters that may name a page. A lone one such as ?name=Tea may be all that does."""
    if len(query) == 1 and query[0][0].lower() in AMBIGUOUS_PARAMS:
        return query
    return [(k, v) for k, v in query if k.lower() in rules.kept_params or not re.search(NON_PAGE_PARAM, k)]
