"""How much each public work is about each phrase, by where the phrase stands."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import unquote

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.frames import positions
from pagekin._utils.sparse import document_frequency, inverse, one_hot, row_max, scale_rows, with_values
from pagekin.cluster.graph.layers import Labels
from pagekin.cluster.naming.phrases import Phrases
from pagekin.content.counts import STRAY_SHARE
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.text.stemming import usual_language
from pagekin.text.terms import idf

# The weights were chosen by reading the names that they give on fourteen real sites.
# The chance that a page is about a phrase that stands in each place:
PLACES = {"title": 0.9, "trail": 0.85, "folder": 0.7, "heading": 0.3, "opening": 0.3}
LINKED = 0.25  # or that is the title of a page it links to,
FREQUENT = 0.6  # or that is its most frequent word
# How good a name a phrase is, beside 1 for a whole title or breadcrumb:
PART_OF_TITLE, WHOLE_HEADING, ELSEWHERE, NOT_NOUN = 0.75, 0.75, 0.5, 0.5

# These bound the work.
SAMPLE, SAMPLE_RANGE = 20_000, (6, 60)  # works in all, and from each fine cluster
OPENING_CHARACTERS, HEADINGS = 400, 12

_NUMBERING = r"^(?:\p{L}+[ \u00a0])?(?:[0-9]+|[IVX]+|[A-Z])(?:\.[0-9]+)*\.\s+"  # "Chapter 5. ", "F.12. "
_TEMPLATE_ARGUMENTS = r"<[^<>]*>"  # "Matrix<Scalar, Rows>" is about matrices


@dataclass(frozen=True)
class Mentions:
    """A sample of the offered works, and the phrases in them. No other work's words are here.

    Attributes:
        works, weights: The sample, and how many works each stands for.
        stated: Of shape (sample, phrases), from 0 to 1: by titles, breadcrumbs, headings and openings.
        about: The same, with links and the whole text counted too.
        quality: How good a name each phrase is, from 0 to 1.
        rows: For each sighting in `phrases`, its row of the sample.
    """

    works: Ints
    weights: Floats
    phrases: Phrases
    stated: csr_array
    about: csr_array
    quality: Floats
    rows: Ints

    @cached_property
    def about_totals(self) -> Floats:
        return self.weights @ self.about

    @cached_property
    def stated_by(self) -> Floats:
        """How many works state each phrase."""
        return self.weights @ self.stated.sign()

    @classmethod
    def of(cls, site: Site, content: Content, fine: Labels) -> Self:
        works, weights = _sample(site, content, fine)
        sample = site.works[works].with_row_index("row")
        texts = _texts(sample)
        phrases = Phrases(texts["text"], _languages(sample))
        rows = texts["row"].to_numpy()[phrases.text]
        at = {place: (texts["place"] == place).to_numpy()[phrases.text] for place in PLACES}

        def seen(sightings: Ints) -> csr_array:
            pairs = rows[sightings].astype(np.int32), phrases.phrase[sightings].astype(np.int32)
            return csr_array((np.ones(len(pairs[0]), np.float32), pairs), (len(works), len(phrases))).sign()

        links = site.work_links.filter(~pl.col("template"))
        links = site.matrix(links["source"], links["target"])[works][:, works]
        stated = [chance * seen(at[place]) for place, chance in PLACES.items()]
        linked = LINKED * (links @ seen(at["title"] & phrases.whole)).sign()
        frequent = FREQUENT * _frequencies(content, works, phrases)

        naming = at["title"] | at["trail"]
        in_url = at["folder"] & ~sample["supplied"].to_numpy()[rows]
        grades = [naming & phrases.whole, naming | in_url, at["heading"] & phrases.whole]
        quality = np.zeros(len(phrases))
        np.maximum.at(
            quality, phrases.phrase, np.select(grades, [1, PART_OF_TITLE, WHOLE_HEADING], ELSEWHERE)
        )
        quality[~phrases.noun & (quality < 1)] *= NOT_NOUN
        return cls(
            works, weights, phrases, _any_of(stated), _any_of([*stated, linked, frequent]), quality, rows
        )


def _sample(site: Site, content: Content, fine: Labels) -> tuple[Ints, Floats]:
    """Some offered works from each fine cluster. A URL says little, so there the busy ones weigh more."""
    works = site.works.select("work", "offered", "supplied", "visitors", fine=fine, seed=content.seeds)
    each = np.clip(SAMPLE // (fine.max(initial=0) + 1), *SAMPLE_RANGE)
    weight = pl.when("supplied").then(1.0).otherwise(pl.col("visitors").clip(1).log() / 2 + 0.5)
    sample = (
        works.filter("offered", pl.col("fine") >= 0)
        .with_columns(weight=weight * (pl.len() / each).clip(1).over("fine"))
        .filter(pl.col("seed").rank("ordinal").over("fine") <= each)
    )
    return sample["work"].to_numpy(), sample["weight"].to_numpy().astype(np.float32)


def _texts(sample: pl.DataFrame) -> pl.DataFrame:
    """`row`, `place` and `text`. A work known only from the log has the last step of its URL as its title."""
    steps = pl.col("key").str.replace(r"^[^/]*/", "").str.replace(r"\?.*|\.\w{2,4}$", "").str.split("/")
    heading = pl.element().struct
    headings = pl.col("headings").list.eval(pl.when(heading["level"] <= 3).then(heading["text"]).drop_nulls())
    opening = pl.col("text").str.head(OPENING_CHARACTERS)
    cut = pl.col("text").str.len_bytes() > opening.str.len_bytes()
    places = {
        "title": pl.concat_list(pl.when("supplied").then("title").otherwise(steps.list.last()), "series"),
        "trail": pl.col("breadcrumbs"),
        "folder": steps.list.reverse().list.slice(1),
        "heading": headings.list.head(HEADINGS),
        "opening": pl.concat_list(
            pl.when(cut).then(opening.str.replace(r"\w{1,30}$", "")).otherwise(opening)
        ),
    }
    texts = pl.concat(
        sample.select("row", "supplied", place=pl.lit(place), text=texts).explode("text").drop_nulls()
        for place, texts in places.items()
    )
    in_url = (pl.col("place") == "folder") | ~pl.col("supplied")
    decoded = pl.col("text").map_batches(lambda steps: pl.Series(map(unquote, steps), dtype=pl.String))
    return pl.concat(
        [
            texts.filter(in_url).with_columns(decoded.str.replace_all("[_+]", " ")),
            texts.filter(~in_url).with_columns(
                pl.col("text").str.replace_all(f"{_NUMBERING}|{_TEMPLATE_ARGUMENTS}", "")
            ),
        ]
    )


def _languages(sample: pl.DataFrame) -> list[str]:
    """The usual language, and any other that many of the works declare."""
    declared = sample["lang"].filter(sample.select(pl.len().over("lang"))["len"] >= STRAY_SHARE * len(sample))
    usual = usual_language(sample["text"], sample["lang"])
    return [usual, *sorted(set(declared.drop_nulls()) - {usual})]


def _frequencies(content: Content, works: Ints, phrases: Phrases) -> csr_array:
    """For one-word phrases, the square of their log frequency in each work, as a share of its highest."""
    terms = content.terms[works]
    rarity = idf(document_frequency(content.terms), content.terms.shape[0])
    frequency = with_values(terms, terms.data / rarity[terms.indices])
    words, columns = np.flatnonzero(phrases.lengths == 1), np.full(len(phrases), -1)
    columns[words] = positions(phrases.last_stems(words), content.stems)
    return scale_rows(frequency, inverse(row_max(frequency))).power(2) @ one_hot(columns, terms.shape[1]).T


def _any_of(chances: list[csr_array]) -> csr_array:
    """The noisy-or of independent chances."""
    logs = [(-one).log1p() for one in chances]
    return -sum(logs[1:], logs[0]).expm1()
