"""A run on disk, in three parts that open separately: its tables, its recommender and its site."""

from pathlib import Path
from typing import Any

from pagekin.analysis import migrate
from pagekin.io import serialize
from pagekin.site.model import Site

TABLES, RECOMMENDER, SITE = "tables", "recommender", "site"


def load_tables(folder: Path) -> dict[str, Any]:
    """The summary and the frames of the run in `folder`, by their names in `Run`."""
    if (folder / TABLES).is_dir():
        return serialize.load_folder(folder / TABLES)
    return migrate.tables(serialize.load_folder(folder))


def load_site(folder: Path) -> Site:
    """The pages, links and visits that the run in `folder` was made from."""
    site = serialize.load_folder(folder / SITE)
    return site if isinstance(site, Site) else migrate.site(site)
