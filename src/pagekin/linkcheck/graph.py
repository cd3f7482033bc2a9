"""Which pages can be reached from the home page, and in how many clicks."""

from collections import deque

import numpy as np
import polars as pl

from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.references import References
from pagekin.linkcheck.server import STUB_LETTERS, Server, State
from pagekin.pages.parse.outline import FRAME, LINK, SCRIPT
from pagekin.urls.editions import unmarked
from pagekin.urls.resolve import page_urls, resolved

MENU_SHARE = 0.5  # a judgement: a page to which this share of all pages link is in the site's menu


def page_graph(inventory: Inventory, references: References, server: Server) -> pl.DataFrame:
    """A row for each HTML page that the settings want. See `Audit.pages`."""
    documents, targets = inventory.documents, references.targets
    page, length = pl.col("page"), pl.col("length")
    edges = [_edges(_followed(part, targets)) for part in references.parts]
    homes, scripted = _homes(inventory, server), _scripted(inventory, server)
    depths, parents = _breadth_first(pl.concat(edges), homes, scripted, len(documents))
    cited = np.sum([np.bincount(some["page"], minlength=len(documents)) for some in edges], axis=0)
    in_menu = pl.Series(cited >= MENU_SHARE * documents["length"].count())
    outgoing = pl.concat(
        _outgoing(_followed(part, targets), in_menu, depths.is_not_null()) for part in references.parts
    )
    linked = pl.concat(some["page"].filter(some["is_link"]).unique() for some in edges)

    def among(pages: pl.Series | list[int]) -> pl.Expr:
        return page.is_in(pl.Series(pages, dtype=pl.UInt32).unique().implode())

    canonicals = inventory.names(resolved(documents["canonical"], documents["base"]))["key"]
    is_copy = canonicals.is_in(documents["key"].implode()) & (canonicals != documents["key"])
    is_stub = pl.col("redirect").is_not_null() & (length < STUB_LETTERS)
    pages = documents.select(
        *("page", "key", "url", "digest", "listing", length),
        pl.col("title").fill_null("").str.replace_all(r"\s+", " "),
        depth=depths,
        parent=documents["url"].gather(parents),
        is_home=among(homes),
        is_linked=among(linked),
        is_indexed=~is_stub & ~is_copy.fill_null(False) & ~inventory.closed(),
        is_scripted=among(scripted),
        has_scripts=pl.col("roles").list.contains(SCRIPT),
    )
    pages = pages.join(outgoing, on="page", how="left").with_columns(
        pl.col("linked", "menu").fill_null(0), pl.col("has_menu", "leads_on", "refers_on").fill_null(False)
    )
    pages = pages.drop_nulls(["key", "length"]).sort("key", pl.col("depth").is_null(), "page")
    return pages.unique("key", keep="first", maintain_order=True).drop("page")


def _followed(references: pl.DataFrame, targets: pl.DataFrame) -> pl.DataFrame:
    """The references that take a visitor somewhere, with their target's `page` and their words' `letters`."""
    links = references.filter(pl.col("role").is_in([LINK, FRAME]))
    leads_to = targets.select("page", "is_external")[links["target"]]
    return links.select("source", "role", *leads_to, letters=pl.col("text").cat.len_chars())


def _edges(links: pl.DataFrame) -> pl.DataFrame:
    """Each distinct `source` and other `page`, by source, and whether a link joins them, not just a frame."""
    pair = pl.col("source").cast(pl.UInt64) * (1 << 32) + pl.col("page")
    links = links.select("source", "page", is_link=pl.col("role") == LINK).filter(
        pl.col("page") != pl.col("source")
    )
    return links.sort("source", ~pl.col("is_link")).filter(pair.is_first_distinct())


def _outgoing(links: pl.DataFrame, in_menu: pl.Series, is_reached: pl.Series) -> pl.DataFrame:
    """What each `page`'s own links say of it, as `Audit.pages` has that."""
    page, letters, is_menu, is_external = map(pl.col, ("page", "letters", "is_menu", "is_external"))
    links = links.with_columns(is_menu=in_menu.gather(links["page"]).fill_null(False))
    links = links.select(
        "source",
        in_menu=pl.when(is_menu).then(page),
        # A link to what is served from elsewhere on the site leads on too.
        leads_on=page.ne_missing(pl.col("source")) & ~is_external,
        refers_on=is_external | (~is_menu & is_reached.gather(links["page"]).fill_null(False)),
        linked=letters * ~is_menu,
        menu=letters * is_menu,
    )
    return links.group_by(page="source").agg(
        pl.col("leads_on", "refers_on").any(),
        pl.col("linked", "menu").sum(),
        has_menu=pl.col("in_menu").min() != pl.col("in_menu").max(),
    )


def _homes(inventory: Inventory, server: Server) -> list[int]:
    """The front page of the site, of each host, and of each edition, whose switcher is often a script."""
    documents = inventory.documents
    folder = pl.col("address").str.extract(r"^(.*/)(?:index\.\w+)?$")
    folders = documents.select(folder).to_series().drop_nulls()
    path = unmarked(pl.first().str.replace("^[^/]*//[^/]*", ""))
    root = pl.select(unmarked(pl.lit(inventory.prefix))).item()
    fronts = [*folders.to_frame().filter(path == root).to_series(), *filter(None, [inventory.notes.crawled])]
    if (
        not fronts
        and len(folders)
        and documents["address"].str.starts_with(top := min(folders, key=len)).all()
    ):
        fronts = [top]  # an archive of one part of a site
    return sorted({page for url in fronts if (page := server.answer(url).page) is not None})


def _scripted(inventory: Inventory, server: Server) -> list[int]:
    """The pages that scripts name, relative to the script or to the site's root."""
    named = [(script, href) for script, hrefs in inventory.notes.scripted.items() for href in hrefs]
    scripts, hrefs = pl.DataFrame(named, {"script": pl.String, "href": pl.String}, orient="row")
    bases = (page_urls(scripts, inventory.prefix), pl.repeat(inventory.prefix, len(hrefs), eager=True))
    urls = pl.concat(resolved(hrefs, base) for base in bases).drop_nulls().unique()
    return sorted(
        {
            answer.page
            for url in urls
            if (answer := server.answer(url)).page is not None and answer.state == State.ALIVE
        }
    )


def _breadth_first(
    edges: pl.DataFrame, homes: list[int], scripted: list[int], size: int
) -> tuple[pl.Series, pl.Series]:
    """Each page's depth and parent, or null. A page that a script names is one click from home."""
    starts = np.searchsorted(edges["source"].to_numpy(), np.arange(size + 1))
    onward = edges["page"].to_numpy()
    depths, parents = np.full(size, -1), np.full(size, -1)
    depths[scripted if homes else []] = 1
    depths[homes] = 0
    queue = deque([*homes, *np.flatnonzero(depths == 1)])
    while queue:
        source = queue.popleft()
        pages = onward[starts[source] : starts[source + 1]]
        if len(new := pages[depths[pages] < 0]):
            depths[new], parents[new] = depths[source] + 1, source
            queue.extend(np.unique(new))
    return pl.Series(depths).cast(pl.UInt32, strict=False), pl.Series(parents).cast(pl.UInt32, strict=False)
