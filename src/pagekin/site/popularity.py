"""Which works are worth offering to a reader, and in what order."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array
from pagekin.site.model import Site


def worth_offering(site: Site) -> Array:
    """Which works may be named and say something. Nobody needs to be told of the home page or an index."""
    offered = site.pages.filter("offered", ~pl.col("generated"))["work"].to_numpy()
    return np.isin(np.arange(len(site.works)), offered) & ~site.homes


def by_popularity(site: Site) -> Array:
    """The works that may be named, most viewed and then most linked first, with home pages last."""
    links_in = np.bincount(site.work_links.filter(~pl.col("template"))["target"], minlength=len(site.works))
    home = site.homes
    order = np.lexsort((-links_in, -site.works["visitors"].to_numpy().astype(np.int64), home))
    return order[(worth_offering(site) | home)[order]]
