"""`pagekin check` against lychee on real manuals, both offline and with anchors."""

import re
from collections.abc import Iterator
from pathlib import Path

from manuals import manuals
from timing import PAGEKIN, Job


def finding_faults(status: int, *command: object) -> list[object]:
    """A command whose exit status for faults counts as success. The site has thousands."""
    return ["sh", "-c", f'"$@"; test $? -eq {status}', "sh", *command]


def last_line(stdout: str) -> str:
    return re.sub(r"[^ -~]+", "", stdout.strip().splitlines()[-1]).strip()


def jobs(data: Path, work: Path) -> Iterator[Job]:
    for name, site in manuals(data):
        task = f"Check links, {name}"
        yield Job(task, "pagekin", finding_faults(3, *PAGEKIN, "check", site), figures=last_line)
        options = ("--offline", "--include-fragments", "--no-progress", "--root-dir", site)
        lychee = finding_faults(2, "lychee", *options, f"{site}/**/*.html")
        yield Job(task, "lychee", lychee, figures=last_line, needs="lychee")
