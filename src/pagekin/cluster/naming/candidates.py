"""The phrases that best describe one cluster, as names and as keywords."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.sparse import document_frequency
from pagekin.cluster.naming.mentions import Mentions
from pagekin.cluster.naming.spelling import Spellings, capitalised, in_plural, usual

AND = " & "  # needs no translating

# These were chosen by reading the names that they give on fourteen real sites.
COMMON = 0.4  # of the other works state a phrase that says nothing of this cluster
EVERYWHERE = 0.6  # of them state a word such as the site's name, which no phrase may begin or end with
AGREEMENT = 0.65  # of a phrase's mentions go on alike, for it to give way to the longer phrase
BETA = 1.5  # recall counts for more than precision, as a broad name is better than a narrow one
EXAMPLE, ALL_ABOUT = 0.55, 0.7  # what a rare word loses at no recall, and the recall from which it loses none
PAIR = 0.92  # what a name keeps of its score when it takes two phrases
LEAST_ADDED = 0.4  # of the first phrase's coverage, that a second must add
FEWEST_WORKS = 2  # that each of the two must be about
LONGEST_PAIR = 40  # characters
STILL_FITS = 0.25  # of the best score, that a phrase of an earlier name needs

KEYWORDS = 8  # a judgement: one line of a table
# These bound the work: phrases for each cluster, those tried in pairs, and sightings to spell each from.
SHORTLIST, PAIRED, SIGHTINGS = 40, 12, 60


class Candidates:
    """One cluster's shortlist of phrases, best first. `rows` are the cluster's in `mentions`.

    A name scores by its F-measure times its quality as a name. Recall is how much of the cluster is
    about it, and precision is the share of all that is about it which lies in the cluster.
    """

    def __init__(self, mentions: Mentions, rows: Ints) -> None:
        self._mentions, self._inside = mentions, np.zeros(len(mentions.works), bool)
        self._inside[rows] = True
        series = mentions.series.gather(rows).unique()
        self._series: str = series[0] if len(series) == 1 else ""
        weights, about = mentions.weights[rows], mentions.about[rows]
        stated = weights @ mentions.stated[rows]
        found = np.flatnonzero((stated > 0) & ~mentions.phrases.fragment)
        found = found[self._telling(found, rows)]

        # Discounting half a work keeps one work's own phrases from seeming precise.
        sums, self._size = (weights @ about)[found], weights.sum()
        totals, quality = mentions.about_totals[found] + weights.mean(), mentions.quality(rows)[found]
        # A rare word is a fine name for what is all about it, and otherwise only an example.
        quality *= 1 - EXAMPLE * mentions.phrases.rarity[found] * (1 - sums / (ALL_ABOUT * self._size)).clip(
            0
        )
        scores = quality * self._f_measure(sums, totals)
        best = np.argsort(-scores, kind="stable")[:SHORTLIST]
        grown = self._grown(found[best], found[document_frequency(mentions.stated[rows])[found] > 1], stated)
        self._all_scores = dict(
            zip([*grown.tolist(), *found[best].tolist()], np.tile(scores[best], 2), strict=True)
        )
        first = np.sort(np.unique(grown, return_index=True)[1])
        best, self._phrases = best[first], grown[first].tolist()

        self._stems = [set(mentions.phrases.stems(phrase)) for phrase in self._phrases]
        self._about = about[:, found[best]].toarray() * weights[:, None]
        self._totals, self._quality, self.scores = totals[best], quality[best], scores[best]

    def names(self) -> Iterator[str]:
        """Names of one phrase or two, best first."""
        # A series has a name already, which only a phrase that holds for all of it can better.
        if self._series and not (self.scores.max(initial=0) >= ALL_ABOUT and len(self._stems[0]) > 1):
            yield self._series
        options = [(score, [at]) for at, score in enumerate(self.scores)]
        about, sums = self._about[:, :PAIRED], self._about.sum(axis=0)
        covered = np.maximum(about[:, :, None], about[:, None, :]).sum(axis=0)
        shared = np.flatnonzero(sums[:PAIRED] >= FEWEST_WORKS * self._size / len(about))
        for a, b in combinations(shared, 2):
            if (
                covered[a, b] >= (1 + LEAST_ADDED) * max(sums[a], sums[b])
                and not self._stems[a] & self._stems[b]
            ):
                totals = (self._totals[a] + self._totals[b]) * covered[a, b] / (sums[a] + sums[b])
                quality = (self._quality[a] * self._quality[b]) ** 0.5
                options.append((PAIR * quality * self._f_measure(covered[a, b], totals), [a, b]))
        for _, parts in sorted(options, key=lambda option: -option[0]):
            name = AND.join(map(self._name, parts))
            if len(parts) == 1 or len(name) <= LONGEST_PAIR:
                yield name

    def keywords(self) -> list[str]:
        """The best phrases, none of which repeats a word of a better one."""
        keywords: list[str] = []
        said: set[str] = set()
        for at, stems in enumerate(self._stems):
            if len(keywords) < KEYWORDS and not said & stems:
                keywords.append(usual(self._spellings(self._phrases[at])))
                said |= stems
        return keywords

    def fits(self, name: str) -> bool:
        """Whether an earlier name is still in the cluster's own words, and not far worse than the best."""
        parts = set(name.lower().split(AND))
        scores = [
            score
            for phrase, score in self._all_scores.items()
            if parts & set(map(str.lower, self._spellings(phrase)))
        ]
        return name == self._series or (
            len(scores) >= len(parts) and max(scores) >= STILL_FITS * self.scores[0]
        )

    def _f_measure(self, inside: Floats, everywhere: Floats) -> Floats:
        return (1 + BETA**2) * inside / (BETA**2 * self._size + everywhere)

    def _telling(self, found: Ints, rows: Ints) -> Ints:
        """Which of the phrases `found` the rest of the site is not full of."""
        mentions = self._mentions
        weights = mentions.weights[rows]
        outside = mentions.stated_by - weights @ mentions.stated[rows].sign()
        shares = outside / (mentions.weights.sum() - weights.sum() + 2 * mentions.weights.mean())
        return (shares[found] < COMMON) & (shares[mentions.phrases.ends[found]] < EVERYWHERE).all(axis=1)

    def _grown(self, shortlist: Ints, repeated: Ints, stated: Floats) -> Ints:
        """Each phrase, or the longest that holds most of its mentions: "Hong Kong" for "Kong"."""
        phrases = self._mentions.phrases
        longer = repeated[(phrases.lengths[repeated] > 1) & (self._mentions.noun_share[repeated] > 0.5)]
        longer = longer[np.argsort(-stated[longer], kind="stable")[: 3 * SHORTLIST]]
        spaced = {at: f" {' '.join(phrases.stems(at))} " for at in np.append(shortlist, longer).tolist()}

        def grow(phrase: int) -> int:
            frequent = longer[stated[longer] >= AGREEMENT * stated[phrase]].tolist()
            wider = [other for other in frequent if spaced[phrase] in spaced[other]]
            return max([phrase, *wider], key=lambda one: phrases.lengths[one])

        return np.array([grow(phrase) for phrase in shortlist.tolist()], np.int64)

    def _name(self, at: int) -> str:
        spellings = self._spellings(self._phrases[at])
        name = usual(spellings)
        return capitalised(in_plural(name, spellings) if self._mentions.phrases.english else name)

    def _spellings(self, phrase: int) -> Spellings:
        mentions, found = self._mentions, Spellings(float)
        sightings = mentions.phrases.sightings(phrase)
        sightings = sightings[self._inside[mentions.rows[sightings]]]
        for sighting in sightings[np.argsort(-mentions.votes[sightings], kind="stable")[:SIGHTINGS]].tolist():
            found[mentions.phrases.spelling(sighting)] += mentions.votes[sighting]
        return found
