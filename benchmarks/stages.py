"""Analyse a site and print each stage's time and peak memory: stages.py OUT PAGES [LOG...]"""

import sys
import threading
import time
from contextlib import contextmanager

import psutil

from pagekin import analyze
from pagekin._utils import progress

process, peaks = psutil.Process(), [0]


def watch_memory() -> None:
    while True:
        peaks[-1] = max(peaks[-1], process.memory_info().rss)
        time.sleep(0.05)


@contextmanager
def timed(name, total):
    start, cpu = time.perf_counter(), time.process_time()
    peaks.append(process.memory_info().rss)
    yield lambda amount: None
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    print(f"| {name} | {seconds:.1f} | {cpu:.1f} | {peaks[-1] / 1e6:,.0f} |", flush=True)


if __name__ == "__main__":
    threading.Thread(target=watch_memory, daemon=True).start()
    print("| Stage | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|")
    with progress.listening(timed):
        print(analyze(sys.argv[3:], sys.argv[2], out=sys.argv[1]))
    print(f"{time.process_time():.1f} CPU seconds and {max(peaks) / 1e6:,.0f} MB, without worker processes")
