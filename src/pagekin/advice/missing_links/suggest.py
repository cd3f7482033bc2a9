"""Links that a site lacks: words that name another page, and detours that many visitors take."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import entries, keep, rows_of
from pagekin.advice import MISSING_LINK
from pagekin.advice.finding import finding_id
from pagekin.advice.missing_links.candidates import MIN_WITNESSES, MIN_WITNESSES_OF_WORD, candidate_links
from pagekin.advice.missing_links.context import contexts, is_excerpt
from pagekin.advice.missing_links.link_features import mention_features, pair_features
from pagekin.advice.missing_links.link_model import expected_clicks, link_probabilities
from pagekin.advice.missing_links.page_names import page_names
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.pages.kinds import SERIES
from pagekin.site.edition_index import EditionIndex
from pagekin.site.model import Site
from pagekin.site.popularity import menu_links, worth_offering
from pagekin.text import url_words

PER_PAGE = 5  # as many as an editor adds at one sitting
MAX_SOURCES = 100_000  # the busiest pages; nobody gets to the links of the rest

# Judgements, from reading the suggestions for eight of Debian's manuals and a blog.
# A mention is suggested if the site links this share of those like it. Less will do for a title, or for
# words that several pages link to the target, as their sense is not in doubt.
MIN_PROBABILITY, MIN_PROBABILITY_IF_TITLE, MIN_PROBABILITY_IF_ATTESTED = 0.5, 0.3, 0.15
CLICKS_WORTH_A_LOOK = 1  # expected: such a link is held to the lower bar too
MIN_COSINE_OF_WORD = 0.35  # between the pages, for one lower-case word to mean the target
MIN_VISITORS, MIN_VISITOR_SHARE = 5, 0.15  # of a page's, who must take a detour for that alone to count
DETOUR_WORTH = 0.5  # clicks, for each visitor who took one
# Without clicks to go by: release notes are seldom edited again, a single word is the likeliest to
# have another sense, and one page should not fill the list.
SERIES_DISCOUNT, WORD_DISCOUNT, REPEAT_DISCOUNT = 0.5, 0.7, 0.95

_PAIR = ["source", "target"]
_SCORE = pl.col("score")


def missing_links(site: Site, content: Content, clustering: Clustering) -> pl.DataFrame:
    """`Run.links`: up to five links a page, the best of the site first."""
    with stage("Finding missing links"):
        sources = _editable(site)
        in_text = site.work_links.filter(~pl.col("template"))
        links, steps = site.matrix(in_text["source"], in_text["target"]), site.clickstream.steps
        # A referrer proves a link that the pages given may lack. Two views in a row do not.
        proves = bool(site.summary.get("referrers", True)) | ~site.works["supplied"].to_numpy()
        proven = proves[rows_of(steps)]
        present = links + menu_links(site) + keep(steps, proven)
        mentioned = _mentioned(site, content, clustering, sources, links, present)
        detours = _detours(site, site.clickstream.later + keep(steps, ~proven), sources, present)
        found = _scored(site, mentioned.join(detours, on=_PAIR, how="full", coalesce=True))
        return _described(site, _best(site, found))


def _editable(site: Site) -> Ints:
    """The works that get suggestions: none, if the pages are sources whose links cannot be read."""
    editable = pl.col("offered") & ~pl.col("generated") & site.summary.get("links_known", True)
    works = site.works.select("work", "views").filter(site.works.select(editable).to_series())
    return np.sort(works.sort("views", "work", descending=[True, False])["work"].head(MAX_SOURCES).to_numpy())


def _mentioned(
    site: Site, content: Content, clustering: Clustering, sources: Ints, links: csr_array, present: csr_array
) -> pl.DataFrame:
    """The candidates that are not `present`, with their `probability` and `worth`."""
    candidates = candidate_links(site, sources, links)
    features = mention_features(candidates) | pair_features(site, content, clustering, candidates, links)
    probability = link_probabilities(features, candidates["linked"])
    absent = np.flatnonzero(entries(present, *candidates[_PAIR].to_numpy().T) == 0)
    found = candidates[absent].with_columns(
        probability=probability[absent],
        cosine=features["text"][absent],
        links_back=features["link back"][absent] > 0,
    )
    small_word = pl.col("one_word") & pl.col("words").str.contains(r"^\P{Lu}*$")
    if site.clickstream.steps.nnz and len(absent):
        features["log probability"] = np.log(probability + np.finfo(np.float32).eps)
        worth = pl.lit(pl.Series(expected_clicks(site, candidates, features, absent, links)))
    else:  # words that are on every page name the site's own subject
        rarity = 1 - (pl.col("pages") - 1) / max(len(sources), 1)
        worth = pl.col("probability") * rarity * pl.when("one_word").then(WORD_DISCOUNT).otherwise(1)
    attested = pl.col("as_titled") | (pl.col("witnesses") >= MIN_WITNESSES)
    least = (
        pl.when((attested & ~pl.col("in_name")) | (worth >= CLICKS_WORTH_A_LOOK))
        .then(MIN_PROBABILITY_IF_ATTESTED)
        .when(pl.col("is_title") | pl.col("is_plural"), ~pl.col("in_name"))
        .then(MIN_PROBABILITY_IF_TITLE)
        .otherwise(MIN_PROBABILITY)
    )
    # `random` is as often a parameter as the module, however many pages link it.
    homonym = small_word & (pl.col("in_code") | (pl.col("witnesses") < MIN_WITNESSES_OF_WORD))
    likely = (pl.col("probability") >= least) & (~homonym | (pl.col("cosine") >= MIN_COSINE_OF_WORD))
    return found.select(
        *_PAIR, "fragment", "words", "start", "count", "witnesses", "links_back", likely=likely, worth=worth
    )


def _detours(site: Site, reached: csr_array, sources: Ints, present: csr_array) -> pl.DataFrame:
    """How many visitors `reached` each `target` from each `source` that has no link to it."""
    reached = reached[sources]
    source, target = sources[rows_of(reached)], reached.indices
    pairs = pl.DataFrame({"source": source, "target": target, "reached": reached.data}).cast(pl.UInt32)
    return pairs.filter(worth_offering(site)[target] & (entries(present, source, target) == 0))


def _scored(site: Site, found: pl.DataFrame) -> pl.DataFrame:
    """The pairs with enough evidence, with their `score`, and their two pages in one edition and language."""
    source = site.works["page", "visitors", "kind"][found["source"]]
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
    found = _ranked(found.with_columns(target_page=target, score=score).filter(pl.col("target_page") >= 0))
    if site.clickstream.steps.nnz:
        return found
    repeats = pl.int_range(pl.len()).over("source") + pl.int_range(pl.len()).over("target")
    return _ranked(
        found.with_columns(
            _SCORE * SERIES_DISCOUNT ** (pl.col("kind") == SERIES).cast(int) * REPEAT_DISCOUNT**repeats
        )
    )


def _ranked(found: pl.DataFrame) -> pl.DataFrame:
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
