"""Runs every check, and turns what they find into one ranked table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import polars as pl

from pagekin._utils import progress
from pagekin.advice.checks import bounce_back, broken_links, duplicates, filing, navigation, unfocused
from pagekin.advice.finding import REDIRECTS, Finding, Unchecked, advice_table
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


def find_advice(
    site: Site,
    content: Content,
    clustering: Clustering,
    settings: Settings = DEFAULTS,
    previous: Site | None = None,
) -> Advice:
    """Everything to fix but missing links, most traffic first."""
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "broken_link": partial(broken_links.broken_links, site),
        "orphan": partial(navigation.orphans, site),
        "dead_end": partial(navigation.dead_ends, site),
        "buried": partial(navigation.buried, site),
        "bounce_back": partial(bounce_back.turning_back, site),
        "duplicate": partial(duplicates.duplicates, site, content),
        "misfiled": partial(filing.misfiled, site, content, clustering),
        "scattered": partial(filing.scattered, site, content, clustering),
        "unfocused": partial(unfocused.unfocused, site, content, clustering),
    }
    found: list[tuple[str, Finding]] = []
    unchecked = {}
    with progress.stage("Looking for things to fix", len(checks)) as advance:
        for kind, check in checks.items():
            try:
                found += [(kind, finding) for finding in check()]
            except Unchecked as lack:
                unchecked[kind] = str(lack)
            advance(1)
    return Advice(advice_table(found), pl.DataFrame(schema=REDIRECTS), unchecked)
