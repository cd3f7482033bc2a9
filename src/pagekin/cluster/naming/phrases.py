"""Candidate names: the word n-grams of short texts. Those with the same stems are one phrase."""

from collections import Counter

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array, Ints, starts_of
from pagekin.content.seeds import draw
from pagekin.text.languages import is_content, stems
from pagekin.text.nouns import is_noun
from pagekin.text.tokens import from_lists

# All are judgements.
MOST_WORDS = 5  # a longer phrase is no menu entry
LONGEST_WORD = 30  # anything longer is a macro or encoded data
PLURAL_SHARE = 0.1  # of a word's sightings, that show it to be a count noun
LOWER_CASE_SHARE = 0.2  # headings and the starts of sentences give capitals to any word

# Unlike the tokeniser for counting, this keeps case, and keeps `pg_dump` and `apollo-13` whole.
# Chinese and Japanese are cut into single Han characters and runs of one kana script.
_LETTER = r"[\p{L}\p{N}\p{M}--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_WORD = (
    r"\p{Han}|\p{Hiragana}+|[\p{Katakana}ー]+|"
    rf"{_LETTER}+(?:_+{_LETTER}+)*(?:-[0-9]{{1,3}}[a-z]?(?-u:\b)|\+\+)?"
)
_GAP = r"[^\p{L}\p{N}\p{M}]*"
_JOINERS = ["", " ", "-", "/", "'", "\u2019"]
_NO_NAME = r"(?:\d\p{L}+){2}\d|\d{5}|^\d|^\p{Hiragana}"  # hashes, ids, numbers and Japanese particles


class Phrases:
    """Every sighting of a phrase in `texts`. No phrase spans punctuation, or begins or ends in a stop word.

    Attributes:
        phrase, text: Each sighting's phrase, in sorted order, and its text.
        whole: Which sightings have nothing but punctuation and stop words on either side.
        lengths, noun: Each phrase's number of words, and whether its last is a noun.
        ends: Of shape (phrases, 2): each one's first and last word, as one-word phrases.
    """

    def __init__(self, texts: pl.Series, langs: list[str]) -> None:
        """`langs` are the languages whose stop words apply. The first gives the stems."""
        tokens = from_lists(texts.str.extract_all(f"{_GAP}(?:{_WORD})"))  # each with the gap before it
        words = tokens.vocabulary.str.replace(_GAP, "")
        lower = words.str.to_lowercase()
        meaningful = ~lower.str.contains(_NO_NAME) & (lower.str.len_chars() <= LONGEST_WORD)
        for lang in langs:
            meaningful &= is_content(lower, lang) | lower.str.contains(r"\p{Han}")
        stemmed = stems(lower, langs[0])
        hashes = stemmed.hash().to_numpy()
        joined = tokens.vocabulary.str.extract(_GAP, 0).is_in(_JOINERS).to_numpy()[tokens.ids]
        joined[tokens.starts[:-1][np.diff(tokens.starts) > 0]] = False

        start, length, key, whole = _ngrams(
            hashes[tokens.ids], meaningful.to_numpy()[tokens.ids], np.cumsum(~joined)
        )
        order = np.argsort(key, kind="stable")
        self._start, self.whole = start[order], whole[order]
        keys, first, self.phrase = np.unique(key[order], return_index=True, return_inverse=True)
        self.text = tokens.each(np.arange(len(texts)))[self._start]
        self._offsets, self.lengths = np.append(first, len(order)), length[order][first]
        ends = tokens.ids[self._start[first][:, None] + np.outer(self.lengths - 1, [0, 1])]
        self.ends, self._last = np.searchsorted(keys, hashes[ends]), ends[:, 1]
        self._ids, self._english, self._stemmed = tokens.ids, langs[0] == "en", stemmed
        self._pieces, self._words, self._stems = (
            one.to_list() for one in (tokens.vocabulary, words, stemmed)
        )
        self.noun = is_noun(lower).to_numpy()[self._last] | (not self._english)

    def __len__(self) -> int:
        return len(self.lengths)

    def last_stems(self, phrases: Ints) -> pl.Series:
        return self._stemmed.gather(self._last[phrases])

    def sightings(self, phrase: int) -> Ints:
        return np.arange(self._offsets[phrase], self._offsets[phrase + 1])

    def stems(self, phrase: int) -> list[str]:
        return [self._stems[piece] for piece in self._span(self._offsets[phrase])]

    def spellings(self, sightings: Ints) -> Counter[str]:
        """How often the sightings are written in each way."""
        spans = map(self._span, sightings.tolist())
        return Counter(
            self._words[first] + "".join(self._pieces[at] for at in rest) for first, *rest in spans
        )

    def usual(self, spellings: Counter[str], *, plural: bool = False) -> str:
        """The commonest of `spellings`, or its English plural if the site uses that, with fewest capitals."""
        forms = Counter(spelling.lower() for spelling in spellings.elements())
        form = min(forms, key=lambda one: (-forms[one], one))
        if plural and self._english:
            plurals = (form + "s", form + "es", form[:-1] + "ies")
            form = next((one for one in plurals if forms[one] >= PLURAL_SHARE * forms[form]), form)
        cases = [one for one in spellings if one.lower() == form]
        enough = LOWER_CASE_SHARE * max(spellings[one] for one in cases)
        return min(cases, key=lambda one: (spellings[one] < enough, sum(map(str.isupper, one)), one))

    def _span(self, sighting: int) -> list[int]:
        start = self._start[sighting]
        return self._ids[start : start + self.lengths[self.phrase[sighting]]].tolist()


def _ngrams(hashes: Array, meaningful: Array, clause: Ints) -> tuple[Ints, Ints, Array, Array]:
    """The start, length, hash and wholeness of each n-gram, given each token's hash and clause."""
    so_far, total = starts_of(meaningful), np.bincount(clause, meaningful)
    found, start, key = [], np.flatnonzero(meaningful), hashes[meaningful]
    for length in range(1, MOST_WORDS + 1):
        ends = meaningful[start + length - 1]
        first = start[ends]
        whole = so_far[first + length] - so_far[first] == total[clause[first]]
        found.append((first, np.full(len(first), length), key[ends], whole))
        goes_on = np.append(clause, -1)[start + length] == clause[start]
        start = start[goes_on]
        key = draw(key[goes_on], 0) ^ hashes[start + length]
    starts, lengths, keys, wholes = map(np.concatenate, zip(*found, strict=True))
    return starts, lengths, keys, wholes
