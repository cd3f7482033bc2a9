"""Term counts of each work's opening and of its whole text."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csr_array

from pagekin._utils.arrays import Array
from pagekin._utils.frames import number
from pagekin._utils.parallel import Workers
from pagekin._utils.sparse import keep, rows_of
from pagekin.text import count_terms

OPENING_CHARACTERS = 900  # a page says what it is about at its start (chosen on Wikispeedia)
STRAY_SHARE = 0.1  # a judgement: a language with fewer of the works is not one of the site's own
FOLDER_DEPTH = 4  # a judgement: deeper folders divide a subject, and each level costs a pass over the URLs
FOLDER_COUNT = 2  # a judgement: a folder says more than one of its words


@dataclass(frozen=True)
class Counts:
    """`openings` and `whole` are (works, terms), and both include the title. Generated works are empty.

    Each column has a stem in `stems`, and that stem's commonest whole word in `words`.
    """

    openings: csr_array
    whole: csr_array
    stems: pl.Series
    words: pl.Series


def count_works(works: pl.DataFrame, workers: Workers) -> Counts:
    n = len(works)
    texts = works.select("lang", pl.when(~pl.col("generated")).then(pl.col("title", "text")).fill_null(""))
    parts = pl.concat([texts["title"], texts["text"].str.head(OPENING_CHARACTERS), texts["text"]])
    counts = count_terms(parts, pl.concat([texts["lang"]] * 3), workers=workers)
    matrix = _without_stray_languages(counts.matrix, np.tile(_strays(works), 3))
    folders, in_folders = _folders(works)
    titles = sparse.hstack([matrix[:n], in_folders], format="csr")

    def with_titles(part: csr_array) -> csr_array:
        return titles + csr_array((part.data, part.indices, part.indptr), titles.shape)

    openings, whole = with_titles(matrix[n : 2 * n]), with_titles(matrix[2 * n :])
    stems, words = (pl.concat([names, folders]) for names in (counts.terms, counts.words))
    return Counts(openings, whole, stems, words)


def _folders(works: pl.DataFrame) -> tuple[pl.Series, csr_array]:
    """The folders of works that have no text, as terms, and which works are in each.

    As words, /shop/17/ and /shop/18/ would lose their numbers, which are all that tells them apart.
    """
    steps = pl.col("key").str.split("?").list.first().str.split("/")
    urls = works.filter(~pl.col("supplied"), ~pl.col("generated")).select("work", steps=steps)
    found = pl.concat(
        urls.filter(pl.col("steps").list.len() > depth)
        .select("work", folder=pl.col("steps").list.head(depth + 1).list.join("/") + "/")
        .filter(pl.col("folder").hash().is_duplicated())
        for depth in range(1, FOLDER_DEPTH + 1)
    )
    columns, folders = number(found["folder"])
    at = found["work"].to_numpy().astype(np.int32), columns
    return folders, csr_array((np.full(len(found), FOLDER_COUNT, np.float32), at), (len(works), len(folders)))


def _strays(works: pl.DataFrame) -> Array:
    """On a translated site, the few works that are not to be had in its main language."""
    rare = pl.len().over("lang") < STRAY_SHARE * pl.col("lang").count()
    stray = rare & pl.col("lang").is_not_null() & (pl.col("edition") != "")
    return works.select(stray).to_series().to_numpy()


def _without_stray_languages(counts: csr_array, strays: Array) -> csr_array:
    """Strays keep only the terms that other pages use too, or their language would be their subject."""
    if not strays.any() or strays.all():
        return counts
    stray = strays[rows_of(counts)]
    used_by_others = np.bincount(counts.indices[~stray], minlength=counts.shape[1]) > 0
    return keep(counts, ~stray | used_by_others[counts.indices])
