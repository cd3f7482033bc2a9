"""What people do on this site, learned from the whole log: the baseline that bots depart from.

Each bucket gives a `Census`, and these add up. Visitors are counted, not requests, so that no
busy bot outvotes people.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl
from polars import col

from pagekin.logs.bots.episodes import CHAINS, FILES, GUESSED, LOADS, ONE_PAGE, READS, SIGNLESS
from pagekin.logs.rows import Trait, has
from pagekin.logs.spill import Accumulator

# All of these are judgements, checked against real logs by reading the visitors that they drop.
_MIN_SWARM = 10  # visitors who should have fetched assets, before it means something that they did not
_AGENT_LOADING = 0.1  # of those, the most that did, in a swarm of one agent
_ARRIVAL_LOADING = 0.2  # the same for visitors with an ARRIVAL, who have less excuse for a warm cache
_MIN_READERS = 0.25  # a group with this share of evident readers is no swarm
_MIN_REFERRED = 0.02  # with fewer visitors than this sending the site's referrer, it is being withheld
_MIN_WITNESSES = 20  # visitors, before their habits are taken for the site's
_MANY_AGENTS = 20  # on one address: a proxy, or a scraper in many disguises
_MANY_AGENTS_IF_PRIVATE = 5  # few machines have several browsers, and a load balancer's address is private
_MIN_PROXY_VIEWS = 1_000  # more than a developer makes while trying a site
_MIN_HOSTILE = 5  # visitors of a page that probed or guessed, before it is a lure

CELL = ("day", "section")  # assets may move to a CDN, or be on one for only part of a site
# Ways of coming that a scraper with many addresses repeats: one view, from a search, another site, this site
# or nowhere; or several pages with no click between them. Any other visitor has 0.
ARRIVAL = (
    pl.when(col("views") == 1)
    .then(1 + col("searches") + 2 * col("arrivals") + 4 * col("referred"))
    .when(~ONE_PAGE, ~CHAINS, has(Trait.REFERRER_LOGGED))
    .then(8 + (col("referred") > 0))
    .otherwise(0)
    .cast(pl.UInt8)
)
_GROUP = ("agent", "arrival", *CELL)


@dataclass(frozen=True)
class Census:
    """Counts of the visitors that viewed a page."""

    groups: pl.DataFrame  # by agent, arrival, day and section
    clicks: pl.DataFrame  # by `files`: how they send referrers
    pages: pl.DataFrame  # by page: `viewers`, and how many were `hostile` or `human`
    addresses: pl.DataFrame  # a row per visitor


@dataclass(frozen=True)
class Baseline:
    """What the rules compare a visitor with.

    Attributes:
        referrers: The log's referrers say where clicks came from.
        browsers: Most people's agents are browsers'.
        expected: For each `day` and `section`, the share of people who fetch assets.
        swarms: Each `agent`, `arrival` and `day` whose visitors fetch far fewer assets than expected.
        lures: Pages that scanners and password guessers ask for, and hardly anyone else.
        proxies: Addresses that stand for most of the site's visitors.
        disguised: Addresses with many agents, none of which acts like a browser.
    """

    referrers: bool
    browsers: bool
    expected: pl.DataFrame
    swarms: pl.DataFrame
    lures: pl.Series
    proxies: pl.Series
    disguised: pl.Series


def take_census(visitors: pl.DataFrame, views: pl.DataFrame) -> Census:
    """Count one bucket. `views` has the `visitor` and `page` of each."""
    human = FILES | CHAINS | (col("arrivals") > 0) & ~GUESSED & (col("probes") + col("resubmits") == 0)
    hostile = ~FILES & ~CHAINS & (GUESSED | (col("probes") + col("resubmits") > 0))
    kinds = visitors.select(human=human, hostile=hostile)[views["visitor"]].with_columns(views["page"])
    pages = kinds.group_by("page").agg(col("human", "hostile").sum(), viewers=pl.len())

    viewers = visitors.filter(col("views") > 0)
    browser = has(Trait.BROWSER) | ~has(Trait.AGENT_LOGGED)
    # People's use of assets is measured on several sets of witnesses, since bots may swamp the wider ones.
    scraping = col("views_10_per_hour") & SIGNLESS & ~LOADS & has(Trait.REFERRER_LOGGED)
    witnesses = {
        "all": browser & ~scraping,
        "linked": browser & (col("arrivals") + col("referred") > 0),
        "chained": browser & CHAINS,
        "browsing": browser & ~ONE_PAGE & ~has(Trait.REFERRER_LOGGED),
    }
    witnesses |= {"browsers": has(Trait.BROWSER), "agents": has(Trait.AGENT_LOGGED)}
    counts = {"viewers": pl.lit(True), "loading": LOADS, "readers": READS, "graphical": ~has(Trait.TEXT_ONLY)}
    counts |= witnesses | {f"{name}_files": which & FILES for name, which in witnesses.items()}
    groups = viewers.select(
        "agent", *CELL, arrival=ARRIVAL, **{n: c.cast(pl.UInt32) for n, c in counts.items()}
    )
    referred = col("referred") > 0
    clicks = viewers.filter(has(Trait.REFERRER_LOGGED), browser, ~ONE_PAGE | referred).select(
        files=FILES,
        clicking=pl.lit(1),
        referred=referred,
        far=col("referred") > 2,
        deep=col("deep") > 0,
        stuck="stuck",
    )
    addresses = viewers.filter(~has(Trait.COUNTED)).select(
        *("address", "views", "traits"),
        human=FILES | referred,
        busy=col("views_120_per_minute") | col("views_5000_per_day"),
    )
    return Census(groups.group_by(_GROUP).sum(), clicks.group_by("files").sum(), pages, addresses)


def learn_baseline(censuses: Iterable[Census], urls: pl.DataFrame) -> Baseline:
    """Add up the buckets' censuses. `urls` has `deep`, which is false for a home page."""
    groups_ = Accumulator(lambda frame: frame.group_by(_GROUP).sum())
    pages_ = Accumulator(lambda frame: frame.group_by("page").sum())
    clicks, addresses = [], []
    for census in censuses:
        groups_.add(census.groups)
        pages_.add(census.pages)
        clicks.append(census.clicks)
        addresses.append(census.addresses)
    groups, pages = groups_.total(), pages_.total()
    expected = _expected_files(groups)
    lures = pages.filter(
        col("hostile") >= pl.max_horizontal(_MIN_HOSTILE, col("viewers") / 4),
        col("human") <= col("viewers") / 10,
        urls["deep"].gather(pages["page"]),
    )
    # Bots may be most of a small site's visitors, but not of those that fetch assets.
    total = groups.select(pl.selectors.starts_with("browsers", "agents").sum()).row(0, named=True)
    browsers = any(2 * total[f"browsers{which}"] > total[f"agents{which}"] for which in ("", "_files"))
    return Baseline(
        _referrers_work(pl.concat(clicks)),
        browsers,
        expected,
        _swarms(groups.join(expected, on=CELL)),
        lures["page"],
        *_crowded_addresses(pl.concat(addresses)),
    )


def _referrers_work(clicks: pl.DataFrame) -> bool:
    """False if hardly any click has a referrer, or all name the home page or the visit's first referrer."""
    surest = clicks.filter("files")
    total = (surest if surest["clicking"].sum() >= _MIN_WITNESSES else clicks).sum().row(0, named=True)
    origin_only = total["far"] >= _MIN_WITNESSES and total["deep"] <= _MIN_REFERRED * total["referred"]
    stuck = total["stuck"] > total["clicking"] * 2 / 3
    return bool(total["referred"] > _MIN_REFERRED * total["clicking"]) and not (origin_only or stuck)


def _expected_files(groups: pl.DataFrame) -> pl.DataFrame:
    viewers, loading = (col(name).sum().over("agent") for name in ("viewers", "loading"))
    doubtful = (viewers >= _MIN_SWARM) & (loading <= _AGENT_LOADING * viewers)
    groups = groups.with_columns(col("all", "linked", "all_files", "linked_files") * ~doubtful)
    # One more witness who fetched nothing, so that a lone one proves little.
    shares = (
        col(f"{name}_files").sum() / (col(name).sum() + 1)
        for name in ("all", "linked", "chained", "browsing")
    )
    return groups.group_by(CELL).agg(expected=pl.max_horizontal(shares))


def _swarms(groups: pl.DataFrame) -> pl.DataFrame:
    """A swarm spreads over many addresses, so only as a group does it stand out from warm caches."""
    # Whole numbers add up the same in any order.
    groups = groups.with_columns(due=(col("expected") * 1000).cast(pl.Int64) * col("graphical"))

    def lacks_assets(share: float, *keys: str) -> pl.Expr:
        due, viewers, loading, readers = (
            col(name).sum().over(keys) for name in ("due", "viewers", "loading", "readers")
        )
        enough = due / 1000 >= pl.max_horizontal(_MIN_SWARM, viewers / 3)
        return enough & (loading <= share * due / 1000) & (readers < _MIN_READERS * viewers)

    one_agent = lacks_assets(_AGENT_LOADING, "agent") & (col("agents") > 0)
    once = lacks_assets(_ARRIVAL_LOADING, "arrival") | lacks_assets(_ARRIVAL_LOADING, "arrival", "day")
    once &= (col("arrival") > 0) & (col("expected") >= 0.5)
    return groups.filter(one_agent | once).select(_GROUP)


def _crowded_addresses(viewers: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """The proxies, and the scrapers. An address with many agents is a proxy if they act like people."""
    # Grouping millions of addresses is slow, and nearly all have one agent.
    ordered, few = viewers["address"].sort(), _MANY_AGENTS_IF_PRIVATE
    repeated = ordered.filter(ordered == ordered.shift(few - 1)).unique()
    private = has(Trait.PRIVATE)
    doubted = col("address").is_in(repeated.implode()) | col("busy") | private & (col("views") >= 100)
    totals = (
        viewers.filter(doubted)
        .group_by("address")
        .agg(col("views", "human").sum(), col("busy").any(), col("traits").bitwise_or(), agents=pl.len())
    )
    crowded = col("agents") >= pl.when(private).then(few).otherwise(_MANY_AGENTS)
    crowds = totals.filter(crowded)
    humans = int(viewers["human"].sum()) - int(crowds["human"].sum())
    others = humans / (len(viewers) - int(crowds["agents"].sum()) + 1)
    disguised = crowded & ~private & ~has(Trait.EDGE) & (col("human") < 0.1 * col("agents")) & (others >= 0.3)
    # Without agents, a load balancer looks like one visitor who never rests.
    balancer = private & ~has(Trait.BROWSER) & col("busy")
    # However few the browsers, one private address with nearly all of a busy log's views is no person's.
    balancer |= private & (col("views") >= max(_MIN_PROXY_VIEWS, 0.9 * int(viewers["views"].sum())))
    proxies, scrapers = totals.filter(crowded & ~disguised | balancer), totals.filter(disguised)
    # An office is crowded too, but its people are few among the site's.
    everyone = {"views": int(viewers["views"].sum()), "agents": len(viewers)}
    if any(2 * proxies[name].sum() < total - int(scrapers[name].sum()) for name, total in everyone.items()):
        proxies = proxies.clear()
    return proxies["address"], scrapers["address"]
