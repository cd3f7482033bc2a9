"""Which pages the site's robots.txt keeps from search engines."""

from collections.abc import Mapping

import polars as pl

from pagekin.urls.conventions import ORIGIN

_AGENT = "Googlebot"  # as with the robots tag, its rules count, or else those for every crawler


def closed_by_robots(urls: pl.Series, robots: Mapping[str, str]) -> pl.Series:
    """Whether each URL or path is disallowed. `robots` has the file's text by origin ("" for a folder)."""
    if not any("disallow" in text.lower() for text in robots.values()):
        return pl.repeat(False, len(urls), eager=True)
    from protego import Protego

    rules: dict[str | None, list[Protego]] = {
        origin: [Protego.parse(text)] for origin, text in robots.items()
    }
    # A path may be on any of the site's origins.
    rules[None] = [rule for some in rules.values() for rule in some]
    closed = (
        any(not rule.can_fetch(url, _AGENT) for rule in rules.get(origin) or rules.get("", []))
        for origin, url in zip(urls.str.extract(ORIGIN, 0), urls, strict=True)
    )
    return pl.Series(closed, dtype=pl.Boolean)
