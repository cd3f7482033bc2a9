"""Which works are worth offering to a reader, in what order, and which a menu offers already."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin.site.model import Site

# A judgement: a menu is a table of contents if it lists half of the site, within these bounds.
MENU_LINKS = (10, 40)


def worth_offering(site: Site) -> NDArray[np.bool_]:
    """Which works may be named and say something. Nobody needs to be told of the home page or an index."""
    offered = site.pages.filter("offered", ~pl.col("generated"))["work"].to_numpy()
    return np.isin(np.arange(len(site.works)), offered) & ~site.homes


def by_popularity(site: Site) -> Ints:
    """The works that may be named, most viewed and then most linked first, with home pages last."""
    links_in = np.bincount(site.work_links.filter(~pl.col("template"))["target"], minlength=len(site.works))
    home = site.homes
    order = np.lexsort((-links_in, -site.works["visitors"].to_numpy().astype(np.int64), home))
    return order[(worth_offering(site) | home)[order]]


def menu_links(site: Site) -> csr_array:
    """The links of menus that are short enough to point a reader somewhere, of shape (works, works).

    A longer menu is a table of contents, which recommends nothing in particular.
    """
    links = site.work_links.select("source", "target", "template").filter("template")
    source = links["source"].to_numpy()
    longest = np.clip(len(site.works) // 2, *MENU_LINKS)
    short = links.filter(np.bincount(source)[source] <= longest)
    return site.matrix(short["source"], short["target"])
