"""What a user agent says about itself."""

import importlib.util
import json
import re
from functools import cache
from pathlib import Path

import polars as pl

from pagekin._utils.frames import patched

_SPACES = {"%2520": " ", "%20": " ", "+": " "}
# The maintained list also names programs that people browse with, and an Android build.
_PEOPLE = ("AP3A.240617.008", "Code/1.", "Fluid", "MetaIAB Facebook", "Trae/", "Viber", "Nitro-")
# Crawlers that are not listed yet still give a contact, or call themselves what they are.
_SELF_DESCRIBED = r"(?i)(?:bot|crawler|spider|scraper|scanner|fetcher)\b|https?://|\w@[\w-]+\.[a-z]"
_CALLED = r"(?i)([a-z][\w.-]{0,40}(?:bot|crawler|spider|scraper|scanner|fetcher))\b"
_PRODUCT = r"^(?:Mozilla/[^ ]+ \(compatible; )?([A-Za-z][A-Za-z -]{0,40})[/;]"
_PHONES = r"(?i)cubot|\bbot[ -]?[0-9]* build|\bibot\b"
_BROWSER = r"^(?:Mozilla/[0-9.]+ ?[(\[]|Mozilla/[0-3]|Opera|UCWEB|Dillo|NetSurf|NCSA.Mosaic|BlackBerry|Nokia)"
_TEXT_BROWSER = r"^(?:Lynx|w3m|E?Links|Emacs|URL/Emacs|edbrowse)"
_REMEMBERED = 50_000  # agents; looking among more would cost what it saves
_known = [
    pl.DataFrame(schema={"browser": pl.Boolean, "text_only": pl.Boolean, "bot": pl.String, "hash": pl.UInt64})
]


def unescaped(agents: pl.Series) -> pl.Series:
    """Formats that cannot hold a space have their own ways to write one."""
    return patched(
        agents, ~agents.str.contains(" ", literal=True), lambda some: some.str.replace_many(_SPACES)
    )


def describe_agents(agents: pl.Series) -> pl.DataFrame:
    """For each agent: `bot` (the name that it claims, or null), `browser` and `text_only`."""
    # Most of a block's agents were in the blocks before it. Threads may overwrite each other's additions.
    known, hashes = _known[0], agents.hash().alias("hash")
    if (new := ~hashes.is_in(known["hash"].implode())).any():
        known = pl.concat([known, _described(agents.filter(new)).with_columns(hashes.filter(new))]).unique(
            "hash"
        )
        _known[0] = known if len(known) <= _REMEMBERED else known.clear()
    return hashes.to_frame().join(known, on="hash", how="left", maintain_order="left").drop("hash")


def _described(agents: pl.Series) -> pl.DataFrame:
    literals, patterns = _listed()
    agent = pl.col("agent")
    listed = pl.coalesce(agent.str.extract(literals, 0), agent.str.extract(patterns, 0))
    described = agent.str.contains(_SELF_DESCRIBED) & ~agent.str.contains(_PHONES)
    frame = agents.to_frame("agent").select(
        "agent",
        is_bot=agent.str.contains(literals) | agent.str.contains(patterns) | described,
        browser=agent.str.contains(f"{_BROWSER}|{_TEXT_BROWSER}").fill_null(False),
        text_only=agent.str.contains(_TEXT_BROWSER).fill_null(False),
    )
    name = pl.coalesce(
        agent.str.extract(_CALLED),
        listed.str.strip_chars(" /;()-"),
        agent.str.extract(_PRODUCT).replace("Mozilla", None),
        pl.lit("other"),
    )
    rows = frame["is_bot"].arg_true()
    names = agents.clear(len(agents)).scatter(rows, frame[rows].select(name).to_series())
    return frame.select("browser", "text_only", bot=names)


@cache
def _listed() -> tuple[str, str]:
    """The crawler-user-agents list as two expressions. One of plain strings alone is much the faster."""
    # Importing the package would decode its list in the locale's encoding, which may fail.
    package = importlib.util.find_spec("crawleruseragents")
    assert package and package.origin
    entries = json.loads(Path(package.origin).with_name("crawler-user-agents.json").read_bytes())
    literals, patterns = [], []
    for entry in entries:
        pattern = entry["pattern"]
        if re.search(r"[\[\]()|^$*+?{}.\\]", re.sub(r"\\\W", "", pattern)):
            patterns.append(pattern)
        elif (literal := re.sub(r"\\(\W)", r"\1", pattern)) not in _PEOPLE:
            literals.append(literal)
    return "|".join(map(pl.escape_regex, sorted(literals, key=len, reverse=True))), "|".join(patterns)
