"""Likely fixes that need more than the pages: what a URL held before, and where lost visitors went next."""

from functools import cache

import polars as pl

from pagekin.advice.structure import audit_keys, pages_by_audit_key
from pagekin.linkcheck.fixes import Fix, Fixes, fix_table
from pagekin.site.model import Site
from pagekin.urls.editions import resemblance

# Judgements.
WENT_ON = 3  # visitors, and over half of all who went on, must agree on where
SAME_TEXT = 0.5  # the resemblance at which a new page is an old one, moved and edited
MOST_COMPARED = 5  # new pages for each lost one, which bounds the time that a large move takes

_MOVED = "holds what it held"


def with_fixes(dead: pl.DataFrame, site: Site, errors: pl.DataFrame, moved: dict[str, Fix]) -> pl.DataFrame:
    """What a URL held is the best evidence, then its spelling or words, and then where visitors went."""
    is_page = (pl.col("kind") == "broken_link") & ~pl.col("is_external")
    if dead.filter(is_page).is_empty():
        return dead
    went_on, by_url = _went_on(site, errors), cache(Fixes(site.pages.filter("offered")["url"], {}).by_url)

    def best(
        is_page: bool, key: str, url: str, href: str | None, fix: str | None, evidence: str
    ) -> Fix | None:
        found = Fix(fix, evidence) if fix else None
        if not is_page:
            return found
        # The link check has tried the spelling of each URL that a page links to.
        return moved.get(key) or found or (None if href else by_url(url)) or went_on.get(key)

    rows = dead.select(is_page, "key", "url", "href", "fix", "evidence").iter_rows()
    return dead.with_columns(fix_table([best(*row) for row in rows]))


def moved_pages(
    lost: pl.Series, site: Site, previous: Site, redirects: pl.DataFrame | None
) -> dict[str, Fix]:
    """The page that now holds what each `lost` key held in the previous run, or before by `redirects`."""
    before = pages_by_audit_key(previous).filter("supplied")
    now = pages_by_audit_key(site).filter("supplied", "offered")
    found = {} if redirects is None else _still_moved(redirects, now, site)
    new = now.join(before, on="key", how="anti")
    by_text = dict(now.filter(pl.col("text").is_unique()).select("text", "url").iter_rows())
    before = before.filter(pl.col("key").is_in(lost.implode()), pl.col("text") != "")
    for key, title, text in before.select("key", "title", "text").iter_rows():
        if url := by_text.get(text) or _most_alike(title, text, new):
            found[key] = Fix(url, _MOVED)
    return found


def _still_moved(redirects: pl.DataFrame, pages: pl.DataFrame, site: Site) -> dict[str, Fix]:
    moves = redirects.filter(evidence=_MOVED)
    moves = moves.select(old=audit_keys(moves["url"], site), key=audit_keys(moves["fix"], site))
    return {
        old: Fix(url, _MOVED) for old, url in moves.join(pages, on="key").select("old", "url").iter_rows()
    }


def _most_alike(title: str, text: str, pages: pl.DataFrame) -> str | None:
    """Only those with the same title, or else the nearest length, are compared."""
    distance = (pl.col("text").str.len_bytes().cast(pl.Int64) - len(text.encode())).abs()
    likeliest = pages.bottom_k(MOST_COMPARED, by=[pl.col("title") != title, distance, "url"])
    scored = ((resemblance(text, other), url) for other, url in likeliest.select("text", "url").iter_rows())
    alike, url = max(scored, default=(0.0, None))
    return url if alike >= SAME_TEXT else None


def _went_on(site: Site, errors: pl.DataFrame) -> dict[str, Fix]:
    """Visitors who are lost often go to the home page, which is not what they were looking for."""
    steps = errors.drop_nulls("next").group_by("key", "next").agg(visitors=pl.col("next_visitors").sum())
    visitors = pl.col("visitors")
    steps = steps.filter(visitors >= WENT_ON, 2 * visitors > visitors.sum().over("key"))
    pages = site.pages[steps["next"]]
    is_meant = pages["offered"] & ~pages["generated"] & ~pl.Series(site.homes).gather(pages["work"])
    pairs = zip(steps["key"].filter(is_meant), pages["url"].filter(is_meant), strict=True)
    return {key: Fix(url, "visitors went there next") for key, url in pairs}
