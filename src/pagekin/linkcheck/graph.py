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
    source, page, length = pl.col("source"), pl.col("page"), pl.col("length")
    links = references.links.select(
        source,
        "role",
        *targets.select("page", "is_external")[references.links["target"]],
        letters=pl.col("text").cat.len_bytes(),
    ).filter(pl.col("role").is_in([LINK, FRAME]))
    edges = links.filter(page != source)
    homes, scripted = _homes(inventory, server), _scripted(inventory, server)
    depths, parents = _breadth_first(edges, homes, scripted, len(documents))
    cited = edges.group_by(page).agg(source.n_unique())
    menu = cited.filter(source >= MENU_SHARE * documents["length"].count())["page"]
    is_menu = page.is_in(menu.implode()).fill_null(False)
    in_menus = links.filter(is_menu).group_by(source).agg(page.n_unique())
    is_onward = ~is_menu & page.is_in(depths.is_not_null().arg_true().implode())

    def among(pages: pl.Series | list[int]) -> pl.Expr:
        return page.is_in(pl.Series(pages, dtype=pl.UInt32).unique().implode())

    canonicals = inventory.names(resolved(documents["canonical"], documents["base"]))["key"]
    is_copy = canonicals.is_in(documents["key"].implode()) & (canonicals != documents["key"])
    is_stub = pl.col("redirect").is_not_null() & (length < STUB_LETTERS)
    pages = documents.select(
        *("page", "key", "url", "digest", length, pl.col("title").fill_null("").str.replace_all(r"\s+", " ")),
        depth=depths,
        parent=documents["url"].gather(parents),
        is_home=among(homes),
        is_linked=among(edges["page"].filter(edges["role"] == LINK)),
        is_indexed=~is_stub & ~is_copy.fill_null(False) & ~inventory.closed(),
        is_scripted=among(scripted),
        has_scripts=pl.col("roles").list.contains(SCRIPT),
        has_menu=among(in_menus.filter(page > 1)["source"]),
        # A link to what is served from elsewhere on the site leads on too.
        leads_on=among(links.filter(page.ne_missing(source), ~pl.col("is_external"))["source"]),
        refers_on=among(links.filter(pl.col("is_external") | is_onward)["source"]),
    )
    letters = pl.col("letters")
    linked = links.group_by(page=source).agg(
        linked=(letters * ~is_menu).sum(), menu=(letters * is_menu).sum()
    )
    pages = pages.join(linked, on="page", how="left").with_columns(pl.col("linked", "menu").fill_null(0))
    pages = pages.drop_nulls(["key", "length"]).sort("key", pl.col("depth").is_null(), "page")
    return pages.unique("key", keep="first", maintain_order=True).drop("page")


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
