"""Bots that call themselves browsers, and addresses that stand for many people.

Each rule needs a sign that no person gives, or the lack of one that the log shows people to give.
So a log without assets or referrers loses no one for not having them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pagekin.logs.rows import Kind, Trait, has, was_shown
from pagekin.logs.times import DAY, HOUR, MINUTE, SECOND

# name: (so many page requests, within so long)
_PACES = {
    "racing": (120, MINUTE),
    "tireless": (5000, DAY),
    "hurried": (40, MINUTE),
    "busy": (100, HOUR),
    "persistent": (500, DAY),
    "browsing": (10, HOUR),
}
_MIN_POLLS = 20
_MANY_AGENTS = 20  # on one address: a proxy, or a scraper in many disguises
_MANY_AGENTS_IF_PRIVATE = 5
_SWARM_EXPECTED = 10  # visitors of an agent who should have fetched assets
_SWARM_SHARE = 0.1  # of those, at most this share did
_MIN_REFERRED = 0.02  # under this share of views with the site's own referrer, referrers are being withheld


@dataclass(frozen=True)
class Verdicts:
    """A row per visitor: `bot` (the reason, or null) and `shared` (many people look like this one)."""

    visitors: pl.DataFrame
    referrers: bool  # the log's referrers say where clicks came from


def profile_visitors(rows: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """What each visitor in a bucket did. A visitor's number is their row."""
    rows = rows.select(
        "visitor", "address", "agent", "traits", "time", "page", "referrer", "section", "status", "kind"
    )
    rows = rows.with_columns(places.select("asset", "attack")[rows["page"]])
    is_page = (pl.col("kind") == Kind.PAGE) & ~pl.col("asset")
    size = rows["visitor"][-1] + 1 if len(rows) else 0

    def count(frame: pl.DataFrame, which: pl.Expr) -> np.ndarray:
        return np.bincount(frame.select(pl.col("visitor").filter(which)).to_series(), minlength=size).astype(
            np.uint32
        )

    pages = rows.filter(is_page)
    views = pages.filter(was_shown(pl.col("status")))
    visitor, time = pl.col("visitor"), pl.col("time")
    paces = {
        name: count(views, (visitor == visitor.shift(n - 1)) & (time - time.shift(n - 1) <= within)) > 0
        for name, (n, within) in _PACES.items()
    }
    gap = time.diff()
    steady = (visitor == visitor.shift(2)) & (gap >= 5 * SECOND) & ((gap - gap.shift()).abs() <= gap // 10)
    files = (pl.col("kind") == Kind.FILES) | (pl.col("asset") & (pl.col("status") < 400))
    profile = rows.group_by("visitor", maintain_order=True).agg(
        pl.col("address", "agent").min(),
        pl.col("traits").bitwise_or(),
        day=(time.min() // DAY).cast(pl.Int32),
    )
    variety = views.group_by("visitor").agg(
        pl.col("section").min(), varied=pl.col("page").min() != pl.col("page").max()
    )
    return (
        profile.join(variety, on="visitor", how="left", maintain_order="left")
        .drop("visitor")
        .with_columns(
            views=count(views, pl.col("page") > 0),
            referred=count(views, (pl.col("referrer") > 0) & (pl.col("referrer") != pl.col("page"))),
            deep=count(views, pl.lit(places["deep"].gather(views["referrer"]))) > 0,
            steady=count(views, steady),
            errors=count(pages, pl.col("status").is_between(400, 499) & (pl.col("referrer") == 0)),
            attacks=count(pages, pl.col("attack")) > 0,
            files=count(rows, files) > 0,
            icons=count(rows, pl.col("kind") == Kind.ICON) > 0,
            robots=count(rows, pl.col("kind") == Kind.ROBOTS) > 0,
            **paces,
        )
    )


def judge(visitors: pl.DataFrame, keep_bots: bool) -> Verdicts:
    """Decide from every visitor's profile at once."""
    visitors = visitors.with_columns(viewer=pl.col("views") > 0, loads=pl.col("files") | pl.col("icons"))
    visitors = _with_sharing(_with_expected_files(visitors))
    viewers = visitors.filter("viewer")
    # By visitors and not by requests, so that a bot cannot outvote people.
    referrers = _referrers_work(viewers)
    browsers = viewers.select(has(Trait.BROWSER).filter(has(Trait.AGENT_LOGGED)).mean()).item() or 0

    unreferred = pl.col("referred") * 10 < pl.col("views")
    clicks = pl.col("referred") * 2 >= pl.col("views").clip(1)
    no_files = ~pl.col("loads") & (pl.col("expected") >= 0.5)
    no_referrers = unreferred & has(Trait.REFERRER_LOGGED) & referrers
    signless = ~pl.col("files") & ~clicks
    reasons = {
        "too fast": pl.col("racing")
        | pl.col("tireless")
        | pl.col("hurried") & (no_files | no_referrers) & signless,
        "read robots.txt": pl.col("robots") & ~pl.col("files") & (~clicks | pl.col("busy") | no_files),
        "scanner": (pl.col("attacks") | (pl.col("errors") >= 10 + 4 * pl.col("views"))) & signless,
        "not a browser": has(Trait.AGENT_LOGGED) & ~has(Trait.BROWSER) & ~pl.col("files") & (browsers >= 0.5),
        "polling": (pl.col("steady") >= _MIN_POLLS)
        & (pl.col("steady") >= 0.7 * pl.col("views"))
        & ~pl.col("varied")
        & signless,
        "pages only": pl.col("browsing") & no_files & no_referrers
        | pl.col("busy") & ~pl.col("loads") & (no_files | no_referrers)
        | pl.col("persistent") & signless,
        "many agents": pl.col("disguised"),
        "swarm": pl.col("swarm") & ~pl.col("loads"),
    }
    judged = ~pl.col("shared") & ~has(Trait.COUNTED) & (not keep_bots)
    bot = pl.coalesce(
        pl.when(judged & which).then(pl.lit(name, pl.Enum(list(reasons)))) for name, which in reasons.items()
    )
    visitors = visitors.with_columns(bot=bot)
    return Verdicts(
        visitors.select("bot", "shared", "views"),
        _referrers_work(visitors.filter("viewer", pl.col("bot").is_null())),
    )


def _referrers_work(viewers: pl.DataFrame) -> bool:
    """False if hardly any click has a referrer, or if a policy cuts them all down to the home page."""
    clicking = viewers.filter(has(Trait.REFERRER_LOGGED), pl.col("varied") | (pl.col("referred") > 0))
    referred = clicking.filter(pl.col("referred") > 0)
    origin_only = (referred["referred"] > 2).sum() >= 20 and referred["deep"].sum() <= _MIN_REFERRED * len(
        referred
    )
    return len(referred) > _MIN_REFERRED * len(clicking) and not origin_only


def _with_expected_files(visitors: pl.DataFrame) -> pl.DataFrame:
    """Add `expected`, the share of people who fetch assets, and `swarm`: this agent's visitors do not.

    The share is that of the same day and section, since assets may move to a CDN, or be on one for
    only part of a site.
    """
    viewer, loads = pl.col("viewer"), pl.col("loads") & pl.col("viewer")
    visitors = visitors.with_columns(crowd=viewer.sum().over("agent"), loading=loads.sum().over("agent"))
    doubtful = (pl.col("crowd") >= _SWARM_EXPECTED) & (pl.col("loading") <= _SWARM_SHARE * pl.col("crowd"))
    visitors = visitors.with_columns(
        witness=viewer & ~doubtful & (has(Trait.BROWSER) | ~has(Trait.AGENT_LOGGED))
    )
    visitors = visitors.with_columns(fetched=pl.col("witness") & pl.col("files"))
    cell = pl.col("day").cast(pl.Int64) * (1 << 32) + pl.col("section")
    # One more who fetched nothing, so that a lone witness proves little.
    share = pl.col("fetched").sum().over(cell) / (pl.col("witness").sum().over(cell) + 1)
    visitors = visitors.with_columns(expected=(share * ~has(Trait.TEXT_ONLY)).fill_null(0))
    visitors = visitors.with_columns(
        due=(pl.col("expected") * 1000).cast(pl.Int64).sum().over("agent") / 1000
    )
    swarm = (pl.col("due") >= pl.max_horizontal(_SWARM_EXPECTED, 0.4 * pl.col("crowd"))) & has(
        Trait.AGENT_LOGGED
    )
    return visitors.with_columns(swarm=swarm & (pl.col("loading") <= _SWARM_SHARE * pl.col("due")))


def _with_sharing(visitors: pl.DataFrame) -> pl.DataFrame:
    """Add `shared` and `disguised`. An address with many agents is a proxy if they act like people."""
    viewer = pl.col("viewer")
    addresses = visitors.filter(viewer).with_columns(human=pl.col("files") | (pl.col("referred") > 0))
    addresses = addresses.group_by("address").agg(
        pl.col("views").sum(), pl.col("racing", "tireless").any(), pl.col("traits").bitwise_or(),
        agents=pl.len(), human=pl.col("human").mean(),
    )  # fmt: skip
    private = has(Trait.PRIVATE)
    crowded = pl.col("agents") >= pl.when(private).then(_MANY_AGENTS_IF_PRIVATE).otherwise(_MANY_AGENTS)
    rest = addresses.filter(~crowded)
    others = (rest["human"] > 0).sum() / (len(rest) + 1)
    disguised = crowded & ~private & ~has(Trait.EDGE) & (pl.col("human") < 0.1) & (others >= 0.3)
    # Without agents, a load balancer looks like one visitor who never rests.
    balancer = private & ~has(Trait.BROWSER) & (pl.col("racing") | pl.col("tireless"))
    proxies = addresses.filter(crowded & ~disguised | balancer)
    # An office is crowded too, but its people are few among the site's.
    ours = addresses.filter(~disguised)
    if 2 * proxies["views"].sum() < ours["views"].sum() or 2 * proxies["agents"].sum() < ours["agents"].sum():
        proxies = proxies.clear()
    return visitors.with_columns(
        shared=(has(Trait.EDGE) | pl.col("address").is_in(proxies["address"].implode())),
        disguised=pl.col("address").is_in(addresses.filter(disguised)["address"].implode())
        & ~pl.col("files"),
    )
