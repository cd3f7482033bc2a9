"""The pipeline from logs to traffic.

The logs are read once, into buckets by visitor. Three passes over the buckets follow, and what
needs the whole log is decided between them: which URLs are assets, then how people behave here.
"""

import dataclasses
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.logs import diagnostics, traffic
from pagekin.logs.bots.baseline import Baseline, Census, learn_baseline
from pagekin.logs.field_names import chosen
from pagekin.logs.identify.assets import files_by_name, find_assets
from pagekin.logs.identify.url_index import UrlIndex, build_index
from pagekin.logs.input.files import Log, find_files
from pagekin.logs.parse.custom_formats import layouts_of, time_format_of
from pagekin.logs.parse.detect import Dialect
from pagekin.logs.parse.times import DAY, MINUTE, iso, period
from pagekin.logs.passes.deduplicate import Deduplicated, Lookup, count_crawls, deduplicate
from pagekin.logs.passes.filter_views import FilterRules, filter_views
from pagekin.logs.passes.profile import profile
from pagekin.logs.passes.scan import Plan, Scan, scan_logs
from pagekin.logs.passes.sessionize import numbered
from pagekin.logs.rows import Filters
from pagekin.logs.spill import SLOTS, Part, SpillStore, buckets, load, spill_store
from pagekin.logs.traffic import Totals, Traffic
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules, plain_host

Result = TypeVar("Result")
_FOREVER = 36_500 * DAY  # stands for an infinite timeout, which is no integer


@checked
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
        logs: Files, folders, patterns or fsspec URLs, "-" for standard input, or Polars, pandas or
            Arrow tables of page views.
        params: Query parameters that name pages, besides the usual ones and those in `settings`.
        known: Keys of pages that are known to exist. They are never taken for assets.
    """
    keys = pl.Series(known if isinstance(known, pl.Series) else list(known), dtype=pl.String)
    plan, files = _plan(settings, params, keys), find_files(logs)
    with spill_store(workers) as store:
        scan = scan_logs(files, dataclasses.replace(plan, folder=store.folder), workers, store)
        crawls = _crawls(scan, workers, store)
        if not scan.batches:
            raise diagnostics.nothing_usable(scan, scan.dropped, files)
        index, parts = _deduplicated(scan, plan.filters, keys, workers, store)
        urls = _url_traits(index, parts, settings)
        baseline, episodes = _profiled(parts, urls, workers, store)
        rules = _filter_rules(urls, baseline, parts, settings, store)
        totals = _filtered(parts, episodes, rules, workers, store)
        dropped = sum((part.dropped for part in parts), scan.dropped + totals.dropped)
        del parts, episodes
        if not sum(totals.visitors):
            raise diagnostics.nothing_usable(scan, dropped, files)
        with progress.stage("Numbering sessions"):
            pages, numbers = traffic.page_table(index, totals)
            periods = (load(store.take(*period)) for period in buckets(totals.views))
            views = numbered(periods, totals.visitors, numbers)
    summary = _summary(scan, dropped, views, plan.filters.period)
    summary |= {"params": traffic.merged_params(index, totals), "referrers": baseline.referrers}
    summary["warnings"] = diagnostics.warnings(scan, index, totals.doubts, len(pages), summary)
    return Traffic(
        urls=pages,
        views=views,
        broken=traffic.broken_table(index, totals, numbers),
        redirects=traffic.redirect_table(index, totals),
        crawlers=traffic.crawler_table(index, crawls, totals),
        hosts=index.hosts,
        rules=index.rules,
        summary=summary,
        asset_folders=traffic.asset_folders(index, urls["asset"]),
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


def _crawls(scan: Scan, workers: Workers, store: SpillStore) -> list[pl.DataFrame]:
    """Declared bots' hits. Their lines are added to those that the scan dropped."""
    counts = list(workers.map(count_crawls, (store.take(*bucket) for bucket in buckets(scan.crawls))))
    scan.crawls = []
    for hits, duplicates in counts:
        scan.dropped.update(bot=int(hits["hits"].sum()), duplicate=duplicates)
    return [hits for hits, _ in counts]


def _deduplicated(
    scan: Scan, filters: Filters, known: pl.Series, workers: Workers, store: SpillStore
) -> tuple[UrlIndex, list[Deduplicated]]:
    names, groups = scan.names.total(), buckets(scan.batches)
    scan.batches = []

    def attempt(home: str | None) -> tuple[UrlIndex, list[Deduplicated]]:
        with progress.stage("Identifying pages"):
            index = build_index(names, filters.rules, filters.hosts, known, home)
        task = partial(deduplicate, lookup=Lookup.of(index), folder=store.folder)
        done = workers.map(task, (store.take(*group) for group in groups))
        return index, [
            dataclasses.replace(part, rows=store.keep(part.rows), visitors=store.keep(part.visitors))
            for part in _with_progress("Sorting by visitor", done, len(groups))
        ]

    index, parts = attempt(None)
    # If no referrer has one of the site's paths, the order of visitors' requests may still name it.
    after_home = index.outsiders.gather(pl.concat(part.after_home for part in parts))
    if not index.hosts and len(after_home):
        return attempt(min(after_home.mode()))
    return index, parts


def _url_traits(index: UrlIndex, parts: Sequence[Deduplicated], settings: Settings) -> pl.DataFrame:
    """For each URL id: is it an `asset`, could a click come from it (`real`), is it not home (`deep`)."""
    asset = find_assets(index.urls, pl.concat(part.bursts for part in parts))
    shown = pl.col("served") | pl.col("supplied") | ~pl.col("requested") | settings.all_statuses
    deep = pl.col("key").str.contains("/.")
    return index.urls.select("probe", "section", asset=asset, real=shown & ~asset, deep=deep)


def _profiled(
    parts: Sequence[Deduplicated], urls: pl.DataFrame, workers: Workers, store: SpillStore
) -> tuple[Baseline, list[Part]]:
    """The baseline, and each bucket's episodes."""
    tasks = ((store.take(part.rows), store.take(part.visitors)) for part in parts)
    done = workers.map(partial(profile, urls=urls, folder=store.folder), tasks)
    episodes: list[Part] = []

    def censuses() -> Iterator[Census]:
        for part, census in _with_progress("Finding bots", done, len(parts)):
            episodes.append(store.keep(part))
            yield census

    return learn_baseline(censuses(), urls), episodes


def _filter_rules(
    urls: pl.DataFrame,
    baseline: Baseline,
    parts: Sequence[Deduplicated],
    settings: Settings,
    store: SpillStore,
) -> FilterRules:
    times = pl.concat(part.times for part in parts).sort().to_numpy()
    return FilterRules(
        urls=urls,
        baseline=baseline,
        timeout=int(min(settings.timeout * MINUTE, _FOREVER)),
        keep_suspected=settings.keep_bots or settings.keep_suspected,
        all_statuses=settings.all_statuses,
        time_slots=times[np.arange(1, SLOTS) * len(times) // SLOTS] if len(times) else times,
        folder=store.folder,
    )


def _filtered(
    parts: Sequence[Deduplicated],
    episodes: Sequence[Part],
    rules: FilterRules,
    workers: Workers,
    store: SpillStore,
) -> Totals:
    tasks = (
        [store.take(one) for one in (part.rows, part.visitors, its_episodes)]
        for part, its_episodes in zip(parts, episodes, strict=True)
    )
    done, totals = workers.map(partial(filter_views, rules=rules), enumerate(tasks)), Totals()
    for result in _with_progress("Making sessions", done, len(parts)):
        totals.add(dataclasses.replace(result, views=store.keep_batch(result.views)))
    return totals


def _with_progress(name: str, results: Iterable[Result], total: int) -> Iterator[Result]:
    with progress.stage(name, total) as advance:
        for result in results:
            yield result
            advance(1)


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
