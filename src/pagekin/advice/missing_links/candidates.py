"""From mentions to candidate links: the best mention of each target on each page.

Whether words mean a page is judged by how often the site links them to it: the link probability of
Mihalcea and Csomai (2007) and Milne and Witten (2008), here for each spelling. Each page's own use of the
words is left out, so that the links that exist can serve as examples.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import entries
from pagekin.advice.missing_links.mentions import find_mentions
from pagekin.advice.missing_links.page_names import find_phrases, section_names
from pagekin.site.model import Site

MAX_SOURCES = 100_000  # the busiest pages; nobody gets to the links of the rest
PRIOR_LINK_RATE = 0.3  # a judgement: words that no other page uses get the benefit of the doubt
MIN_LINK_RATE = 0.01  # rarer is an everyday word; on Wikispeedia, twice this did no better
# Judgements: the pages that must link a phrase, or one plain word, to a target before its sense is known.
MIN_WITNESSES, MIN_WITNESSES_OF_WORD = 3, 8
# Pages that use a title's words and link to it by any words speak for that sense too.
_IS_TITLE = pl.col("is_title") | pl.col("is_plural")
_NEEDED = pl.when("one_word", ~pl.col("in_code")).then(MIN_WITNESSES_OF_WORD).otherwise(MIN_WITNESSES)


@dataclass(frozen=True)
class Candidates:
    """What can be known of missing links before the pages are compared or clustered.

    Attributes:
        sources: The works that get suggestions.
        links: The links in the works' own text, of shape (works, works).
        mentions: The rows of `_best_mentions`.
    """

    sources: Ints
    links: csr_array
    mentions: pl.DataFrame


def find_candidates(site: Site) -> Candidates:
    with stage("Finding mentions of pages"):
        in_text = site.work_links.filter(~pl.col("template"))
        sources, links = _editable(site), site.matrix(in_text["source"], in_text["target"])
        return Candidates(sources, links, _best_mentions(site, sources, links))


def _editable(site: Site) -> Ints:
    """None, if the pages are sources whose links cannot be read."""
    editable = pl.col("offered") & ~pl.col("generated") & site.summary.get("links_known", True)
    works = site.works.select("work", "views").filter(site.works.select(editable).to_series())
    return np.sort(works.sort("views", "work", descending=[True, False])["work"].head(MAX_SOURCES).to_numpy())


def _best_mentions(site: Site, sources: Ints, links: csr_array) -> pl.DataFrame:
    """A row for each `source` and `target`, in that order, whether or not `links` has them `linked`.

    It has the columns of its mention and phrase, and:
        rate, phrase_rate: The link probability of this spelling, and of any.
        pair_rate: The probability that a page with this spelling links to the target by any words.
        pages, witnesses: The pages with this spelling, and the others that link it to the target.
        attested: It is spelled as the target's title, or has enough witnesses.
        one_word: It is a single word, and no identifier.
        mentions, first: How often the page names the target by any words, and where it first does.
        place: This mention's rank among the page's.
    """
    sections = section_names(site)
    phrases = find_phrases(site, sections)
    mentions = find_mentions(site, phrases, sources)
    found = mentions.hstack(phrases[mentions["phrase"]])
    found = found.with_columns(
        as_titled=pl.col("is_title") & (pl.col("words") == pl.col("spelling")),
        one_word=pl.col("key").str.contains(r"^\p{Ll}+$") & ~pl.col("words").str.contains(r"\p{L}\p{Lu}|\)$"),
    )
    found = _with_rates(found.filter(pl.col("source") != pl.col("target")).sort("source", "start"), links)

    # Words mean something else on a page that links them elsewhere, or has a section of that name.
    own = phrases.with_row_index("phrase").join(sections, on="key").select("phrase", source="work")
    elsewhere = found.filter("is_link", ~pl.col("linked")).select("phrase", "source")
    found = found.filter(
        pl.when(_IS_TITLE).then("pair_rate").otherwise("rate") >= MIN_LINK_RATE,
        pl.col("spare_links") >= pl.col("anchored").cast(int),
        ~_is_ordinary(),
    ).join(pl.concat([own, elsewhere]), on=["source", "phrase"], how="anti", maintain_order="left")

    pair = pl.col("pair")
    found = found.with_columns(pair=pl.col("source").cast(pl.Int64) * len(site.works) + pl.col("target"))
    found = found.with_columns(
        mentions=pl.col("count").sum().over(pair),
        attested=pl.col("as_titled") | (pl.col("witnesses") >= _NEEDED),
        first=pl.col("start").min().over(pair),
        place=pl.int_range(pl.len()).over("source"),
    )
    return found.sort(pair, "in_name", -pl.col("rate"), "start").filter(pair.is_first_distinct())


def _is_ordinary() -> pl.Expr:
    """Whether it is one word that nothing shows to be a name: "counters" is not the class Counters."""
    words = pl.col("words")
    # Every word has a capital at the start of a sentence.
    shows_case = ~pl.col("opens_sentence") | pl.col("in_code") | words.str.contains(r"^\p{Ll}")
    support = pl.when(_IS_TITLE).then("linkers").otherwise("witnesses")
    is_name = shows_case & (pl.col("as_titled") | (support >= _NEEDED))
    return pl.col("one_word") & ~is_name


def _with_rates(found: pl.DataFrame, links: csr_array) -> pl.DataFrame:
    def others(column: str, group: str) -> pl.Expr:
        return pl.col(column).sum().over(group) - pl.col(column).cast(pl.UInt32)

    linked = pl.Series(entries(links, found["source"].to_numpy(), found["target"].to_numpy()) > 0)
    form = pl.struct("phrase", "words", "in_code").hash()
    found = found.with_columns(linked=linked, anchored=linked & pl.col("is_link"), form=form)
    # Each rate is smoothed toward the broader one, as if by one more page.
    found = found.with_columns(
        phrase_rate=(others("anchored", "phrase") + PRIOR_LINK_RATE) / pl.len().over("phrase"),
        witnesses=others("anchored", "form"),
        linkers=others("linked", "form"),
        pages=pl.len().over("form"),
    )
    return found.with_columns(
        rate=(pl.col("witnesses") + pl.col("phrase_rate")) / pl.col("pages"),
        pair_rate=(pl.col("linkers") + pl.col("phrase_rate")) / pl.col("pages"),
    )
