"""The Open Directory (ODP, DMOZ) from the user's file: as a thesaurus, and as labelled documents."""

import io
import os
import re
from collections.abc import Iterator

import polars as pl
from w3lib.encoding import read_bom

from pagekin._utils.sparse import top_per_row, unit_rows
from pagekin.classify.data import label_tree
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.io.tables import opened, read_batches, table_format
from pagekin.text import count_terms, tfidf
from pagekin.text.thesaurus import Thesaurus

_FIELDS = {
    "path": ["category", "topic", "label", "class", "category path"],
    "title": ["name"],
    "text": ["description"],
}
_PATH_NAMES = "|".join(["path", *_FIELDS["path"]])
_HEADER = re.compile(rf'(?im)(?:^|[,;\t{{])[" ]*(?:{_PATH_NAMES})[" ]*(?:[,;:\t\r]|$)')
# A line of a list: a path, in which a comma comes only as in Smith,_John, and perhaps a description.
_LISTED = r'^[\ufeff"\s]*(?<path>(?:,_|[^#,;"\t\r\n])*)(?<title>)"?[,;\t]*(?<text>.*)'
# A judgement: the whole directory has four million entries, and more than this many a category add little.
ENTRIES_A_CATEGORY = 2_000
RELATED = 8  # category words that a term calls up; a judgement: about two paths' worth
_CHUNK = 8 << 20  # characters of a dump parsed at once
_PARTS = pl.col("path").str.split("/")
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


def read_odp(path: PathLike, depth: int = 2) -> pl.DataFrame:
    """`path` and `text` from an RDF dump, a table, or a list of category paths.

    Of each category at `depth`, a bounded sample of the entries is kept.
    """
    kept = pl.DataFrame(schema={"path": pl.String, "text": pl.String})
    for batch in _entries(path):
        tidied = batch.select(
            pl.col("path").str.replace(r"^[\s/]*Top\b", "").str.strip_chars(" /"),
            text=pl.concat_str("title", "text", separator=" ", ignore_nulls=True).str.strip_chars(),
        )
        kept = pl.concat([kept, tidied.filter(pl.col("path") != "")])
        turn = pl.struct(pl.all()).hash().rank("ordinal").over(label_tree.cut(kept["path"], depth))
        kept = kept.filter(turn <= ENTRIES_A_CATEGORY)
    if not kept["path"].str.contains("/").any():
        raise PagekinError(
            f"{os.fspath(path)} holds no ODP categories. Give an RDF dump such as content.rdf.u8.gz, "
            "a list of paths such as Top/Arts/Music, or a table with a category column."
        )
    return kept.sort(pl.all())


def odp_documents(entries: pl.DataFrame, depth: int) -> pl.DataFrame:
    """`text` and `label`: each entry, under its category at `depth`. Entries above that are left out.

    A class with no descriptions is described by its own name and those of the categories under it.
    """
    deep = entries.with_columns(label=label_tree.cut(entries["path"], depth)).filter(
        _PARTS.list.len() >= depth
    )
    if deep.is_empty():
        raise PagekinError(f"No ODP category is {depth} levels deep. Give a smaller --depth.")
    name = _PARTS.list.slice(pl.min_horizontal(depth, _PARTS.list.len() - 1)).list.join(" ")
    described = (pl.col("text") != "").any().over("label")
    texts = deep.select("label", text=pl.when(described).then("text").otherwise(name))
    return texts.filter(pl.col("text") != "").unique(maintain_order=True)


def odp_thesaurus(entries: pl.DataFrame) -> Thesaurus:
    """Each term calls up the names of the categories in whose paths and descriptions it occurs."""
    counted = count_terms(pl.concat([entries["path"], entries["text"]]))
    names, described = counted.matrix[: len(entries)], counted.matrix[len(entries) :]
    together = tfidf(names + described).T @ tfidf(names)
    return Thesaurus(counted.terms, unit_rows(top_per_row(together.tocsr().sorted_indices(), RELATED)))


def _entries(path: PathLike) -> Iterator[pl.DataFrame]:
    with opened(path) as file:
        encoding = read_bom(file.peek(4))[0] or "utf-8"
        start = file.peek(4096)[:4096].decode(encoding, "replace").lstrip("\ufeff \t\r\n")
        if start.startswith("<"):
            yield from _dump(io.TextIOWrapper(file, encoding, "replace"))
        elif table_format(path) == "parquet" or _HEADER.search(start):
            yield from read_batches(path, _FIELDS, required=["path"])
        else:
            lines = pl.Series(io.TextIOWrapper(file, encoding, "replace").readlines(), dtype=pl.String)
            yield lines.str.extract_groups(_LISTED).struct.unnest()


def _dump(file: io.TextIOWrapper) -> Iterator[pl.DataFrame]:
    """Sites and described categories. The dumps are not well-formed XML, so a parser would stop partway."""
    rest, topic = "", None
    while chunk := file.read(_CHUNK):
        rest += chunk
        end = max(rest.rfind(tag) + len(tag) if tag in rest else 0 for tag in ("</ExternalPage>", "</Topic>"))
        whole, rest = rest[:end], rest[end:][-_CHUNK:]
        records = pl.Series("record", [whole]).str.extract_all(
            r"(?s)<(?:ExternalPage|Topic) .*?</(?:ExternalPage|Topic)>"
        )
        record = pl.col("record")
        entries = (
            records.explode(empty_as_null=False)
            .to_frame()
            .select(
                path=pl.coalesce(
                    record.str.extract('^<Topic [^>]*r:id="([^"]*)'), record.str.extract("<topic>([^<]*)")
                ),
                title=record.str.extract("(?s)^<ExternalPage.*?<d:Title>([^<]*)"),
                text=record.str.extract("(?s)<d:Description>(.*?)</d:Description>"),
            )
        )
        # A site that does not name its category is in the one that it follows.
        entries = entries.with_columns(pl.col("path").forward_fill().fill_null(pl.lit(topic, pl.String)))
        topic = entries["path"].last() or topic
        yield entries.select(pl.all().str.replace_many(_ENTITIES).str.replace_all("<[^>]*>", " "))
