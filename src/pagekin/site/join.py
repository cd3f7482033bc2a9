"""Supplied pages and logged visits, joined into one `Site`."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from pagekin._utils.parallel import together
from pagekin.linkcheck.audit import audit_pages
from pagekin.logs import Traffic
from pagekin.pages import Pages, kinds, looks_generated
from pagekin.pages.parse.marks import HEADINGS
from pagekin.pages.parse.topics_tag import TOPICS
from pagekin.settings import Settings
from pagekin.site.coverage import summarize
from pagekin.site.gone import not_found, with_gone
from pagekin.site.model import Site
from pagekin.site.public import with_access, withheld_warnings
from pagekin.site.sections import sections_of
from pagekin.text import url_words
from pagekin.urls.editions import find_editions
from pagekin.urls.identity import UrlRules, written

Renaming = Callable[[pl.Expr], pl.Expr]

_HOST = "^[^/]*"
_NUMBER, _TEXT = pl.UInt32, pl.String
_PAGES: dict[str, Any] = dict.fromkeys(
    ("key", "url", "title", "text", "prose", "lang", "kind", "series"), _TEXT
) | {
    "headings": HEADINGS,
    "breadcrumbs": pl.List(_TEXT),
    "topics": TOPICS,
    "noindex": pl.Boolean,
    "unlisted": pl.Boolean,
    "generated": pl.Boolean,
    "alternates": pl.List(_TEXT),
}
_LINKS = {
    "source": _NUMBER,
    "key": _TEXT,
    "fragment": _TEXT,
    "anchor": _TEXT,
    "position": _NUMBER,
    "template": pl.Boolean,
}
_ALIASES = {"key": _TEXT, "target": _TEXT}
_LOGGED = {"key": _TEXT, "url": _TEXT}
_NETWORKS = {"networks": _NUMBER, "clicked_networks": _NUMBER}
_VIEWS: dict[str, Any] = dict.fromkeys(("session", "visitor", "page", "source"), _NUMBER) | {
    "time": pl.Datetime(time_zone="UTC"),
    "search": pl.Boolean,
}
_BROKEN = _LOGGED | {
    "status": pl.UInt16,
    "source": _NUMBER,
    "referrer": _TEXT,
    "next": _NUMBER,
    "next_visitors": _NUMBER,
    "hits": _NUMBER,
    "visitors": _NUMBER,
    "last": pl.Datetime(time_zone="UTC"),
}
_CRAWLERS = {"bot": _TEXT, "section": _TEXT, "status": pl.UInt16, "hits": _NUMBER}


def join(pages: Pages | None, traffic: Traffic | None, settings: Settings) -> Site:
    """Give every page one number, and restate links and visits in those numbers."""
    supplied, links, aliases = _parts(pages, frame=_PAGES, links=_LINKS, aliases=_ALIASES)
    logged, views, broken, redirects, crawlers = _parts(
        traffic,
        urls=_LOGGED | _NETWORKS,
        views=_VIEWS,
        broken=_BROKEN,
        redirects=_ALIASES,
        crawlers=_CRAWLERS,
    )
    rules = traffic.rules if traffic else UrlRules.of(settings, pages.params if pages else ())

    # Menus repeat a few targets millions of times, so each distinct one is looked up once.
    linked = links["key"].unique()
    targets = linked.cast(_TEXT).to_frame()
    if rules.mobile:
        supplied, targets = (
            frame.with_columns(key=pl.Series(map(rules.desktop, frame["key"]), dtype=_TEXT))
            for frame in (supplied, targets)
        )
    ours, theirs = _one_naming(supplied["key"], logged["key"])
    supplied = supplied.with_columns(ours(pl.col("key")), pl.col("alternates").list.eval(ours(pl.element())))
    targets, aliases = targets.select(ours(pl.all())), aliases.select(ours(pl.all()))
    logged = logged.with_columns(theirs(pl.col("key")).replace(aliases["key"], aliases["target"]))
    broken = broken.with_columns(theirs(pl.col("key")))
    aliases = pl.concat([aliases, redirects.select(theirs(pl.all()))])

    frame = _every_page(supplied, logged, settings.kinds)
    if pages:
        frame = frame.with_columns(noindex=pl.col("noindex") | pages.closed(frame["url"]))
    numbers = frame.select("key").with_row_index("page")
    aliases = aliases.join(numbers, on="key", how="anti", maintain_order="left").unique("key", keep="first")
    aliases = aliases.join(numbers, left_on="target", right_on="key").select("key", "page").sort("key")
    names = pl.concat([numbers.select("key", "page"), aliases])

    def number(keys: pl.Series) -> pl.Series:
        return keys.to_frame("key").join(names, on="key", how="left", maintain_order="left")["page"]

    of_logged = number(logged["key"])
    views = views.with_columns(of_logged.gather(views[name]).alias(name) for name in ("page", "source"))
    views = views.with_columns(source=pl.when(pl.col("source") != pl.col("page")).then("source"))
    links = links.join(
        pl.DataFrame({"key": linked, "target": number(targets["key"])}), on="key", maintain_order="left"
    )
    links = links.with_columns(
        pl.col("fragment", "anchor").cast(_TEXT), source=number(supplied["key"]).gather(links["source"])
    ).drop("key")
    broken = broken.with_columns(of_logged.gather(broken[name]).alias(name) for name in ("source", "next"))
    links = links.filter(pl.col("source") != pl.col("target")).sort("source", "template", "position")

    hosts, asset_folders = (traffic.hosts, traffic.asset_folders) if traffic else ([], [])
    audit, frame = together(
        lambda: audit_pages(pages, settings, hosts, broken["url"], asset_folders) if pages else None,
        lambda: _with_works(with_access(_with_traffic(frame, views), links, settings.public)),
    )
    frame, broken = _written(rules, frame, broken)
    summary = summarize(frame, pages, traffic, settings)
    site = Site(
        pages=frame.with_columns(gone=False).drop("clicked_visitors", "onward_visitors", *_NETWORKS),
        links=links.unique(["source", "target"], keep="first", maintain_order=True),
        views=views.select("session", "visitor", "time", "page", "source"),
        broken=broken.drop("key", "last"),
        aliases=aliases,
        crawlers=crawlers,
        rules=rules,
        summary=summary,
        audit=audit,
    )
    site = with_gone(site, not_found(site, broken))
    summary["warnings"] += [*withheld_warnings(site.pages), *(audit.warnings if audit else ())]
    return site


def _parts(source: Pages | Traffic | None, **schemas: Any) -> list[pl.DataFrame]:
    """The named frames of an input, or empty ones where it was not given."""
    return [
        getattr(source, name).select(list(schema)) if source else pl.DataFrame(schema=schema)
        for name, schema in schemas.items()
    ]


def _one_naming(supplied: pl.Series, logged: pl.Series) -> tuple[Renaming, Renaming]:
    """Functions that restate the pages' keys, and the log's, so that the same page has the same key.

    A folder names no host, nor does a combined log, and a log may call the site by an inner name.
    """
    sides = [
        keys.to_frame("key").select(
            host=pl.col("key").str.extract(_HOST, 0), path=pl.col("key").str.replace(_HOST, "")
        )
        for keys in (supplied, logged)
    ]
    if all(side.filter(pl.col("host") != "")["host"].n_unique() <= 1 for side in sides):
        return (lambda key: key.str.replace(_HOST, ""),) * 2
    both = pl.concat(sides)
    named = both.filter(pl.col("host") != "")

    def with_likeliest_host(side: pl.DataFrame) -> Renaming:
        paths = side.filter(pl.col("host") == "")["path"].implode()
        votes = named.group_by("host").agg(pl.len(), shared=pl.col("path").is_in(paths).sum())
        host = votes.sort("shared", "len", "host", descending=[True, True, False])["host"][0]
        return lambda key: key.str.replace("^/", f"{host}/")

    return with_likeliest_host(sides[0]), with_likeliest_host(sides[1])


def _every_page(supplied: pl.DataFrame, logged: pl.DataFrame, overrules: Mapping[str, str]) -> pl.DataFrame:
    """A row per key. A URL is spelled as visitors asked for it, since that spelling is known to work."""
    networks = logged.group_by("key").agg(pl.col(*_NETWORKS).max())
    logged = logged.select("key", "url").sort("key", "url").unique("key", keep="first", maintain_order=True)
    supplied = (
        supplied.sort(pl.col("url").str.len_bytes(), "url")
        .unique("key", keep="first")
        .with_columns(supplied=True)
    )
    rest = logged.join(supplied, on="key", how="anti")
    kind = pl.when(looks_generated(rest["key"])).then(pl.lit(kinds.LIST)).otherwise(pl.lit(kinds.ARTICLE))
    rest = kinds.overruled(rest.with_columns(kind=kind, series=pl.lit("")), overrules)
    same = pl.col("url").str.strip_suffix("index.html").str.strip_suffix(".html").str.strip_chars_end("/")
    asked = supplied.select("key", same=same).join(logged.with_columns(same=same), on=["key", "same"])
    frame = pl.concat([supplied.update(asked.select("key", "url"), on="key"), rest], how="diagonal_relaxed")
    return (
        frame.join(networks, on="key", how="left")
        .sort("key")
        .with_columns(
            pl.col(*_NETWORKS).fill_null(0),
            pl.col("title", "text", "prose").fill_null(""),
            pl.col("topics", "alternates", "headings", "breadcrumbs").fill_null([]),
            pl.col("supplied", "noindex", "unlisted").fill_null(False),
        )
    )


def _with_traffic(frame: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
    session = pl.col("session")
    marked = views.lazy().with_columns(
        first=session.ne_missing(session.shift()), last=session.ne_missing(session.shift(-1))
    )
    counts = (
        marked.group_by("page")
        .agg(
            views=pl.len(),
            visitors=pl.col("visitor").n_unique(),
            clicked_visitors=pl.col("visitor").filter(pl.col("source").is_not_null()).n_unique(),
            entrances=pl.col("first").sum(),
            search_entrances=(pl.col("first") & pl.col("search")).sum(),
            exits=pl.col("last").sum(),
        )
        .collect()
    )
    onward = views.group_by(page="source").agg(onward_visitors=pl.col("visitor").n_unique())
    counts = counts.join(onward, on="page", how="left")
    frame = frame.with_row_index("page").join(counts, on="page", how="left", maintain_order="left")
    return frame.with_columns(pl.col(counts.columns).fill_null(0)).drop("page")


def _with_works(frame: pl.DataFrame) -> pl.DataFrame:
    editions = find_editions(frame)
    in_url = url_words(pl.col("url"))
    frame = frame.with_columns(
        title=pl.when(pl.col("title") != "")
        .then("title")
        .when(in_url != "")
        .then(in_url)
        .otherwise(pl.lit("Home")),
        work=editions["original"].rank("dense") - 1,
        original=editions["original"] == pl.int_range(pl.len()),
        edition=editions["edition"],
    )
    return frame.with_columns(section=sections_of(frame)).drop("alternates", "unlisted")


def _written(rules: UrlRules, *frames: pl.DataFrame) -> list[pl.DataFrame]:
    """Each frame with `url` as outputs give it, which depends on the hosts of the pages."""
    hosts = frames[0].select("key", "url").unique(pl.col("key").str.extract(_HOST, 0))
    joined = (pl.concat([frame.select("key", "url"), hosts]) for frame in frames)
    return [
        frame.with_columns(url=written(both["key"], both["url"], rules.www).head(len(frame)))
        for frame, both in zip(frames, joined, strict=True)
    ]
