"""An earlier run, restated for comparison with this one."""

import dataclasses

import polars as pl

from pagekin.analysis.run import Run
from pagekin.settings import Settings
from pagekin.site.model import Site
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified


def with_keys(pages: pl.DataFrame, site: Site) -> pl.DataFrame:
    """A page's written URL follows its visitors' spelling, which may differ between runs."""
    rules = UrlRules(params=site.rules.params)
    return pages.with_columns(key=identified(pages["url"], rules)["key"].fill_null(pages["url"]))


def without_excluded(run: Run, settings: Settings) -> Run:
    """`run` as far as it says nothing of the pages that `settings` now leave out.

    A cluster that held such a page loses its `label`, which may be made of that page's words.
    """
    rules = UrlRules.of(Settings(include=settings.include, exclude=settings.exclude), run.site.rules.params)
    if not rules.has_patterns:
        return run

    def wanted(urls: pl.Series) -> pl.Series:
        return urls.is_null() | identified(urls, rules)["key"].is_not_null()

    kept = wanted(run.pages["url"])
    pages, excluded = run.pages.filter(kept), run.pages.filter(~kept)

    def unlabelled(clusters: pl.DataFrame, column: str) -> pl.DataFrame:
        touched = pl.col("cluster").is_in(excluded[column].implode())
        words = [name for name in ("label", "keywords", "typical") if name in clusters.columns]
        left = clusters.filter(pl.col("cluster").is_in(pages[column].implode()))
        return left.with_columns(pl.when(~touched).then(pl.col(words)))

    cited = run.advice.select("id", "urls").explode("urls")
    advice = run.advice.filter(~pl.col("id").is_in(cited["id"].filter(~wanted(cited["urls"])).implode()))
    return dataclasses.replace(
        run,
        pages=pages,
        memberships=run.memberships.filter(pl.col("url").is_in(pages["url"].implode())),
        clusters=unlabelled(run.clusters, "cluster"),
        levels=pl.concat(unlabelled(run.levels.filter(level=level), level) for level in ("coarse", "fine")),
        advice=advice.filter(*(wanted(advice[name]) for name in ("url", "source", "fix"))),
    )


def totals(previous: Run, pages: pl.DataFrame, site: Site) -> dict[str, object]:
    """The previous run's counts, and its views of the pages that each cluster of `pages` holds now."""
    now, then = with_keys(pages, site), with_keys(previous.pages, site)
    views = now.select("key", "cluster").join(then.select("key", "views"), on="key")
    counts = {name: previous.summary[name] for name in ("pages", "views", "sessions", "visitors")}
    return counts | {"clusters": views.group_by("cluster").agg(pl.sum("views")).sort("cluster").to_dicts()}
