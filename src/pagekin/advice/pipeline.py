"""Runs every check, and turns what they find into one ranked table."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import polars as pl

from pagekin._utils import progress
from pagekin.advice import KINDS
from pagekin.advice.checks import bounce_back, broken_links, duplicates, filing, navigation, unfocused
from pagekin.advice.finding import Finding, Unchecked, listed
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.errors import PagekinError
from pagekin.settings import DEFAULTS, Settings
from pagekin.site.model import Site

MOST_APART = 3  # more findings than this that say the same thing become one
MOST_BRIEFS = 10  # more than a list of URLs needs, as `urls` cannot show which page goes with which
_SCHEMA = pl.Schema(
    dict.fromkeys(["id", "kind", "url", "reason"], pl.String)
    | {"visits": pl.UInt32, "urls": pl.List(pl.String), "private": pl.Boolean}
)


@dataclass(frozen=True)
class Advice:
    """`findings` is `Run.advice`. `unchecked` maps each kind that could not be checked to what it lacked."""

    findings: pl.DataFrame
    unchecked: dict[str, str]


def find_advice(
    site: Site, content: Content, clustering: Clustering, settings: Settings = DEFAULTS
) -> Advice:
    """Everything to fix but missing links, most traffic first, without what `settings.dismiss` names."""
    dismissed = _dismissed(settings.dismiss)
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
    rows, unchecked = [], {}
    with progress.stage("Looking for things to fix", len(KINDS)) as advance:
        for kind in KINDS:
            try:
                found = [] if kind in dismissed else list(checks[kind]())
            except Unchecked as lack:
                found, unchecked[kind] = [], str(lack)
            for one in _grouped(one for one in found if _id(kind, one) not in dismissed):
                rows.append(
                    (_id(kind, one), kind, one.urls[0], one.reason, one.visits, list(one.urls), one.private)
                )
            advance(1)
    rows.sort(key=lambda row: (-row[4], KINDS.index(row[1]), -len(row[5]), row[2], row[0]))
    return Advice(
        pl.DataFrame([row for row in rows if row[0] not in dismissed], _SCHEMA, orient="row"), unchecked
    )


def _id(kind: str, finding: Finding) -> str:
    return f"{kind}-{hashlib.sha256(finding.subject.encode()).hexdigest()[:10]}"


def _dismissed(entries: Iterable[str]) -> set[str]:
    dismissed = set()
    for entry in entries:
        match = re.fullmatch(r"(.*?)(-[0-9a-f]{10})?", entry.strip().lower(), re.DOTALL)
        assert match
        kind = re.sub("[- ]", "_", match[1]).removesuffix("s")
        if kind not in KINDS:
            raise PagekinError(
                f"dismiss holds {entry!r}, but takes ids from advice.csv and the kinds {', '.join(KINDS)}."
            )
        dismissed.add(kind + (match[2] or ""))
    return dismissed


def _grouped(findings: Iterable[Finding]) -> Iterable[Finding]:
    groups = defaultdict(list)
    for finding in sorted(findings, key=lambda one: (-one.visits, one.subject)):
        groups[finding.group, finding.private].append(finding)
    for (group, private), members in groups.items():
        if group is None or len(members) <= MOST_APART:
            yield from members
        else:
            urls = [one.urls[0] for one in members] + [url for one in members for url in one.urls[1:]]
            briefs = [one.brief for one in members if one.brief]
            names = (
                listed(briefs, MOST_BRIEFS) if len(briefs) == len(members) else listed(urls[: len(members)])
            )
            reason = f"{len(members):,} {group}: {names}."
            visits = sum(one.visits for one in members)
            subject = f"{group}, privately" if private else group
            yield Finding(subject, list(dict.fromkeys(urls)), reason, visits, private=private)
