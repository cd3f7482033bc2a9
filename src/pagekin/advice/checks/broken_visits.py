"""What the log adds to the link check: who met each fault, other dead URLs, and what lives elsewhere."""

import polars as pl

from pagekin._utils.wording import counted
from pagekin.advice.checks.broken_fixes import moved_pages, with_fixes
from pagekin.advice.checks.broken_links import without_traffic
from pagekin.advice.finding import listed
from pagekin.advice.structure import audit_keys, pages_by_audit_key, working_keys
from pagekin.linkcheck.dead_links import DEAD
from pagekin.pages.parse.outline import IMAGE, SCRIPT, STYLE
from pagekin.pages.sources.documents import GONE
from pagekin.site.model import Site
from pagekin.site.public import MANY_NETWORKS
from pagekin.urls.private import holds_secret, may_be_private

# Visitors needed when no supplied page shows the link. Judgements: fewer may be a typing slip.
FROM_THE_SITE = 2
FROM_OUTSIDE = 5
FROM_NOWHERE = 10


def dead_targets(
    site: Site, previous: Site | None = None, redirects: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`Audit.dead` and the dead URLs that only the log knows, with `visits` and `private`.

    `former_visits` are those that a removed page had while it was there.
    `previous` and `redirects` are the previous run's.
    """
    pages = pages_by_audit_key(site)
    errors = _errors(site)
    shown = without_traffic(site.audit.dead if site.audit else pl.DataFrame(schema=DEAD))
    shown = shown.filter(~_lives_elsewhere(site))
    sources = pages.select(source_key="key", spelled="url", is_named="named", readers="visitors")
    shown = shown.join(sources, on="source_key", how="left", maintain_order="left").with_columns(
        source=pl.coalesce("spelled", "source"),
        private=pl.col("private") | ~pl.col("is_named").fill_null(True),
    )
    on = ["key", "source_key"]
    followed = errors.group_by(on).agg(visits=pl.col("visitors").sum())
    # Nobody has to click a script or an image: each reader of the page misses it.
    is_loaded = pl.col("role").is_in([IMAGE, SCRIPT, STYLE]) & (pl.col("kind") == "broken_file")
    shown = shown.with_columns(
        visits=pl.when(is_loaded).then(pl.col("readers").fill_null(0)).otherwise("visits")
    )
    shown = shown.update(followed, on=on).drop("spelled", "is_named", "readers")
    unshown = _from_the_log(errors.join(shown, on=on, how="anti"), shown)
    dead = pl.concat([shown, unshown], how="diagonal_relaxed")
    removed = pages.filter("gone").group_by("key").agg(former_visits=pl.sum("visitors"))
    dead = dead.update(removed, on="key")
    moved = moved_pages(dead["key"], site, previous, redirects) if previous else {}
    return with_fixes(dead, site, errors, moved)


def _errors(site: Site) -> pl.DataFrame:
    """What `Site.broken` holds that is still lost, with `key`, and its source's `source_key` and `origin`."""
    errors = site.broken.filter(pl.col("status").is_in(GONE))
    errors = errors.with_columns(key=audit_keys(errors["url"], site)).drop_nulls("key")
    # A page that answered later was down for a while, or has been put back or redirected.
    errors = errors.filter(~pl.col("key").is_in(working_keys(site).implode()))
    sources = site.pages.with_row_index("source").filter(pl.col("source").is_in(errors["source"].implode()))
    origins = sources.select(
        "source",
        "supplied",
        "named",
        source_key=audit_keys(sources["url"], site),
        origin="url",
    )
    return errors.join(origins, on="source", how="left", maintain_order="left")


def elsewhere_warnings(site: Site) -> list[str]:
    """A section that the build has lost looks the same, so the user is told."""
    dead = site.audit.dead.filter(_lives_elsewhere(site)) if site.audit else None
    if dead is None or dead.is_empty():
        return []
    places = dead.filter(~holds_secret(pl.col("url"))).select(pl.coalesce("absent_folder", "url")).to_series()
    such_as = f", such as {listed(places.unique().sort())}" if len(places) else ""
    return [
        f"Did not report links to {counted(dead['key'].n_unique(), 'URL')} that the pages lack, as the log "
        f"shows something else to serve them{such_as}. If that is right, name them with --elsewhere REGEX."
    ]


def _lives_elsewhere(site: Site) -> pl.Expr:
    """Whether the log shows a dead target to be served, or others in a folder that the source lacks."""
    if site.audit is None:
        return pl.lit(False)
    key, pages = pl.col("key"), pages_by_audit_key(site)
    served = pages.filter(~pl.col("supplied"), ~pl.col("gone"), pl.col("views") > 0)["key"]
    absent = site.audit.dead["absent_folder"].drop_nulls().unique()
    # In sorted order, a folder is followed at once by what lies in it.
    ordered = (served + "/").sort()
    nearest = pl.concat([ordered, pl.Series([""])]).gather(ordered.search_sorted(absent, "left"))
    folders = [*absent.filter(nearest.str.head(absent.str.len_chars()) == absent), *site.audit.asset_folders]
    # An alias that is no page of the source is a logged redirect, or a canonical, which may be stale.
    visited = site.aliases.filter(site.pages["views"].gather(site.aliases["page"]) > 0)
    redirects = visited.join(site.audit.pages, on="key", how="anti")["key"]
    is_served = key.is_in(pl.concat([served, redirects]).implode()) | pl.col("absent_folder").is_in(folders)
    is_lost = key.is_in(pl.concat([pages.filter("gone")["key"], _errors(site)["key"]]).implode())
    return is_served.fill_null(False) & ~is_lost & (pl.col("kind") != "broken_anchor")


def _from_the_log(errors: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """A row for each page that visitors came from and that was not supplied, and one for all other ways."""
    visitors, key, url = pl.col("visitors"), pl.col("key"), pl.col("url")
    inside, outside = pl.col("named").fill_null(False), pl.col("referrer").is_not_null()

    def total(where: pl.Expr) -> pl.Expr:
        return (visitors * where).sum().over(key)

    is_known = key.is_in(shown.filter(pl.col("kind") != "broken_anchor")["key"].implode())
    is_linked = key.is_in(shown.filter(~pl.col("private"))["key"].implode())
    is_common = visitors.sum().over(key) >= max(FROM_NOWHERE, MANY_NETWORKS)
    errors = errors.with_columns(private=~is_linked & (may_be_private(url, key) | ~is_common))
    errors = errors.filter(
        is_known | is_common | (total(inside) >= FROM_THE_SITE) | (total(outside) >= FROM_OUTSIDE)
    )
    # A supplied page that does not show the link has been mended, so it is not the page to edit.
    is_source = inside & ~pl.col("supplied")
    errors = errors.sort(visitors, "referrer", "origin", descending=[True, False, False], nulls_last=True)
    rows = errors.with_columns(
        url.min().over(key), pl.when(is_source).then("source_key"), source=pl.when(is_source).then("origin")
    )
    rows = rows.group_by(key, "source_key").agg(
        pl.col("url", "source", "private").first(),
        visits=visitors.sum(),
        outside=visitors.filter(outside).sum(),
        referrers=pl.col("referrer").drop_nulls().unique(maintain_order=True),
        origins=pl.col("origin").filter(inside, ~is_source).unique(maintain_order=True),
    )
    reasons = [_reason(*row) for row in rows.select("visits", "outside", "referrers", "origins").iter_rows()]
    return rows.drop("outside", "referrers", "origins").with_columns(
        kind=pl.lit("broken_link"), reason=pl.Series(reasons, dtype=pl.String), is_external=False
    )


def _reason(visits: int, outside: int, referrers: list[str], origins: list[str]) -> str:
    said = [f"{counted(visits, 'visitor')} asked for it and it was not found."]
    if origins:
        said.append(f"Some came from {listed(origins)}, whose HTML does not link to it now.")
    if referrers:
        said.append(f"{outside:,} came from {listed(referrers)}, so a redirect would help.")
    return " ".join(said)
