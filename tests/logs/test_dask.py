"""A real Dask scheduler, two worker processes and an S3-compatible server, all on loopback."""

import gzip
import os
import shutil
import threading
from pathlib import Path

import fsspec
import psutil
import pytest
from distributed import Client, LocalCluster
from moto.server import ThreadedMotoServer
from samples import line, pagekin, write

from pagekin.logs import read_logs, spill
from pagekin.logs.input import blocks, files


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


@pytest.fixture(scope="module")
def s3_server():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        patch.setenv("AWS_ACCESS_KEY_ID", "test")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield fsspec.filesystem("s3", use_listings_cache=False)
    server.stop()


@pytest.fixture
def s3(s3_server):
    """The logs in s3://site/logs, and only there. `local.csv` holds their views."""
    write_logs()
    pagekin("sessions", "logs", "--out", "local.csv")
    s3_server.mkdir("site")
    s3_server.put("logs", "site/logs", recursive=True)
    shutil.rmtree("logs")
    yield s3_server
    s3_server.rm("site", recursive=True)


def test_inputs_scratch_and_outputs_on_s3(s3, monkeypatch):
    monkeypatch.setattr(spill, "BUCKET_ROWS", 400)
    pagekin("sessions", "s3://site/logs", "--scratch", "s3://site/tmp", "--out", "s3://site/views.csv")
    assert s3.cat("site/views.csv") == Path("local.csv").read_bytes()
    assert s3.find("site/tmp") == []
    assert "does not exist" in pagekin("sessions", "s3://site/none", "--out", "views.csv", status=1).err


def test_a_log_that_grew_is_read_whole(s3):
    before = read_logs("s3://site/logs").summary["lines"]
    s3.pipe("site/logs/access.log", s3.cat("site/logs/access.log") + line(0, "/new").encode() + b"\n")
    assert read_logs("s3://site/logs").summary["lines"] == before + 1


@pytest.mark.parametrize("size", [1, 7, 150, 151, 1000])
def test_every_line_is_in_one_share(size, monkeypatch):
    monkeypatch.setattr(files, "SPAN_BYTES", size)
    data = write("log", "", "a" * 148, "b" * 149, "c", "d" * 400).read_bytes()
    shares = files.split_work(files.find_files(["log"]))
    assert b"".join(text.data for share in shares for block in blocks.blocks(share) for text in block) == data


def test_a_cluster_that_shares_only_s3_gives_the_local_result_even_if_a_worker_is_killed(s3, monkeypatch):
    monkeypatch.setattr(files, "SPAN_BYTES", 25_000)
    monkeypatch.setattr(spill, "BUCKET_ROWS", 400)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        client.run(lambda dask_worker: os.chdir(dask_worker.local_directory))
        command = "sessions", "s3://site/logs", "--scheduler", cluster.scheduler_address
        pagekin(*command, "--out", "through_here.csv")
        assert Path("through_here.csv").read_bytes() == Path("local.csv").read_bytes()

        victim, done, killed = psutil.Process(cluster.workers[0].pid), threading.Event(), threading.Event()

        def kill_midway():
            while not done.wait(0.02):
                if s3.find("site/tmp"):
                    victim.kill()
                    killed.set()
                    return

        threading.Thread(target=kill_midway, daemon=True).start()
        pagekin(*command, "--scratch", "s3://site/tmp", "--out", "s3://site/views.csv")
        done.set()
        assert killed.is_set()
    assert s3.cat("site/views.csv") == Path("local.csv").read_bytes()
    assert s3.find("site/tmp") == []
