"""Which page of a work to offer a reader, so that they stay in their own version or language."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pagekin._utils.arrays import Array, Ints, look_up
from pagekin.io.serialize import stored

if TYPE_CHECKING:
    from pagekin.site.model import Site

NO_EDITION = 0  # of a page that readers of every edition share


@stored("EditionIndex", "works work edition keys pages usual")
@dataclass(frozen=True)
class EditionIndex:
    """Attributes:
    work: Each page's work, of `works` in all, and `edition`, the number of its edition.
    keys: Sorted keys of a work in an edition, and `pages`, the page offered for each, plus one.
    usual: The edition of a reader who has shown none.
    """

    works: int
    work: Array
    edition: Array
    keys: Array
    pages: Array
    usual: int

    @classmethod
    def of(cls, site: "Site") -> "EditionIndex":
        import polars as pl

        edition = pl.col("edition")
        shared = (edition == "").all().over("work")
        pages = site.pages.with_row_index("page").with_columns(
            edition=pl.when(shared).then(NO_EDITION).otherwise(edition.rank("dense")).cast(pl.Int64)
        )
        offers = (
            pages.filter("offered")
            .with_columns(key=edition * len(site.works) + pl.col("work"))
            .sort("key", "generated", ~pl.col("original"), "page")
            .unique("key", keep="first", maintain_order=True)
        )
        leading = pages.filter("original", edition != NO_EDITION)["edition"].to_numpy()
        return cls(
            works=len(site.works),
            work=pages["work"].to_numpy().astype(np.int64),
            edition=pages["edition"].to_numpy(),
            keys=offers["key"].to_numpy(),
            pages=offers["page"].to_numpy() + 1,
            usual=int(np.bincount(leading, minlength=1).argmax()),
        )

    def edition_of(self, pages: list[int]) -> int:
        """The edition that a reader of these pages was last in."""
        editions = (int(self.edition[page]) for page in reversed(pages))
        return next((edition for edition in editions if edition != NO_EDITION), self.usual)

    def within(self, works: Ints, editions: Ints | int) -> Ints:
        """The page of each work for a reader of each edition; -1 if there is none."""
        own, shared = look_up(self.keys, self.pages, np.stack([editions * self.works + works, works]))
        return np.where(own > 0, own, shared).astype(np.int64) - 1

    def beside(self, works: Ints, pages: Ints) -> Ints:
        """The page of each work for a reader of each page; -1 if there is none."""
        editions = self.edition[pages]
        return self.within(works, np.where(editions == NO_EDITION, self.usual, editions))
