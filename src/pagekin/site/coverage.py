"""How much of the site the input covers, and what to tell the user about that."""

from typing import Any

import polars as pl

from pagekin.logs import Traffic
from pagekin.pages import Pages
from pagekin.pages.kinds import unused_overrules
from pagekin.settings import Settings
from pagekin.urls.identity import split_key

POOR_MATCH = 0.5  # most views are of other pages than those given
EXAMPLES = 3  # URLs in a warning: enough to show a pattern

_NO_LOG = {"lines": 0, "views": 0, "sessions": 0, "visitors": 0, "dropped": {}, "warnings": []}


def summarize(
    frame: pl.DataFrame, pages: Pages | None, traffic: Traffic | None, settings: Settings
) -> dict[str, Any]:
    """The counts and warnings of both inputs, and how well they match."""
    summary: dict[str, Any] = dict(traffic.summary if traffic else _NO_LOG)
    warnings = [*summary["warnings"], *(pages.summary["warnings"] if pages else ())]
    warnings += unused_overrules(frame, settings.kinds)
    supplied = frame.filter("supplied")
    matched = int(supplied["views"].sum()) / int(frame["views"].sum()) if pages and traffic else None
    if matched is not None and matched < POOR_MATCH:
        warnings.append(_poor_match(frame, matched))
    hosts = [*(traffic.hosts if traffic else ()), *(pages.hosts if pages else ())]
    hosts = list(dict.fromkeys(filter(None, hosts)))
    return summary | {
        "site": settings.title or ", ".join(hosts[:EXAMPLES]) or "Your site",
        "hosts": hosts,
        "supplied_pages": len(supplied),
        "skipped_pages": pages.summary["skipped"] if pages else {},
        "prefix": pages.summary["prefix"] if pages else None,
        "matched": matched and round(matched, 4),
        "links_known": pages.summary["links_known"] if pages else True,
        "warnings": warnings,
    }


def _poor_match(frame: pl.DataFrame, matched: float) -> str:
    absent = frame.filter(~pl.col("supplied")).sort("visitors", "key", descending=[True, False])
    # This warning is shown in the report, so it keeps to the URLs that may be named there.
    logged = absent.filter("named")["url"].head(EXAMPLES)
    unseen = frame.filter("supplied", "offered", pl.col("views") == 0)
    message = f"Only {matched:.0%} of logged views are of pages that you supplied."
    if len(logged):
        message += f" The log has {', '.join(logged)}."
    if len(unseen):
        message += f" The pages have {', '.join(unseen['url'].head(EXAMPLES))}."
    tops = {split_key(key)[1].split("/")[1] for key in frame.filter("supplied")["key"]}
    if len(tops) == 1 and not matched:
        message += f" If {tops.pop()}/ is the site's root, give that folder to --pages."
    return (
        f"{message} If these are the same pages, match them with --prefix PATH or "
        "--rewrite PATTERN=REPLACEMENT. Pages seen only in the log are placed by their visitors and URLs."
    )
