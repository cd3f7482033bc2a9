"""The site's template: blocks of text that repeat across its distinct pages."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from pagekin.io.serialize import stored
from pagekin.urls.editions import unmarked

SAMPLE = 2_000  # pages, of which the rarest rule below asks for 20
# How often a block must repeat, as (share of the pages, pages). These and the rest are judgements: a footer
# is on nearly every page, a side box on many, and a section's menu on few, but in the same company.
EVERYWHERE = (0.8, 3)
OFTEN = (0.3, 5)
IN_A_SECTION = (0.01, 10)  # for a long block or one in a fixed run, which chance does not repeat
SITE_NAME = (0.5, 3), (0.3, 30)  # either, in titles. A large site may have a name for each of its parts.
LONG_BLOCK = 60  # bytes: about ten words
OWN_TEXT = 0.2  # a page with less of its own is a near copy, and says nothing about the template
LARGE_GROUP = 0.05  # a host or language with this share of the pages may have a template of its own

_SEPARATOR = r" (?:[-|–—·•»«/]|::|--) "
# Where a title may have the site's name, with what sets it off. The likelier places come first.
_TITLE_PARTS = (
    rf"^.*({_SEPARATOR}.+)$",
    rf"^.*({_SEPARATOR}.+)$",  # a section's name may stand before the site's
    r"( \((?:[^()]|\([^()]*\))+\))$",
    r"^.*(: .+)$",
    rf"^(.+?(?:{_SEPARATOR}|: ))",
)


@stored("Template", "blocks")
@dataclass(frozen=True)
class Template:
    """`blocks` are whole lines of text, and the site's name in titles with its separator (" | Acme")."""

    blocks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "blocks", tuple(sorted(self.blocks)))

    @classmethod
    def learn(cls, frames: pl.DataFrame | Iterable[pl.DataFrame]) -> Self:
        """Learn from documents with `text` and, if they have them, `url`, `title` and `lang`."""
        pages = _distinct_pages([frames] if isinstance(frames, pl.DataFrame) else frames)
        groups = [
            g for g in pages.partition_by("host", "lang") if len(pages) > len(g) >= LARGE_GROUP * len(pages)
        ]
        groups.append(pages.filter(pl.col("work").is_first_distinct()))
        return cls(tuple({block for group in groups for block in (*_blocks(group), *_title_parts(group))}))

    def hashes(self) -> pl.Series:
        """The hash of each block, as the parser gives them."""
        return pl.Series(self.blocks, dtype=pl.String).hash()

    def strip(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`frame` without the template in its `text`, `headings` and `title`."""
        if lines := [block for block in self.blocks if block == block.strip()]:
            own = pl.element().filter(~pl.element().str.strip_chars().is_in(lines))
            texts = pl.col(name for name in ("text", "headings") if frame.schema.get(name) == pl.String)
            frame = frame.with_columns(texts.str.split("\n").list.eval(own).list.join("\n"))
        if "title" in frame.columns:
            frame = frame.with_columns(_without_parts(self.blocks))
        return frame


def _distinct_pages(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A sample that does not depend on order, in which copies and versions count once."""
    schema = pl.Schema(dict.fromkeys(["url", "title", "text", "lang"], pl.String))
    sample = pl.DataFrame(schema=schema).with_columns(hash=pl.col("text").hash())
    for frame in frames:
        frame = frame.match_to_schema(schema, missing_columns="insert", extra_columns="ignore")
        frame = frame.filter(pl.col("text") != "").with_columns(hash=pl.col("text").hash())
        # Rows that were only picked out would keep each earlier batch in memory.
        earlier = pl.DataFrame(sample.to_dict(as_series=False), sample.schema)
        both = pl.concat([earlier, frame]).sort("hash", "url", "title", "lang")
        sample = both.filter(pl.col("hash").is_first_distinct()).head(SAMPLE)
    work = pl.coalesce(unmarked(pl.col("url")), pl.col("hash").cast(pl.String))
    sample = sample.with_columns(work=work, host=pl.col("url").str.extract("//([^/]*)"))
    return sample.filter(pl.struct("work", "lang").is_first_distinct())


def _enough(rule: tuple[float, int], pages: int) -> float:
    return max(rule[0] * pages, rule[1])


def _blocks(pages: pl.DataFrame) -> list[str]:
    text, block = pl.col("text"), pl.col("block")
    everywhere, often, in_a_section = (
        _enough(rule, len(pages)) for rule in (EVERYWHERE, OFTEN, IN_A_SECTION)
    )
    lines = pages.select(text.str.split("\n")).with_row_index("page").explode("text")
    lines = lines.with_columns(text.str.strip_chars()).filter(text != "")
    lines = lines.with_columns(block=text.hash(), size=text.str.len_bytes())
    lines = lines.with_columns(run=block.shift(1) // 2 ^ block ^ block.shift(-1) // 4)
    lines = lines.with_columns(_pages_with(lines, "block"))
    found = lines.filter(pl.col("pages") >= everywhere)["text"]

    common = pl.col("pages") >= min(often, in_a_section)
    own_share = ((pl.col("size") * ~common).sum() / pl.col("size").sum()).over("page")
    lines = lines.filter(pl.col("pages") < everywhere).filter(common & (own_share >= OWN_TEXT))
    lines = lines.with_columns(_pages_with(lines, "block"), fixed=_pages_with(lines, "run") >= in_a_section)
    # The two ends of a fixed run have a page's own text on one side.
    fixed = pl.col("fixed") | pl.col("fixed").shift(1) | pl.col("fixed").shift(-1)
    needed = pl.when(fixed | (pl.col("size") >= LONG_BLOCK)).then(min(often, in_a_section)).otherwise(often)
    return found.append(lines.filter(pl.col("pages") >= needed)["text"]).unique().to_list()


def _pages_with(lines: pl.DataFrame, column: str) -> pl.Series:
    """For each line, how many pages have its value of `column`."""
    counts = lines.group_by(column).agg(pages=pl.col("page").n_unique())
    return (
        lines.select(column).join(counts, on=column, how="left", maintain_order="left")["pages"].fill_null(0)
    )


def _title_parts(pages: pl.DataFrame) -> list[str]:
    titles = pages.select("title").drop_nulls().unique()
    found: list[str] = []
    # Past the site's name, a part must be on nearly every page.
    for pattern in _TITLE_PARTS:
        least = (
            _enough(EVERYWHERE, len(titles))
            if found
            else min(_enough(rule, len(titles)) for rule in SITE_NAME)
        )
        counts = titles["title"].str.extract(pattern).drop_nulls().value_counts()
        found += counts.filter(pl.col("count") >= least)["title"].to_list()
        titles = titles.select(_without_parts(found))
    return found


def _without_parts(blocks: Collection[str]) -> pl.Expr:
    """`title` without those of `blocks` that are parts of titles, which their separators show."""
    title = pl.col("title")
    if ends := "|".join(pl.escape_regex(block) for block in blocks if block.startswith((" ", ": "))):
        title = title.str.replace(f"(?:{ends})+$", "")
    if starts := "|".join(pl.escape_regex(block) for block in blocks if block.endswith(" ")):
        title = title.str.replace(f"^(?:{starts})", "")
    return title
