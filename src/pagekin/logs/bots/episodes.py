"""Features of each episode, and their totals for each visitor.

An episode is a run of one visitor's requests with no long pause. Pace is judged by episode, so that
one burst does not cost an address its whole week.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from pagekin.logs.parse.times import DAY, HOUR, MINUTE, SECOND
from pagekin.logs.rows import Kind, Trait, has, run_starts, was_shown

_PAUSE = 30 * MINUTE  # the usual session timeout. Who is a bot should not depend on --timeout.
_MIN_POLL = 5 * SECOND  # with a clock of whole seconds, shorter gaps often agree by chance
# Whether there were ever so many views within so long. Judgements: a person who opens tabs or
# pages through a gallery can keep up a view a second for a minute or two, but not for long.
_PACES = {
    "views_120_per_minute": (120, MINUTE),
    "views_40_per_20_seconds": (40, 20 * SECOND),
    "views_40_per_minute": (40, MINUTE),
    "views_200_per_10_minutes": (200, 10 * MINUTE),
    "views_200_per_hour": (200, HOUR),
    "views_50_per_hour": (50, HOUR),
    "views_10_per_hour": (10, HOUR),
    "views_5000_per_day": (5000, DAY),
}
_VIEWS_PER_FETCH = 50  # a judgement: a browser's cache is good, but not this good
_MIN_GUESSES = 3  # a judgement: a person has a dead bookmark or two

# Signs of a browser, for an episode or a visitor.
FILES, EMBEDS = (col(name) * _VIEWS_PER_FETCH >= col("views").clip(1) for name in ("fetches", "embedded"))
LOADS = FILES | (col("cached") > 0)
CLICKS = col("referred") * 2 >= col("views").clip(1)
CHAINS = col("chained") > 0
SIGNLESS = ~FILES & ~CLICKS & ~CHAINS
GUESSED = col("guesses") >= _MIN_GUESSES + col("views")
# A reader follows links, or comes back day after day with no made-up referrer. For a visitor only.
READS = CHAINS | (col("visits") >= 3) & (col("end") - col("start") > 2 * DAY) & (col("referred") == 0)
ONE_PAGE = col("lowest") == col("highest")


def describe_episodes(rows: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """A row per episode. `rows` are in order of visitor and time; `urls` has `asset`, `probe` and `deep`.

    Besides `visitor`, `start`, `end`, `length` (in rows), `lowest` and `highest` (viewed URL ids),
    `stuck` (an analytics tool gave several pages one referrer) and the paces, the columns count:

    - `views`, and of those: `referred` (the referrer is another page of the site), `chained` (one
      that this visitor was shown), `deep` (not the home page), `arrivals` (it is another site),
      `searches`, `repeats` (of a page in this episode) and `steady` (after the same gap as the last);
    - `fetches` of assets, `embedded` (with a page as referrer), `cached` (icons and "not modified" answers),
      and reads of `robots`.txt;
    - distinct URLs that were `refused` and that no viewed page led to, the `guesses` among them that
      had no referrer at all, and `probes` for well-known weak spots;
    - `resubmits` (a viewed form was posted and came back) and `blind_posts` (with no referrer).
    """
    visitor, time, kind, status = col("visitor"), col("time"), col("kind"), col("status")
    page, referrer = col("page"), col("referrer")
    first = ((visitor != visitor.shift()) | (time.diff() > _PAUSE)).fill_null(True)
    rows = rows.with_columns(*urls.select("asset", "probe")[rows["page"]], first=first)
    rows = rows.with_columns(episode=col("first").cum_sum() - 1)
    starts = rows["first"].arg_true().to_numpy()
    bounds = np.append(starts, len(rows))

    def count(frame: pl.DataFrame, which: pl.Expr | None = None) -> NDArray[np.uint32]:
        episodes = frame["episode"] if which is None else frame.select(col("episode").filter(which))[:, 0]
        return np.bincount(episodes.to_numpy(), minlength=len(starts)).astype(np.uint32)

    asked = (kind == Kind.PAGE) & ~col("asset")
    views = rows.filter(asked, was_shown(status))
    # A forged referrer is often the same on every request, so a page that refers to itself starts no chain.
    shown = views.select(_pair(visitor, page).filter(referrer != page)).to_series().implode()
    referred = (referrer > 0) & (referrer != page)
    chained = _pair(visitor, referrer).is_in(shown)
    direct = ((referrer == 0) | (referrer == page)) & (col("outside") == 0)
    direct &= has(Trait.REFERRER_LOGGED)
    failed = rows.filter(status.is_between(400, 499), asked | (kind == Kind.MISSING_FILE) & direct)
    failed = failed.select("episode", "page", direct=direct, chained=chained)
    failed = failed.group_by("episode", "page").agg(col("direct").all(), col("chained").any())
    posts = rows.filter(kind=Kind.POST)
    viewed = _pair(visitor, page).is_in(views.select(_pair(visitor, page)).to_series().implode())
    gap = time.diff()

    counts = {
        "views": count(views),
        "referred": count(views, referred),
        "chained": count(views, referred & chained),
        "deep": count(views, referred & pl.lit(urls["deep"].gather(views["referrer"]))),
        "arrivals": count(views, col("outside") > 0),
        "searches": count(views, has(Trait.SEARCH)),
        "repeats": count(views, ~_pair(col("episode"), page).is_first_distinct()),
        "steady": count(
            views, (visitor == visitor.shift(2)) & (gap >= _MIN_POLL) & (gap.diff().abs() <= gap // 10)
        ),
        "fetches": count(rows, (kind == Kind.FILES) | col("asset") & (kind == Kind.PAGE) & (status < 400)),
        "embedded": count(rows, ((kind == Kind.FILES) | col("asset")) & (referrer > 0)),
        "cached": count(rows, (kind == Kind.ICON) | (status == 304)),
        "robots": count(rows, kind == Kind.ROBOTS),
        "refused": count(failed, ~col("chained")),
        "guesses": count(failed, col("direct")),
        "probes": count(rows, col("probe") & (kind != Kind.POST) & ((referrer == 0) | (referrer == page))),
        "resubmits": count(posts, viewed & status.is_in([200, 401, 403, 429])),
        "blind_posts": count(posts, direct),
    }
    busy = views.select("episode", "time").filter((counts["views"] >= 10)[views["episode"]])
    paces = {
        name: count(busy, (col("episode") == col("episode").shift(n - 1)) & (time.diff(n - 1) <= within)) > 0
        for name, (n, within) in _PACES.items()
    }
    lowest, highest = np.full(len(starts), len(urls), np.uint32), np.zeros(len(starts), np.uint32)
    np.minimum.at(lowest, views["episode"].to_numpy(), views["page"].to_numpy())
    np.maximum.at(highest, views["episode"].to_numpy(), views["page"].to_numpy())
    tracked, source = (
        views.filter(has(Trait.COUNTED)),
        _pair(col("episode"), referrer) ^ col("outside").hash(),
    )
    return pl.DataFrame(
        {
            "visitor": rows["visitor"].gather(starts),
            "start": rows["time"].gather(starts),
            "end": rows["time"].gather(bounds[1:] - 1),
            "length": np.diff(bounds).astype(np.uint32),
            "lowest": lowest,
            "highest": highest,
            "stuck": (lowest < highest) & (count(tracked, source.is_first_distinct()) == 1),
            **counts,
            **paces,
            "views_500_per_day": count(views, (visitor == visitor.shift(499)) & (time.diff(499) <= DAY)) > 0,
        }
    )


def by_visitor(episodes: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """Episodes' totals for each visitor, with their `visits`, first `day` and a viewed `section`."""
    firsts = run_starts(episodes["visitor"])
    # Most visitors have one episode, so the few others are folded into the first.
    others = np.delete(np.arange(len(episodes)), firsts)
    owners = episodes["visitor"].to_numpy()[others]
    combine = {"start": np.minimum, "lowest": np.minimum, "highest": np.maximum, "end": np.maximum}

    def total(column: pl.Series) -> pl.Series:
        values = column.to_numpy()
        result = values[firsts]
        combine.get(column.name, np.add).at(result, owners, values[others])
        return pl.Series(column.name, result)

    columns = episodes.drop("visitor", "length").with_columns(visits=col("views").clip(0, 1))
    totals = pl.DataFrame(list(map(total, columns)))
    section = urls["section"].gather(totals["highest"])
    return totals.with_columns(day=(col("start") // DAY).cast(pl.Int32), section=section)


def _pair(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """Two 32-bit numbers as one."""
    return first.cast(pl.UInt64) * (1 << 32) + second
