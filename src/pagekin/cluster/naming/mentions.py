"""How much each public work is about each phrase, by where the phrase stands."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.frames import positions
from pagekin._utils.sparse import document_frequency, inverse, one_hot, row_max, scale_rows, with_values
from pagekin.cluster.labels import Labels
from pagekin.cluster.naming.phrases import Phrases
from pagekin.cluster.naming.texts import short_texts
from pagekin.content.counts import STRAY_SHARE
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.text.stemming import usual_language
from pagekin.text.terms import idf
from pagekin.text.thesaurus import wordnet

# The weights were chosen by reading the names that they give on a dozen real sites.
# For each place: the chance that a page is about a phrase there, and how good a name that phrase is,
# when it is all that stands there and when it is a part.
PLACES = {
    "title": (0.9, 1, 0.8),
    "parent": (0.7, 1, 0.8),
    "ancestor": (0.4, 1, 0.8),
    "list": (0.5, 0.9, 0.7),
    "url": (0.5, 0.4, 0.3),
    "heading": (0.2, 0.6, 0.5),
    "opening": (0.3, 0.5, 0.5),
}
LINKED = 0.3  # the chance that a page is about the title of one that it links to
FREQUENT = 0.6  # and about its most frequent word
SHARPNESS = 1.3  # the power of those chances together, so that many passing mentions make no subject
BORROWED = 0.75  # what a phrase keeps of its quality when it earns that in another cluster
NOT_NOUN = 0.4  # and when it ends in another part of speech
ONE_WORD = 0.82  # and when it is one word, which says less, and is credited for the whole text as well
WHOLE_TITLE_VOTES = 6  # beside 1 or less for other sightings, in the choice of a spelling
SAMPLE, SAMPLE_RANGE = 20_000, (6, 60)  # bound the work: works in all, and from each fine cluster


class Mentions:
    """A sample of the offered works, and the phrases in them. No other work's words are here.

    Attributes:
        works, weights, series: The sample, how many works each stands for, and its series or "".
        folders: Each work's, or None at the root.
        stated: Of shape (sample, phrases), from 0 to 1: by titles, breadcrumbs, headings and openings.
        about: The same, with links and the whole text counted too. `about_totals` sums it over the site.
        stated_by, noun_share: For each phrase, how many works state it, and how often it ends in a noun.
        wordnet_terms: Each phrase's last word, as a row of WordNet or -1.
        titled: Which phrases are a whole title or breadcrumb of a supplied work.
        rows, votes: For each sighting in `phrases`, its row of the sample and its say in the spelling.
    """

    def __init__(self, site: Site, content: Content, fine: Labels) -> None:
        self.works, self.weights = _sample(site, content, fine)
        sample = site.works[self.works]
        texts = short_texts(site, sample)
        self.series: list[str] = sample["series"].to_list()
        self.folders = sample["url"].str.extract(r"^(?:\w+://[^/]*)?(/[^?]+/)").to_list()
        self.phrases = phrases = Phrases(texts["text"], _languages(sample))
        self.rows = texts["row"].to_numpy().astype(np.int32)[phrases.text]
        places = positions(texts["place"], pl.Series(list(PLACES)))[phrases.text]
        chances, as_whole, as_part = np.array(list(PLACES.values()), np.float32).T

        pairs = site.work_links.filter(~pl.col("template"))
        links = site.matrix(pairs["source"], pairs["target"])[self.works][:, self.works]
        linked = LINKED * (links @ self._seen((places == 0) & phrases.whole)).sign()
        self.stated = _any_of([chance * self._seen(places == at) for at, chance in enumerate(chances)])
        self.about = _any_of([self.stated, linked, FREQUENT * _frequencies(content, self.works, phrases)])
        self.about.data **= SHARPNESS
        self.about_totals, self.stated_by = self.weights @ self.about, self.weights @ self.stated.sign()

        self._grades = np.where(phrases.whole, as_whole[places], as_part[places])
        titled = (self._grades == 1) & phrases.nominal
        is_noun = phrases.noun | titled
        self.votes = np.where(titled, WHOLE_TITLE_VOTES, (self._grades * np.where(is_noun, 1, NOT_NOUN)) ** 2)
        self.noun_share = np.bincount(phrases.phrase, is_noun) / np.bincount(phrases.phrase)
        self._anywhere = np.zeros(len(phrases), np.float32)
        np.maximum.at(self._anywhere, phrases.phrase, BORROWED * self._grades)
        self.wordnet_terms = positions(phrases.last_stems, wordnet().terms)
        self.titled = np.bincount(phrases.phrase, titled & sample["supplied"].to_numpy()[self.rows]) > 0
        form = np.interp(self.noun_share, (0, 0.5), (NOT_NOUN, 1)) * np.where(
            phrases.lengths == 1, ONE_WORD, 1
        )
        self._form = form.astype(np.float32)
        self._of_rows = one_hot(self.rows, len(self.works)).T.tocsr()

    def within(self, rows: Ints) -> tuple[Ints, csr_array, csr_array, Floats]:
        """The phrases in these rows, their columns of `stated` and `about`, and their quality as names."""
        sightings = self._of_rows[rows].indices
        found, of_sightings = np.unique(self.phrases.phrase[sightings], return_inverse=True)
        quality = self._anywhere[found]
        np.maximum.at(quality, of_sightings, self._grades[sightings])
        return found, self.stated[rows][:, found], self.about[rows][:, found], quality * self._form[found]

    def _seen(self, sightings: Array) -> csr_array:
        at = self.rows[sightings], self.phrases.phrase[sightings].astype(np.int32)
        return csr_array((np.ones(len(at[0]), np.float32), at), (len(self.works), len(self.phrases))).sign()


def _sample(site: Site, content: Content, fine: Labels) -> tuple[Ints, Floats]:
    """Some offered works from each fine cluster. A URL says little, so there the busy ones weigh more."""
    works = site.works.select("work", "offered", "supplied", "visitors", fine=fine, seed=content.seeds)
    each = int(np.clip(SAMPLE // (fine.max(initial=0) + 1), *SAMPLE_RANGE))
    weight = pl.when("supplied").then(1.0).otherwise((1 + pl.col("visitors").clip(1).log()) / 2)
    sample = (
        works.filter("offered", pl.col("fine") >= 0)
        .with_columns(weight=weight * (pl.len() / each).clip(1).over("fine"))
        .filter(pl.col("seed").rank("ordinal").over("fine") <= each)
    )
    return sample["work"].to_numpy(), sample["weight"].to_numpy().astype(np.float32)


def _languages(sample: pl.DataFrame) -> list[str]:
    """The usual language, and any other that many of the works declare."""
    declared = sample.filter(pl.len().over("lang") >= STRAY_SHARE * pl.len())["lang"].drop_nulls()
    usual = usual_language(sample["text"], sample["lang"])
    return [usual, *sorted(set(declared) - {usual})]


def _frequencies(content: Content, works: Ints, phrases: Phrases) -> csr_array:
    """For one-word phrases, the square of their log frequency in each work, as a share of its highest."""
    terms = content.terms[works]
    rarity = idf(document_frequency(content.terms), content.terms.shape[0])
    frequency = with_values(terms, terms.data / rarity[terms.indices])
    frequency = scale_rows(frequency, inverse(row_max(frequency)))
    columns = np.where(phrases.lengths == 1, positions(phrases.last_stems, content.stems), -1)
    return with_values(frequency, frequency.data**2) @ one_hot(columns, terms.shape[1]).T


def _any_of(chances: list[csr_array]) -> csr_array:
    """The noisy-or of independent chances."""
    logs = [with_values(one, np.log1p(-one.data)) for one in chances]
    total = sum(logs[1:], logs[0])
    return with_values(total, -np.expm1(total.data))
