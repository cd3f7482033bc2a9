"""Runs every check, and turns what they find into one ranked table."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from pagekin._utils import progress
from pagekin.advice import BROKEN
from pagekin.advice.checks import bounce_back, broken_links, duplicates, filing, navigation, unfocused
from pagekin.advice.checks.broken_visits import dead_targets, elsewhere_warnings
from pagekin.advice.finding import advice_table
from pagekin.advice.structural import Checks, page_checks, run_checks
from pagekin.advice.structure import Structure
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.model import Site


@dataclass(frozen=True)
class Advice:
    """`findings` is `Run.advice`. `unchecked` maps each kind that could not be checked to what it lacked."""

    findings: pl.DataFrame
    redirects: pl.DataFrame
    unchecked: dict[str, str]
    warnings: list[str]


def find_advice(
    site: Site,
    content: Content,
    clustering: Clustering,
    settings: Settings = DEFAULTS,
    previous: Site | None = None,
    redirects: pl.DataFrame | None = None,
) -> Advice:
    """Everything to fix but missing links, most traffic first.

    `previous` and `redirects` are the previous run's site and likely fixes.
    """
    structure = Structure.of_site(site)
    checks: Checks = {
        **page_checks(structure),
        "buried": partial(navigation.buried, structure),
        "bounce_back": partial(bounce_back.turning_back, site),
        "duplicate": partial(duplicates.duplicates, site, content),
        "misfiled": partial(filing.misfiled, site, content, clustering),
        "scattered": partial(filing.scattered, site, content, clustering),
        "unfocused": partial(unfocused.unfocused, site, content, clustering),
    }
    with progress.stage("Looking for things to fix"):
        dead = dead_targets(site, previous, redirects)
        found, unchecked = run_checks(checks)
    lacking = [kind for kind in BROKEN if structure.lacks]
    if site.audit is None and len(site.views):  # the log alone shows the dead links that people follow
        lacking.remove("broken_link")
    return Advice(
        advice_table(found, broken_links.broken(dead)),
        broken_links.redirect_list(dead),
        dict.fromkeys(lacking, structure.lacks or "") | unchecked,
        elsewhere_warnings(site),
    )
