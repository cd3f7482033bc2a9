"""The last pass over a bucket: what became of each request, now that assets and bots are known."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from pagekin.logs.parse.times import SECOND
from pagekin.logs.passes.sessionize import sessionize
from pagekin.logs.passes.spill import Part, load, stash
from pagekin.logs.rows import Kind, as_array, was_shown

_STATUS = pl.col("status")
# A temporary redirect, as to a login form, does not say where a page has gone.
_PERMANENT = _STATUS.is_in([301, 308])
_BROKEN = _STATUS.is_in([404, 410]) | (_STATUS >= 500)
_FOLLOWED_WITHIN = 2  # seconds
MAX_NETWORKS = 100  # a judgement: far more than any proof that a page is public needs


@dataclass(frozen=True)
class Terms:
    """What was decided from the whole log. `places` has `asset`, `attack`, `real` and `section`."""

    places: pl.DataFrame
    timeout: int
    referrers: bool
    all_statuses: bool
    folder: str | None


@dataclass(frozen=True)
class Outcome:
    views: Part
    sessions: pl.DataFrame
    pages: pl.Series  # places that were viewed or came before a view
    dropped: Counter[str]
    broken: pl.DataFrame  # page, status, referrer, outside, hits, visitors, last
    redirects: pl.DataFrame  # page, location, sure, hits, visitors
    bots: pl.DataFrame  # bot, page, status, hits
    networks: pl.DataFrame  # page, network, clicked
    spellings: pl.DataFrame  # target, spelling: the distinct viewed URLs that had a query


def settle(bucket: tuple[list[Part], pl.DataFrame], terms: Terms) -> Outcome:
    """`bucket` is its rows, and the verdict on each of its visitors."""
    parts, verdicts = bucket
    rows = load(parts, without=("address", "section"))
    rows = rows.filter(pl.col("kind").is_in([Kind.PAGE, Kind.MISSING_FILE]))
    real = terms.places["real"].gather(rows["referrer"])
    rows = rows.with_columns(
        *verdicts.select("bot", "shared")[rows["visitor"]],
        *terms.places.select("asset", "attack")[rows["page"]],
        referrer=pl.col("referrer") * real,
    )
    person = pl.col("bot").is_null()
    broken = rows.filter(person, _BROKEN, ~pl.col("attack"))
    broken = broken.group_by("page", "status", "referrer", "outside").agg(
        hits=pl.len(), visitors=pl.col("visitor").n_unique(), last=pl.max("time")
    )

    requests = rows.filter(kind=Kind.PAGE)
    pages = requests.filter(~pl.col("asset"))
    bots = pages.filter(~person).group_by("bot", "page", "status").len("hits")
    people = pages.filter(person)
    views = people if terms.all_statuses else people.filter(was_shown(_STATUS))
    moved = 0 if terms.all_statuses else people.select(_STATUS.is_in([301, 302, 303, 307, 308]).sum()).item()
    dropped = Counter(
        {
            "asset": len(requests) - len(pages),
            "bot by behaviour": len(pages) - len(people),
            "redirect": moved,
            "error or other status": len(people) - len(views) - moved,
        }
    )
    # The addresses of a CDN or proxy say nothing of its visitors, but each agent is another browser.
    agent = (pl.col("agent") % (1 << 32)).cast(pl.UInt32)
    views = views.with_columns(network=pl.when("shared").then(agent).otherwise("network"))
    steps, sessions = sessionize(views, terms.timeout, terms.referrers)
    return Outcome(
        views=stash(as_array(steps.drop("network")), terms.folder),
        sessions=sessions,
        pages=pl.concat([views["page"], views["referrer"], broken["referrer"]]).unique(),
        dropped=dropped,
        broken=broken,
        redirects=_redirects(people),
        bots=bots,
        networks=_networks(steps),
        spellings=views.filter(pl.col("spelling") > 0).select("target", "spelling").unique("spelling"),
    )


def _networks(views: pl.DataFrame) -> pl.DataFrame:
    """Up to MAX_NETWORKS of the networks that viewed each page, those that clicked on it first."""
    pairs = views.group_by("page", "network").agg(clicked=pl.max("source") > 0)
    pairs = pairs.sort(pl.col("page").cast(pl.UInt64) * 2 + ~pl.col("clicked"))
    return pairs.filter(pl.col("page").ne_missing(pl.col("page").shift(MAX_NETWORKS)))


def _redirects(requests: pl.DataFrame) -> pl.DataFrame:
    """Where each permanent redirect led: as logged, or else the one page that its visitor got next."""
    second = pl.col("time") // SECOND
    # A crawler's next request may be for anything. One that followed a link is a browser's.
    sure = pl.any_horizontal(pl.col("location", "referrer", "outside") > 0)
    moves = requests.filter(_PERMANENT).select(
        "visitor", "page", "referrer", "location", second=second, sure=sure
    )
    # A browser keeps the referrer when it follows a redirect.
    after = requests.filter(was_shown(_STATUS), pl.col("visitor").is_in(moves["visitor"].implode()))
    after = after.group_by("visitor", "referrer", second=second).agg(
        low=pl.col("page").min(), high=pl.col("page").max()
    )
    after = after.select(
        "visitor", "referrer", "second", next=pl.col("low") * (pl.col("low") == pl.col("high"))
    )
    moves = moves.with_columns(pl.col("location").replace(0, None))
    for wait in range(_FOLLOWED_WITHIN + 1):
        moves = moves.join(
            after.with_columns(pl.col("second") - wait), on=["visitor", "referrer", "second"], how="left"
        )
        moves = moves.with_columns(location=pl.coalesce("location", "next")).drop("next")
    led = moves.filter(pl.col("location") > 0).group_by("page", "location")
    return led.agg(pl.col("sure").sum(), hits=pl.len(), visitors=pl.col("visitor").n_unique())
