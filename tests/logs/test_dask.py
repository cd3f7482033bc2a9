"""A real Dask scheduler, two worker processes and an S3-compatible server, all on loopback."""

import gzip
import logging
import os
import re
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
import psutil
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from moto.server import ThreadedMotoServer
from samples import line, pagekin, prose, write

from pagekin.analysis import exports
from pagekin.logs import read_logs, spill
from pagekin.logs.input import blocks, files
from pagekin.logs.passes.profile import profile
from pagekin.site import clickstream
from pagekin.text import terms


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


@pytest.fixture(scope="module")
def cluster(s3_server):
    """Each worker is in a folder of its own, so it can reach no file by the test's relative paths."""

    class Isolated(WorkerPlugin):
        def setup(self, worker):
            os.chdir(worker.local_directory)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        client.register_plugin(Isolated())
        yield client


@contextmanager
def killing(client, *functions):
    """The first worker to start a task of each function is killed. Fails unless all of them were run."""
    living = Path("living").resolve()
    for function in functions:
        write(living / function.__name__)

    class Killer(WorkerPlugin):
        name = "killer"

        def transition(self, key, start, finish, **_):
            if finish == "executing":
                with suppress(FileNotFoundError):
                    (living / key.partition("-")[0]).unlink()
                    psutil.Process().kill()

    client.register_plugin(Killer())
    yield
    assert list(living.iterdir()) == []
    client.wait_for_workers(2)
    client.unregister_worker_plugin(Killer.name)


def test_sessions_on_a_cluster_that_shares_only_s3_even_if_workers_are_killed(s3, cluster, monkeypatch):
    monkeypatch.setattr(files, "SPAN_BYTES", 25_000)
    monkeypatch.setattr(spill, "BUCKET_ROWS", 400)
    command = "sessions", "s3://site/logs", "--scheduler", cluster.scheduler.address
    pagekin(*command, "--out", "through_here.csv")
    assert Path("through_here.csv").read_bytes() == Path("local.csv").read_bytes()

    with killing(cluster, profile):  # by then the worker has written buckets that others will read
        pagekin(*command, "--scratch", "s3://site/tmp", "--out", "s3://site/views.csv")
    assert s3.cat("site/views.csv") == Path("local.csv").read_bytes()
    assert s3.find("site/tmp") == []


def test_words_and_steps_are_counted_on_a_cluster_even_if_workers_are_killed(s3, cluster, monkeypatch):
    for page in range(9):
        write(f"pages/{page}.html", f"<title>Page {page}</title>", prose(["tea", "sailing"][page % 2], page))
    s3.put("pages", "site/pages", recursive=True)
    shutil.rmtree("pages")
    command = "analyze", "s3://site/logs", "--pages", "s3://site/pages", "--scratch", "s3://site/tmp"
    pagekin(*command, "--out", "local")

    monkeypatch.setattr(clickstream, "SHARD_ROWS", 200)
    with killing(cluster, terms._count_batch, clickstream._count_moves):
        pagekin(*command, "--scheduler", cluster.scheduler.address, "--out", "spread")
    for name in set(exports.NAMES) - {"report.html"}:
        assert Path("spread", name).read_bytes() == Path("local", name).read_bytes()
    local, spread = (pagekin("recommend", folder, "/3").out for folder in ("local", "spread"))
    assert spread == local
    assert re.findall(r"/\d", spread)[0] == "/4"  # where every visitor went next
    assert s3.find("site/tmp") == []
