"""An earlier run, restated for comparison with this one."""

import polars as pl

from pagekin.site.model import Site
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified


def with_keys(pages: pl.DataFrame, site: Site) -> pl.DataFrame:
    """A page's written URL follows its visitors' spelling, which may differ between runs."""
    rules = UrlRules(params=site.rules.params)
    return pages.with_columns(key=identified(pages["url"], rules)["key"].fill_null(pages["url"]))
