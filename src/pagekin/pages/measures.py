"""How much of each page is links, code, sentences of its own, and text that other pages have too."""

import polars as pl

# These are judgements. In bytes outside links: chance does not repeat a PASSAGE, and no label is a SENTENCE.
PASSAGE = 30
SENTENCE = 60
MAX_HOLDERS = 30  # a passage on more pages is a stock phrase; the limit also bounds the pairs of holders
WHOLE = 0.7  # of a page's passages, for another page to hold it. Menus and notices differ between the two.
MIN_QUOTED_PAGES = 3  # text shared with fewer is a near copy's, not a list's


def measure(pages: pl.DataFrame, blocks: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A row for each page. The template counts only in `linked_from`.

    Args:
        pages: `title` and `headings`.
        blocks: In order, as `Parsed` has them, with their `page`.
        links: Each distinct `source` and target `page`, with `template` and the bytes `around` the link.

    Returns:
        Counts of pages: those it `links` to, those it is `linked_from`, those that have `cited` it in a
        sentence, and the smaller ones that it `holds` whole. `held` is their share of its passages.
        `teasers` counts its headings that are titles of pages it links to, and `lead` the bytes before them.
        Bytes: its `size`, and of that `linked` (link text), `quoted` (from pages that it links to),
        `listing`, `own_listing` and `sentences` (not quoted), and `prose`.
    """
    size, free, page = pl.col("size"), pl.col("size") - pl.col("linked"), pl.col("page")
    own_links = links.select("source", "page", "around").filter(~links["template"])
    outgoing = own_links.group_by(page="source").agg(links=pl.len())
    shared = _shared_passages(blocks.filter(free >= PASSAGE).select("page", "opening", size=free), outgoing)
    quoted = _quoted(shared, own_links)
    own, is_sentence = pl.col("is_quoted").is_null(), (free >= SENTENCE) & (free > 2 * pl.col("linked"))
    blocks = blocks.with_columns(pl.col("prose").is_not_null()).join(
        quoted, on=["page", "opening"], how="left", maintain_order="left"
    )
    parts = [
        outgoing,
        links["page"].value_counts(name="linked_from"),
        own_links.filter(pl.col("around") >= SENTENCE).group_by(page).agg(cited=pl.len()),
        _held(shared),
        _teasers(pages, blocks, own_links),
        blocks.select(
            "page",
            "size",
            "linked",
            quoted=free * ~own,
            listing=size * pl.col("listing"),
            own_listing=size * (own & pl.col("listing")),
            sentences=free * (own & is_sentence),
            prose=free * (pl.col("prose") & is_sentence),
        )
        .group_by(page)
        .sum(),
    ]
    measures = pl.select(page=pl.int_range(len(pages), dtype=pl.UInt32))
    for part in parts:
        measures = measures.join(part, on="page", how="left", maintain_order="left")
    return measures.drop("page").fill_null(0)


def _quoted(shared: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Each `page` and `opening` of a passage that it has from a page that it links to."""
    pair = ["page", "page_other"]
    # A post and its tag page link to each other. The one with more links is the one that quotes.
    quoted = shared.filter(pl.col("links") > pl.col("links_other"))
    quoted = quoted.join(links.select(page="source", page_other="page"), on=pair, how="semi")
    is_copy = pl.col("size").sum().over(pair) >= WHOLE * pl.col("total")  # as an untranslated edition is
    quoted = quoted.filter(~is_copy).filter(pl.col("page_other").n_unique().over("page") >= MIN_QUOTED_PAGES)
    return quoted.select("page", "opening", is_quoted=True).unique()


def _teasers(pages: pl.DataFrame, blocks: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The `teasers` and `lead` of each page that has any."""
    titles, links = pages["title"].hash(), links.drop_nulls("page")
    named = links.select(page="source", block=titles.gather(links["page"]))
    named = named.filter(pl.col("block") != titles.gather(named["page"]))
    headings = pages.select("headings").with_row_index("page").explode("headings")
    headings = headings.select("page", block=pl.col("headings").struct["text"].hash())
    teasers = headings.join(named, on=["page", "block"], how="semi")
    blocks = blocks.join(teasers, on="page", how="semi", maintain_order="left")
    blocks = blocks.with_columns(lead=pl.col("size").cum_sum().over("page") - pl.col("size"))
    blocks = blocks.filter(~pl.col("prose")).join(teasers, on=["page", "block"], how="semi")
    return blocks.group_by("page").agg(pl.col("lead").min(), teasers=pl.col("block").n_unique())


def _shared_passages(passages: pl.DataFrame, outgoing: pl.DataFrame) -> pl.DataFrame:
    """A row for each passage and pair of its holders, with each one's `links` and `total` of passages."""
    passages = passages.group_by("page", "opening").agg(pl.col("size").sum())
    passages = passages.with_columns(total=pl.col("size").sum().over("page"))
    passages = passages.filter(pl.len().over("opening").is_between(2, MAX_HOLDERS))
    passages = passages.join(outgoing, on="page", how="left").fill_null(0)
    larger, longer = (pl.col(name) > pl.col(f"{name}_other") for name in ("total", "links"))
    return (
        passages.lazy().join(passages.lazy(), on="opening", suffix="_other").filter(larger | longer).collect()
    )


def _held(shared: pl.DataFrame) -> pl.DataFrame:
    """How many pages of at most half its size each page `holds`, and their share of its passages (`held`)."""
    # Passages that open alike are the same one if they are about as long, too.
    sizes = ("size", "size_other")
    is_same = pl.min_horizontal(sizes) >= WHOLE * pl.max_horizontal(sizes)
    shared = shared.filter(is_same, pl.col("total") >= 2 * pl.col("total_other"))
    shared = shared.filter(
        pl.col("size_other").sum().over("page", "page_other") >= WHOLE * pl.col("total_other")
    )
    held = pl.col("size").filter(pl.col("opening").is_first_distinct()).sum() / pl.col("total").first()
    return shared.group_by("page").agg(holds=pl.col("page_other").n_unique(), held=held)
