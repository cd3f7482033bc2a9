"""Run pagekin and its peers side by side, and print a Markdown table."""

import argparse
import importlib
import importlib.util
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from timing import Job, Timing, measure

AREAS = ("logs", "pages", "check", "analysis", "recommend", "classify")


def median_timing(job: Job, work: Path, repeats: int) -> Timing:
    """The middle of several runs. A job that takes over ten seconds runs once."""
    if job.prepare:
        job.prepare()
    runs = [measure(job.command, work)]
    while len(runs) < repeats and runs[0].seconds < 10:
        runs.append(measure(job.command, work))
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/methods/benchmarks.md")
    parser.add_argument("--area", action="append", choices=AREAS, help="run only these areas")
    parser.add_argument(
        "--only", default="", metavar="REGEX", help="run only jobs whose 'task: tool' matches"
    )
    parser.add_argument("--large", action="store_true", help="also run jobs that take minutes or gigabytes")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "pagekin-benchmarks")
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(parents=True, exist_ok=True)

    print("| Task | Tool | Seconds | Against the first | CPU seconds | Peak MB | Result |")
    print("|---|---|--:|--:|--:|--:|---|")
    first: dict[str, float] = {}
    for area in args.area or AREAS:
        for job in importlib.import_module(area).jobs(args.data.resolve(), work):
            if (job.large and not args.large) or not re.search(args.only, f"{job.task}: {job.tool}"):
                continue
            if job.needs and not (shutil.which(job.needs) or importlib.util.find_spec(job.needs)):
                print(f"| {job.task} | {job.tool} | | | | | skipped: needs {job.needs} |")
                continue
            try:
                timing = median_timing(job, work, args.repeats)
            except subprocess.CalledProcessError as error:
                print(f"| {job.task} | {job.tool} | | | | | failed: {error.stderr.strip()[-200:]!r} |")
                continue
            ratio = timing.seconds / first.setdefault(job.task, timing.seconds)
            cost = f"{timing.seconds:.2f} | {ratio:.1f}x | {timing.cpu_seconds:.1f} | {timing.peak_mb:,.0f}"
            result = job.figures(timing.stdout) if job.figures else ""
            print(f"| {job.task} | {job.tool} | {cost} | {result} |", flush=True)


if __name__ == "__main__":
    main()
