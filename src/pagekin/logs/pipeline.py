"""The pipeline from logs to traffic.

The logs are read once, into buckets by visitor. Three passes over the buckets follow, and what
needs the whole log is decided between them: which URLs are assets, then which visitors are bots.
"""

import dataclasses
import os
import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import polars as pl

from pagekin._utils import progress
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.logs import diagnostics, traffic
from pagekin.logs.bots.behaviour import profile_visitors
from pagekin.logs.bots.rules import Verdicts, judge
from pagekin.logs.identify.assets import files_by_name, find_assets
from pagekin.logs.identify.url_index import Catalog, build_catalog, merged
from pagekin.logs.input.files import Log, find_files
from pagekin.logs.parse.custom_formats import layouts_of, time_format_of
from pagekin.logs.parse.detect import Dialect
from pagekin.logs.parse.field_names import chosen
from pagekin.logs.parse.times import DAY, MINUTE, iso, period
from pagekin.logs.passes.deduplicate import Lookup, Placed, place
from pagekin.logs.passes.filter_views import Outcome, Terms, settle
from pagekin.logs.passes.scan import Plan, Scan, scan_logs
from pagekin.logs.passes.sessionize import joined
from pagekin.logs.passes.spill import Shelf, load, shelving
from pagekin.logs.rows import Filters
from pagekin.logs.traffic import Traffic
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules, plain_host

Result = TypeVar("Result")
_FOREVER = 36_500 * DAY


def read_logs(
    logs: Log | Sequence[Log],
    settings: Settings = DEFAULTS,
    *,
    params: Iterable[str] = (),
    known: Iterable[str] = (),
    workers: Workers = LOCAL,
) -> Traffic:
    """Read access logs, or tables of page views, into people's sessions.

    Args:
        logs: Files, folders, patterns or fsspec URLs, "-" for standard input, or frames of page views.
        params: Query parameters that name pages, besides the usual ones and those in `settings`.
        known: Keys of pages that are known to exist. They are never taken for assets.
    """
    keys = pl.Series(known if isinstance(known, pl.Series) else list(known), dtype=pl.String)
    plan = _plan(settings, params, keys)
    files = find_files([logs] if isinstance(logs, str | os.PathLike | pl.DataFrame) else logs)
    with shelving(workers) as shelf:
        scan = scan_logs(files, dataclasses.replace(plan, folder=shelf.folder), workers, shelf)
        if not scan.batches:
            raise diagnostics.nothing_usable(scan, scan.dropped, files)
        catalog, placed = _placed(scan, plan.filters, keys, workers, shelf)
        places = _sorted_out(catalog, placed, settings)
        verdicts = _judged(placed, places, settings, workers, shelf)
        timeout = int(min(settings.timeout * MINUTE, _FOREVER))
        terms = Terms(places, timeout, verdicts.referrers, settings.all_statuses, shelf.folder)
        outcomes = _settled(placed, verdicts, terms, workers, shelf)
        dropped = sum([one.dropped for one in placed] + [one.dropped for one in outcomes], scan.dropped)
        if not any(len(outcome.views) for outcome in outcomes):
            raise diagnostics.nothing_usable(scan, dropped, files)
        crawlers = traffic.crawler_table(catalog, pl.concat(one.crawlers for one in placed), outcomes)
        del placed
        with progress.stage("Numbering sessions"):
            urls, numbers = traffic.page_numbers(catalog, outcomes)
            parts = (load(shelf.take(outcome.views)) for outcome in outcomes)
            views = joined([outcome.sessions for outcome in outcomes], parts, numbers)
    summary = _summary(scan, dropped, views, plan.filters.period)
    summary |= {"params": traffic.merged_params(catalog, outcomes), "referrers": verdicts.referrers}
    summary["warnings"] = diagnostics.warnings(scan, catalog, verdicts, views, summary)
    return Traffic(
        urls=urls,
        views=views,
        broken=traffic.broken_table(catalog, outcomes, numbers),
        redirects=traffic.redirect_table(catalog, outcomes),
        crawlers=crawlers,
        hosts=catalog.hosts,
        rules=catalog.rules,
        summary=summary,
    )


def _plan(settings: Settings, params: Iterable[str], known: pl.Series) -> Plan:
    """Check the settings before any long work."""
    paths = known.str.extract("/[^?]*", 0).drop_nulls()
    filters = Filters(
        rules=UrlRules.of(settings, params),
        hosts=tuple(sorted({plain_host(host) for host in settings.host})),
        period=period(settings.since, settings.until),
        keep_bots=settings.keep_bots,
        known_files=tuple(paths.filter(files_by_name(paths))),
        seed=secrets.randbits(63),
    )
    columns = tuple(settings.column)
    dialect = Dialect(layouts_of(settings.log_format), chosen(columns), time_format_of(settings.log_format))
    return Plan(dialect, filters, columns, None)


def _placed(
    scan: Scan, filters: Filters, known: pl.Series, workers: Workers, shelf: Shelf
) -> tuple[Catalog, list[Placed]]:
    names, buckets = merged(scan.names), shelf.buckets(scan.batches)
    scan.names, scan.batches = [], []

    def attempt(home: str | None) -> tuple[Catalog, list[Placed]]:
        with progress.stage("Identifying pages"):
            catalog = build_catalog(names, filters.rules, filters.hosts, known, home)
        task = partial(place, lookup=Lookup.of(catalog), folder=shelf.folder)
        done = workers.map(task, (shelf.take(*bucket) for bucket in buckets))
        kept = (dataclasses.replace(one, rows=shelf.keep(one.rows)) for one in done)
        return catalog, _counted("Sorting by visitor", kept, len(buckets))

    catalog, placed = attempt(None)
    # If no referrer has one of the site's paths, the order of visitors' requests may still name it.
    after_home = catalog.outsiders.gather(pl.concat(one.after_home for one in placed))
    if not catalog.hosts and len(after_home):
        return attempt(min(after_home.mode()))
    return catalog, placed


def _sorted_out(catalog: Catalog, placed: Sequence[Placed], settings: Settings) -> pl.DataFrame:
    """For each place: is it an `asset`, could a click come from it (`real`), is it not home (`deep`)."""
    asset = find_assets(catalog.places, pl.concat(one.bursts for one in placed))
    shown = pl.col("served") | pl.col("supplied") | ~pl.col("requested") | settings.all_statuses
    deep = pl.col("key").str.contains("/.")
    return catalog.places.select("attack", asset=asset, real=shown & ~asset, deep=deep)


def _judged(
    placed: Sequence[Placed], places: pl.DataFrame, settings: Settings, workers: Workers, shelf: Shelf
) -> Verdicts:
    done = workers.map(partial(profile_visitors, places=places), (shelf.take(one.rows) for one in placed))
    with progress.stage("Finding bots"):
        return judge(pl.concat(done), settings.keep_bots)


def _settled(
    placed: Sequence[Placed], verdicts: Verdicts, terms: Terms, workers: Workers, shelf: Shelf
) -> list[Outcome]:
    starts = accumulate((one.visitors for one in placed), initial=0)
    buckets = (
        (shelf.take(one.rows), verdicts.visitors.slice(start, one.visitors))
        for one, start in zip(placed, starts, strict=False)
    )
    done = workers.map(partial(settle, terms=terms), buckets)
    kept = (dataclasses.replace(one, views=shelf.keep(one.views)) for one in done)
    return _counted("Making sessions", kept, len(placed))


def _counted(name: str, results: Iterable[Result], total: int) -> list[Result]:
    done = []
    with progress.stage(name, total) as advance:
        for result in results:
            done.append(result)
            advance(1)
    return done


def _summary(
    scan: Scan, dropped: Counter[str], views: pl.DataFrame, wanted: tuple[int, int]
) -> dict[str, Any]:
    def ranked(counts: Counter[str]) -> dict[str, int]:
        return dict(sorted((+counts).items(), key=lambda item: (-item[1], item[0])))

    return {
        "lines": scan.lines,
        "views": len(views),
        "sessions": views["session"][-1] + 1,
        "visitors": views.select(pl.max("visitor")).item() + 1,
        "dropped": ranked(dropped),
        "period": {"start": iso(max(scan.times[0], wanted[0])), "end": iso(min(scan.times[1], wanted[1]))},
        "formats": ranked(scan.formats),
    }
