"""Bots that call themselves browsers, and addresses that stand for many people.

Each rule needs a sign that no person gives, or the lack of one that the log shows people to give.
So a log without assets or referrers loses no one for not having them.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from pagekin.logs.rows import Trait, has

_MIN_POLLS = 20
_VIEWS_PER_FETCH = 50  # a browser's cache is good, but not this good
_MANY_AGENTS = 20  # on one address: a proxy, or a scraper in many disguises
_MANY_AGENTS_IF_PRIVATE = 5
_MIN_PROXY_VIEWS = 1_000
_SWARM_EXPECTED = 10  # visitors of an agent who should have fetched assets
_SWARM_SHARE = 0.1  # of those, at most this share did
_MIN_REFERRED = 0.02  # with fewer visitors than this sending the site's referrer, it is being withheld
_CLICKS = ("traits", "varied", "referred", "deep")


@dataclass(frozen=True)
class Verdicts:
    """`visitors` has `bot` (the reason, or null), `shared` (many people look like this one) and `views`."""

    visitors: pl.DataFrame
    referrers: bool  # the log's referrers say where clicks came from


def judge(profiles: pl.DataFrame, keep_bots: bool) -> Verdicts:
    """Decide from all profiles at once. Visitors are counted, not requests, so no bot outvotes people."""
    files = col("fetches") * _VIEWS_PER_FETCH >= col("views").clip(1)
    visitors = profiles.with_columns(viewer=col("views") > 0, files=files, loads=files | col("icons"))
    visitors = _with_sharing(_with_expected_files(visitors))
    reasons = _reasons(visitors.select(_CLICKS).filter(visitors["viewer"]))
    judged = ~col("shared") & ~has(Trait.COUNTED) & (not keep_bots)
    names = pl.Enum(list(reasons))
    bot = pl.coalesce(pl.when(judged & which).then(pl.lit(name, names)) for name, which in reasons.items())
    visitors = visitors.with_columns(bot=bot)
    people = visitors.select(_CLICKS).filter(visitors["viewer"] & visitors["bot"].is_null())
    return Verdicts(visitors.select("bot", "shared", "views"), _referrers_work(people))


def _reasons(viewers: pl.DataFrame) -> dict[str, pl.Expr]:
    browsers = viewers.select(has(Trait.BROWSER).filter(has(Trait.AGENT_LOGGED)).mean()).item() or 0
    clicks = col("referred") * 2 >= col("views").clip(1)
    signless = ~col("files") & ~clicks
    # These two are true only where other visitors show that they need not be.
    no_files = ~col("loads") & (col("expected") >= 0.5)
    no_referrers = (
        (col("referred") * 10 < col("views")) & has(Trait.REFERRER_LOGGED) & _referrers_work(viewers)
    )
    odd = no_files | no_referrers
    hasty = col("frantic") | col("sustained") | col("hurried") & odd
    regular = col("steady") >= pl.max_horizontal(_MIN_POLLS, 0.7 * col("views"))
    return {
        "too fast": col("racing") | col("tireless") | signless & hasty,
        "read robots.txt": col("robots") & ~col("files") & (~clicks | col("busy") | no_files),
        "scanner": signless & (col("attacks") | (col("errors") >= 10 + 4 * col("views"))),
        "not a browser": has(Trait.AGENT_LOGGED) & ~has(Trait.BROWSER) & ~col("files") & (browsers >= 0.5),
        "polling": signless & regular & ~col("varied"),
        "pages only": col("browsing") & no_files & no_referrers
        | col("busy") & ~col("loads") & no_referrers
        | col("relentless") & no_files
        | col("persistent") & (signless | no_referrers),
        "many agents": col("disguised"),
        "swarm": col("swarm") & ~col("loads"),
    }


def _referrers_work(viewers: pl.DataFrame) -> bool:
    """False if hardly any click has a referrer, or if a policy cuts them all down to the home page."""
    clicking = viewers.filter(has(Trait.REFERRER_LOGGED), col("varied") | (col("referred") > 0))
    referred = clicking.filter(col("referred") > 0)
    far = int((referred["referred"] > 2).sum())
    origin_only = far >= 20 and referred["deep"].sum() <= _MIN_REFERRED * len(referred)
    return len(referred) > _MIN_REFERRED * len(clicking) and not origin_only


def _with_expected_files(visitors: pl.DataFrame) -> pl.DataFrame:
    """Add `expected`, the share of people who fetch assets, and `swarm`: this agent's visitors do not.

    The share is that of the same day and section, since assets may move to a CDN, or be on one for
    only part of a site.
    """
    agent = _numbered(visitors["agent"])
    cell = _numbered(visitors["day"].cast(pl.Int64) * (1 << 32) + visitors["section"].fill_null(0))

    def total(values: pl.Expr, groups: NDArray[np.uint32]) -> pl.Series:
        """Each visitor's group's sum. The values are whole numbers, which add up the same in any order."""
        sums = np.bincount(groups, visitors.select(values).to_series().to_numpy())
        return pl.Series(sums.astype(np.float32)[groups])

    visitors = visitors.with_columns(
        crowd=total(col("viewer"), agent), loading=total(col("loads") & col("viewer"), agent)
    )
    doubtful = (col("crowd") >= _SWARM_EXPECTED) & (col("loading") <= _SWARM_SHARE * col("crowd"))
    doubtful |= col("browsing") & ~col("loads") & (col("referred") == 0) & has(Trait.REFERRER_LOGGED)
    witness = col("viewer") & ~doubtful & (has(Trait.BROWSER) | ~has(Trait.AGENT_LOGGED))
    # One more who fetched nothing, so that a lone witness proves little.
    share = total(witness & col("files"), cell) / (total(witness, cell) + 1)
    visitors = visitors.with_columns(
        expected=pl.when("viewer", ~has(Trait.TEXT_ONLY)).then(share).otherwise(0)
    )
    due = pl.lit(total((col("expected") * 1000).round(), agent) / 1000)
    enough = due >= pl.max_horizontal(_SWARM_EXPECTED, col("crowd") / 3)
    swarm = enough & (col("loading") <= _SWARM_SHARE * due) & has(Trait.AGENT_LOGGED)
    return visitors.with_columns(swarm=swarm).drop("crowd", "loading")


def _numbered(values: pl.Series) -> NDArray[np.uint32]:
    return values.unique().sort().search_sorted(values).to_numpy()


def _with_sharing(visitors: pl.DataFrame) -> pl.DataFrame:
    """Add `shared` and `disguised`. An address with many agents is a proxy if they act like people."""
    human, tireless = col("files") | (col("referred") > 0), col("racing") | col("tireless")
    viewers = visitors.select("address", "views", "traits", human=human, tireless=tireless)
    viewers = viewers.filter(visitors["viewer"])
    # Grouping millions of addresses is dear, and nearly all have one agent.
    ordered, few = viewers["address"].sort(), _MANY_AGENTS_IF_PRIVATE
    repeated = ordered.filter(ordered == ordered.shift(few - 1)).unique()
    doubted = col("address").is_in(repeated.implode()) | col("tireless") | has(Trait.PRIVATE)
    addresses = viewers.filter(doubted).group_by("address")
    totals = addresses.agg(
        col("views", "human").sum(), col("tireless").any(), col("traits").bitwise_or(), agents=pl.len()
    )

    private = has(Trait.PRIVATE)
    crowded = col("agents") >= pl.when(private).then(few).otherwise(_MANY_AGENTS)
    crowds = totals.filter(crowded)
    humans = int(viewers["human"].sum()) - int(crowds["human"].sum())
    others = humans / (len(viewers) - int(crowds["agents"].sum()) + 1)
    disguised = crowded & ~private & ~has(Trait.EDGE) & (col("human") < 0.1 * col("agents")) & (others >= 0.3)
    # Without agents, a load balancer looks like one visitor who never rests.
    balancer = private & ~has(Trait.BROWSER) & col("tireless")
    # However few the browsers, one private address with nearly all of a busy log's views is no person's.
    balancer |= private & (col("views") >= max(_MIN_PROXY_VIEWS, 0.9 * int(viewers["views"].sum())))
    proxies, scrapers = totals.filter(crowded & ~disguised | balancer), totals.filter(disguised)
    # An office is crowded too, but its people are few among the site's.
    everyone = {"views": int(viewers["views"].sum()), "agents": len(viewers)}
    if any(2 * proxies[name].sum() < total - int(scrapers[name].sum()) for name, total in everyone.items()):
        proxies = proxies.clear()
    return visitors.with_columns(
        shared=has(Trait.EDGE) | col("address").is_in(proxies["address"].implode()),
        disguised=col("address").is_in(scrapers["address"].implode()) & ~col("files"),
    )
