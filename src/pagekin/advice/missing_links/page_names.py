"""The anchor dictionary: phrases that name a page, or a section of one."""

import polars as pl

from pagekin.pages.kinds import ARTICLE
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering
from pagekin.text import stop_words
from pagekin.text.tokens import UNSPACED

# Judgements, from reading the suggestions for eight of Debian's manuals and a blog.
MAX_WORDS, MAX_CHARS = 8, 80  # anything longer is a sentence
MAX_NAMESAKES = 2  # a part that more titles share is a section's name
MIN_HEADING_WORDS = 3  # without stop words; "Installing from source" is also an everyday phrase
MIN_LINKS, MIN_LINKS_IN_NAME = 3, 2  # before words name a page; fewer if its title or URL holds them
MAX_PHRASES = 200_000  # those of the busiest pages; bounds the automaton's memory

# What ends a word. "_", "+" and "#" do not, as in brew_time, C++ and C#.
PUNCTUATION = "!\"$%&'()*,-./:;<=>?@[\\]^`{|}~\u00a0«»‐‑–—‘’‚“”„…।、。，"
_TITLE_BREAK = r"\s+[-|–—·•»:]+\s+|:\s+|\s*\(.*\)$"
_NUMBERING = r"^(?:\w+ )?(?:\d+|[A-Z])(?:\.\d+)*\.\s+"  # "Chapter 3. ", "B.4. "
_ORDINAL = r"^\p{L}+ \d\d?$"  # "Part 2" is another page in each series
_ARGUMENTS = r" ?[(\[][^ ]*[)\]]$"  # as in git-add(1)


def page_names(site: Site) -> pl.DataFrame:
    """Each supplied `target` work's own `name`: its title without a number or a subtitle."""
    parts = pl.col("title").str.replace(_NUMBERING, "").str.replace_all(_TITLE_BREAK, "\n").str.split("\n")
    works = site.works.select("title", target="work").filter(
        worth_offering(site) & site.works["supplied"].to_numpy()
    )
    names = works.select("target", name=parts).explode("name", empty_as_null=False)
    names = names.filter(pl.col("name") != "", pl.len().over("name") <= MAX_NAMESAKES)
    return names.unique("target", keep="first", maintain_order=True)


def section_names(site: Site) -> pl.DataFrame:
    """The `work`, `kind`, `level`, `id`, `text` (without its number) and `key` of every short heading."""
    headings = site.works.select("work", "kind", "headings").filter(
        site.works["supplied"] & ~site.works["generated"]
    )
    headings = headings.explode("headings", empty_as_null=False).unnest("headings")
    text = pl.col("text").str.replace(_NUMBERING, "")
    return headings.filter(pl.col("text").str.len_chars() <= MAX_CHARS).with_columns(text, key=_key(text))


def find_phrases(site: Site, sections: pl.DataFrame) -> pl.DataFrame:
    """A row for each phrase that names a work: its title, one of its headings, or the words of links to it.

    The columns are `key` (what its spellings share), `spelling`, `target`, `fragment` (the section meant,
    or null), `is_title`, `is_plural`, `is_heading`, and `spare_links`: how many of the links with these words
    could go before it ceased to be a name. Words that lead to several works name the commonest.
    """
    telling = _telling_words(site)
    titles = page_names(site).select("target", spelling="name", is_title=True)
    in_text = site.work_links.filter(~pl.col("template"), pl.col("anchor").str.len_chars() <= MAX_CHARS)
    anchors = in_text.group_by("target", "fragment", spelling="anchor").len("links")
    named = pl.concat(
        [titles, _other_numbers(titles), anchors, _headings(sections, telling)], how="diagonal_relaxed"
    )
    named = named.with_columns(pl.col("spelling").str.replace(_ARGUMENTS, ""))
    links, flags = pl.col("links"), pl.col("is_title", "is_heading", "is_plural")
    named = named.with_columns(flags.fill_null(False), links.fill_null(0), key=_key(pl.col("spelling")))
    # Sorted so, the last row of a phrase has its usual spelling, section and target.
    senses = (
        named.filter(pl.col("spelling").str.len_chars() <= MAX_CHARS)
        .sort(links, "is_title", "is_heading", "spelling", "fragment")
        .group_by("key", "target")
        .agg(pl.col("spelling", "fragment").last(), flags.any(), links.sum())
    )
    phrases = senses.sort(links + pl.col("is_title"), "is_title", "is_heading", "target").unique(
        "key", keep="last"
    )
    phrases = phrases.filter(worth_offering(site)[phrases["target"].to_numpy()])
    phrases = phrases.filter(pl.col("is_title") | ~pl.col("key").str.contains(_ORDINAL))
    phrases = phrases.filter(telling > 0, pl.col("key").str.count_matches("[^ ]+") <= MAX_WORDS)

    target = site.works["title", "key", "views"][phrases["target"]]
    is_identifier = pl.col("spelling").str.contains(r"\p{L}\p{Lu}|\w[_.:]+\w")
    needed = (
        pl.when(~_within_name(phrases, target))
        .then(MIN_LINKS)
        .when(is_identifier)
        .then(1)
        .otherwise(MIN_LINKS_IN_NAME)
    )
    phrases = phrases.with_columns(
        views=target["views"],
        fragment=pl.when(~pl.col("is_title")).then("fragment"),
        spare_links=pl.when(pl.any_horizontal(flags)).then(links).otherwise(links.cast(pl.Int64) - needed),
    )
    best = phrases.filter(pl.col("spare_links") >= 0).sort("views", "links", "key").tail(MAX_PHRASES)
    return best.drop("views", "links")


def _key(words: pl.Expr) -> pl.Expr:
    return words.str.replace_many(list(PUNCTUATION), [" "]).str.strip_chars().str.to_lowercase()


def _headings(sections: pl.DataFrame, telling: pl.Expr) -> pl.DataFrame:
    """Headings that can be linked to, and are specific: long or an identifier, and the only one so named."""
    linkable = pl.col("id").is_not_null() & (pl.col("level") > 1) & (pl.col("kind") == ARTICLE)
    is_long = pl.min_horizontal(telling, pl.col("text").str.count_matches("[^ ]+")) >= MIN_HEADING_WORDS
    found = sections.filter(pl.col("key").is_unique(), linkable).filter(
        is_long | pl.col("key").str.contains("_")
    )
    return found.select(target="work", spelling="text", fragment="id", is_heading=True)


def _other_numbers(titles: pl.DataFrame) -> pl.DataFrame:
    """Short titles with an "s" added or taken off. How often each is linked shows if it means the page."""
    spelling = pl.col("spelling")
    plain = titles.filter(spelling.str.contains(r"^(\p{L}+ )?\p{L}*[a-z]{4}$"))
    other = pl.when(spelling.str.ends_with("s")).then(spelling.str.head(-1)).otherwise(spelling + "s")
    return plain.select("target", spelling=other, is_plural=True)


def _within_name(phrases: pl.DataFrame, target: pl.DataFrame) -> pl.Series:
    """Whether every word of each phrase is in its target's title or URL, or its section's id."""
    name = pl.concat_str(target["title"], target["key"], "fragment", separator=" ", ignore_nulls=True)
    words = phrases.select(name=name.str.to_lowercase(), word=pl.col("key").str.split(" ")).with_row_index()
    within = pl.col("name").str.contains(pl.col("word"), literal=True)
    found = words.explode("word", empty_as_null=False).select("index", within=within)
    return found.group_by("index", maintain_order=True).agg(pl.col("within").all())["within"]


def _telling_words(site: Site) -> pl.Expr:
    """How many words of `key` could name a subject: not "here", "the" or a number."""
    languages = {"en", *site.works["lang"].drop_nulls().unique()}
    common = sorted({word for language in languages for word in stop_words(language)})
    telling = ~pl.element().is_in(common) & pl.element().str.contains(rf"\p{{L}}[^ ]{{2}}|{UNSPACED}{{2}}")
    return pl.col("key").str.split(" ").list.eval(telling).list.sum()
