"""A source as a stream of documents, each on its own, as the classifier takes them."""

from collections.abc import Iterator

import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.errors import PagekinError
from pagekin.pages.aliases import is_stub
from pagekin.pages.parse.batch import Detail, parse_all
from pagekin.pages.sources.dispatch import Source, read_source, source_name
from pagekin.pages.sources.documents import NOT_A_PAGE, Notes
from pagekin.settings import DEFAULTS, Settings
from pagekin.urls.identity import UrlRules
from pagekin.urls.resolve import identified, page_urls, resolved

_OTHER_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".eml", ".msg", ".pptx", ".epub")


@checked
def documents(
    source: Source,
    settings: Settings = DEFAULTS,
    *,
    workers: Workers = LOCAL,
    notes: Notes | None = None,
    links: bool = False,
) -> Iterator[pl.DataFrame]:
    """A source's documents in its own order, in bounded batches, with the template still in them.

    The columns are `number` (its place in the source, from 1), `url` (null where a table gives none),
    `title`, `text`, `headings` (h1 to h3, one on each line), `lang`, `label`, `folder` and `redirect` (it
    only leads to another page). Every document comes back, even one that could not be read, unless the
    settings exclude its URL.

    Args:
        notes: Collects what could not be read.
        links: Also give `links`, the distinct URLs that each document links to.
    """
    notes = notes or Notes()
    rules, count, found = UrlRules.of(settings), 0, False
    heading = pl.element().struct
    headings = (
        pl.col("headings").list.filter(heading["level"] <= 3).list.eval(heading["text"]).list.join("\n")
    )
    detail = Detail.LINKS if links else Detail.TEXT
    for parsed in parse_all(read_source(source, settings, notes), notes, workers, detail):
        batch = parsed.documents.with_row_index("number", count + 1)
        count += len(batch)
        if settings.prefix:
            batch = batch.with_columns(url=page_urls(batch["url"], settings.prefix))
        batch = batch.select(
            "number", "url", "title", "text", headings, "lang", "label", "folder", redirect=is_stub()
        )
        if links:
            batch = batch.with_columns(_link_lists(batch["url"], parsed.links))
        if settings.include or settings.exclude:
            batch = batch.filter(
                identified(batch["url"], rules)["key"].is_not_null() | pl.col("url").is_null()
            )
        if len(batch):
            found = True
            yield batch
    if not found:
        raise no_pages(source, notes)
    if unread := [name for name in notes.names[NOT_A_PAGE] if name.lower().endswith(_OTHER_DOCUMENTS)]:
        notes.warnings.append(
            f"Left out {len(unread):,} of the files, such as {min(unread)}. Convert them to HTML or text."
        )


def no_pages(source: Source, notes: Notes) -> PagekinError:
    """The error for a source that gave nothing, with what was skipped and what to try."""
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(notes.skipped.items()))
    fix = (
        "Check --host, --include and --exclude."
        if "excluded" in notes.skipped
        else "Give HTML, Markdown or text files, or a table with a text or html column."
    )
    return PagekinError(
        f"Found no pages in {source_name(source)}{f' (skipped: {skipped})' if skipped else ''}. {fix}"
    )


def _link_lists(urls: pl.Series, links: pl.DataFrame) -> pl.Series:
    bases = page_urls(urls.fill_null("/"), None).gather(links["source"])
    links = links.select("source", links=resolved(links["href"], bases)).drop_nulls()
    lists = links.group_by("source").agg(pl.col("links").unique(maintain_order=True))
    rows = urls.to_frame().with_row_index("source")
    return rows.join(lists, on="source", how="left", maintain_order="left")["links"].fill_null([])
