"""`pagekin check` against lychee, both offline and with anchors, on the manual in Debian's openjdk-17-doc.

Install that package, or unpack it and put its `api` folder in the data folder as `openjdk-17-doc`.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import PAGEKIN, Job

INSTALLED = Path("/usr/share/doc/openjdk-17-jre-headless/api")


def finding_faults(status: int, *command: object) -> list[object]:
    """A command whose exit status for faults counts as success. The site has thousands."""
    return ["sh", "-c", f'"$@"; test $? -eq {status}', "sh", *command]


def last_line(stdout: str) -> str:
    return re.sub(r"[^ -~]+", "", stdout.strip().splitlines()[-1]).strip()


def jobs(data: Path, work: Path) -> Iterator[Job]:
    site = next((folder for folder in (data / "openjdk-17-doc", INSTALLED) if folder.is_dir()), None)
    if site is None:
        print(f"Skipped the link check. {__doc__}", file=sys.stderr)
        return
    task, site = "Check links, OpenJDK manual", site.resolve()
    yield Job(task, "pagekin", finding_faults(3, *PAGEKIN, "check", site), figures=last_line)
    options = ("--offline", "--include-fragments", "--no-progress", "--root-dir", site)
    lychee = finding_faults(2, "lychee", *options, f"{site}/**/*.html")
    yield Job(task, "lychee", lychee, figures=last_line, needs="lychee")
