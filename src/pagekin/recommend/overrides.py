"""The `pin` and `block` settings: an editor's say over related pages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote

import numpy as np
import polars as pl

from pagekin._utils.arrays import Ints
from pagekin.settings import Settings
from pagekin.site.lookup import Catalogue
from pagekin.site.model import Site

Rule = tuple[Ints, Ints]  # the pages whose lists it changes, and the pages that it pins or blocks


@dataclass(frozen=True)
class Overrides:
    """Pins and blocks as page numbers, with a warning for each entry that has no effect."""

    pins: Sequence[Rule] = ()
    blocks: Sequence[Rule] = ()
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, site: Site, settings: Settings) -> Self:
        """Each URL is one page, in any spelling, or ends in "*" for all whose URL starts that way."""
        if not settings.pin and not settings.block:
            return cls()
        catalogue, offered = Catalogue.of(site), site.pages["offered"].to_numpy()
        urls = pl.Series(map(unquote, site.pages["url"]), dtype=pl.String)
        warnings = []

        def pages(setting: str, entry: str) -> Ints:
            found = _matches(entry.strip(), catalogue, urls)
            if not len(found):
                warnings.append(f"{setting} holds {entry!r}, which matches no page. Mend or remove it.")
            elif setting == "pin" and not offered[found].any():
                warnings.append(
                    f"pin holds {entry!r}, which is left out: that page is gone or not known to be public."
                )
            return found[offered[found]]

        def rules(setting: str, table: Mapping[str, Sequence[str]]) -> list[Rule]:
            return [
                (pages(setting, source), np.concatenate([_NONE, *(pages(setting, url) for url in targets)]))
                for source, targets in table.items()
            ]

        pins, blocks = rules("pin", settings.pin), rules("block", settings.block)
        # A pin for one page comes before a pin for its whole folder.
        return cls(sorted(pins, key=lambda rule: len(rule[0])), blocks, list(dict.fromkeys(warnings)))

    def pinned(self) -> pl.DataFrame:
        """The `source` and `target` of each pin that is not blocked, in the order in which to show them."""
        pairs = [np.meshgrid(*rule, indexing="ij") for rule in ((_NONE, _NONE), *self.pins)]
        frame = pl.concat(pl.DataFrame({"source": a.ravel(), "target": b.ravel()}) for a, b in pairs)
        return self.unblocked(frame.filter(pl.col("source") != pl.col("target")))

    def unblocked(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The rows, with `source` and `target` pages, that no block matches."""
        for sources, targets in self.blocks:
            pairs = pairs.filter(~(np.isin(pairs["source"], sources) & np.isin(pairs["target"], targets)))
        return pairs


NO_OVERRIDES = Overrides()
_NONE = np.zeros(0, np.int64)


def _matches(entry: str, catalogue: Catalogue, urls: pl.Series) -> Ints:
    if not entry.endswith("*"):
        page = catalogue.find(entry)
        return _NONE if page is None else np.array([page], np.int64)
    # Outputs name a host only on a site that has several.
    start = unquote(entry[:-1])
    path = "/" + re.sub("^https?://[^/]*", "", start).lstrip("/")
    named = "://" in start
    found = urls.str.starts_with(start) | (
        urls if named else urls.str.replace("^https?://[^/]*", "")
    ).str.starts_with(path)
    return np.flatnonzero(found.to_numpy())
