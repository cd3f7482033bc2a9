"""Time and peak memory of each stage of reading logs: python benchmarks/log_stages.py LOG..."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from pagekin import read_logs
from pagekin._utils import progress


@contextmanager
def timed(name: str, total: float | None) -> Iterator[progress.Advance]:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start, cpu = time.perf_counter(), time.process_time()
    yield lambda _: None
    done.set()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"| {name} | {seconds:.1f} | {cpu:.1f} | {max(sizes) / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    print("| Stage | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|")
    with progress.listening(timed), tempfile.TemporaryDirectory() as folder:
        traffic = read_logs(sys.argv[1:])
        traffic.write(Path(folder, "views.parquet"))
    print({name: traffic.summary[name] for name in ("lines", "views", "visitors")})
