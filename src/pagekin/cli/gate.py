"""The exit status of `check` and `analyze`: fail on new faults, and on a check that could not run."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click

from pagekin._utils.wording import counted
from pagekin.advice import BROKEN, kind_named
from pagekin.cli.options import Decorator
from pagekin.cli.terminal import say
from pagekin.errors import PagekinError

if TYPE_CHECKING:
    import polars as pl

FINDINGS_STATUS = 3  # 1 is an error, and 2 a mistyped command
ANY = "any"

BASELINE = click.option(
    "--baseline", metavar="FILE", help="Known faults, which do not fail: an earlier --out file or advice.csv."
)
LINK_CHECK = (
    click.option(
        "--elsewhere",
        multiple=True,
        metavar="REGEX",
        help="URLs that are served from outside these pages, and are not checked. Repeatable.",
    ),
    click.option("--external", is_flag=True, help="Also ask other sites whether links to them work."),
)


def fail_on_option(kinds: Sequence[str], default: str = "") -> Decorator:
    text = (
        f"Exit with status {FINDINGS_STATUS} on this kind: {', '.join(kinds)} or {ANY}. Repeatable.{default}"
    )
    return click.option("--fail-on", multiple=True, metavar="KIND", help=text)


def gated_kinds(entries: Sequence[str], kinds: Sequence[str]) -> list[str]:
    """`--fail-on` as the tables spell it."""
    named = [kind_named(part) for entry in entries for part in entry.split(",")]
    for kind in named:
        if kind not in (*kinds, ANY):
            raise PagekinError(f"--fail-on is {kind!r}, but must be {', '.join(kinds)} or {ANY}.")
    return named


def failing(faults: "pl.DataFrame", gated: Sequence[str]) -> "pl.DataFrame":
    return faults if ANY in gated else faults.filter(faults["kind"].is_in(gated))


def could_not_run(unchecked: Mapping[str, str], gated: Sequence[str]) -> dict[str, str]:
    """`any` asks for whatever the input allows, but at least for the links."""
    return {
        kind: lack
        for kind, lack in unchecked.items()
        if kind in gated or (ANY in gated and kind == BROKEN[0])
    }


def close(faults: "pl.DataFrame", unchecked: Mapping[str, str], gated: Sequence[str]) -> None:
    """Exit if any of `faults` is of a gated kind, or if such a kind could not be checked."""
    missed = " ".join(lack_sentences(could_not_run(unchecked, gated)))
    if kinds := failing(faults, gated)["kind"].to_list():
        named = ", ".join(dict.fromkeys(kinds))
        say(f"Failing on {counted(len(kinds), 'finding')}: {named}. {missed}".strip(), err=True)
        raise SystemExit(FINDINGS_STATUS)
    if missed:
        raise PagekinError(f"{missed} A gate that cannot run does not pass: give that, or change --fail-on.")


def lack_sentences(unchecked: Mapping[str, str]) -> list[str]:
    """A sentence for each thing that checks lacked."""
    kinds = {lack: [kind for kind in unchecked if unchecked[kind] == lack] for lack in unchecked.values()}
    return [f"Could not check {', '.join(names)}, for want of {lack}." for lack, names in kinds.items()]
