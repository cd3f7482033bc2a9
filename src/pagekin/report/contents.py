"""What goes in the site report: the run's tables, cut to fit, with pages named by row number."""

from typing import TYPE_CHECKING, Any

import polars as pl

from pagekin.cluster.unplaced import REASONS
from pagekin.report import privacy, totals
from pagekin.report.packing import fitted, packed, size
from pagekin.settings import DEFAULTS

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

# Bytes of JSON. With scripts and styles, the file stays under the 25 MB that mail services commonly take.
ALL_ROOM = 24_000_000
# A judgement of each table's worth. What they leave goes to the lists to work through: advice, then links.
PAGES_ROOM = 11_000_000
ROOM = {
    "memberships": 1_000_000,
    "steps": 3_000_000,
    "related": 1_500_000,
    "links": 3_500_000,
    "redirects": 500_000,
    "changes": 500_000,
    "flows": 500_000,
    "crawlers": 20_000,
}
RELATED_SHOWN = 6  # as many as fill the card on a page's view
LINKS_WITH_ROOM = 1000  # the best links keep their pages, however little viewed: more than anyone will add
LEAST_MEMBERSHIP = 0.05  # the least that the default method reports
# The settings stay out: patterns given to --exclude often name private places.
SUMMARY_KEYS = (
    *("site", "hosts", "version", "period", "lines", "views", "sessions", "visitors", "dropped"),
    *("supplied_pages", "matched", "unchecked", "warnings", "dismissed", "previous", "previous_totals"),
)


def contents(run: "Run") -> dict[str, Any]:
    """The data that the report's scripts read."""
    every_page = totals.page_totals(run).with_columns(named=privacy.named(run.pages))
    pages = fitted(_page_rows(run, every_page), PAGES_ROOM)
    numbers = pages.select("url").with_row_index().drop_nulls()

    def numbered(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The rows whose pages are all in the report, with row numbers for their URLs."""
        return frame.with_columns(_number(pl.col(name), numbers) for name in columns).drop_nulls(columns)

    whole = _whole_tables(run)
    public = whole | _public_tables(whole, every_page)
    rows = public | {
        "memberships": numbered(public["memberships"], "url").sort("url", maintain_order=True),
        "related": numbered(public["related"], "url", "target").sort("url", maintain_order=True),
        "steps": numbered(public["steps"], "source", "target"),
        "links": numbered(public["links"], "source", "target"),
    }
    is_copy, original = pl.col("copy_of").is_not_null(), _number(pl.col("copy_of"), numbers)
    typical = pl.col("typical").list.eval(_number(pl.element(), numbers).drop_nulls())
    shown = {name: fitted(rows[name], room) for name, room in ROOM.items()} | {
        "pages": pages.with_columns(original, copy=is_copy),
        "clusters": totals.cluster_totals(run).with_columns(typical),
        "levels": run.levels,
        "sections": totals.sections(every_page),
    }
    spare = ALL_ROOM - sum(map(size, shown.values()))
    shown["advice"] = _advice_rows(public["advice"], spare)
    shown["links"] = fitted(rows["links"], size(shown["links"]) + spare - size(shown["advice"]))
    return {
        "summary": {key: run.summary.get(key) for key in SUMMARY_KEYS},
        "settings": [name for name, value in vars(run.settings).items() if value != getattr(DEFAULTS, name)],
        "sizes": {
            name: {"shown": len(shown[name]), "withheld": len(table) - len(public[name]), "all": len(table)}
            for name, table in whole.items()
        },
        "changed": public["changes"]
        .group_by("what", "change")
        .len("count")
        .sort("what", "change")
        .to_dicts(),
        "unplaced": totals.unplaced(run),
        "why_unplaced": REASONS,
        "robots": whole["crawlers"].select("hits", "failed").sum().row(0, named=True),
        "parameters": privacy.public_parameters(run.summary.get("params", {})),
        "from_search": run.pages["search_entrances"].sum(),
        "copies": run.pages["copy_of"].count(),
        "unnamed": {"pages": (~every_page["named"]).sum(), "why": privacy.WHY_UNNAMED},
        "tables": {name: packed(table) for name, table in shown.items()},
    }


def _whole_tables(run: "Run") -> dict[str, pl.DataFrame]:
    """The tables that may be cut, each with the rows to keep first."""
    is_shown = pl.int_range(pl.len()).over("url") < RELATED_SHOWN
    return {
        "pages": run.pages,
        "memberships": _other_memberships(run),
        "related": run.related.filter(is_shown).select("url", "target"),
        "steps": run.steps,
        "links": run.links,
        "advice": run.advice,
        "redirects": run.redirects,
        "changes": run.changes.sort(pl.col("what") == "page", maintain_order=True),
        "flows": totals.flows(run),
        "crawlers": totals.crawlers(run),
    }


def _public_tables(whole: dict[str, pl.DataFrame], pages: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The tables that name pages, without the rows that the report may not show."""
    names = pages.filter("named")["url"].implode()
    public = {
        "memberships": whole["memberships"].filter(pl.col("url").is_in(names)),
        "related": whole["related"].filter(pl.col("url").is_in(names), pl.col("target").is_in(names)),
        "steps": whole["steps"].filter(pl.col("source").is_in(names), pl.col("target").is_in(names)),
        "links": privacy.public_links(whole["links"], pages),
        "advice": privacy.public_advice(whole["advice"], pages),
        "redirects": privacy.public_redirects(whole["redirects"], pages),
        "changes": privacy.public_changes(whole["changes"], pages),
    }
    return {name: table.drop("private", strict=False) for name, table in public.items()}


def _page_rows(run: "Run", pages: pl.DataFrame) -> pl.DataFrame:
    """Pages in the order in which they earn room: those cited elsewhere, then by traffic."""
    cited = pl.concat(
        [run.clusters["typical"].explode(), *run.links.head(LINKS_WITH_ROOM).select("source", "target")]
    )
    # Without traffic, take the same share of every cluster.
    turn = pl.col("membership").rank("ordinal", descending=True).over("cluster") / pl.len().over("cluster")
    ranked = pages.sort(
        ~pl.col("url").is_in(cited.implode()),
        ~pl.col("named"),
        -pl.col("views").cast(pl.Int64),
        pl.col("copy_of").is_not_null(),
        turn.fill_null(1),
        maintain_order=True,
    )
    return ranked.select(
        pl.when("named").then("url"),
        # A page seen only in the log has its URL's words for a title, which say less than the URL.
        pl.when("named", "supplied").then("title"),
        *(
            "views",
            "visitors",
            "entrances",
            "search_entrances",
            "exits",
            "resumed",
            "clicks_in",
            "clicks_out",
        ),
        *("kind", "cluster", "membership", "unplaced", "coarse", "fine", "x", "y", "copy_of"),
    )


def _number(urls: pl.Expr, numbers: pl.DataFrame) -> pl.Expr:
    """Each URL's row in the report, or null where it is unnamed or left out."""
    return urls.replace_strict(numbers["url"], numbers["index"], default=None, return_dtype=pl.UInt32)


def _other_memberships(run: "Run") -> pl.DataFrame:
    """Each page's memberships besides the main one, which `pages` holds, strongest first."""
    others = run.memberships.join(run.pages, on=["url", "cluster"], how="anti")
    others = others.filter(pl.col("membership") >= LEAST_MEMBERSHIP)
    return others.sort("url", "membership", "cluster", descending=[False, True, False])


def _advice_rows(advice: pl.DataFrame, room: int) -> pl.DataFrame:
    """The findings that fit, in their order. Causes take turns, so that none is crowded out."""
    others = pl.col("urls").list.slice(1)  # the first is `url`
    is_source = (others.list.len() == 1) & (others.list.first() == pl.col("source"))
    cause_size = pl.len().over("cause")
    rows = advice.with_columns(
        pl.when(is_source).then(others.list.head(0)).otherwise(others),
        pl.when(cause_size > 1).then(pl.col("cause", "cause_text")),  # a lone row needs neither
        cause_size=cause_size,
    )
    if size(rows) <= room:
        return rows
    turns = rows.sort(pl.int_range(pl.len()).over(pl.coalesce("cause", "id")), maintain_order=True)
    return rows.filter(pl.col("id").is_in(fitted(turns, room)["id"].implode()))
