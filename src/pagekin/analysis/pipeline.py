"""The one pipeline: logs and pages in, a run out."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from pagekin import __version__
from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Floats
from pagekin._utils.parallel import LOCAL, Workers, together
from pagekin._utils.progress import stage
from pagekin.advice import MISSING_LINK
from pagekin.advice.dismissals import Dismissals
from pagekin.advice.missing_links.candidates import find_candidates
from pagekin.advice.missing_links.suggest import missing_links
from pagekin.advice.pipeline import find_advice
from pagekin.analysis import carry_over, exports, tables
from pagekin.analysis.changes import CHANGES, changes
from pagekin.analysis.map.layout import place
from pagekin.analysis.previous import totals, without_excluded
from pagekin.analysis.run import Run
from pagekin.cluster.pipeline import Clustering, cluster_site
from pagekin.content.vectors import LARGE_SITE, Content, read_content
from pagekin.io import run_folder
from pagekin.io.atomic import PathLike, check_not_input
from pagekin.logs.input.files import Log
from pagekin.pages.sources.dispatch import Source
from pagekin.recommend.overrides import Overrides
from pagekin.recommend.recommender import Recommender
from pagekin.recommend.related import related_pages
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.gone import removed_since, with_gone
from pagekin.site.model import Site
from pagekin.site.pipeline import read_site, sorted_out

OUT_IN_SITE = (
    "The output folder is inside the site's folder. It lists every URL and visit, "
    "so keep it out of what you publish."
)


@checked
def analyze(
    logs: Log | Iterable[Log] = (),
    pages: Source | None = None,
    *,
    out: PathLike | None = None,
    previous: Run | PathLike | None = None,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
) -> Run:
    """Cluster a site's pages, learn what to recommend, and find what to fix.

    Args:
        logs: Access logs or tables of page views: files, folders, frames, or "-" for standard input.
            A lone frame with a `text` or `html` column is taken for the pages.
        pages: A folder, archive, WARC file, table or frame of pages, or a URL to crawl.
        out: A folder in which to save the run and write its report and tables.
        previous: An earlier run, or its folder. Clusters that persist keep their ids and labels.
        settings: Everything that `pagekin.toml` can hold.
        workers: Where logs and pages are read, and words and steps counted.
    """
    logs, pages = sorted_out(logs, pages)
    if isinstance(previous, str | os.PathLike) and out is not None and not run_folder.holds_run(out):
        previous = None if Path(previous).resolve() == Path(out).resolve() else previous  # the first night
    if previous is not None and not isinstance(previous, Run):
        previous = Run.load(previous)
    previous = previous and without_excluded(previous, settings)
    analysed = partial(_analyze, settings, Dismissals(settings.dismiss), previous, workers)
    if out is None:
        return analysed(read_site(logs, pages, settings, workers))
    for name in exports.NAMES:
        check_not_input(Path(out, name), pages, *logs)
    with run_folder.claimed(out, exports.NAMES):
        site = read_site(logs, pages, settings, workers, cache=Path(out, run_folder.HIDDEN, "crawl"))
        if isinstance(pages, str | os.PathLike) and Path(out).resolve().is_relative_to(Path(pages).resolve()):
            site.summary["warnings"].insert(0, OUT_IN_SITE)
        run = analysed(site)
        run.save(out)
    return run


def _positions(content: Content, clustering: Clustering) -> Floats:
    with stage("Drawing the map"):
        levels = {"fine": clustering.fine.cluster, "coarse": clustering.coarse.cluster}
        return place(content.vectors, clustering.memberships, **levels)


def _analyze(
    settings: Settings, dismissals: Dismissals, previous: Run | None, workers: Workers, site: Site
) -> Run:
    if previous:
        site = with_gone(site, removed_since(site, previous.site))
    overrides = Overrides.of(site, settings)

    def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
        """The jobs' results. On a large site they take turns, so their peaks of memory do not add up."""
        return together(*jobs) if len(site.works) <= LARGE_SITE else [job() for job in jobs]

    # BLAS sums in an order that depends on its thread count, and results must not.
    with threadpool_limits(1, "blas"):
        content = read_content(site, workers)
        clustering, candidates, _ = side_by_side(
            partial(cluster_site, site, content, settings, carry_over.earlier(site, previous)),
            partial(find_candidates, site),
            lambda: site.clickstream.count(workers=workers),
        )
        found, before = (site, content, clustering), (previous.site, previous.redirects) if previous else ()
        recommender, levels, links, advice, related, positions = side_by_side(
            partial(Recommender.learn, *found),
            partial(tables.levels_table, site, clustering),
            partial(missing_links, *found, candidates),
            partial(find_advice, *found, settings, *before),
            partial(related_pages, *found, overrides),
            partial(_positions, content, clustering),
        )

    pages = tables.pages_table(site, clustering, positions).with_columns(site.pages["named"])
    findings, links = dismissals.keep(advice.findings), dismissals.keep(links)
    unchecked = advice.unchecked | (
        {} if site.summary["links_known"] else {MISSING_LINK: "the built site's HTML"}
    )
    summary = site.summary | {
        "version": __version__,
        "settings": json.loads(json.dumps(dataclasses.asdict(settings))),
        "pages": len(pages),
        "unplaced_pages": pages["cluster"].null_count(),
        "clusters": len(clustering.labels),
        "pruned_sessions": int(clustering.sessions["pruned"].sum()),
        "unchecked": unchecked,
        "dismissed": dismissals.counts,
        "previous": previous and (previous.summary.get("period") or True),
        "previous_totals": previous and totals(previous, pages, site),
        "last_ids": carry_over.last_ids(clustering, previous),
        "warnings": [
            *site.summary["warnings"],
            *clustering.warnings,
            *advice.warnings,
            *overrides.warnings,
            *dismissals.warnings(unchecked),
        ],
    }
    run = Run(
        summary=summary,
        pages=pages,
        memberships=tables.memberships_table(site, clustering),
        clusters=tables.clusters_table(site, clustering),
        levels=levels,
        sessions=tables.sessions_table(site, clustering),
        session_memberships=tables.session_memberships_table(site, clustering),
        steps=tables.steps_table(site),
        links=links,
        advice=findings,
        redirects=advice.redirects,
        related=related,
        crawlers=site.crawlers,
        changes=pl.DataFrame(schema=CHANGES),
        recommender=recommender,
        site=dataclasses.replace(site, pages=site.pages.with_columns(prose=pl.lit(""))),
    )
    return dataclasses.replace(run, changes=changes(site, run, previous)) if previous else run
