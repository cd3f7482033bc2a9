"""What goes in the site report: the run's tables, cut to fit, with pages named by row number."""

from typing import TYPE_CHECKING, Any

import polars as pl

from pagekin.report import privacy, totals
from pagekin.site.model import PUBLIC_VISITORS

if TYPE_CHECKING:
    from pagekin.analysis.run import Run

# The room for each table, in bytes of JSON. Together they keep the file under 25 MB.
ROOM = {
    "pages": 11_000_000,
    "memberships": 1_000_000,
    "steps": 3_000_000,
    "related": 2_000_000,
    "links": 2_400_000,
    "advice": 1_000_000,
    "changes": 500_000,
    "flows": 500_000,
    "crawlers": 20_000,
}
RELATED_SHOWN = 6
LINKS_WITH_ROOM = 1000  # the best links, whose pages are kept however little they are viewed
URLS_SHOWN = 50  # of one finding
LEAST_MEMBERSHIP = 0.05  # below this, a page's share in another cluster is not worth a line
# The settings stay out: patterns given to --exclude often name private places.
SUMMARY_KEYS = (
    *("site", "hosts", "version", "period", "lines", "views", "sessions", "visitors", "dropped"),
    *("supplied_pages", "matched", "unchecked", "warnings", "previous"),
)


def contents(run: "Run") -> dict[str, Any]:
    """The data that the report's scripts read. Each table is a mapping of column names to lists."""
    every_page = run.pages.with_columns(named=privacy.named(run.pages))
    pages = _fitted(_page_rows(run, every_page), "pages")
    numbers = pages.select("url").with_row_index().drop_nulls()

    def numbered(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return frame.with_columns(_number(pl.col(name), numbers) for name in columns)

    memberships = run.memberships.filter(pl.col("membership") >= LEAST_MEMBERSHIP)
    related = run.related.filter(pl.int_range(pl.len()).over("url") < RELATED_SHOWN).select("url", "target")
    advice = privacy.public_advice(run.advice, every_page)
    changes = privacy.public_changes(run.changes, every_page)
    tables = {
        "memberships": _other_memberships(numbered(memberships, "url"), pages),
        "steps": _steps(numbered(run.steps, "source", "target")),
        "related": numbered(related, "url", "target").drop_nulls().sort("url", maintain_order=True),
        "links": numbered(run.links, "source", "target").drop_nulls(["source", "target"]),
        "advice": advice.with_columns(pl.col("urls").list.head(URLS_SHOWN), count=pl.col("urls").list.len()),
        "changes": changes.sort(pl.col("what") == "page", maintain_order=True),  # pages are cut first
        "flows": totals.flows(run),
        "crawlers": totals.crawlers(run),
    }
    shown = {name: _fitted(table, name) for name, table in tables.items()}
    whole = tables | {"pages": run.pages, "links": run.links}
    clusters = totals.cluster_totals(run, every_page)
    shown |= {
        "pages": pages.with_columns(
            _number(pl.col("copy_of"), numbers), copy=pl.col("copy_of").is_not_null()
        ),
        "clusters": clusters.with_columns(_numbers(clusters["typical"], numbers)),
        "levels": run.levels,
        "sections": totals.sections(every_page),
    }
    return {
        "summary": {key: run.summary.get(key) for key in SUMMARY_KEYS},
        "names": dict(run.summary["settings"].get("names", {})),
        "sizes": {name: {"shown": len(shown[name]), "all": len(table)} for name, table in whole.items()},
        "changed": changes.group_by("what", "change").len("count").sort("what", "change").to_dicts(),
        "unplaced": run.pages["cluster"].null_count(),
        "parameters": privacy.public_parameters(run.summary.get("params", {})),
        "from_search": run.pages["search_entrances"].sum(),
        "copies": run.pages["copy_of"].count(),
        "unnamed": {
            "pages": len(every_page.filter(~pl.col("named"))),
            "advice": len(run.advice) - len(advice),
            "visitors": PUBLIC_VISITORS,
        },
        "tables": {name: _columns(table) for name, table in shown.items()},
    }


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
        *("views", "visitors", "entrances", "search_entrances", "exits"),
        *("cluster", "membership", "coarse", "fine", "x", "y"),
        "copy_of",
    )


def _number(urls: pl.Expr, numbers: pl.DataFrame) -> pl.Expr:
    """Each URL's row in the report, or null where it is unnamed or left out."""
    return urls.replace_strict(numbers["url"], numbers["index"], default=None, return_dtype=pl.UInt32)


def _numbers(lists: pl.Series, numbers: pl.DataFrame) -> pl.Expr:
    return pl.col(lists.name).list.eval(_number(pl.element(), numbers).drop_nulls())


def _other_memberships(memberships: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """Each page's memberships besides the main one, which `pages` holds."""
    main = pages.select("cluster").with_row_index("url")
    others = memberships.drop_nulls().join(main, on=["url", "cluster"], how="anti")
    return others.sort("url", "membership", "cluster", descending=[False, True, False])


def _steps(steps: pl.DataFrame) -> pl.DataFrame:
    """The busiest steps first. Those to or from pages with no number are added up under null."""
    known = steps.filter(pl.col("source").is_not_null() | pl.col("target").is_not_null())
    pooled = known.group_by("source", "target").agg(pl.col("clicks").sum())
    return pooled.sort("clicks", "source", "target", descending=[True, False, False])


def _fitted(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """As many of the first rows as fit in the table's room."""
    table = _rounded(table.head(ROOM[name] // (2 * table.width)))
    keys = sum(len(column) + len('"":') for column in table.columns)
    sizes = table.select(pl.struct(pl.all()).struct.json_encode().str.len_bytes() - keys).to_series()
    return table.filter(sizes.cum_sum() <= ROOM[name])


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(
        pl.col(pl.Float32, pl.Float64).cast(pl.Float64).fill_nan(None).round_sig_figs(5)
    )


def _columns(table: pl.DataFrame) -> dict[str, list[Any]]:
    return _rounded(table).to_dict(as_series=False)
