"""Hide a tenth of a saved run's links, with the clicks on them, and see how many are suggested again."""

import argparse
import re
from dataclasses import replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from pagekin import Run
from pagekin.advice.missing_links.candidates import find_candidates
from pagekin.advice.missing_links.link_model import views_without
from pagekin.advice.missing_links.suggest import PER_PAGE, missing_links
from pagekin.cluster.pipeline import cluster_site
from pagekin.content.vectors import Content, read_content
from pagekin.pages.parse.marks import CODE_END, CODE_START, LINK_END, LINK_START
from pagekin.site.model import Site

PAIR = ["source", "target"]
LINK = re.compile(f"{LINK_START}(.*?){LINK_END}")


def unlisted(line: str, anchors: set[str], gone: list[str]) -> str:
    """A link in a list of links takes its words with it. One in a sentence leaves them."""
    items = line.removeprefix("See ").removesuffix(".").split(", ")
    is_list = 2 * sum(item in anchors for item in items) > len(items)
    return ", ".join(item for item in items if item not in gone) if is_list else line


def unlinked(line: str, gone: list[str]) -> str:
    """The same for a line of prose, in which links are marked."""
    is_list = len(re.sub(r"\W", "", LINK.sub("", line).removeprefix("See "))) == 0

    def without(link: re.Match[str]) -> str:
        return link[0] if link[1].strip(CODE_START + CODE_END) not in gone else "" if is_list else link[1]

    return LINK.sub(without, line)


def hide(site: Site, tenth: int) -> tuple[Site, pl.DataFrame]:
    """The site without those links, and the links with their `clicks`."""
    links = site.work_links
    drawn = pl.Series(np.random.default_rng(1).integers(10, size=len(links)) == tenth) & ~links["template"]
    views, clicks = views_without(site, links.filter(drawn))
    clicks = clicks.group_by("source", target="page").len("clicks")
    hidden = links.filter(drawn).join(clicks, on=PAIR, how="left").fill_null(0)
    anchors = (
        links.with_columns(drawn=drawn)
        .group_by(work="source")
        .agg("anchor", hidden=pl.col("anchor").filter(pl.col("drawn")))
    )
    pages = site.pages.join(anchors, on="work", how="left", maintain_order="left")
    texts = [
        "\n".join(unlisted(line, set(words or ()), gone or ()) for line in text.split("\n"))
        for text, words, gone in pages.select("text", "anchor", "hidden").iter_rows()
    ]
    prose = [
        "\n".join(unlinked(line, gone or []) for line in text.split("\n"))
        for text, gone in pages.select("prose", "hidden").iter_rows()
    ]
    rest = replace(site, pages=site.pages.with_columns(text=pl.Series(texts), prose=pl.Series(prose)))
    vars(rest).update(work_links=links.filter(~drawn), work_views=views)
    return rest, hidden


def by_text(site: Site, content: Content) -> pl.DataFrame:
    """The baseline: each page's nearest pages by text that it does not link to."""
    near = content.neighbours.tocoo()
    pairs = pl.DataFrame({"source": near.row, "target": near.col, "cosine": near.data})
    pairs = pairs.with_columns(pl.col(PAIR).cast(pl.UInt32)).join(site.work_links, on=PAIR, how="anti")
    ranked = pairs.sort("cosine", *PAIR, descending=True)
    return ranked.filter(pl.int_range(pl.len()).over("source") < PER_PAGE)


def figures(suggested: pl.DataFrame, hidden: pl.DataFrame) -> str:
    won = suggested.join(hidden, on=PAIR, how="left", maintain_order="left")["clicks"]
    text = f"links {won.count() / len(hidden):.2f}, right in first 100 {won.head(100).count()}"
    if total := hidden["clicks"].sum():
        text += f", clicks {won.sum() / total:.2f}, by first 1,000 {won.head(1000).sum() / total:.2f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--tenth", type=int, default=0, choices=range(10))
    args = parser.parse_args()
    site, hidden = hide(Run.load(args.run).site, args.tenth)
    with threadpool_limits(1, "blas"):
        content = read_content(site)
        links = missing_links(site, content, cluster_site(site, content), find_candidates(site))
    ours = links.select(pl.col(PAIR).replace_strict(site.pages["url"], site.pages["work"]))
    print(f"pagekin: {figures(ours, hidden)}; nearest by text: {figures(by_text(site, content), hidden)}")


if __name__ == "__main__":
    main()
