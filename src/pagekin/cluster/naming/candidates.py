"""The phrases that best describe one cluster, as names and as keywords."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from pagekin._utils.arrays import Floats, Ints
from pagekin.cluster.naming.mentions import Mentions

AND = " & "  # needs no translating

# These were chosen by reading the names that they give on fourteen real sites.
PRECISION_POWER = 0.75  # under 1, so that a broad word wins over a narrow one
EVERYWHERE = 0.4  # of the other works mention a word such as the site's name, which then says nothing
AGREEMENT = 0.65  # of a phrase's mentions go on alike, for it to give way to the longer phrase
ENOUGH = 0.5  # of a cluster that one phrase must cover to be its whole name
SECOND_SHARE = 0.45  # of the first phrase's score, that a second must add
LONGEST_PAIR = 40  # characters
STILL_FITS = 0.3  # of the best score, that a phrase of an earlier name needs

KEYWORDS = 8  # a judgement: one line of a table
SHORTLIST, SIGHTINGS = 40, 60  # bound the work: phrases for each cluster, and sightings to spell each from


class Candidates:
    """One cluster's shortlist of phrases, best first. `rows` are the cluster's in `mentions`.

    A phrase scores by how much of the cluster is about it (coverage), times the share of all that
    is about it which lies in the cluster (precision), times its quality as a name.
    """

    def __init__(self, mentions: Mentions, rows: Ints) -> None:
        self._mentions, self._inside = mentions, np.zeros(len(mentions.works), bool)
        self._inside[rows] = True
        weights, about = mentions.weights[rows], mentions.about[rows]
        stated = weights @ mentions.stated[rows]
        found = np.flatnonzero(stated)
        found = found[self._telling(found, rows)]

        # Discounting half a work keeps one work's own phrases from seeming precise.
        sums = (weights @ about)[found]
        precision = (sums - weights.mean() / 2).clip(sums / 10) / mentions.about_totals[found]
        worth = precision**PRECISION_POWER * mentions.quality[found]
        best = np.argsort(-worth * sums, kind="stable")[:SHORTLIST]
        grown = self._grown(found[best], found[stated[found] > weights.mean()], stated)
        first = np.sort(np.unique(grown, return_index=True)[1])

        self._phrases = grown[first].tolist()
        self._stems = [set(mentions.phrases.stems(phrase)) for phrase in self._phrases]
        self._about, self._worth = about[:, found[best[first]]].toarray(), worth[best[first]]
        self._shares = weights / weights.sum()
        self.coverage = self._shares @ self._about
        self.scores = self.coverage * self._worth

    def names(self) -> Iterator[str]:
        """Names, best first. A phrase that leaves much of the cluster out is paired with one for the rest."""
        for first, stems in enumerate(self._stems):
            name = self._name(first)
            if self.coverage[first] < ENOUGH:
                added = (self._shares * (1 - self._about[:, first])) @ self._about * self._worth
                for second in np.argsort(-added, kind="stable"):
                    if added[second] >= SECOND_SHARE * self.scores[first] and not stems & self._stems[second]:
                        pair = name + AND + self._name(second)
                        yield from [pair] if len(pair) <= LONGEST_PAIR else []
            yield name

    def keywords(self) -> list[str]:
        """The best phrases, none of which repeats a word of a better one."""
        keywords: list[str] = []
        said: set[str] = set()
        for at, stems in enumerate(self._stems):
            if len(keywords) < KEYWORDS and not said & stems:
                keywords.append(self._mentions.phrases.usual(self._spellings(at)))
                said |= stems
        return keywords

    def fits(self, name: str) -> bool:
        """Whether an earlier name is still in the cluster's own words, and not far worse than the best."""
        parts = set(name.lower().split(AND))
        scores = [
            score for at, score in enumerate(self.scores) if parts & set(map(str.lower, self._spellings(at)))
        ]
        return len(scores) >= len(parts) and max(scores) >= STILL_FITS * self.scores[0]

    def _telling(self, found: Ints, rows: Ints) -> Ints:
        """Which phrases neither begin nor end with a word that the rest of the site is full of."""
        mentions = self._mentions
        weights = mentions.weights[rows]
        outside = mentions.stated_by - weights @ mentions.stated[rows].sign()
        common = outside > EVERYWHERE * (mentions.weights.sum() - weights.sum()) + mentions.weights.mean()
        return ~common[mentions.phrases.ends[found]].any(axis=1)

    def _grown(self, shortlist: Ints, repeated: Ints, stated: Floats) -> Ints:
        """Each phrase, or the longest that holds most of its mentions: "Hong Kong" for "Kong"."""
        phrases = self._mentions.phrases
        longer = repeated[(phrases.lengths[repeated] > 1) & phrases.noun[repeated]]
        longer = longer[np.argsort(-stated[longer], kind="stable")[: 3 * SHORTLIST]]
        spaced = {at: f" {' '.join(phrases.stems(at))} " for at in np.append(shortlist, longer).tolist()}

        def grow(phrase: int) -> int:
            frequent = longer[stated[longer] >= AGREEMENT * stated[phrase]].tolist()
            wider = [other for other in frequent if spaced[phrase] in spaced[other]]
            return max([phrase, *wider], key=lambda one: phrases.lengths[one])

        return np.array([grow(phrase) for phrase in shortlist.tolist()], np.int64)

    def _name(self, at: int) -> str:
        name = self._mentions.phrases.usual(self._spellings(at), plural=True)
        first = name.split()[0]
        return name[0].upper() + name[1:] if first.replace("-", "").isalpha() and first.islower() else name

    def _spellings(self, at: int) -> Counter[str]:
        phrases = self._mentions.phrases
        sightings = phrases.sightings(self._phrases[at])
        sightings = sightings[self._inside[self._mentions.rows[sightings]]]
        return phrases.spellings(sightings[:: len(sightings) // SIGHTINGS + 1])
