"""Which pages can be reached from the home page, and in how many clicks."""

from collections import deque

import polars as pl

from pagekin.linkcheck.inventory import Inventory
from pagekin.linkcheck.references import References
from pagekin.linkcheck.server import STUB_LETTERS, Server, State
from pagekin.pages.parse.outline import FRAME, LINK, SCRIPT
from pagekin.pages.sources.documents import HTML
from pagekin.urls.editions import unmarked
from pagekin.urls.resolve import page_urls, resolved


def page_graph(inventory: Inventory, references: References, server: Server) -> pl.DataFrame:
    """A row for each HTML page that the settings want. See `Audit.pages`."""
    documents, page, role = inventory.documents, pl.col("page"), pl.col("role")
    targets = references.targets.select("target", "page", "state", "is_external")
    links = references.links.filter(role.is_in([LINK, FRAME]))
    links = links.select("source", "target", "role", letters=pl.col("text").str.len_chars()).join(
        targets, on="target"
    )
    edges = links.filter(page != pl.col("source"))
    homes = _homes(inventory, server)
    depths, parents = _breadth_first(edges, homes, _scripted(inventory, server), len(documents))
    # A link to what is served from elsewhere on the site leads on too.
    onward = links.filter(page.ne_missing(pl.col("source")), ~pl.col("is_external"))

    def among(pages: pl.Series | list[int]) -> pl.Expr:
        return page.is_in(pl.Series(pages, dtype=pl.UInt32).unique().implode())

    canonicals = inventory.names(resolved(documents["canonical"], documents["base"]))["key"]
    is_stub = pl.col("redirect").is_not_null() & (pl.col("length") < STUB_LETTERS)
    is_copy = canonicals.is_in(documents["key"].implode()) & (canonicals != documents["key"])
    linked_letters = links.group_by(page="source").agg(linked=pl.col("letters").sum())
    pages = documents.with_columns(
        depth=depths,
        parent=documents["url"].gather(parents),
        is_home=among(homes),
        is_linked=among(edges.filter(role == LINK)["page"]),
        leads_on=among(onward["source"]),
        has_scripts=pl.col("roles").list.contains(SCRIPT),
        is_indexed=~pl.col("noindex") & ~is_stub & ~is_copy.fill_null(False) & ~inventory.closed(),
    ).join(linked_letters, on="page", how="left", maintain_order="left")
    pages = pages.filter(pl.col("media") == HTML, pl.col("length").is_not_null(), pl.col("key").is_not_null())
    return (
        pages.sort("key", pl.col("depth").is_null(), maintain_order=True)
        .unique("key", keep="first", maintain_order=True)
        .select(
            "key",
            "url",
            pl.col("title").fill_null("").str.replace_all(r"\s+", " "),
            "length",
            pl.col("linked").fill_null(0),
            "depth",
            "parent",
            pl.selectors.by_name("is_home", "is_linked", "leads_on", "has_scripts", "is_indexed"),
        )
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
    """Each page's depth and parent. A page that a script names counts as one click from the home page."""
    onward = dict(edges.group_by("source").agg(pl.col("page").unique().sort()).iter_rows())
    depths: list[int | None] = [None] * size
    parents: list[int | None] = [None] * size
    queue = deque[int]()
    for depth, starts in enumerate((homes, scripted if homes else [])):
        for page in starts:
            if depths[page] is None:
                depths[page] = depth
                queue.append(page)
    while queue:
        source = queue.popleft()
        for page in onward.get(source, ()):
            if depths[page] is None:
                depths[page], parents[page] = (depths[source] or 0) + 1, source
                queue.append(page)
    return pl.Series(depths, dtype=pl.UInt32), pl.Series(parents, dtype=pl.UInt32)
