"""Which page of a work to offer a reader, so that they stay in their own version and language."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from pagekin._utils.arrays import Ints, look_up
from pagekin.io.serialize import stored

if TYPE_CHECKING:
    from pagekin.site.model import Site

NO_EDITION = 0  # of a page that readers of every edition share
NO_LANGUAGE = 0  # of a page whose language is not known


@stored("EditionIndex", "works work edition keys pages usual language usual_in_language")
@dataclass(frozen=True)
class EditionIndex:
    """From a work and an edition to a page, in NumPy arrays alone.

    Attributes:
        works: How many works the site has.
        work, edition, language: Their numbers for each page. Format 1 saved no languages.
        keys: Sorted `edition * works + work` of the pages that may be offered.
        pages: The page for each key, plus one.
        usual: The edition of a reader who has shown none, and `usual_in_language`, that for each language.
    """

    works: int
    work: Ints
    edition: Ints
    keys: Ints
    pages: Ints
    usual: int
    language: Ints | None = None
    usual_in_language: Ints | None = None

    @classmethod
    def of(cls, site: "Site") -> Self:
        import polars as pl

        edition = pl.col("edition")
        shared = ~pl.col("work").is_in(pl.col("work").filter(edition != "").implode())
        language = pl.col("lang").str.to_lowercase().str.extract("^([a-z]+)")
        pages = site.pages.with_row_index("page").with_columns(
            edition=pl.when(shared).then(NO_EDITION).otherwise(edition.rank("dense")).cast(pl.Int64),
            language=language.rank("dense").fill_null(NO_LANGUAGE).cast(pl.UInt16),
        )
        offers = (
            pages.filter("offered")
            .select("page", "generated", "original", key=edition * len(site.works) + pl.col("work"))
            .sort("key", "generated", ~pl.col("original"), "page")
            .unique("key", keep="first", maintain_order=True)
        )
        of_editions = pages.filter(edition != NO_EDITION)
        usual = int(np.bincount(of_editions.filter("original")["edition"].to_numpy(), minlength=1).argmax())
        usual_in_language = np.full(pages["language"].to_numpy().max(initial=0) + 1, usual)
        counts = of_editions.filter(pl.col("language") != NO_LANGUAGE).group_by("language", "edition")
        for number, commonest, *_ in (
            counts.agg(pl.col("original").sum(), pl.len()).sort("original", "len", "edition").rows()
        ):
            usual_in_language[number] = commonest
        return cls(
            works=len(site.works),
            work=pages["work"].to_numpy().astype(np.int64),
            edition=pages["edition"].to_numpy(),
            keys=offers["key"].to_numpy(),
            pages=offers["page"].to_numpy() + 1,
            usual=usual,
            language=pages["language"].to_numpy(),
            usual_in_language=usual_in_language,
        )

    def reader(self, pages: list[int]) -> int:
        """The page of a visit that shows its reader's edition: the last to have one, or else the last."""
        return next((page for page in reversed(pages) if self.edition[page] != NO_EDITION), pages[-1])

    def editions_of(self, readers: Ints) -> Ints:
        """The edition to offer the reader of each page."""
        own = self.edition[readers]
        if self.language is None or self.usual_in_language is None:
            return np.where(own == NO_EDITION, self.usual, own)
        return np.where(own == NO_EDITION, self.usual_in_language[self.language[readers]], own)

    def within(self, works: Ints, editions: Ints | int) -> Ints:
        """The page of each work in each edition, or else its shared page; -1 if there is neither."""
        own, shared = look_up(self.keys, self.pages, np.stack([editions * self.works + works, works]))
        return np.where(own > 0, own, shared).astype(np.int64) - 1

    def is_foreign(self, pages: Ints, readers: Ints) -> NDArray[np.bool_]:
        """Which pages are known to be in another language than each reader's page, and not of its edition."""
        if self.language is None:
            return np.zeros(len(pages), bool)
        theirs, ours = self.language[pages], self.language[readers]
        own_edition = (self.edition[pages] == self.edition[readers]) & (self.edition[pages] != NO_EDITION)
        return (theirs != ours) & (theirs != NO_LANGUAGE) & (ours != NO_LANGUAGE) & ~own_edition

    def beside(self, works: Ints, readers: Ints) -> Ints:
        """The page of each work for the reader of each page; -1 if none is in their edition and language."""
        pages = self.within(works, self.editions_of(readers))
        return np.where(self.is_foreign(pages, readers), -1, pages)
