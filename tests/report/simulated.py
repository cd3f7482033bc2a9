"""A finished run whose every figure is known."""

from dataclasses import replace
from types import SimpleNamespace

import polars as pl

from pagekin.advice.finding import REDIRECTS, Finding, advice_table
from pagekin.analysis.run import Run

SUBJECTS = ["tea", "sailing", "chess"]
NOTHING = pl.lit(None, pl.String)
_SUBJECT = pl.col("cluster").replace_strict(dict(enumerate(SUBJECTS)))


def simulated_run(count=30):
    """Page n is /SUBJECT/n, in cluster n % 3. On the map, each cluster is a block five pages wide."""
    pages = _pages(count)
    urls = pages["url"]
    sizes = {"views": pl.col("views").sum(), "pages": pl.len()}
    clusters = pages.group_by("cluster", maintain_order=True).agg(**sizes, typical=pl.col("url").head(3))
    fine = pages.group_by(cluster="fine").agg(**sizes).sort("cluster")
    orphans = [Finding(url, [url], "No page links to it.", 30 - 10 * n) for n, url in enumerate(urls[:3])]
    return Run(
        summary=_summary(pages),
        pages=pages,
        memberships=pl.concat(
            [
                pages.select("url", "cluster", "membership"),
                pages.select("url", (pl.col("cluster") + 1) % 3, membership=0.25),
            ]
        ),
        clusters=clusters.with_columns(
            label=_SUBJECT,
            keywords=pl.concat_list(_SUBJECT),
            entropy=0.2,
            sessions=60 - 20 * pl.col("cluster"),
            coarse=pl.col("cluster") // 2,
        ),
        levels=fine.with_columns(
            level=pl.lit("fine"),
            label=pl.format("part {}", "cluster"),
            keywords=pl.lit(["part"]),
            parent=pl.col("cluster") % 3,
        ),
        recommender=None,
        site=SimpleNamespace(views=pl.DataFrame(schema=dict.fromkeys(("session", "page", "source"), int))),
        sessions=pl.DataFrame(),
        session_memberships=pl.DataFrame(),
        steps=pl.concat(
            pl.DataFrame({"source": urls[:-gap], "target": urls[gap:], "clicks": 2 * gap}) for gap in (3, 1)
        ),
        links=pl.DataFrame({"source": urls[:-6], "target": urls[6:]}).with_columns(
            id=pl.format("missing_link-{}", pl.int_range(pl.len()).cast(pl.String).str.zfill(10)),
            fragment=NOTHING,
            score=100 / (pl.int_range(pl.len()) + 1),
            anchor=pl.lit("notes"),
            context=pl.lit("See my notes on that."),
            reason=pl.lit("It is mentioned."),
        ),
        advice=advice_table(("orphan", one) for one in orphans),
        redirects=pl.DataFrame(
            [("/tee/3", urls[3], 4, 2, "one letter differs", False)], REDIRECTS, orient="row"
        ),
        related=pl.DataFrame({"url": urls[:-3], "target": urls[3:], "title": "", "score": 0.5}),
        crawlers=pl.DataFrame(
            {"bot": "Googlebot", "section": "/tea/", "status": [200, 404], "hits": [15, 5]}
        ),
        changes=pl.from_dicts(
            [
                {"what": "page", "change": "new", "item": urls[1], "detail": ""},
                {"what": "cluster", "change": "gone", "item": "14", "detail": "Knitting"},
                {"what": "advice", "change": "fixed", "item": "d", "detail": "", "private": False}
                | {"kind": "broken_link", "url": "/old", "source": urls[2], "reason": "Not found."},
            ]
        ),
    )


def with_dead_links(run, count):
    """The run with links to /gone/N too, from its pages in turn. They have one cause."""
    urls = run.pages["url"].to_list()
    links = (
        Finding(
            str(n),
            [f"/gone/{n}"],
            "It does not exist.",
            0,
            "links lead into /gone/",
            source=urls[n % len(urls)],
            text=f"words {n}",
            fix=urls[-1],
        )
        for n in range(count)
    )
    return replace(run, advice=pl.concat([advice_table(("broken_link", one) for one in links), run.advice]))


def with_page(run, old, url, **values):
    """The run with the page at `old` moved to `url` in every table, and given `values`."""

    def moved(frame):
        lists = pl.col(pl.List(pl.String)).list.eval(pl.element().replace(old, url))
        return frame.with_columns(pl.col(pl.String).replace(old, url), lists)

    run = replace(
        run, **{name: moved(one) for name, one in vars(run).items() if isinstance(one, pl.DataFrame)}
    )
    edits = (
        pl.when(url=url).then(pl.lit(value)).otherwise(name).alias(name) for name, value in values.items()
    )
    return replace(run, pages=run.pages.with_columns(edits))


def _pages(count):
    n = pl.int_range(pl.len())
    return pl.DataFrame({"cluster": [n % 3 for n in range(count)]}).with_columns(
        url=pl.format("/{}/{}", _SUBJECT, n),
        title=pl.format("Notes on {} number {}", _SUBJECT, n),
        section=pl.format("/{}/", _SUBJECT),
        kind=pl.when(n < 3).then(pl.lit("list")).otherwise(pl.lit("article")),
        x=7.0 * (n % 3) + n // 3 % 5,
        y=1.0 * (n // 15),
        coarse=n % 3 // 2,
        fine=n % 6,
        membership=0.75,
        unplaced=NOTHING,
        copy_of=NOTHING,
        views=10 + n,
        visitors=8,
        entrances=4,
        search_entrances=3,
        exits=2,
        **dict.fromkeys(("supplied", "offered", "named"), True),
    )


def _summary(pages):
    views = pages["views"].sum()
    earlier = [{"cluster": cluster, "views": views} for cluster, views in enumerate([50, 30, 10])]
    return {
        "site": "www.example.org",
        "hosts": ["example.org"],
        "version": "0",
        "settings": {},
        "period": {"start": "2026-06-01T00:00:00Z", "end": "2026-06-28T00:00:00Z"},
        "previous": {"start": "2026-05-01T00:00:00Z", "end": "2026-05-28T00:00:00Z"},
        "previous_totals": {"views": 100, "clusters": earlier},
        "lines": views + 70,
        "views": views,
        "dropped": {"asset": 50, "bot": 20},
        "sessions": 120,
        "visitors": 100,
        "params": {"utm_source": 40},
        "supplied_pages": len(pages),
        "matched": 1.0,
        "unchecked": {},
        "dismissed": {},
        "warnings": ["These visits are simulated."],
    }
