"""The structural checks alone, with no log and no clustering: quick enough for every commit."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.advice import BROKEN, KINDS, MISSING_LINK, STRUCTURAL
from pagekin.advice.baseline import Baseline
from pagekin.advice.checks import broken_links, navigation, titles
from pagekin.advice.dismissals import Dismissals
from pagekin.advice.finding import Finding, Unchecked, advice_table
from pagekin.advice.structure import Structure
from pagekin.io.atomic import PathLike
from pagekin.linkcheck.audit import audit
from pagekin.linkcheck.inventory import read_inventory
from pagekin.pages.sources.dispatch import Source
from pagekin.settings import DEFAULTS, Settings

Checks = Mapping[str, Callable[[], Iterable[Finding]]]


@dataclass(frozen=True, eq=False)
class Check:
    """What `check_site` found.

    Attributes:
        faults: A row for each fault that is not dismissed, with the columns of `Run.advice`.
        new: The rows of `faults` that are not in the baseline.
        redirects: The likely fix for each dead URL, as in `Run.redirects`.
        unchecked: Each kind that could not be checked in full, and what it lacked.
        dismissed: The faults that the settings dismiss, by kind.
        pages: How many HTML pages were read.
        references: How many links, images, scripts and other references they hold.
        warnings: What else could not be read or checked.
    """

    faults: pl.DataFrame
    new: pl.DataFrame
    redirects: pl.DataFrame
    unchecked: dict[str, str]
    dismissed: dict[str, int]
    pages: int
    references: int
    warnings: list[str]


@checked
def check_site(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    baseline: PathLike | pl.DataFrame | None = None,
    workers: Workers = LOCAL,
) -> Check:
    """Find a site's dead links, anchors and files, its orphans and dead ends, and its bad titles.

    Args:
        source: The built site as a folder, archive or WARC file, or a URL to crawl.
        baseline: Known faults: an earlier `faults` or `advice`, as a frame or a file.
    """
    known, dismissals = Baseline.read(baseline), Dismissals(settings.dismiss)
    inventory = read_inventory(source, settings, workers)
    result = audit(inventory, settings)
    dead = broken_links.without_traffic(result.dead)
    found, unchecked = run_checks(page_checks(Structure.of_audit(result).with_kinds(settings.kinds)))
    faults = dismissals.keep(advice_table(found, broken_links.broken(dead)))
    unchecked = dict.fromkeys(BROKEN if result.lacks else (), result.lacks or "") | unchecked
    # A dismissal that matches nothing here may well match what only `analyze` looks for.
    warnings = [*inventory.notes.all_warnings(), *result.warnings]
    return Check(
        faults=faults,
        new=known.new(faults),
        redirects=broken_links.redirect_list(dead),
        unchecked=unchecked,
        dismissed=dismissals.counts,
        pages=len(result.pages),
        references=result.references,
        warnings=[*warnings, *dismissals.warnings({MISSING_LINK, *KINDS} - {*STRUCTURAL} | {*unchecked})],
    )


def page_checks(structure: Structure) -> Checks:
    """The structural checks that judge pages, by kind."""
    return {
        "orphan": partial(navigation.orphans, structure),
        "dead_end": partial(navigation.dead_ends, structure),
        "empty_title": partial(titles.empty_titles, structure),
        "duplicate_title": partial(titles.duplicate_titles, structure),
    }


def run_checks(checks: Checks) -> tuple[list[tuple[str, Finding]], dict[str, str]]:
    """Each finding with its kind, and what each check that could not run lacked."""
    found: list[tuple[str, Finding]] = []
    unchecked = {}
    for kind, check in checks.items():
        try:
            found += [(kind, finding) for finding in check()]
        except Unchecked as lack:
            unchecked[kind] = str(lack)
    return found, unchecked
