"""Whether a finding that is no longer reported was mended, or has only lost its evidence."""

import polars as pl

from pagekin.advice import BROKEN
from pagekin.advice.checks.navigation import DEEP
from pagekin.advice.structure import audit_keys, pages_by_audit_key, working_keys
from pagekin.linkcheck.audit import Audit
from pagekin.site.model import Site

LIKE_TRAFFIC = 0.8  # a judgement: with this share of its earlier visitors, a page's fault would show again


def is_mended(findings: pl.DataFrame, site: Site, previous: Site) -> pl.Series:
    """For each of the previous run's `findings`, whether `site` shows the change that would mend it."""
    findings = findings.with_row_index("row")
    is_dead = pl.col("kind").is_in(BROKEN)
    rows = pl.concat(
        [
            _mended_links(findings.filter(is_dead), site),
            _mended_pages(findings.filter(~is_dead), site, previous),
        ]
    )
    return findings["row"].is_in(rows.implode())


def was_unverified(findings: pl.DataFrame, site: Site, previous: Site) -> pl.Series:
    """Whether `previous` had a link to each finding's target, but did not judge it."""
    unverified = previous.audit.unverified if previous.audit else []
    return findings["kind"].is_in(BROKEN) & _target_keys(findings, site).is_in(unverified)


def _target_keys(findings: pl.DataFrame, site: Site) -> pl.Series:
    """Another site's URL is its own key."""
    keys, own = audit_keys(findings["url"], site), pages_by_audit_key(site)["key"]
    is_own = keys.str.extract("^[^/]*", 0).is_in(own.str.extract("^[^/]*", 0).unique().implode())
    return keys.zip_with(is_own, findings["url"])


def _mended_links(findings: pl.DataFrame, site: Site) -> pl.Series:
    """The target works now, or the page was read again and its link has gone."""
    pages, source = pages_by_audit_key(site), pl.col("source_key")
    findings = findings.with_columns(
        key=_target_keys(findings, site), source_key=audit_keys(findings["source"], site)
    )
    works = pl.col("key").is_in(working_keys(site).implode()) & (pl.col("kind") != "broken_anchor")
    if site.audit is None:
        return findings.filter(works)["row"]
    unread = pages.filter(~pl.col("supplied"), ~pl.col("gone"))["key"]
    # Format 1 named no page to edit, but listed the pages that link to the target after it.
    was_read = pl.coalesce(~source.is_in(unread.implode()), pl.col("urls").list.len() > 1)
    # A target that nobody had failed to get may only now be shown, by a longer log, to be served elsewhere.
    is_linked = _is_still_linked(site.audit)
    is_answered = works & ((pl.col("visits") > 0) | ~is_linked)
    return findings.filter(is_answered | (was_read & ~is_linked))["row"]


def _is_still_linked(audit: Audit) -> pl.Expr:
    """The link is there, though a setting, a dismissal or a silent server keeps it from being reported."""
    key, dead = pl.col("key"), audit.dead.filter(pl.col("kind") != "broken_anchor")
    pair = pl.concat_str("source_key", key, separator=" ")
    is_dead = pl.coalesce(
        pair.is_in(dead.select(pair).to_series().implode()), key.is_in(dead["key"].implode())
    )
    return is_dead | key.is_in(audit.unverified)


def _mended_pages(findings: pl.DataFrame, site: Site, previous: Site) -> pl.Series:
    """One of the finding's pages was taken down or hidden, or changed in the way that its kind asks for."""
    pages = findings.select("row", "kind", "urls").explode("urls")
    pages = pages.with_columns(key=audit_keys(pages["urls"], site))
    before = _states(previous).rename(lambda name: name if name == "key" else f"old_{name}")
    pages = pages.join(before, on="key").join(_states(site), on="key", how="left")

    def changed(*names: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"old_{name}")) for name in names)

    remedies = {
        "orphan": pl.col("depth").is_not_null(),
        "dead_end": pl.col("leads_on"),
        "buried": pl.col("depth") < DEEP,
        "empty_title": changed("tag"),
        "duplicate_title": changed("tag"),
        "bounce_back": pl.col("visitors") >= LIKE_TRAFFIC * pl.col("old_visitors"),
    }
    by_kind = [
        pl.when(pl.col("kind") == kind).then(remedy.fill_null(False)) for kind, remedy in remedies.items()
    ]
    is_removed = pl.col("old_supplied") & ~pl.col("supplied").fill_null(False) & site.pages["supplied"].any()
    is_closed = is_removed | (pl.col("gone") | (pl.col("noindex") & ~pl.col("old_noindex"))).fill_null(False)
    return pages.filter(is_closed | pl.coalesce(*by_kind, changed("text", "inbound") & pl.col("supplied")))[
        "row"
    ]


def _states(site: Site) -> pl.DataFrame:
    inbound = site.links.group_by(page="target").agg(inbound=pl.len())
    pages = pages_by_audit_key(site).join(inbound, on="page", how="left")
    pages = pages.select("key", "supplied", "gone", "noindex", "visitors", "inbound", pl.col("text").hash())
    if site.audit is None:
        return pages.with_columns(depth=pl.lit(None, pl.UInt32), leads_on=False, tag=pl.lit(""))
    return pages.join(site.audit.pages.select("key", "depth", "leads_on", tag="title"), on="key", how="left")
