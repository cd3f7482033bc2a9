"""The next pages for a visit so far."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Floats, Ints
from pagekin.errors import PagekinError
from pagekin.io import run_folder, serialize
from pagekin.io.atomic import PathLike
from pagekin.io.serialize import stored
from pagekin.ranking.network import Ranker
from pagekin.recommend.features import COLUMN, RECENT, NextPageIndex
from pagekin.site.edition_index import NO_EDITION, EditionIndex
from pagekin.site.lookup import Catalogue

if TYPE_CHECKING:
    from pagekin.cluster.pipeline import Clustering
    from pagekin.content.vectors import Content
    from pagekin.site.model import Site

DEFAULT_TOP = 10
BLOCK_VISITS = 64  # their features fit in a core's cache
MAX_POPULAR = 500  # looked through to fill a short answer; bounds its time
CACHED_PAGES = 20_000  # a few megabytes of URLs and titles
MIN_VISITORS = 2  # one visitor's step may be chance, and quoting it would describe that visitor
FALLBACK = "Fallback for an unknown page"
# Said of a page that fewer went to next. The first that holds is given.
REASONS = (
    "Linked from this page, and on a similar subject",
    "Linked from this page",
    "On a similar subject",
    "In this page's menu",
    "Opened in the same visits as this page",
    "Has words in common with this page",
)


@dataclass(frozen=True, slots=True)
class Recommendation:
    """`score` is the estimated chance that this page is next, among those that could be offered."""

    url: str
    title: str
    score: float
    reason: str


@dataclass(frozen=True, slots=True)
class Answer:
    """The `pages` to offer, best first. `unknown` URLs were skipped; if all were, it is a `fallback`."""

    pages: list[Recommendation]
    fallback: bool
    unknown: list[str]

    def to_dict(self) -> dict[str, Any]:
        pages = [{"url": p.url, "title": p.title, "score": p.score, "reason": p.reason} for p in self.pages]
        return {"pages": pages, "fallback": self.fallback}


@stored("Recommender", "catalogue offers evidence ranker popular labels")
@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Says which pages to offer a visitor. Get one from `load_recommender`; threads may share it.

    Attributes:
        popular: Works that may be offered, the most viewed or linked first.
        labels: Each cluster's label.
    """

    catalogue: Catalogue
    editions: EditionIndex
    index: NextPageIndex
    ranker: Ranker
    popular: Ints
    labels: tuple[str, ...]

    @classmethod
    def learn(cls, site: "Site", content: "Content", clustering: "Clustering") -> "Recommender":
        """Learn from a site's visits, links and text, whichever it has."""
        from pagekin._utils.progress import stage
        from pagekin.recommend.candidates import build_index
        from pagekin.recommend.training import train_ranker
        from pagekin.site.popularity import by_popularity

        with stage("Learning to recommend"):
            ranker = train_ranker(site, content, clustering)
            return cls(
                Catalogue.of(site),
                EditionIndex.of(site),
                build_index(site, content, clustering, site.clickstream),
                ranker,
                by_popularity(site),
                tuple(clustering.labels),
            )

    def __repr__(self) -> str:
        return f"<Recommender: {len(self.catalogue.urls):,} pages>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the caches out when a copy goes to another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @checked
    def recommend(
        self, history: str | Sequence[str], top: int = DEFAULT_TOP, *, public_only: bool = False
    ) -> Answer:
        """Up to `top` pages that the visitor has not seen. `history` is their URLs, oldest first.

        With `public_only`, a page that is not public counts as unknown, so that strangers cannot confirm it.
        """
        return next(self.recommend_many([history], top, public_only=public_only))

    @checked
    def recommend_many(
        self, histories: Iterable[str | Sequence[str]], top: int = DEFAULT_TOP, *, public_only: bool = False
    ) -> Iterator[Answer]:
        """`recommend` for each history in turn, several times faster."""
        if top < 1:
            raise PagekinError(f"top is {top}, but must be at least 1.")
        if not _is_list(histories):
            raise PagekinError(f"histories must be a list of visits, not {type(histories).__name__}.")
        find = self._find_public if public_only else self._find
        listed = map(_urls_of, histories)
        while block := list(islice(listed, BLOCK_VISITS)):
            found = [list(map(find, urls)) for urls in block]
            visits = [[page for page in pages if page is not None] for pages in found]
            ranked = iter(self._ranked([pages for pages in visits if pages], top))
            for urls, pages, known in zip(block, found, visits, strict=True):
                unknown = [url for url, page in zip(urls, pages, strict=True) if page is None]
                if known:
                    yield Answer(self._filled(next(ranked), known, top), False, unknown)
                else:
                    yield Answer(self._fallback(urls[-1] if urls else "/", top), True, unknown)

    def _ranked(self, visits: list[list[int]], top: int) -> list[list[Recommendation]]:
        """The ranker's best candidates after each visit, which is a list of pages."""
        if not visits:
            return []
        count = self.editions.works
        recent = np.full((len(visits), RECENT), -1)
        seen: set[int] = set()
        for number, pages in enumerate(visits):
            works = [work for work, _ in groupby(self.editions.work[pages[::-1]].tolist())]
            recent[number, : len(works)] = works[:RECENT]
            seen.update(number * count + work for work in works)
        readers = np.array([self.editions.reader(pages) for pages in visits])

        visit, pair = self.index.candidates(recent[:, 0])
        target = self.index.targets(pair)
        page = self.editions.within(target, self.editions.editions_of(readers)[visit])
        # Another language is offered only where visitors are seen to cross to it.
        page[self.editions.is_foreign(page, readers[visit]) & (self.index.steps[pair] < MIN_VISITORS)] = -1
        seen_keys = np.array([*sorted(seen), len(visits) * count])
        keys = visit * count + target
        allowed = np.flatnonzero((page >= 0) & (seen_keys[np.searchsorted(seen_keys, keys)] != keys))
        visit, pair, page = visit[allowed], pair[allowed], page[allowed]

        features = self.index.features(recent, visit, pair)
        # Sums in double precision, rounded, come out the same whatever else is in the batch.
        odds = np.exp(self.ranker.score(features.astype(np.float64)).round(5).clip(-500, 500))
        chances = (odds / np.bincount(visit, odds)[visit]).round(4)
        order = np.lexsort((-odds, visit))
        best = order[np.arange(len(visit)) - np.searchsorted(visit, visit) < top]
        reasons = _reasons(features[best], self.index.steps[pair[best]])
        answers: list[list[Recommendation]] = [[] for _ in visits]
        for number, chosen, chance, reason in zip(
            visit[best].tolist(), page[best].tolist(), chances[best].tolist(), reasons, strict=True
        ):
            answers[number].append(Recommendation(*self._name(chosen), chance, reason))
        return answers

    def _filled(self, chosen: list[Recommendation], pages: list[int], top: int) -> list[Recommendation]:
        """A short answer, made up with what is popular in the visit's cluster and then on the site."""
        if len(chosen) >= top:
            return chosen
        seen, reader = self.editions.work[pages], np.array([self.editions.reader(pages)])

        def unseen(works: Ints) -> Ints:
            works = works[: MAX_POPULAR + top + len(seen)]
            return self.editions.beside(works[~np.isin(works, seen)], reader)

        recent = seen[-RECENT:]
        weights = np.bincount(self.index.cluster[recent] + 1, self.index.membership[recent])
        if cluster := int(weights.argmax()):
            reason = f"Popular in the topic of this visit: {self.labels[cluster - 1]}"
            self._add(chosen, unseen(self._popular_in(cluster - 1)), reason, top)
        self._add(chosen, unseen(self.popular), "Popular on this site", top)
        return chosen

    def _fallback(self, url: str, top: int) -> list[Recommendation]:
        """What is popular in the deepest known folder of an unknown URL, and then on the site."""
        chosen: list[Recommendation] = []
        edition = self.editions.usual
        pages = self.catalogue.nearby(url)
        if 0 < len(pages) < len(self.catalogue.named):
            editions = set(self.editions.edition[pages[:: 1 + len(pages) // MAX_POPULAR]].tolist()) - {
                NO_EDITION
            }
            if len(editions) == 1:
                edition = editions.pop()
            ranks = self._ranks[self.editions.work[pages]]
            ranks = np.unique(np.partition(ranks, min(MAX_POPULAR, len(ranks) - 1))[:MAX_POPULAR])
            works = self.popular[ranks[ranks < len(self.popular)]]
            self._add(
                chosen, self.editions.within(works, edition), f"{FALLBACK}: popular in its section", top
            )
        popular = self.editions.within(self.popular[: MAX_POPULAR + top], edition)
        self._add(chosen, popular, f"{FALLBACK}: popular on this site", top)
        return chosen

    def _add(self, chosen: list[Recommendation], pages: Ints, reason: str, top: int) -> None:
        """Fill `chosen` up to `top` from `pages`, in which -1 is no page."""
        taken = {page.url for page in chosen}
        names = (name for name in map(self._name, pages[pages >= 0].tolist()) if name[0] not in taken)
        chosen += [Recommendation(*name, 0.0, reason) for name in islice(names, top - len(chosen))]

    def _find_public(self, url: str) -> int | None:
        page = self._find(url)
        return page if page is not None and self._name(page)[0] else None  # only public pages have a name

    @cached_property
    def _find(self) -> Callable[[str], int | None]:
        return lru_cache(maxsize=CACHED_PAGES)(self.catalogue.find)

    @cached_property
    def _name(self) -> Callable[[int], tuple[str, str]]:
        urls, titles = self.catalogue.urls, self.catalogue.titles
        return lru_cache(maxsize=CACHED_PAGES)(lambda page: (urls[page], titles[page]))

    @cached_property
    def _popular_in(self) -> Callable[[int], Ints]:
        popular, clusters = self.popular, self.index.cluster[self.popular]
        return lru_cache(maxsize=None)(lambda cluster: popular[clusters == cluster])

    @cached_property
    def _ranks(self) -> Ints:
        ranks = np.full(self.editions.works, len(self.popular))
        ranks[self.popular] = np.arange(len(self.popular))
        return ranks


@checked
def load_recommender(folder: PathLike) -> Recommender:
    """The recommender of the run that `analyze` saved in `folder`."""
    with run_folder.reading(folder) as current:
        return serialize.load_folder(current / "recommender")


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    """Whether it holds items. Text does not, and a table or mapping would give its column names."""
    is_table = isinstance(value, Mapping) or hasattr(value, "columns")
    return isinstance(value, Iterable) and not isinstance(value, str) and not is_table


def _urls_of(history: object) -> list[str]:
    urls = list(history) if _is_list(history) else [history]
    if wrong := [url for url in urls if not isinstance(url, str)]:
        raise PagekinError(
            f"A history must be a URL or a list of URLs, but holds a {type(wrong[0]).__name__}."
        )
    return cast("list[str]", urls)


def _reasons(features: Floats, steps: Ints) -> list[str]:
    def has(name: str) -> NDArray[np.bool_]:
        return features[:, COLUMN[name]] > 0

    similar = has("alike")
    together = has("steps") | has("later") | has("steps back")
    holds = np.stack([has("link") & similar, has("link"), similar, has("menu"), together, steps >= 0])
    return [
        f"{visitors:,} visitors went there next" if visitors >= MIN_VISITORS else REASONS[reason]
        for visitors, reason in zip(steps.tolist(), holds.argmax(axis=0).tolist(), strict=True)
    ]
