"""Pages that are about several of the site's topics, and so about none."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import one_hot, unit_rows
from pagekin.advice.checks.filing import placed
from pagekin.advice.finding import Finding, listed, need_text
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import Content
from pagekin.site.model import Site
from pagekin.text import words

# Judgements, from planting pages pasted together from four topics in real sites.
PARTS, PART_CHARACTERS = 4, 1_500
MIN_TOPICS = 3
MIN_WORDS = 3  # in each part
DISJOINTED = 0.4  # of the usual cosine between a page's parts
BLENDED = 5  # times the usual cosine with a page's third topic
EVEN = 0.6  # of the cosine with its first
HUB_LINKS = 8  # a page that leads to this many others is meant to span topics
SUSPECTS, ORDINARY = 400, 100  # pages read closely: the least typical of their topics, and others to compare


def unfocused(site: Site, content: Content, clustering: Clustering) -> Iterator[Finding]:
    """Either a page's parts are each on another topic and share few words, or it blends topics throughout."""
    need_text(site)
    works = placed(site, clustering)
    if works["cluster"].n_unique() < MIN_TOPICS:
        return
    members = one_hot(works["cluster"].to_numpy()).T.tocsr()
    rows = works["work"].to_numpy()
    topics, vectors = unit_rows((members @ content.terms[rows]).tocsr()), content.vectors[rows]
    works = works.with_columns(
        fit=(vectors * unit_rows(members @ vectors)[works["cluster"].to_numpy()]).sum(axis=1)
    )
    links = site.work_links.filter(~pl.col("template"))["source"].value_counts()
    is_hub = pl.col("work").is_in(links.filter(pl.col("count") >= HUB_LINKS)["source"].implode())
    suspects = works.filter(pl.col("fit") <= pl.col("fit").quantile(1 / 3), ~is_hub, ~pl.col("front"))
    suspects = suspects.sort("fit", "work").head(SUSPECTS)
    read = pl.concat([suspects, works.gather_every(max(len(works) // ORDINARY, 1))])["work"].to_numpy()

    parts = _parts(site.works["text"].gather(read), content.terms[read], content.words)
    summed = one_hot(np.arange(len(read)).repeat(PARTS)).T @ parts
    cohesion = (summed.power(2).sum(axis=1) - PARTS) / (PARTS * (PARTS - 1))
    cosines = (parts @ topics.T).toarray().reshape(len(read), PARTS, -1)
    clarity, whole = cosines.max(axis=2).mean(axis=1), (content.terms[read] @ topics.T).toarray()
    third = np.sort(whole, axis=1)[:, -MIN_TOPICS]
    usual_cohesion, usual_clarity, usual_third = (
        np.median(x[len(suspects) :]) for x in (cohesion, clarity, third)
    )
    disjointed = (cohesion <= DISJOINTED * usual_cohesion) & (clarity >= usual_clarity)
    blended = third >= np.maximum(max(BLENDED * usual_third, usual_clarity / 2), EVEN * whole.max(axis=1))
    wordy = np.diff(parts.indptr).reshape(-1, PARTS).min(axis=1) >= MIN_WORDS

    for row, work in enumerate(suspects.iter_rows(named=True)):
        about = list(dict.fromkeys(cosines[row].argmax(axis=1)))
        if disjointed[row] and len(about) >= MIN_TOPICS:
            said = "Its parts have few words in common. In turn they are closest to"
        elif blended[row]:
            said, about = (
                "It is about equally close to",
                list(np.argsort(-whole[row], kind="stable")[:MIN_TOPICS]),
            )
        else:
            continue
        if wordy[row]:
            names = listed(f'"{clustering.labels[topic]}"' for topic in about)
            group = f"pages in {work['section']} each mix several of the site's topics"
            yield Finding(work["key"], [work["url"]], f"{said} {names}.", work["visitors"], group)


def _parts(texts: pl.Series, terms: csr_array, spellings: pl.Series) -> csr_array:
    """A unit row for each part of each text, with the weight that its words have in the whole text."""
    text, part = pl.col("text"), pl.col("row") % PARTS
    size = text.str.len_chars() // PARTS
    parts = texts.gather(np.arange(len(texts)).repeat(PARTS)).to_frame().with_row_index("row")
    found = parts.select("row", word=words(text.str.slice(size * part, size.clip(0, PART_CHARACTERS))))
    columns = spellings.to_frame("word").with_row_index("column").filter(pl.col("word").is_first_distinct())
    at = found.explode("word").join(columns, on="word").select("row", "column").unique().sort("row", "column")
    present = csr_array(
        (np.ones(len(at), np.float32), (at["row"].to_numpy(), at["column"].to_numpy())),
        (len(parts), len(spellings)),
    )
    return unit_rows(present.multiply(terms[np.arange(len(texts)).repeat(PARTS)]).tocsr())
