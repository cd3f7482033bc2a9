"""The Open Directory (ODP, DMOZ) from the user's file: as a thesaurus, and as labelled documents."""

import io
import os
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse

from pagekin.classify import levels
from pagekin.errors import PagekinError
from pagekin.files import PathLike
from pagekin.tables import opened, read_batches, table_format
from pagekin.text import count_terms, tfidf
from pagekin.text.terms import unit_rows
from pagekin.text.thesaurus import Thesaurus, strongest

_FIELDS = {
    "path": ["category", "topic", "label", "class", "category path"],
    "title": ["name"],
    "text": ["description"],
}
# The whole directory has four million entries, and more than this many a category add little.
ENTRIES_A_CATEGORY = 2_000
RELATED = 8
_CHUNK = 8 << 20
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}


def read_odp(path: PathLike, depth: int = 2) -> pl.DataFrame:
    """`path`, `title` and `text` from an RDF dump, a table, or a list of category paths.

    Of each category at `depth`, a bounded sample of the entries is kept.
    """
    kept = pl.DataFrame(schema=dict.fromkeys(_FIELDS, pl.String))
    for batch in _entries(path):
        paths = batch["path"].str.replace(r"^[\s/]*Top(/|$)", "").str.strip_chars(" /")
        kept = pl.concat([kept, batch.with_columns(path=paths).filter(pl.col("path") != "")])
        turn = pl.struct(pl.all()).hash().rank("ordinal").over(levels.cut(kept["path"], depth))
        kept = kept.filter(turn <= ENTRIES_A_CATEGORY)
    if not kept["path"].str.contains("/").any():
        raise PagekinError(
            f"{os.fspath(path)} holds no ODP categories. Give an RDF dump such as content.rdf.u8.gz, "
            "a list of paths such as Top/Arts/Music, or a table with a category column."
        )
    return kept.sort(pl.all())


def odp_documents(entries: pl.DataFrame, depth: int) -> pl.DataFrame:
    """`text` and `label`: each entry, under its category at `depth`. Entries above that are left out.

    A category's name counts as one more entry, so a list of paths alone will do.
    """
    deep = entries.filter(pl.col("path").str.count_matches("/") >= depth - 1)
    described = deep.select("path", text=pl.concat_str("title", "text", separator=" ", ignore_nulls=True))
    named = deep.select("path", text=pl.col("path").str.replace_all("[/_]", " ")).unique(maintain_order=True)
    # Names would swamp the descriptions of a deep tree, so there only the classes' own are used.
    if (described := described.filter(pl.col("text") != "")).height:
        named = named.filter(
            ~levels.cut(named["path"], depth).is_in(levels.cut(described["path"], depth).implode())
        )
    both = pl.concat([described, named])
    return both.select("text", label=levels.cut(both["path"], depth))


def odp_thesaurus(entries: pl.DataFrame) -> Thesaurus:
    """Each term calls up the names of the categories in whose paths and descriptions it occurs."""
    texts = pl.concat(
        [
            entries["path"],
            entries.select(pl.concat_str("title", "text", separator=" ", ignore_nulls=True)).to_series(),
        ]
    )
    counted = count_terms(texts)
    names, described = counted.matrix[: len(entries)], counted.matrix[len(entries) :]
    together = sparse.csr_array(tfidf(names + described).T @ tfidf(names), dtype=np.float32)
    return Thesaurus(counted.terms, unit_rows(strongest(together, RELATED)))


def _entries(path: PathLike) -> Iterator[pl.DataFrame]:
    with opened(path) as file:
        start = file.peek(1024)[:1024].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        if start.startswith(b"<"):
            yield from _dump(io.TextIOWrapper(file, "utf-8", "replace"))
            return
        # A list has no header: its first line is already a path.
        first = start.partition(b"\n")[0].strip(b'"\r ')
        if first == b"Top" or (
            b"/" in first and table_format(path) in (None, "csv") and first[:1] not in b"{["
        ):
            lines = pl.Series(io.TextIOWrapper(file, "utf-8-sig", "replace").readlines()).str.strip_chars(
                '"\r\n '
            )
            found = lines.str.extract_groups(r'^(?<path>[^\t"]*)(?<title>)"?\W*(?<text>.*)').struct.unnest()
            yield found
            return
    yield from read_batches(path, _FIELDS, required=["path"])


def _dump(file: io.TextIOWrapper) -> Iterator[pl.DataFrame]:
    """Sites and described categories. The dumps are not well-formed XML, so a parser would stop partway."""
    rest = ""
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
        yield entries.select(pl.all().str.replace_many(_ENTITIES).str.replace_all("<[^>]*>", " "))
