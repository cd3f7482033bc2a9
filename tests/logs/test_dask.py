"""A real Dask scheduler and two worker processes, on loopback."""

import gzip
import threading
import time
from pathlib import Path

import fsspec
import psutil
import pytest
from samples import line, pagekin, write

from pagekin._utils.parallel import Workers
from pagekin.logs import read_logs
from pagekin.logs.input import blocks, files
from pagekin.logs.passes import spill


def write_logs():
    lines = [
        line(
            60 * n + client,
            f"/{(client + n) % 9}",
            client,
            referrer=f"https://example.org/{(client + n - 1) % 9}",
        )
        for n in range(6)
        for client in range(100)
    ]
    write("logs/access.log", *lines[:500])
    Path("logs/access.log.1.gz").write_bytes(gzip.compress("\n".join(lines[400:]).encode()))


def assert_same(found, expected):
    assert found.table().equals(expected.table())
    assert found.summary == expected.summary


def test_inputs_and_scratch_may_be_on_object_storage():
    write_logs()
    store = fsspec.filesystem("memory")
    store.put("logs", "/bucket/logs", recursive=True)
    try:
        found = read_logs("memory://bucket/logs", workers=Workers(scratch="memory://bucket/scratch"))
        assert_same(found, read_logs("logs"))
        assert store.find("/bucket/scratch") == []
    finally:
        store.rm("/bucket", recursive=True)


@pytest.mark.parametrize("size", [1, 7, 150, 151, 1000])
def test_every_line_is_in_one_share(size, monkeypatch):
    monkeypatch.setattr(files, "SPAN_BYTES", size)
    data = write("log", "", "a" * 148, "b" * 149, "c", "d" * 400).read_bytes()
    shares = files.shares(files.find_files(["log"]))
    assert b"".join(text.data for share in shares for block in blocks.blocks(share) for text in block) == data


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(monkeypatch):
    distributed = pytest.importorskip("distributed")
    write_logs()
    expected = read_logs("logs")
    pagekin("sessions", "logs", "--out", "local.csv")
    monkeypatch.setattr(files, "SPAN_BYTES", 10_000)
    monkeypatch.setattr(spill, "BUCKET_ROWS", 200)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        pagekin("sessions", "logs", "--out", "spread.csv", "--scheduler", cluster.scheduler_address)
        assert Path("spread.csv").read_bytes() == Path("local.csv").read_bytes()

        victim, killed = psutil.Process(cluster.workers[0].pid), threading.Event()

        def kill_midway():
            deadline = time.monotonic() + 60
            while len(list(Path("scratch").glob("*/*"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.002)
            victim.kill()
            killed.set()

        killer = threading.Thread(target=kill_midway)
        killer.start()
        found = read_logs("logs", workers=Workers(client, "scratch"))
        assert killed.is_set()
        killer.join()
    assert_same(found, expected)
    assert list(Path("scratch").iterdir()) == []
