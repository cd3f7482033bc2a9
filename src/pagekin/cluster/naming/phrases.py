"""Candidate names: the word n-grams of short texts. Those with the same stems are one phrase."""

import numpy as np
import polars as pl

from pagekin._utils.arrays import Array, Ints, starts_of
from pagekin.content.seeds import draw
from pagekin.text.languages import is_content, stems
from pagekin.text.nouns import is_noun
from pagekin.text.thesaurus import wordnet_rarity
from pagekin.text.tokens import from_lists

# All are judgements.
MOST_WORDS = 5  # a longer phrase is no menu entry
LONGEST_WORD = 30  # anything longer is a macro or encoded data
RARITY = (4, 8)  # by `wordnet_rarity`, of broad words such as "disease", and of words that WordNet lacks
VAGUE = 0.25  # of the way from the one to the other

# Unlike the tokeniser for counting, this keeps case, and keeps `pg_dump`, `E-Mail` and `apollo-13` whole.
# Chinese and Japanese are cut into single Han characters and runs of one kana script.
_LETTER = r"[\p{L}\p{N}\p{M}--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_WORD = (
    r"\p{Han}|\p{Hiragana}+|[\p{Katakana}ー]+|"
    rf"(?:\p{{Lu}}-)?{_LETTER}+(?:_+{_LETTER}+)*(?:-[0-9]{{1,3}}[a-z]?(?-u:\b)|\+\+)?"
)
_GAP = r"[^\p{L}\p{N}\p{M}]*"
_JOINERS = ["", " ", "-", "/", "'", "\u2019"]
_IDENTIFIER = r"_|(?:\p{Ll}+\p{Lu}){2}\p{Ll}"
_NO_NAME = r"(?:\d\p{L}+){2}\d|\d{5}|^\d|^\p{Hiragana}"  # hashes, ids, numbers and Japanese particles


class Phrases:
    """Every sighting of a phrase in `texts`. No phrase spans punctuation, or begins or ends in a stop word.

    Attributes:
        phrase, text: Each sighting's phrase, in sorted order, and its text.
        whole: Which sightings have nothing but punctuation and stop words on either side.
        noun: Which sightings end in a noun, and open with no vague adjective such as "new".
        nominal: Which end in a noun or a participle, as "Testing" does. Outside English, all are both.
        coined: Which phrases open with a word that an English dictionary lacks.
        lengths, last_stems: Each phrase's number of words, and the stem of its last.
        rarity: Of each phrase's last word, from 0 for a broad one to 1 for a coinage or a name from code.
        fragment: Which phrases are one Han character or two Latin letters, and so hardly a word.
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
        gaps = tokens.vocabulary.str.extract(_GAP, 0)
        joined = gaps.is_in(_JOINERS).to_numpy()[tokens.ids]
        joined[tokens.starts[:-1][np.diff(tokens.starts) > 0]] = False

        start, length, key, whole = _ngrams(
            hashes[tokens.ids], meaningful.to_numpy()[tokens.ids], np.cumsum(~joined)
        )
        # Most n-grams are seen once, in the middle of a sentence, and can name nothing. Nor can one
        # that starts inside a compound, as "Time Limits" does in "Run-Time Limits".
        repeated = pl.Series(key).is_duplicated().to_numpy() & (gaps != "-").to_numpy()[tokens.ids[start]]
        kept = np.flatnonzero(repeated | whole | (length == 1))
        order = kept[np.argsort(key[kept], kind="stable")]
        self._start, self.whole = start[order], whole[order]
        keys, first, self.phrase = np.unique(key[order], return_index=True, return_inverse=True)
        self.text = tokens.each(np.arange(len(texts)))[self._start]
        self._offsets, self.lengths = np.append(first, len(order)), length[order][first]
        last = tokens.ids[self._start + length[order] - 1]
        opening = tokens.ids[self._start[first]]
        self.ends = np.searchsorted(keys, hashes[np.column_stack([opening, last[first]])])
        self.last_stems, self.english = stemmed.gather(last[first]), langs[0] == "en"
        nouns, rarity = np.ones(len(words), bool), np.zeros(len(words))
        if self.english:
            nouns, rarity = is_noun(lower).to_numpy(), np.interp(wordnet_rarity(stemmed), RARITY, (0, 1))
        nominal = nouns | lower.str.contains("(?:ing|ed)$").to_numpy()
        vague = ~nominal & (rarity < VAGUE)
        self.noun, self.nominal = nouns[last] & ~vague[opening][self.phrase], nominal[last]
        self.rarity = np.maximum(rarity, words.str.contains(_IDENTIFIER).to_numpy())[last[first]]
        self.coined = (rarity == 1)[opening]
        self.fragment = words.str.contains(r"^(?:.|\p{Latin}{2})$").to_numpy()[last[first]] & (
            self.lengths == 1
        )
        self._ids, self._pieces = tokens.ids, tokens.vocabulary.to_list()
        self._words, self._stems = words.to_list(), stemmed.to_list()

    def __len__(self) -> int:
        return len(self.lengths)

    def sightings(self, phrase: int) -> Ints:
        return np.arange(self._offsets[phrase], self._offsets[phrase + 1])

    def stems(self, phrase: int) -> list[str]:
        start = self._start[self._offsets[phrase]]
        return [self._stems[piece] for piece in self._ids[start : start + self.lengths[phrase]].tolist()]

    def spellings(self, phrase: int, sightings: Ints) -> list[str]:
        """How a phrase is written in each of some of its sightings."""
        spans = self._ids[self._start[sightings, None] + np.arange(self.lengths[phrase])].tolist()
        return [
            self._words[first] + "".join([self._pieces[piece] for piece in rest]) for first, *rest in spans
        ]


def _ngrams(hashes: Array, meaningful: Array, clause: Ints) -> tuple[Ints, Ints, Array, Array]:
    """The start, length, hash and wholeness of each n-gram, given each token's hash and clause."""
    so_far, total = starts_of(meaningful), np.bincount(clause, meaningful)
    found, start, key = [], np.flatnonzero(meaningful), hashes[meaningful]
    for length in range(1, MOST_WORDS + 1):
        ends = meaningful[start + length - 1]
        first = start[ends]
        words = so_far[first + length] - so_far[first]
        whole = words == total[clause[first]]
        # A stretch of a sentence is no name, so only a whole clause may be long or hold a stop word.
        good = whole | ((words == length) & (length < MOST_WORDS))
        found.append((first[good], np.full(good.sum(), length), key[ends][good], whole[good]))
        goes_on = np.append(clause, -1)[start + length] == clause[start]
        start = start[goes_on]
        key = draw(key[goes_on], 0) ^ hashes[start + length]
    starts, lengths, keys, wholes = map(np.concatenate, zip(*found, strict=True))
    return starts, lengths, keys, wholes
