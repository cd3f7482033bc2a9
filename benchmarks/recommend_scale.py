"""Time the recommender, related pages and missing links alone, on a simulated site of any size.

The site, its text vectors and its clusters are made directly, so that no other stage is timed.
"""

import argparse
import time
from types import SimpleNamespace

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

from pagekin.advice.links import missing_links
from pagekin.cluster.matrices import one_hot, unit_rows
from pagekin.recommend.model import Recommender
from pagekin.recommend.related import related_pages
from pagekin.site import Site
from pagekin.urls import UrlRules

LINKS, NAMED, NEIGHBOURS, SESSIONS_PER_PAGE, TOPIC_PAGES, SECTION_PAGES = 20, 30, 30, 10, 200, 5_000
FILLER = " is one of the things that this page has a few more words to say about. "


def near(random: np.random.Generator, pages: int, each: int) -> np.ndarray:
    """`each` other pages of every page's topic."""
    own = np.arange(pages, dtype=np.int32)[:, None]
    return (
        own
        - own % TOPIC_PAGES
        + (own + random.integers(1, TOPIC_PAGES, (pages, each), np.int32)) % TOPIC_PAGES
    )


def walks(random: np.random.Generator, linked: np.ndarray) -> pl.DataFrame:
    """Sessions that all start at page 0, jump to a popular page, and then follow links."""
    session = np.arange(len(linked) * SESSIONS_PER_PAGE, dtype=np.uint32)
    page = (random.random(len(session)) ** 3 * len(linked)).astype(np.int32)
    steps = [
        pl.DataFrame(
            {"session": session, "page": 0 * page, "source": pl.Series([None] * len(page), dtype=pl.Int32)}
        ),
        pl.DataFrame({"session": session, "page": page, "source": 0 * page}),
    ]
    while (going := random.random(len(session)) < 0.6).any():
        session, source = session[going], page[going]
        page = linked[source, (random.random(len(source)) ** 2 * LINKS).astype(int)]
        steps.append(pl.DataFrame({"session": session, "page": page, "source": source}))
    views = pl.concat(steps).sort("session", maintain_order=True).cast(pl.UInt32)
    return views.with_columns(visitor="session", time=pl.from_epoch(pl.int_range(pl.len())))


def simulate(count: int) -> tuple[Site, SimpleNamespace, SimpleNamespace]:
    random = np.random.default_rng(0)
    named = near(random, count, NAMED)
    views, number = walks(random, named), pl.int_range(count, dtype=pl.UInt32, eager=True)
    title = "Article " + number.cast(pl.String)
    key = "/page/" + number.cast(pl.String).str.zfill(7)
    text = title.gather(named.ravel()).reshape((count, NAMED)).arr.join(FILLER)
    seen = np.bincount(views["page"], minlength=count)
    pages = pl.DataFrame(
        {"key": key, "url": key, "title": title, "text": text, "work": number, "views": seen}
    )
    pages = pages.with_columns(
        **dict.fromkeys(("visitors", "entrances", "search_entrances", "exits"), "views"),
        **dict.fromkeys(("supplied", "offered", "original"), True),
        generated=False,
        lang=pl.lit("en"),
        edition=pl.lit(""),
    )
    links = pl.DataFrame({"source": np.repeat(np.arange(count), LINKS), "target": named[:, :LINKS].ravel()})
    links = links.with_columns(position=pl.int_range(pl.len()) % LINKS).cast(pl.UInt32)
    links = links.with_columns(anchor=title.gather(links["target"]), template=False)
    nothing, aliases = pl.DataFrame(), pl.DataFrame(schema={"key": pl.String, "page": pl.UInt32})
    site = Site(
        pages=pages,
        links=links,
        views=views,
        aliases=aliases,
        rules=UrlRules(),
        whole=True,
        summary={},
        **dict.fromkeys(("broken", "dangling", "crawlers"), nothing),
    )

    def similar(each: int) -> sparse.csr_array:
        at = (np.repeat(np.arange(count, dtype=np.int32), each), near(random, count, each).ravel())
        return sparse.csr_array(
            (random.uniform(0.2, 0.4, count * each).astype(np.float32), at), (count, count)
        )

    centres = random.standard_normal((count // TOPIC_PAGES, 128), np.float32)
    vectors = unit_rows(
        np.repeat(centres, TOPIC_PAGES, axis=0) + random.standard_normal((count, 128), np.float32)
    )
    content = SimpleNamespace(
        vectors=vectors, neighbours=similar(NEIGHBOURS), term_neighbours=similar(NEIGHBOURS // 2)
    )
    content.terms, content.title_terms = content.neighbours, sparse.eye_array(count, format="csr")
    cluster = np.arange(count) // SECTION_PAGES
    labels = [f"Section {section}" for section in range(cluster[-1] + 1)]
    return site, content, SimpleNamespace(cluster=cluster, memberships=one_hot(cluster), labels=labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, help=f"a multiple of {TOPIC_PAGES}")
    inputs = simulate(parser.parse_args().pages)
    stages = {
        "recommender": Recommender.learn,
        "related pages": related_pages,
        "missing links": missing_links,
    }
    seconds = {}
    with threadpool_limits(1, "blas"):
        for name, stage in stages.items():
            start = time.perf_counter()
            stage(*inputs)
            seconds[name] = time.perf_counter() - start
    print(", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))


if __name__ == "__main__":
    main()
