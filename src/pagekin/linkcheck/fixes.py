"""The page, file or anchor that a dead link probably meant. Where several fit equally, none is named."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

CLOSE = 0.82  # difflib's ratio. A judgement: one slip in six letters passes, and one in five does not
MOST_COMPARED = 200  # names. A judgement: among more that start alike, a near one is a coincidence
NEARBY = 2  # folders. A judgement: a page is moved this far, and a link is a step or two out
DISTINCTIVE = 8  # letters. A judgement: shorter names, such as "start" and "usage", recur by chance
AGREEMENT = 0.8  # a judgement: the share of the links with some words that must lead to one page


class Fix(NamedTuple):
    url: str
    evidence: str


def fix_table(fixes: Iterable[Fix | None]) -> pl.DataFrame:
    rows = [tuple(fix or (None, None)) for fix in fixes]
    return pl.DataFrame(rows, {"fix": pl.String, "evidence": pl.String}, orient="row")


class Speller:
    """Finds the name that a misspelt one meant. Numbers must agree: 2.1 is not a slip for 2.2."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names: dict[str, str] = {}
        self._buckets: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_last_part: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(set(names)):
            self._by_last_part[name.rpartition(".")[2]].append(name)
            self._names.setdefault(_folded(name), name)
        for folded in self._names:
            for bucket in _buckets(folded):
                self._buckets[bucket].append(folded)

    def same(self, name: str) -> str | None:
        """The name that differs only in case and punctuation or, as with a.b.Name, in its module."""
        namesakes = self._by_last_part.get(name.rpartition(".")[2], []) if "." in name else []
        is_moved = len(namesakes) == 1 and namesakes[0].partition(".")[0] == name.partition(".")[0]
        return self._names.get(_folded(name) or "?") or (namesakes[0] if is_moved else None)

    def close(self, name: str) -> str | None:
        folded = _folded(name)
        buckets = (self._buckets.get(bucket, []) for bucket in _buckets(folded))
        others = {other for bucket in buckets if len(bucket) <= MOST_COMPARED for other in bucket}
        found = [
            one
            for one in difflib.get_close_matches(folded, others, len(others) or 1, CLOSE)
            if _is_slip(folded, one)
        ]
        return self._names[found[0]] if len(found) == 1 else None


class Fixes:
    """Likely targets among the URLs that exist.

    Args:
        urls: Every page and file.
        titles: The title of each page.
        targets_by_text: How many pages link to each URL with some words.
    """

    def __init__(
        self,
        urls: Iterable[str],
        titles: Mapping[str, str],
        targets_by_text: Mapping[str, Counter[str]] | None = None,
    ) -> None:
        self._titles, self._targets_by_text = titles, targets_by_text or {}
        self._by_name: defaultdict[tuple[str, str], list[tuple[list[str], str]]] = defaultdict(list)
        self._siblings: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self._spellers: dict[tuple[str, ...], Speller] = {}
        self._by_title: defaultdict[str, list[str]] = defaultdict(list)
        for url in sorted(urls):
            folders, name, suffix = _parts(url)
            self._by_name[_folded(name), suffix].append((folders, url))
            self._siblings[*folders, suffix].setdefault(name, url)
        for url, title in titles.items():
            for words in {_folded(title), _folded(re.split(r" [|–—·:-] ", title)[0])}:
                self._by_title[words].append(url)

    def by_url(self, url: str) -> Fix | None:
        """A page of the same name, in the folder that is most alike; or a sibling with nearly that name."""
        folders, name, suffix = _parts(url)
        scored = [
            ((_common(folders[::-1], theirs[::-1]), _common(folders, theirs)), other)
            for theirs, other in self._by_name.get((_folded(name), suffix), ())[:MOST_COMPARED]
            if other != url
        ]
        scored.sort(reverse=True)
        if scored and (len(scored) == 1 or scored[0][0] > scored[1][0]):
            (shared_end, shared_start), other = scored[0]
            # A number names a page only with its folder, and a common word only nearby.
            is_near = re.search(r"[^\W\d]", name) and len(folders) - shared_start <= NEARBY
            if shared_end or is_near or (is_distinctive(name) and len(_words(name)) > 1):
                return Fix(other, "same name")
        if (place := (*folders, suffix)) not in self._spellers:
            self._spellers[place] = Speller(self._siblings.get(place, ()))
        close = self._spellers[place].close(name)
        return Fix(self._siblings[place][close], "similar name") if close and close != name else None

    def by_text(self, text: str) -> Fix | None:
        """The page with the link's words as its title, or to which the same words lead elsewhere."""
        if not re.search(r"[^\W\d]", text):
            return None
        if len(titled := self._by_title.get(_folded(text), [])) == 1:
            return Fix(titled[0], "link text is its title")
        if not (targets := self._targets_by_text.get(text)):
            return None
        url = max(targets, key=targets.__getitem__)
        # "Here" and "Next" lead somewhere too, so the words must also describe the page.
        describes = _words(text) & _words(f"{unquote(url)} {self._titles.get(url, '')}")
        is_agreed = targets[url] >= AGREEMENT * targets.total()
        return (
            Fix(url, "same link text elsewhere")
            if is_agreed and 2 * len(describes) > len(_words(text))
            else None
        )


def is_distinctive(name: str) -> bool:
    """Whether two things of this name are likely to be one. Footnotes are numbered afresh on each page."""
    return sum(map(str.isalpha, name)) >= DISTINCTIVE and not name[-1].isdigit()


def _is_slip(name: str, other: str) -> bool:
    """Letters or words were lost, added or mistyped singly. "extern" is another word than "intern"."""
    edits = difflib.SequenceMatcher(None, name, other).get_opcodes()
    return (
        all(tag != "replace" or max(b - a, d - c) == 1 for tag, a, b, c, d in edits)
        and sum(tag != "equal" for tag, *_ in edits) <= 2
    )


def _parts(url: str) -> tuple[list[str], str, str]:
    """A URL's folders, its name, and its suffix, which is "" for a page or its source."""
    path = re.sub(r"(/_?index|/readme)?\.(html?|mdx?|rst|php)$", "", unquote(url).lower())
    *folders, name = path.rstrip("/").split("/")
    suffix = "".join(re.findall(r"\.[a-z][a-z0-9]{1,4}$", name))
    return folders, name.removesuffix(suffix), suffix


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _buckets(folded: str) -> list[tuple[str, ...]]:
    """A slip leaves either the start or the end as it was."""
    numbers = re.findall(r"\d+", folded)
    return [("start", folded[:3], *numbers), ("end", folded[-3:], *numbers)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _common(ours: list[str], theirs: list[str]) -> int:
    """How many items two lists begin with in common."""
    return next(
        (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), min(len(ours), len(theirs))
    )
