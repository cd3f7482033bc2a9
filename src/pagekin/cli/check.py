import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pagekin._utils.wording import counted
from pagekin.advice import BROKEN, KINDS, STRUCTURAL
from pagekin.cli import gate, gate_reports, options
from pagekin.cli.terminal import progress_bars, say, warn
from pagekin.errors import PagekinError
from pagekin.io.atomic import check_output, check_replaceable, replacing
from pagekin.settings import Settings

if TYPE_CHECKING:
    from pagekin.advice.structural import Check


@click.command()
@click.argument("source")
@click.option("--out", metavar="FILE", help="Write every fault to this table: .csv, .jsonl or .parquet.")
@gate.BASELINE
@click.option("--redirects", metavar="FILE", help="Write the likely fix for each dead URL to this table.")
@click.option("--junit", metavar="FILE", help="Write the result as JUnit XML.")
@click.option(
    "--github/--no-github", default=None, help="Print GitHub annotations.  [default: on in GitHub Actions]"
)
@options.with_settings(
    gate.fail_on_option(STRUCTURAL, "  [default: the three broken kinds]"),
    *gate.LINK_CHECK,
    *options.PAGES,
    *options.INPUT,
)
def command(
    source: str,
    out: str | None,
    baseline: str | None,
    redirects: str | None,
    junit: str | None,
    github: bool | None,
    settings: Settings,
) -> None:
    """Find dead links, anchors and files, orphans and bad titles, and fail on new ones.

    SOURCE is the built site as a folder, archive or WARC file, or an http(s) URL to crawl.
    """
    gated = _gated(settings)
    from pagekin.advice.structural import check_site
    from pagekin.io.tables import write_table

    _check_outputs(source, baseline, out, redirects, junit)
    with progress_bars():
        check = check_site(source, settings, baseline=baseline)
    failing, errors = gate.failing(check.new, gated), gate.could_not_run(check.unchecked, gated)
    if out:
        write_table(check.faults, out)
    if redirects:
        write_table(check.redirects, redirects)
    if junit:
        kinds = [kind for kind in STRUCTURAL if kind not in check.unchecked.keys() - errors.keys()]
        with replacing(junit) as draft:
            draft.write_bytes(gate_reports.junit_xml(check.faults, failing, kinds, errors))
    _show(check)
    if github or (github is None and os.environ.get("GITHUB_ACTIONS") == "true"):
        for line in gate_reports.github_annotations(check.new, failing, source):
            say(line)
    warn(
        [*check.warnings, *gate.lack_sentences({k: v for k, v in check.unchecked.items() if k not in errors})]
    )
    gate.close(check.new, check.unchecked, gated)


def _check_outputs(
    source: str, baseline: str | None, out: str | None, redirects: str | None, junit: str | None
) -> None:
    """Each output may replace an earlier one of its kind and no other file, and `out` may be the baseline."""
    from pagekin.io.tables import output_format

    for path in filter(None, (out, redirects)):
        output_format(path)
    written = [os.path.realpath(path) for path in (out, redirects, junit) if path]
    if len(set(written)) < len(written):
        raise click.UsageError("--out, --redirects and --junit must name different files.")
    for path in filter(None, (out, redirects, junit)):
        check_output(path, source, None if path == out else baseline)
    if out and out != baseline:
        check_replaceable(out, "a table of faults", partial(_has_columns, ["kind", "url", "reason"]))
    if redirects:
        check_replaceable(
            redirects, "a table of likely fixes", partial(_has_columns, ["url", "fix", "evidence"])
        )
    if junit:
        check_replaceable(junit, "pagekin's JUnit XML", gate_reports.is_junit_xml)


def _has_columns(names: Sequence[str], path: Path) -> bool:
    from pagekin.io.tables import read_batches

    try:
        next(read_batches(path, dict.fromkeys(names, ()), required=names), None)
    except PagekinError:
        return False
    return True


def _gated(settings: Settings) -> list[str]:
    """The settings file may also name kinds that only `analyze` looks for. The command line may not."""
    is_typed = bool(click.get_current_context().params["fail_on"])
    gated = gate.gated_kinds(settings.fail_on, STRUCTURAL if is_typed else KINDS)
    return [kind for kind in gated if kind in (*STRUCTURAL, gate.ANY)] or list(BROKEN)


def _show(check: "Check") -> None:
    """Each new fault on a line that starts with the page to edit, under its cause if it shares one."""
    lines, cause = [], None
    sizes = dict(check.new["cause"].value_counts().iter_rows())
    for row in check.new.drop("urls").iter_rows(named=True):
        is_shared = sizes[row["cause"]] > 1
        if is_shared and row["cause"] != cause:
            lines.append(f"{sizes[row['cause']]:,} {row['cause_text']} [{row['cause']}]")
        cause = row["cause"]
        lines.append(f"{'  ' * is_shared}{row['source']}  {row['kind']}  {gate_reports.described(row)}")
    counts = [counted(len(check.new), "fault")]
    if known := len(check.faults) - len(check.new):
        counts = [counted(len(check.new), "new fault"), f"{known:,} in the baseline"]
    if dismissed := sum(check.dismissed.values()):
        counts.append(f"{dismissed:,} dismissed")
    read = f"{counted(check.references, 'reference')} in {counted(check.pages, 'page')}"
    say("\n".join([*lines, f"Checked {read}: {', '.join(counts)}."]))
