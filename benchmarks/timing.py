"""Time whole commands: wall time, CPU time and peak memory, child processes included."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import psutil

PAGEKIN = (sys.executable, "-m", "pagekin")


@dataclass(frozen=True)
class Job:
    """One tool's go at a task. Jobs of one `task` are compared with its first, which is pagekin's."""

    task: str
    tool: str
    command: Sequence[object]
    prepare: Callable[[], object] | None = None  # makes the input; not timed
    figures: Callable[[str], str] | None = None  # given stdout, says how accurate the result was
    needs: str | None = None  # a module or program without which the job is skipped
    large: bool = False  # takes minutes or gigabytes, so runs only when asked for


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str


def measure(command: Sequence[object], folder: Path) -> Timing:
    """Run a command. Memory is the sum over its processes, sampled every 100 ms.

    Sampling more often would take a share of the cores from a command that uses them all.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+") as err:
        before, start, peak = psutil.Process().cpu_times(), time.perf_counter(), 0
        child = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err, cwd=folder)
        with ThreadPoolExecutor(1) as thread:
            ended = thread.submit(child.wait)
            while wait([ended], timeout=0.1).not_done:
                with contextlib.suppress(psutil.Error):
                    whole = psutil.Process(child.pid)
                    peak = max(
                        peak, sum(p.memory_info().rss for p in [whole, *whole.children(recursive=True)])
                    )
        seconds, after = time.perf_counter() - start, psutil.Process().cpu_times()
        out.seek(0)
        err.seek(0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, child.args, stderr=err.read())
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Timing(seconds, cpu, peak / 1e6, out.read())
