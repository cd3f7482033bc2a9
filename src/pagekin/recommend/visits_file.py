"""Answer a file of visits, a bounded number at a time."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from pagekin._utils.progress import stage
from pagekin.io.atomic import PathLike
from pagekin.io.tables import output_format, read_batches, write_table
from pagekin.recommend.recommender import DEFAULT_TOP, Answer, Recommender

FIELDS = {"history": ("urls", "visit", "pages", "url", "page", "path")}
BLOCK_VISITS = 5_000  # bounds the memory of their answers
_PAGE = {"url": pl.String, "title": pl.String, "score": pl.Float64, "reason": pl.String}


def recommend_file(
    recommender: Recommender, source: PathLike, out: PathLike, top: int = DEFAULT_TOP
) -> tuple[int, int]:
    """Answer each `history` of a table, in order. Returns how many there were, and how many were fallbacks.

    JSON Lines and Parquet get a row per visit. CSV gets a row per page, with `visit` counted from 1.
    """
    flat, counts = output_format(out) == "csv", Counter[str]()

    def blocks() -> Iterator[pl.DataFrame]:
        yield _table([], 1, flat=flat)
        for batch in read_batches(source, FIELDS, required=["history"], lists=["history"]):
            for block in batch.iter_slices(BLOCK_VISITS):
                histories = ([url for url in urls or () if url] for urls in block["history"].to_list())
                answers = list(recommender.recommend_many(histories, top))
                yield _table(answers, counts["visits"] + 1, flat=flat)
                counts.update(visits=len(answers), fallbacks=sum(answer.fallback for answer in answers))
                advance(len(answers))

    with stage("Recommending") as advance:
        write_table(blocks(), out)
    return counts["visits"], counts["fallbacks"]


def _table(answers: list[Answer], first: int, *, flat: bool) -> pl.DataFrame:
    pages = [page for answer in answers for page in answer.pages]
    table = pl.DataFrame({name: [getattr(page, name) for page in pages] for name in _PAGE}, schema=_PAGE)
    visits = pl.DataFrame(
        {
            "size": [len(answer.pages) for answer in answers],
            "fallback": [answer.fallback for answer in answers],
        },
        schema={"size": pl.Int64, "fallback": pl.Boolean},
    ).with_row_index("visit", first)
    ranks = visits.select("visit", rank=pl.int_ranges(1, pl.col("size") + 1), fallback="fallback")
    rows = ranks.explode("rank", empty_as_null=False).hstack(table)
    if flat:
        return rows.select("visit", "rank", *_PAGE, "fallback")
    lists = rows.group_by("visit").agg(pages=pl.struct(*_PAGE))
    joined = visits.join(lists, on="visit", how="left", maintain_order="left")
    return joined.select(pl.col("pages").fill_null([]), "fallback")
