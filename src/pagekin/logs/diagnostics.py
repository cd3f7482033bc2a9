"""What the user should know about their logs. A warning is saved, so it never quotes a line."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import PurePath
from typing import Any

from pagekin._utils.wording import counted
from pagekin.errors import PagekinError
from pagekin.logs.identify.url_index import UrlIndex
from pagekin.logs.input.blocks import Span
from pagekin.logs.parse.times import DAY, HOUR, MINUTE, SECOND, iso
from pagekin.logs.passes.scan import Scan
from pagekin.urls.conventions import TRACKING_PARAM

ENOUGH_DAYS = 7  # a week has every kind of day
ENOUGH_SESSIONS = 200  # a judgement: fewer give most pages no step at all
# Shares of all views that are worth a warning. Judgements: they would visibly change the rankings.
_MANY_PROXIED, _LARGE_SHARE = 0.05, 0.2
_SHOWN_CHARACTERS = 400  # of a line; enough for its agent
_FORMAT_HELP = (
    "If these are access logs, give their format with --log-format: "
    "the Apache LogFormat or nginx log_format string, as it is in the server's configuration. "
    "A table's name must end in .csv, .jsonl or .parquet."
)
_JSON_HELP = (
    "JSON needs a time, a URL and a client. Name their keys or paths, as in --column client=peer.ip, "
    "or give the server's format with --log-format."
)
_TABLE_HELP = (
    "Each row needs a visitor, a URL, and a date with the time of day. "
    "Choose columns with --column, or give the time's pattern, as in --log-format '%{%d/%m/%Y %H:%M}t'."
)
_REMEDIES = {
    "bot": "--keep-bots",
    "bot by behaviour": "--keep-suspected",
    "redirect": "--all-statuses",
    "error or other status": "--all-statuses",
    "outside the dates": "other --since and --until",
    "other host": "another --host",
    "other event": "another --column event=NAME",
    "excluded": "other --include and --exclude patterns",
}


def nothing_usable(scan: Scan, dropped: Counter[str], files: Sequence[Span]) -> PagekinError:
    where = files[0].name if len(files) == 1 else f"the {len(files):,} files given"
    damage = "".join(f" {text}" for text in _damage(scan))
    if scan.example is None:
        return PagekinError(f"There are no requests in {where}.{damage or ' Name a log that is not empty.'}")
    name, line = scan.example
    shown = f"A line of {name}:\n  {line[:_SHOWN_CHARACTERS]}"
    if dropped["unreadable"] and not +scan.formats:
        if line.startswith(("<!", "<h", "<?", "<H")) or name.lower().endswith((".html", ".htm", ".md")):
            return PagekinError(f"{name} is a page, not a log. Give pages to `pagekin analyze` with --pages.")
        advice = _JSON_HELP if line.startswith("{") else _FORMAT_HELP
        advice = _TABLE_HELP if any(file.is_table for file in files) else advice
        return PagekinError(f"No line of {where} could be read.{damage} {shown}\n{advice}")
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in dropped.most_common() if count)
    remedies = list(dict.fromkeys(_REMEDIES[reason] for reason in +dropped if reason in _REMEDIES))
    advice = f"Try {' or '.join(remedies)}." if remedies else "Name a log that has requests for pages."
    if dropped["outside the dates"]:
        advice = f"The logs run from {iso(scan.times[0])} to {iso(scan.times[1])}. {advice}"
    advice += f" {_FORMAT_HELP}" if dropped["unreadable"] else ""
    return PagekinError(
        f"No line of {where} is a person's view of a page. Dropped: {reasons}. {shown}\n{advice}"
    )


def warnings(
    scan: Scan, index: UrlIndex, doubts: Counter[str], pages: int, summary: Mapping[str, Any]
) -> list[str]:
    """The most important first."""
    found = [*_thin(summary), *_hosts(index), *_damage(scan)]
    if unreadable := scan.dropped["unreadable"]:
        names = sorted(+scan.unreadable, key=lambda name: (-scan.unreadable[name], name))
        more = f" and {counted(len(names) - 3, 'other file')}" if len(names) > 3 else ""
        advice = f" {_FORMAT_HELP}" if 100 * unreadable > scan.lines and "table" not in +scan.formats else ""
        where = ", ".join(map(_base, names[:3])) + more
        found.append(f"{counted(unreadable, 'line')} of {where} could not be read.{advice}")
    if scan.without_status:
        found.append(
            f"No status was found in {counted(scan.without_status, 'line')}, so errors and redirects count "
            "as views. If it is logged, name it with --column status=NAME or --log-format."
        )
    found += _doubts(doubts, summary["views"])
    for name, merged in summary["params"].items():
        if merged >= max(20, 2 * pages) and not re.search(TRACKING_PARAM, name):
            found.append(
                f"The parameter {name} was dropped from {merged:,} URLs, "
                f"which left {counted(pages, 'page')}. "
                f"If it says which page is meant, add --keep-param {name}."
            )
            break
    return found


def _doubts(doubts: Counter[str], views: int) -> Iterator[str]:
    if (share := doubts["proxied"] / views) >= _MANY_PROXIED:
        yield (
            f"{share:.0%} of views come from the addresses of a CDN or proxy, not of visitors. "
            "Only referrers join those into sessions, and few bots among them can be told from people. "
            "Log the X-Forwarded-For header or, if it is logged, give the format with --log-format."
        )
    if (share := doubts["suspected"] / (views + doubts["suspected"])) >= _LARGE_SHARE:
        yield (
            f"{share:.0%} of page views ({doubts['suspected']:,}) were left out, as their visitors behave "
            "like bots without saying that they are. If they may be people, add --keep-suspected."
        )
    if (share := doubts["doubtful"] / views) >= 2 * _LARGE_SHARE:
        yield (
            f"{share:.0%} of the views that were kept may be by scrapers or other bots: "
            "their visitors fetched no assets and followed no links, as others here do."
        )
    if (share := doubts["crowd"] / views) >= _LARGE_SHARE:
        yield (
            f"{share:.0%} of views come from addresses that many people seem to share, as in an office. "
            "Only referrers join those into sessions, so the count of visitors is a guess."
        )


def _hosts(index: UrlIndex) -> Iterator[str]:
    seen = [host for host in index.hosts if host not in index.unseen]
    if index.unseen and seen:
        yield f"--host {index.unseen[0]} is nowhere in the logs, which name {', '.join(seen[:5])}."
    served = (
        index.urls.filter("served")
        .unique("section")["key"]
        .str.extract("^[^/]+", 0)
        .drop_nulls()
        .unique()
        .sort()
    )
    if len(served) > 1:
        names = ", ".join(served[:5]) + (", ..." if len(served) > 5 else "")
        yield f"The logs cover {len(served):,} sites, which are taken together: {names}. Choose with --host."


def _thin(summary: Mapping[str, Any]) -> Iterator[str]:
    start, end = map(datetime.fromisoformat, summary["period"].values())
    span, sessions = (end - start).total_seconds() * SECOND, summary["sessions"]
    visits, verdict = counted(sessions, "session"), "too little to show how the site is used"
    if span < (ENOUGH_DAYS - 1) * DAY:
        units = ((DAY, "day"), (HOUR, "hour"))
        unit, name = next((one for one in units if span >= 2 * one[0]), (MINUTE, "minute"))
        length = counted(max(round(span / unit), 1), name)
        yield f"The logs cover only {length}, with {visits}: {verdict}. Give a week or more."
    elif sessions < ENOUGH_SESSIONS:
        yield f"The logs hold only {visits}: {verdict}. Give a longer period."


def _damage(scan: Scan) -> Iterator[str]:
    for name, reason in sorted(scan.damaged.items()):
        yield f"{_base(name)} is cut off or damaged ({reason}). The lines before that point were read."


def _base(name: str) -> str:
    """Warnings end up in the report, which is passed round."""
    return PurePath(name).name
