"""A run on disk, in three parts that open separately: its tables, its recommender and its site."""

from pathlib import Path
from typing import Any

from pagekin.io import serialize
from pagekin.site.model import Site
from pagekin.urls.identity import UrlRules

TABLES, RECOMMENDER, SITE = "tables", "recommender", "site"


def load_tables(folder: Path) -> dict[str, Any]:
    """The summary and the frames of the run in `folder`, by their names in `Run`."""
    return serialize.load_folder(folder / TABLES if (folder / TABLES).is_dir() else folder)


def load_site(folder: Path) -> Site:
    """The pages, links and visits that the run in `folder` was made from."""
    site = serialize.load_folder(folder / SITE)
    if isinstance(site, Site):
        return site
    rules: dict[str, Any] = {name: _tuples(value) for name, value in site.pop("rules").items()}
    return Site(**site, rules=UrlRules(**rules))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
