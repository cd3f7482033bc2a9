"""Links that a site lacks: words that name another page, and detours that many visitors take."""

import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import entries, keep, rows_of
from pagekin.advice import MISSING_LINK
from pagekin.advice.finding import finding_id
from pagekin.advice.missing_links.candidates import MIN_WITNESSES_OF_WORD, Candidates
from pagekin.advice.missing_links.context import contexts, is_excerpt
from pagekin.advice.missing_links.page_names import page_names
from pagekin.advice.missing_links.scoring import scored_mentions
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.site.edition_index import EditionIndex
from pagekin.site.model import Site
from pagekin.site.popularity import menu_links, worth_offering
from pagekin.text import url_words

PER_PAGE = 5  # as many as an editor adds at one sitting

# Judgements.
MIN_VISITORS, MIN_VISITOR_SHARE = 5, 0.15  # of a page's, who must take a detour for that alone to count
DETOUR_WORTH = 0.5  # clicks, for each visitor who took one

_PAIR = ["source", "target"]
_SCORE = pl.col("score")


def missing_links(
    site: Site, content: Content, clustering: Clustering, candidates: Candidates
) -> pl.DataFrame:
    """`Run.links`: up to five links a page, the best of the site first."""
    with stage("Finding missing links"):
        steps = site.clickstream.steps
        # A referrer proves a link that the pages given may lack. Two views in a row do not.
        proves = bool(site.summary.get("referrers", True)) | ~site.works["supplied"].to_numpy()
        proven = proves[rows_of(steps)]
        present = candidates.links + menu_links(site) + _links_up(site) + keep(steps, proven)
        mentioned = scored_mentions(site, content, clustering, candidates, present).select(
            *_PAIR, "fragment", "words", "start", "count", "witnesses", "links_back", "likely", "worth"
        )
        detours = _detours(site, site.clickstream.later + keep(steps, ~proven), candidates.sources, present)
        found = _scored(site, mentioned.join(detours, on=_PAIR, how="full", coalesce=True))
        return _described(site, _best(site, found))


def _links_up(site: Site) -> csr_array:
    """Links to the front page of the source's own folder, which readers find in a menu of any length."""
    works = site.works.filter("supplied").select("work", key=pl.col("key").str.strip_chars_end("/"))
    folders = works.select(source="work", key=pl.col("key").str.extract("^(.*)/"))
    up = folders.join(works.rename({"work": "target"}), on="key")
    links = site.work_links.select(_PAIR).join(up, on=_PAIR, how="semi")
    return site.matrix(links["source"], links["target"])


def _detours(site: Site, reached: csr_array, sources: Ints, present: csr_array) -> pl.DataFrame:
    """How many visitors `reached` each `target` from each `source` that has no link to it."""
    reached = reached[sources]
    source, target = sources[rows_of(reached)], reached.indices
    pairs = pl.DataFrame({"source": source, "target": target, "reached": reached.data}).cast(pl.UInt32)
    return pairs.filter(worth_offering(site)[target] & (entries(present, source, target) == 0))


def _scored(site: Site, found: pl.DataFrame) -> pl.DataFrame:
    """The pairs with enough evidence, with their `score`, and their pages in one edition, best first."""
    source = site.works["page", "visitors"][found["source"]]
    found = found.with_columns(pl.col("reached", "worth").fill_null(0), *source)
    reached, visitors = pl.col("reached"), pl.col("visitors")
    found = found.with_columns(
        well_trodden=reached >= pl.max_horizontal(MIN_VISITORS, MIN_VISITOR_SHARE * visitors)
    )
    found = found.filter(pl.col("likely") | pl.col("well_trodden"))
    target = EditionIndex.of(site).beside(*found["target", "page"].cast(pl.Int64).to_numpy().T)
    # Hiding links cannot show what a detour is worth, as nobody took one. Each counts as far as it is
    # typical of the page: on a busy one, a few visitors wander anywhere.
    score = pl.col("worth") + DETOUR_WORTH * reached * (reached / visitors.clip(MIN_VISITORS))
    found = found.with_columns(target_page=target, score=score).filter(pl.col("target_page") >= 0)
    return found.sort(-_SCORE, *_PAIR)


def _best(site: Site, ranked: pl.DataFrame) -> pl.DataFrame:
    """Each page's best links whose words stand in a sentence, or that visitors show the need of."""
    place = pl.int_range(pl.len()).over("source")
    ranked = ranked.filter(place < PER_PAGE + 2)  # with two to spare, as sentences are costly to cut
    worded = ranked.filter(pl.col("words").is_not_null())
    worded = worded.hstack(contexts(site, worded)).filter("is_sentence")
    worded = worded.filter(~pl.col("in_title") | (pl.col("witnesses") >= MIN_WITNESSES_OF_WORD))
    worded = worded.filter(~is_excerpt(site, worded))
    # A sentence on several pages was written once, and is edited once.
    worded = worded.unique(["context", "target"], keep="first").select(*_PAIR, "context")
    found = ranked.join(worded, on=_PAIR, how="left", maintain_order="left")
    has_words = pl.col("context").is_not_null()
    found = found.filter(has_words | pl.col("well_trodden")).filter(place < PER_PAGE)
    return found.with_columns(pl.when(has_words).then(pl.col("words", "fragment", "witnesses")))


def _described(site: Site, links: pl.DataFrame) -> pl.DataFrame:
    source = site.pages["key", "url", "supplied"][links["page"]]
    target = site.pages["key", "url", "title", "supplied", "original"][links["target_page"]]
    links = links.join(page_names(site), on="target", how="left", maintain_order="left")

    def if_several(column: str, sentence: str) -> pl.Expr:
        return pl.when(pl.col(column) > 1).then(pl.format(sentence, column))

    evidence = [
        if_several("reached", "{} visitors got from this page to the target by a longer way"),
        pl.format('This page mentions "{}"{}', "words", if_several("count", " {} times").fill_null("")),
        if_several("witnesses", "{} other pages link those words to the target"),
        pl.when("links_back").then(pl.lit("The target links here")),
        if_several("visitors", "This page had {} visitors"),
        pl.when(~source["supplied"]).then(
            pl.lit("Its links were not supplied, so it may have this one where nobody notices it")
        ),
    ]
    ids = [finding_id(MISSING_LINK, pair) for pair in source["key"] + " " + target["key"]]
    last_words = url_words(pl.lit(target["key"]).str.extract("(/[^/]*)$")).replace("", None)
    return links.select(
        id=pl.Series(ids, dtype=pl.String),
        source=source["url"],
        target=target["url"],
        fragment=pl.when(target["original"]).then("fragment"),  # another edition may not have it
        score=_SCORE.cast(pl.Float64).round_sig_figs(3),
        anchor=pl.coalesce(
            pl.col("words").str.strip_chars(),
            pl.when(~target["supplied"]).then(last_words),
            "name",
            target["title"],
        ),
        context="context",
        reason=pl.concat_str(evidence, separator=". ", ignore_nulls=True) + ".",
    )
