"""Time single recommendations from a saved run: as library calls, or as requests to `pagekin serve`."""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import time
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

from timing import PAGEKIN

CONNECTIONS = 8


def spread(seconds: list[float]) -> str:
    cuts = statistics.quantiles(seconds, n=100)
    return f"median {cuts[49] * 1e3:.2f} ms, 99th percentile {cuts[98] * 1e3:.2f} ms"


def library(run: Path, histories: list[list[str]]) -> str:
    from pagekin.recommend.recommender import load_recommender

    recommender, seconds = load_recommender(run), []
    for history in histories:
        start = time.perf_counter()
        recommender.recommend(history)
        seconds.append(time.perf_counter() - start)
    return spread(seconds)


async def ask(port: int, histories: list[list[str]], duration: float) -> str:
    """Keep several connections busy. An HTTP library would cost more than the server does."""
    queries = cycle([urlencode({"url": history}, doseq=True) for history in histories])
    seconds, errors = [], []

    async def connection(end: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (start := time.perf_counter()) < end:
            writer.write(f"GET /recommend?{next(queries)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            seconds.append(time.perf_counter() - start)
            errors.append(not (head.startswith(b"HTTP/1.1 200") and b'"url"' in body))
        writer.close()

    await connection(time.perf_counter() + 1)  # while the server starts
    seconds.clear()
    await asyncio.gather(*(connection(time.perf_counter() + duration) for _ in range(CONNECTIONS)))
    return f"{len(seconds) / duration:,.0f} requests/s, {sum(errors)} errors; {spread(seconds)}"


def server(run: Path, histories: list[list[str]]) -> str:
    with subprocess.Popen(
        [*PAGEKIN, "serve", run, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", child.stderr.readline())[1])
            return asyncio.run(ask(port, histories, duration=10))
        finally:
            child.terminate()


def main() -> None:
    ways = {"library": library, "server": server}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("way", choices=ways)
    parser.add_argument("run", type=Path)
    parser.add_argument("visits", type=Path, help='lines of {"history": [URL, ...]}')
    args = parser.parse_args()
    lines = args.visits.read_text(encoding="utf-8").splitlines()
    print(ways[args.way](args.run, [json.loads(line)["history"] for line in lines]))


if __name__ == "__main__":
    main()
