"""The phrases that best describe one cluster, as names and as keywords."""

from collections.abc import Iterator
from itertools import combinations, product
from statistics import multimode

import numpy as np

from pagekin._utils.arrays import Array, Floats, Ints
from pagekin._utils.sparse import with_values
from pagekin.cluster.naming.mentions import Mentions
from pagekin.cluster.naming.spelling import Spellings, capitalised, in_plural, usual
from pagekin.text.thesaurus import wordnet

AND = " & "  # needs no translating

# These were chosen by reading the names that they give on a dozen real sites.
COMMON = 0.4  # of the other works state a phrase that says nothing of this cluster
EVERYWHERE = 0.6  # of them state a word such as the site's name, which no phrase may begin or end with
AGREEMENT = 0.65  # of a phrase's mentions go on alike, for it to give way to the longer phrase
BETA = 1.3  # recall counts for more than precision, as a broad name is better than a narrow one
EXAMPLE, ALL_ABOUT = 0.55, 0.7  # what a rare word loses at no recall, and the recall from which it loses none
HYPERNYM = 1.0  # what a word gains, at no recall, when the other phrases all call it up
PAIR = 0.77  # what a name keeps of its score when it takes two phrases
LEAST_ADDED = 0.5  # of the first phrase's coverage, that a second must add
FEWEST_WORKS, LEAST_RECALL = 2, 0.12  # that each of the two must be about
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
        series = {mentions.series[row] for row in rows.tolist()}
        self._series = series.pop() if len(series) == 1 else ""
        self._folders = sorted(filter(None, multimode(mentions.folders[row] for row in rows.tolist())))
        weights = mentions.weights[rows]
        found, stated, about, quality = mentions.within(rows)
        self._size, held = weights.sum(), with_values(stated, np.ones_like(stated.data))
        quality *= self._telling(found, weights @ held, quality) & ~mentions.phrases.fragment[found]

        # One more work outside keeps a single work's own phrases from seeming precise.
        sums, totals = weights @ about, mentions.about_totals[found] + weights.mean()
        # A rare word is a fine name for what is all about it, and otherwise only an example.
        shortfall = (1 - sums / self._size / ALL_ABOUT).clip(0)
        quality = quality * (1 - EXAMPLE * mentions.phrases.rarity[found] * shortfall)
        scores = quality * self._f_measure(sums, totals)
        best = np.argsort(-scores, kind="stable")[: min(SHORTLIST, np.count_nonzero(scores))]
        support = 1 + HYPERNYM * shortfall[best] * self._support(found[best], scores[best])
        quality[best] *= support
        scores[best] *= support
        best = best[np.argsort(-scores[best], kind="stable")]

        grown = found[self._grown(found, best, (held.sum(axis=0) > 1) & (quality > 0), weights @ stated)]
        self._scored = list(
            zip(np.append(grown, found[best]).tolist(), np.tile(scores[best], 2), strict=True)
        )
        first = np.sort(np.unique(grown, return_index=True)[1])
        best, self._phrases = best[first], grown[first].tolist()
        self._stems = [set(mentions.phrases.stems(phrase)) for phrase in self._phrases]
        self._about = about[:, best].toarray() * weights[:, None]
        self._totals, self._quality, self.scores = totals[best], quality[best], scores[best]

    def names(self) -> Iterator[str]:
        """Names of one phrase or two, best first, and then the commonest folder, for URLs without words."""
        # A series has a name already, which only a phrase that holds for all of it can better.
        if self._series and not (self.scores.max(initial=0) >= ALL_ABOUT and len(self._stems[0]) > 1):
            yield self._series
        options = [(score, [at]) for at, score in enumerate(self.scores)]
        about, sums = self._about[:, :PAIRED], self._about.sum(axis=0)
        covered = np.maximum(about[:, :, None], about[:, None, :]).sum(axis=0)
        shared = np.flatnonzero(sums[:PAIRED] >= self._size * max(FEWEST_WORKS / len(about), LEAST_RECALL))
        shared = shared[self._mentions.noun_share[np.array(self._phrases, int)[shared]] > 0.5]
        for a, b in combinations(shared.tolist(), 2):
            if covered[a, b] >= (1 + LEAST_ADDED) * max(sums[a], sums[b]):
                totals = (self._totals[a] + self._totals[b]) * covered[a, b] / (sums[a] + sums[b])
                quality = (self._quality[a] * self._quality[b]) ** 0.5
                options.append((PAIR * quality * self._f_measure(covered[a, b], totals), [a, b]))
        for _, parts in sorted(options, key=lambda option: -option[0]):
            first, *second = map(self._name, parts)
            if not second or _go_together(first, *second):
                yield AND.join([first, *second])
        yield from self._folders

    def keywords(self) -> list[str]:
        """The best phrases, none of which repeats a word of a better one."""
        keywords: list[str] = []
        said: set[str] = set()
        for phrase, stems in zip(self._phrases, self._stems, strict=True):
            if len(keywords) < KEYWORDS and not said & stems:
                keywords.append(usual(self._spellings(phrase), coined=self._mentions.phrases.coined[phrase]))
                said |= stems
        return keywords

    def fits(self, name: str) -> bool:
        """Whether an earlier name is still in the cluster's own words, and not far worse than the best."""
        parts = set(name.lower().split(AND))
        scores = [
            score
            for phrase, score in set(self._scored)
            if parts & set(map(str.lower, self._spellings(phrase)))
        ]
        return name == self._series or (
            len(scores) >= len(parts) and max(scores) >= STILL_FITS * self.scores[0]
        )

    def _f_measure(self, inside: Floats, everywhere: Floats) -> Floats:
        return (1 + BETA**2) * inside / (BETA**2 * self._size + everywhere)

    def _telling(self, found: Ints, stated_by: Floats, quality: Floats) -> Array:
        """Which of the phrases `found` the rest of the site is not full of."""
        mentions = self._mentions
        others = mentions.weights.sum() - self._size + 2 * mentions.weights.mean()  # smoothed for tiny sites
        shares = (mentions.stated_by[found] - stated_by) / others
        at_ends = shares[np.searchsorted(found, mentions.phrases.ends[found])].max(axis=1)
        return (shares < COMMON) & (at_ends < np.where(quality == 1, EVERYWHERE, COMMON))

    def _support(self, shortlist: Ints, scores: Floats) -> Floats:
        """How strongly the other phrases call each word up in WordNet, as tennis and football do "sport"."""
        phrases = self._mentions.phrases
        if not phrases.english or not len(shortlist):
            return np.zeros(len(shortlist))
        terms = self._mentions.wordnet_terms[shortlist]
        a, b = np.nonzero((terms[:, None] != terms) & (terms[:, None] >= 0) & (terms >= 0))
        calls = np.zeros((len(terms), len(terms)))
        calls[a, b] = wordnet().matrix[terms[a], terms[b]] if len(a) else 0
        return (scores / scores.max() @ calls).clip(max=1) * (phrases.lengths[shortlist] == 1)

    def _grown(self, found: Ints, shortlist: Ints, repeated: Array, stated: Floats) -> Ints:
        """Each phrase, or the longest that holds most of its mentions: "Hong Kong" for "Kong".

        Phrases are given and returned as places in `found`.
        """
        phrases = self._mentions.phrases
        lengths = phrases.lengths[found]
        longer = np.flatnonzero(repeated & (lengths > 1) & (self._mentions.noun_share[found] > 0.5))
        longer = longer[np.argsort(-stated[longer], kind="stable")[: 3 * SHORTLIST]]
        spaced = {
            at: f" {' '.join(phrases.stems(found[at]))} " for at in np.append(shortlist, longer).tolist()
        }

        def grow(phrase: int) -> int:
            frequent = longer[stated[longer] >= AGREEMENT * stated[phrase]].tolist()
            wider = [other for other in frequent if spaced[phrase] in spaced[other]]
            return max([phrase, *wider], key=lambda one: lengths[one])

        return np.array([grow(phrase) for phrase in shortlist.tolist()], np.int64)

    def _name(self, at: int) -> str:
        phrases, phrase = self._mentions.phrases, self._phrases[at]
        spellings, coined = self._spellings(phrase), phrases.coined[phrase]
        name = usual(spellings, coined=coined)
        name = in_plural(name, spellings) if phrases.english else name
        # A title shows how the site begins a name of its own making, such as libpq.
        return name if coined and self._mentions.titled[phrase] else capitalised(name)

    def _spellings(self, phrase: int) -> Spellings:
        mentions, found = self._mentions, Spellings(float)
        sightings = mentions.phrases.sightings(phrase)
        sightings = sightings[self._inside[mentions.rows[sightings]]]
        sightings = sightings[np.argsort(-mentions.votes[sightings], kind="stable")[:SIGHTINGS]]
        spellings = mentions.phrases.spellings(phrase, sightings)
        for spelling, votes in zip(spellings, mentions.votes[sightings].tolist(), strict=True):
            found[spelling] += votes
        return found


def _go_together(first: str, second: str) -> bool:
    """Whether two names are short enough to join, and neither repeats a word of the other, even in part."""
    words = product(*(name.lower().removesuffix("s").split() for name in (first, second)))
    return len(first + AND + second) <= LONGEST_PAIR and not any(a in b or b in a for a, b in words)
