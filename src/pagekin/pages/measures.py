"""How much of each page is links, code, sentences of its own, and text that other pages have too."""

import polars as pl

# Judgements, in bytes outside links. Chance does not repeat a PASSAGE, and a label is not a SENTENCE long.
PASSAGE = 30
SENTENCE = 60
MAX_HOLDERS = 30  # a passage on more pages is a stock phrase; the limit also bounds the pairs of holders
WHOLE = 0.7  # of a page's passages, for another page to hold it. Menus and notices differ between the two.
MIN_QUOTED_PAGES = 3  # text shared with fewer is a near copy's, not a list's


def measure(titles: pl.Series, blocks: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A row for each page. The template counts only in `linked_from`.

    Args:
        titles: The pages' titles.
        blocks: In order, as `Parsed` has them, with their `page`.
        links: Each distinct `source` and target `page`, with `template` and the bytes `around` the link.

    Returns:
        Counts of pages: those it `links` to, those it is `linked_from`, those that have `cited` it in a
        sentence, and the smaller ones that it `holds` whole. `held` is their share of its passages.
        Counts of blocks: `labels` (headings and the like), and of those `teasers`, which are the titles of
        pages that it links to. `lead` is the bytes before the first teaser.
        Bytes: its `size`, and of that `linked` (link text), `quoted` (from pages that it links to),
        `listing`, `own_listing` and `sentences` (not quoted), and `prose`.
    """
    size, free, page = pl.col("size"), pl.col("size") - pl.col("linked"), pl.col("page")
    own_links = links.select("source", "page", "around").filter(~links["template"])
    outgoing = own_links.group_by(page="source").agg(links=pl.len())
    shared = _shared_passages(
        blocks.filter(free >= PASSAGE).select("page", "opening", "block", size=free), outgoing
    )
    quoted = shared.filter(pl.col("links") > pl.col("links_other"))
    quoted = quoted.join(
        own_links.select(page="source", page_other="page"), on=["page", "page_other"], how="semi"
    )
    quoted = quoted.filter(
        size.sum().over("page", "page_other") < WHOLE * pl.col("total")
    )  # not its translation
    quoted = quoted.filter(pl.col("page_other").n_unique().over("page") >= MIN_QUOTED_PAGES)
    quoted = quoted.select("page", "opening", is_quoted=True).unique()
    own, is_sentence = pl.col("is_quoted").is_null(), (free >= SENTENCE) & (free > 2 * pl.col("linked"))
    blocks = blocks.with_columns(pl.col("prose").is_not_null()).join(
        quoted, on=["page", "opening"], how="left", maintain_order="left"
    )
    parts = [
        outgoing,
        links["page"].value_counts(name="linked_from"),
        own_links.filter(pl.col("around") >= SENTENCE).group_by(page).agg(cited=pl.len()),
        _held(shared),
        _teasers(titles, blocks, own_links),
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
    measures = pl.select(page=pl.int_range(len(titles), dtype=pl.UInt32))
    for part in parts:
        measures = measures.join(part, on="page", how="left", maintain_order="left")
    return measures.drop("page").fill_null(0)


def _teasers(titles: pl.Series, blocks: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    hashes = titles.hash()
    links = links.drop_nulls("page")
    named = links.select(page="source", block=hashes.gather(links["page"]), is_teaser=True)
    named = named.filter(pl.col("block") != hashes.gather(named["page"])).unique()
    labels = blocks.with_columns(lead=pl.col("size").cum_sum().over("page") - pl.col("size"))
    labels = labels.filter(~pl.col("prose"), ~pl.col("listing")).join(named, on=["page", "block"], how="left")
    return labels.group_by("page").agg(
        pl.col("lead").filter("is_teaser").min(), labels=pl.len(), teasers=pl.col("is_teaser").sum()
    )


def _shared_passages(passages: pl.DataFrame, outgoing: pl.DataFrame) -> pl.DataFrame:
    """A row for each passage and pair of its holders, with each one's `links` and `total` of passages."""
    passages = passages.group_by("page", "opening").agg(pl.col("size").sum(), pl.col("block").min())
    passages = passages.with_columns(total=pl.col("size").sum().over("page"))
    passages = passages.filter(pl.len().over("opening").is_between(2, MAX_HOLDERS))
    passages = passages.join(outgoing, on="page", how="left").fill_null(0)
    larger, longer = (pl.col(name) > pl.col(f"{name}_other") for name in ("total", "links"))
    return (
        passages.lazy().join(passages.lazy(), on="opening", suffix="_other").filter(larger | longer).collect()
    )


def _held(shared: pl.DataFrame) -> pl.DataFrame:
    """How many pages of at most half its size each page `holds`, and their share of its passages (`held`)."""
    shared = shared.filter(
        pl.col("total") >= 2 * pl.col("total_other"), pl.col("block") == pl.col("block_other")
    )
    shared = shared.filter(
        pl.col("size_other").sum().over("page", "page_other") >= WHOLE * pl.col("total_other")
    )
    held = pl.col("size").filter(pl.col("opening").is_first_distinct()).sum() / pl.col("total").first()
    return shared.group_by("page").agg(holds=pl.col("page_other").n_unique(), held=held)
