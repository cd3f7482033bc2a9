"""The last pass over a bucket: what became of each request, now that assets and the baseline are known."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pagekin.logs.bots.baseline import Baseline
from pagekin.logs.bots.episodes import by_visitor
from pagekin.logs.bots.rules import label_episodes
from pagekin.logs.parse.times import MINUTE, SECOND
from pagekin.logs.passes.sessionize import by_start, sessionize
from pagekin.logs.rows import Kind, was_shown
from pagekin.logs.spill import Batch, Part, load

MAX_NETWORKS = 100  # a judgement: far more than any proof that a page is public needs
_STATUS = pl.col("status")
# A temporary redirect, as to a login form, does not say where a page has gone.
_PERMANENT = _STATUS.is_in([301, 308])
_BROKEN = _STATUS.is_in([404, 410]) | (_STATUS >= 500)
_SEARCH = 5 * MINUTE  # a judgement: how long someone looks for a page after an error
_FOLLOWED_WITHIN = 2  # seconds. A browser follows at once, but the log's clock may tick twice.


@dataclass(frozen=True)
class FilterRules:
    """What the user asked for, and what was decided from the whole log."""

    urls: pl.DataFrame  # asset, probe, real, section
    baseline: Baseline
    timeout: int
    keep_suspected: bool
    all_statuses: bool
    time_slots: NDArray[np.int64]  # the times that divide the log into even parts
    folder: str | None


@dataclass(frozen=True)
class BucketResult:
    views: Batch
    visitors: int
    dropped: Counter[str]
    doubts: Counter[str]  # views that were `suspected`, and kept ones: `doubtful`, `proxied`, `crowd`
    pages: pl.DataFrame  # page: URL ids that were viewed or came before a view
    broken: pl.DataFrame  # page, status, referrer, outside, next, hits, visitors, last
    redirects: pl.DataFrame  # page, location, sure, hits, visitors
    bots: pl.DataFrame  # bot, page, status, hits
    networks: pl.DataFrame  # page, network, clicked
    agents: pl.DataFrame  # page, low, high: the range of its viewers' agent hashes
    spellings: pl.DataFrame  # target, spelling: the distinct viewed URLs that had a query


def filter_views(bucket: tuple[int, list[list[Part]]], rules: FilterRules) -> BucketResult:
    """`bucket` is its number, and its rows, visitors and episodes."""
    rows, visitors, episodes = map(load, bucket[1])
    labels = label_episodes(episodes, visitors.hstack(by_visitor(episodes, rules.urls)), rules.baseline)
    rows = rows.with_columns(episode=np.repeat(np.arange(len(episodes), dtype=np.uint32), episodes["length"]))
    rows = rows.filter(pl.col("kind").is_in([Kind.PAGE, Kind.MISSING_FILE]))
    rows = rows.with_columns(
        *labels[rows["episode"]],
        *rules.urls.select("asset", "probe")[rows["page"]],
        referrer=pl.col("referrer") * rules.urls["real"].gather(rows["referrer"]),
    )
    person = pl.col("bot").is_null() | rules.keep_suspected
    requests = rows.filter(kind=Kind.PAGE)
    pages = requests.filter(~pl.col("asset"))
    bots, people = pages.filter(~person), pages.filter(person)
    views = people if rules.all_statuses else people.filter(was_shown(_STATUS))
    broken = _broken(rows.filter(person, _BROKEN, ~pl.col("probe")), people)
    moved = 0 if rules.all_statuses else people.select(_STATUS.is_in([301, 302, 303, 307, 308]).sum()).item()
    dropped = Counter({"asset": len(requests) - len(pages), "bot by behaviour": len(bots), "redirect": moved})
    dropped["error or other status"] = len(people) - len(views) - moved
    doubts = Counter(views.select("doubtful", "proxied", "crowd").sum().row(0, named=True))
    doubts["suspected"] = bots.select(was_shown(_STATUS).sum()).item()

    # The addresses of a CDN or proxy say nothing of its visitors, but each agent is another browser.
    network, agent = visitors.select("network", pl.col("agent").cast(pl.UInt32, wrap_numerical=True))
    agents = agent_range(views.select("page", low=agent.gather(views["visitor"])).with_columns(high="low"))
    views = views.select(
        *("visitor", "time", "page", "referrer", "outside", "traits", "target", "spelling"),
        shared=pl.col("proxied") | pl.col("crowd"),
        network=agent.gather(views["visitor"]).zip_with(views["proxied"], network.gather(views["visitor"])),
    )
    steps = sessionize(views.drop("target", "spelling"), rules.timeout, rules.baseline.referrers)
    return BucketResult(
        views=by_start(steps, bucket[0], rules.time_slots, rules.folder),
        visitors=len(steps) and steps["visitor"][-1] + 1,
        dropped=dropped,
        doubts=doubts,
        pages=pl.concat([views["page"], views["referrer"], broken["referrer"]]).unique().to_frame(),
        broken=broken,
        redirects=_redirects(people),
        bots=bots.group_by("bot", "page", "status").len("hits"),
        networks=fewest_networks(steps.select("page", "network", clicked=pl.col("source") > 0)),
        agents=agents,
        spellings=views.filter(pl.col("spelling") > 0).select("target", "spelling").unique("spelling"),
    )


def agent_range(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("page").agg(pl.min("low"), pl.max("high"))


def fewest_networks(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each `page` and `network` once. A page keeps MAX_NETWORKS that `clicked`, and as many others."""
    # Packed in one number each, pairs sort several times as fast as they group.
    page, network, clicked = (pairs[name].to_numpy().astype(np.uint64) for name in pairs.columns)
    packed = np.sort(page << 33 | network << 1 | (clicked ^ 1))
    packed = packed[np.diff(packed >> 1, prepend=np.uint64(0)) > 0]
    pairs = pl.DataFrame(
        {
            "page": (packed >> 33).astype(np.uint32),
            "network": (packed >> 1).astype(np.uint32),
            "clicked": (packed & 1) == 0,
        }
    )
    within = pl.col("page").ne_missing(pl.col("page").shift(MAX_NETWORKS))
    return pl.concat(pairs.filter(clicked=which).filter(within) for which in (True, False))


def _broken(errors: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """Errors by the link that led to them, and by the `next` page that their visitor found, or 0."""
    found = requests.filter(was_shown(_STATUS), pl.col("visitor").is_in(errors["visitor"].implode()))
    found = found.select("visitor", "time", "page").sort("visitor", "time", "page")
    # Most go back to the page that they came from, and then on.
    following = pl.when(pl.col("visitor") == pl.col("visitor").shift(-1), pl.col("time").diff(-1) >= -_SEARCH)
    found = found.select("visitor", "time", first="page", second=following.then(pl.col("page").shift(-1)))
    errors = errors.join_asof(
        found, on="time", by="visitor", strategy="forward", tolerance=_SEARCH, check_sortedness=False
    )
    went = pl.when(pl.col("first") == pl.col("referrer")).then("second").otherwise("first")
    link = ("page", "status", "referrer", "outside")
    each = errors.group_by(*link, "visitor").agg(hits=pl.len(), last=pl.max("time"), next=went.min())
    return each.group_by(*link, pl.col("next").fill_null(0)).agg(
        pl.sum("hits"), pl.max("last"), visitors=pl.len()
    )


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
