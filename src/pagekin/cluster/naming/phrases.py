"""Grow a keyword into the phrase that it usually stands in, spelled as the site spells it."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from pagekin.text import stop_words

MOST_SIGHTINGS = 60
AGREEMENT = 0.55  # the share of a phrase's sightings that must go on alike
MOST_GROWTH = 2

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"  # `\w` leaves out Indic vowel signs
_IS_LETTER = re.compile(_LETTER)
_AFTER = re.compile(rf"[{_UNSPACED}]|(?!\.html)[ _.-]{_LETTER}+")
_BEFORE = re.compile(rf"(?:[{_UNSPACED}]|(?<!{_LETTER}){_LETTER}+[ _.-])\Z")
_NAME_START, _NAME_END = re.compile(r"\w*_\Z"), re.compile(r"_\w*")
_IN_SENTENCE = re.compile(r"[^.?!:\n] \Z")

Span = tuple[int, int]


class Sample:
    """Some of a cluster's text."""

    def __init__(self, texts: list[str]) -> None:
        self.text = "\n".join(texts)
        self.lower = self.text.replace("İ", "i").lower()  # the one letter that grows in lower case

    def phrases(self, words: Iterable[str], count: int) -> list[str]:
        """Up to `count` phrases for `words`, none of which repeats a word of an earlier one."""
        phrases: list[str] = []
        said = Sample([])
        for word in words:
            if said._sightings(word) or len(phrases) == count:
                continue
            phrase = self._phrase(word)
            phrases = [other for other in phrases if not Sample([phrase])._sightings(other.lower())] + [
                phrase
            ]
            said = Sample(phrases)
        return phrases

    def _phrase(self, word: str) -> str:
        spans = self._sightings(word)
        for _ in range(0 if word[-1].isdigit() else MOST_GROWTH):
            grown = max(
                self._agreeing(map(self._rightwards, spans)),
                self._agreeing(map(self._leftwards, spans)),
                key=len,
            )
            if len(grown) < max(3, AGREEMENT * len(spans)):
                break
            spans = grown
        spans = [self._whole_name(*span) for span in spans]
        # Titles and the starts of sentences give capitals to any word, so running text is asked first.
        running = [span for span in spans if _IN_SENTENCE.search(self.text, max(span[0] - 2, 0), span[0])]
        spellings = Counter(self.text[start:end] for start, end in running or spans)
        return max(spellings, key=lambda text: spellings[text] * (1 + 2 * text.islower()), default=word)

    def _whole_name(self, start: int, end: int) -> Span:
        """The tokeniser cuts pg_dump in two, but a label must not."""
        before, after = (
            _NAME_START.search(self.lower, max(start - 30, 0), start),
            _NAME_END.match(self.lower, end),
        )
        return before.start() if before else start, after.end() if after else end

    def _sightings(self, word: str) -> list[Span]:
        spaced = _IS_LETTER.match(word)
        found = (match.span() for match in re.finditer(re.escape(word), self.lower))
        whole = (
            (start, end)
            for start, end in found
            if not spaced
            or not (_IS_LETTER.match(self.lower, end) or _IS_LETTER.match(self.lower[start - 1 : start]))
        )
        return list(islice(whole, MOST_SIGHTINGS))

    def _rightwards(self, span: Span) -> Span | None:
        match = _AFTER.match(self.lower, span[1])
        return (span[0], match.end()) if match and _carries_meaning(match[0]) else None

    def _leftwards(self, span: Span) -> Span | None:
        match = _BEFORE.search(self.lower, max(span[0] - 20, 0), span[0])
        return (match.start(), span[1]) if match and _carries_meaning(match[0]) else None

    def _agreeing(self, spans: Iterable[Span | None]) -> list[Span]:
        """The largest set of spans that read the same."""
        readings: dict[str, list[Span]] = {}
        for span in filter(None, spans):
            readings.setdefault(self.lower[slice(*span)], []).append(span)
        return max(readings.values(), key=len, default=[])


def _carries_meaning(piece: str) -> bool:
    return piece.strip() not in stop_words("en") and not piece.strip().isdigit()
