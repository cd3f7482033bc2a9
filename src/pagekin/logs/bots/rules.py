"""The rules that label an episode as a bot's, a crowd's or a person's.

Each rule needs a sign that no person gives, or the lack of one that the baseline shows people to give.
So a log without assets or referrers loses no one for not having them. The thresholds are judgements,
checked against real logs by reading the visitors that they drop.
"""

import polars as pl
from polars import col

from pagekin.logs.bots.baseline import ARRIVAL, CELL, Baseline
from pagekin.logs.bots.episodes import (
    CHAINS,
    CLICKS,
    EMBEDS,
    FILES,
    GUESSED,
    LOADS,
    ONE_PAGE,
    READS,
    SIGNLESS,
)
from pagekin.logs.parse.times import HOUR
from pagekin.logs.rows import Trait, has

REASONS = pl.Enum(
    [
        *("too fast", "read robots.txt", "scanner", "password guessing", "not a browser"),
        *("polling", "pages only", "many agents", "swarm"),
    ]
)
_MIN_POLLS = 20  # views at a steady interval: more than chance gives someone who keeps reloading
_MIN_TRIES = 10  # failed requests or posts: more than a person's mistakes
_RESTS = col("end") - col("start") < 20 * HOUR  # even an office across time zones falls quiet
_ASSETS_EXPECTED = col("expected") >= 0.5
_MINE = ("traits", "expected", "proxied", "no_files")  # what an episode takes from its visitor


def label_episodes(episodes: pl.DataFrame, visitors: pl.DataFrame, baseline: Baseline) -> pl.DataFrame:
    """For each episode: `bot` (one of REASONS, or null), and three flags for those that are kept.

    `proxied`: the address is a CDN's or a proxy's. `crowd`: many people, as in an office, look like this
    one visitor. `doubtful`: nothing that the baseline leads one to expect shows it to be a person's.
    """
    visitors = _with_context(visitors, baseline)
    episodes = episodes.hstack(visitors.select(_MINE)[episodes["visitor"]])
    episodes = episodes.with_columns(bot=_first(_episode_rules(baseline)), many=_is_crowd(baseline))
    crowd = col("many") & col("bot").is_in(["too fast", "pages only"]).fill_null(False)
    episodes = episodes.with_columns(crowd=crowd)

    crowded = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(episodes.filter("many")["visitor"].implode())
    overall = visitors.select(
        overall=_first(_visitor_rules(baseline, crowded)),
        doubtful=SIGNLESS & ~LOADS & (_ASSETS_EXPECTED | (col("arrivals") == 0) & baseline.referrers),
    )
    judged = ~has(Trait.COUNTED)
    # What a visitor did at other times counts only against episodes that show no browser at work.
    own = FILES & CHAINS
    return episodes.hstack(overall[episodes["visitor"]]).select(
        "proxied",
        bot=pl.when(judged, ~col("crowd")).then(pl.coalesce("bot", pl.when(~own).then("overall"))),
        crowd=col("crowd") & judged,
        doubtful=col("doubtful") & judged & ~col("proxied"),
    )


def _with_context(visitors: pl.DataFrame, baseline: Baseline) -> pl.DataFrame:
    swarms = baseline.swarms.with_columns(swarm=True)
    visitors = (
        visitors.with_columns(arrival=ARRIVAL)
        .join(baseline.expected, on=CELL, how="left", maintain_order="left")
        .join(swarms, on=baseline.swarms.columns, how="left", maintain_order="left")
    )
    visitors = visitors.with_columns(
        expected=col("expected").fill_null(0) * ~has(Trait.TEXT_ONLY),
        swarm=col("swarm").fill_null(False) & ~has(Trait.TEXT_ONLY),
        proxied=has(Trait.EDGE) | col("address").is_in(baseline.proxies.implode()),
    )
    return visitors.with_columns(no_files=~LOADS & _ASSETS_EXPECTED)


def _no_referrers(baseline: Baseline) -> pl.Expr:
    return (col("referred") * 10 < col("views")) & has(Trait.REFERRER_LOGGED) & baseline.referrers


def _episode_rules(baseline: Baseline) -> dict[str, pl.Expr]:
    alone, no_files, no_referrers = ~col("proxied"), col("no_files"), _no_referrers(baseline)
    hasty = col("views_40_per_20_seconds") | col("views_200_per_10_minutes")
    hasty |= col("views_40_per_minute") & (no_files | no_referrers)
    pages_only = (
        col("views_10_per_hour") & no_files & no_referrers
        | col("views_50_per_hour") & ~LOADS & no_referrers
        | col("views_200_per_hour") & no_files
        | col("views_500_per_day") & ~FILES & ~_RESTS
    )
    return {
        "too fast": alone & (col("views_120_per_minute") | col("views_5000_per_day") | SIGNLESS & hasty),
        "scanner": _is_scanner(baseline),
        "password guessing": _is_guessing(baseline),
        "pages only": alone & pages_only,
    }


def _visitor_rules(baseline: Baseline, crowded: pl.Expr) -> dict[str, pl.Expr]:
    """Rules for slow bots, whose episodes are each too short to tell."""
    alone = ~col("proxied")
    regular = col("steady") >= pl.max_horizontal(_MIN_POLLS, 0.7 * col("views"))
    crawling = ~CLICKS | col("views_50_per_hour") | col("no_files")
    return {
        "read robots.txt": alone & (col("robots") > 0) & ~FILES & crawling,
        "scanner": alone & _is_scanner(baseline),
        "password guessing": alone & _is_guessing(baseline),
        "not a browser": has(Trait.AGENT_LOGGED) & ~has(Trait.BROWSER) & ~FILES & baseline.browsers,
        "polling": alone & SIGNLESS & regular & ONE_PAGE,
        "pages only": alone & ~crowded & col("views_500_per_day") & (SIGNLESS | _no_referrers(baseline)),
        "many agents": col("address").is_in(baseline.disguised.implode()) & ~FILES,
        "swarm": alone & col("swarm") & ~LOADS & ~READS,
    }


def _is_scanner(baseline: Baseline) -> pl.Expr:
    """Asks for what is not there, for known weak spots, or only for what other scanners ask for."""
    # Behind a proxy, people with the same agent may be in the episode, so one probe is not enough.
    probing = col("probes") > col("views") * col("proxied")
    guessing = GUESSED & (col("no_files") | baseline.referrers)
    lured = ONE_PAGE & col("lowest").is_in(baseline.lures.implode())
    flood = col("refused") >= _MIN_TRIES + 4 * (col("views") + col("fetches"))
    flood |= (col("probes") >= _MIN_TRIES + col("views") // 10) & ~CHAINS
    return flood | ~FILES & ~CHAINS & (guessing | probing | lured)


def _is_guessing(baseline: Baseline) -> pl.Expr:
    """Posts forms with no browser around them. A login that fails is answered with the form again."""
    blind = (col("blind_posts") >= _MIN_TRIES + 4 * col("views")) & baseline.referrers
    persistent = (blind | (col("resubmits") >= _MIN_TRIES)) & (col("searches") == 0)
    return ~FILES & ~CHAINS & (persistent | (col("resubmits") > 0) & ONE_PAGE & col("no_files"))


def _is_crowd(baseline: Baseline) -> pl.Expr:
    """Whether an episode looks like many people's. A crawler takes each page once, from one start."""
    views, entrances = col("views"), col("views") - col("referred")
    chains = (col("chained") * 4 >= views) & (entrances * 20 >= views)
    files = EMBEDS | FILES & ~(has(Trait.REFERRER_LOGGED) & baseline.referrers)
    signs = pl.sum_horizontal(
        col("repeats") * 10 >= views, files, chains, chains & (col("arrivals") * 20 >= views)
    )
    # The same few pages over and over are a sign in themselves, if a link brought them or a log has no other.
    popular = (col("repeats") * 2 >= views) & _RESTS & (col("steady") * 2 < views)
    blind = ~_ASSETS_EXPECTED & ~(has(Trait.REFERRER_LOGGED) & baseline.referrers)
    working_day = (col("end") - col("start") > HOUR) & ~col("views_120_per_minute")
    linked = (col("arrivals") * 2 >= views) & ONE_PAGE
    return (signs >= 3 - _RESTS) | popular & (linked | blind & working_day)


def _first(rules: dict[str, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(holds).then(pl.lit(reason, REASONS)) for reason, holds in rules.items())
