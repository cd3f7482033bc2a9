import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import zstandard
from samples import BROWSER, line, pagekin, write
from stories import BOT, COMBINED, GIVEN, IIS, RECOGNISED, START, VIEWS, told

from pagekin.errors import PagekinError
from pagekin.logs import read_logs
from pagekin.logs.input import blocks
from pagekin.settings import Settings


def views(*logs, **settings):
    rows = read_logs(logs, Settings(**settings)).table().select("visitor", "time", "url").rows()
    return [(visitor, (time - START).total_seconds() / 60, url) for visitor, time, url in rows]


@pytest.mark.parametrize("name", RECOGNISED)
def test_formats_are_recognised(name):
    assert views(write("log", *[IIS] * ("IIS" in name), *told(RECOGNISED[name]))) == VIEWS


@pytest.mark.parametrize("log_format", GIVEN, ids=range(len(GIVEN)))
def test_a_format_string_is_needed_and_enough(log_format):
    write("log", *told(GIVEN[log_format]))
    assert views("log", log_format=log_format) == VIEWS
    with pytest.raises(PagekinError, match="--log-format"):
        read_logs("log")


@pytest.mark.parametrize(
    "wrap",
    [
        "<190>Jun  1 10:00:00 web1 nginx: {}".format,
        "<134>1 2026-06-01T10:00:00Z web1 nginx 7 - - {}".format,
        "2026-06-01T10:00:00.1+00:00 web1 docker[7]: web-1  | {}".format,
        "2026-06-01T10:00:00.123456789Z stdout F {}".format,
        "\x1b[36mweb_1  |\x1b[0m 2026-06-01T10:00:00.1Z {}".format,
        lambda text: json.dumps({"log": text + "\n", "stream": "stdout", "time": "2026-06-01T11:00:00Z"}),
    ],
)
@pytest.mark.parametrize("name", ["combined", "Caddy"])
def test_prefixes(name, wrap):
    assert views(write("log", *map(wrap, told(RECOGNISED[name])))) == VIEWS


def test_formats_may_change_within_a_file():
    names = ["combined", "ELB", "Cloudflare", "S3", "HAProxy"]
    assert views(write("log", *(told(RECOGNISED[name])[n] for n, name in enumerate(names)))) == VIEWS


def test_stray_lines_are_read_and_counted_with_their_own_files(monkeypatch):
    monkeypatch.setattr(blocks, "_READ_BYTES", 20_000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200_000)
    usual = told(COMBINED)[:1] * 1500
    logs = [write("a", *usual, *told(RECOGNISED["ELB"])[2:3], *usual), write("b", *usual, "?", "", *usual)]
    summary = read_logs(logs).summary
    assert summary["formats"] == {"combined": 6000, "ELB": 1}
    assert summary["dropped"] == {"duplicate": 5999, "blank": 1, "unreadable": 1}
    assert (summary["lines"], summary["views"]) == (6003, 2)
    assert "1 line of b could not be read." in summary["warnings"]


@pytest.mark.parametrize("start", ["x^", "x\x01", "x\u0680"])
def test_text_that_starts_like_a_zlib_stream(start):
    assert views(write("log", start, *told(COMBINED))) == VIEWS


@pytest.mark.parametrize(
    "other",
    [
        '{"level":"info","request":{"id":7},"status":{"ok":true}}',
        '{"time_iso8601":{"s":1},"remote_addr":"192.0.2.50","request":"GET /x HTTP/1.1"}',
        '{"ts":1780308000,"request":{"client_ip":"192.0.2.50","uri":"/x.css"},"status":200}',
    ],
)
@pytest.mark.parametrize("times", [1, 20])
def test_json_records_of_another_kind_cost_nothing(other, times):
    assert views(write("log", *[other] * times, *told(RECOGNISED["nginx JSON"]))) == VIEWS


def test_a_w3c_header_holds_across_reads(monkeypatch):
    monkeypatch.setattr(blocks, "_READ_BYTES", 150)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    moved = "{ip} " + RECOGNISED["IIS"].replace(" {ip}", "")
    header = IIS.replace(" c-ip", "").replace(": ", ": c-ip ")
    assert (
        views(write("log", "\ufeff" + IIS, *told(RECOGNISED["IIS"])[:3], header, *told(moved)[3:])) == VIEWS
    )


@pytest.mark.parametrize("header", ["#Fields:", "#Fields: colour size"])
def test_a_w3c_header_that_names_nothing_known(header):
    assert views(write("log", header, *told(COMBINED), "red 9")) == VIEWS


def test_json_keys_can_be_named():
    write("log", *told('{{"at":{epoch},"peer":"{ip}","wanted":"{url}","ua":"{agent}"}}'))
    assert views("log", column=["time=at", "client=peer", "url=wanted"]) == VIEWS


def test_a_json_path_can_be_named():
    template = (
        '{{"time":{epoch},"a":{{"ip":"10.0.0.{m}"}},"peer":{{"ip":"{ip}"}},"url":"{url}","ua":"{agent}"}}'
    )
    assert views(write("log", *told(template)), column=["client=peer.ip"]) == VIEWS


def test_a_missing_status_is_said():
    write("log", *told('{{"time":{epoch},"ip":"{ip}","url":"{url}","outcome":404}}'))
    assert any("--column status=" in text for text in read_logs("log").summary["warnings"])
    with pytest.raises(PagekinError, match="error or other status 4"):
        read_logs("log", Settings(column=["status=outcome"]))


def test_broken_json_costs_only_itself():
    good = told(RECOGNISED["Caddy"])
    bad = [
        good[0][:50] + "}",
        good[0] + good[1],
        "{'a': 1}",
        '{"request":"started"}',
        '{"a":' + "[" * 9000 + "}",
    ]
    assert views(write("log", *good[:2], *bad, *good[2:])) == VIEWS
    assert read_logs("log").summary["dropped"]["unreadable"] == len(bad)


@pytest.mark.parametrize(
    "document",
    [
        json.dumps,
        lambda records: "\ufeff" + json.dumps(records, indent=2),
        lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
        lambda records: json.dumps({"entries": records, "nextPageToken": "x"}, indent=1),
        lambda records: "\n".join(json.dumps({"records": [record]}) for record in records),
    ],
)
@pytest.mark.parametrize("name", ["ECS", "Cloudflare"])
def test_json_documents(name, document, monkeypatch):
    monkeypatch.setattr(blocks, "_READ_BYTES", 97)
    write("export.json", document(list(map(json.loads, told(RECOGNISED[name])))))
    assert views("export.json") == VIEWS
    assert read_logs("export.json").summary["lines"] == 5


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_compression_is_known_by_content_and_a_cut_keeps_what_came_before(compress):
    first, second = "\n".join(told(COMBINED)) + "\n", line(0, "/late") + "\n"
    Path("log").write_bytes(compress(first[:100].encode()) + compress(first[100:].encode()))
    assert views("log") == VIEWS
    Path("log").write_bytes(compress(first.encode()) + compress(second.encode())[:20])
    traffic = read_logs("log")
    assert len(traffic.views) == 3
    assert any("log is cut off" in warning for warning in traffic.summary["warnings"])


def test_folders_patterns_and_standard_input(monkeypatch):
    lines = told(COMBINED)
    write("logs/a.log", *lines[:2]), write("logs/old/b.log", *lines[1:]), write("logs/.hidden", line(0, "/x"))
    assert views("logs") == views("logs/**/*.log") == VIEWS
    write("site [1]/access.log", *lines)
    assert views("site [1]/a*.log") == VIEWS
    data = gzip.compress("\r\n".join(lines).encode())
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(data)))
    assert views("-") == VIEWS


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe():
    os.mkfifo("pipe")
    threading.Thread(target=write, args=("pipe", *told(COMBINED)), daemon=True).start()
    assert views("pipe") == VIEWS


def test_old_line_ends_and_an_ascii_locale():
    Path("log").write_bytes("\r".join(told(COMBINED)).encode())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "pagekin", "sessions", "log", "--out", "views.csv"]
    subprocess.run(command, env=os.environ | ascii_only, check=True)
    assert views("views.csv") == VIEWS


def test_bad_lines_cost_only_themselves(monkeypatch):
    monkeypatch.setattr(blocks, "_READ_BYTES", 50_000)
    good = [text.encode() for text in told(COMBINED)]
    bad = [b"\x16\x03\x01\xfe", good[0][:60], good[0][:-9], b"", b"x" * 400_000, b"# note"]
    bad.append(good[0].replace(b"GET /a HTTP/1.1", b"\\x16\\x03"))
    Path("log").write_bytes(b"\0" * 999 + b"\n".join([good[0], *bad, *good[1:]]))
    assert views("log") == VIEWS
    summary = read_logs("log").summary
    junk = {"unreadable": 3, "blank": 1, "too long": 1, "comment": 1, "malformed request": 1}
    assert (summary["lines"], summary["dropped"]) == (12, junk | {"asset": 1, "bot": 1})


def test_escapes_and_raw_bytes_name_one_page():
    spellings = [b"/caf%C3%A9", b"/caf\\xc3\\xa9", "/café".encode(), b"/caf\xe9", b"/caf%E9"]
    quoted = BROWSER + ' (8\\" \\\\)'
    lines = [line(n, "URL", n, agent=quoted).encode().replace(b"URL", url) for n, url in enumerate(spellings)]
    Path("log").write_bytes(b"\n".join(lines))
    assert read_logs("log").table()["url"].to_list() == ["/caf%C3%A9"] * 3 + ["/caf%E9"] * 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"2026/06/01 10:00:00 [notice] started\n", [], "[notice] started"),
        (b"<!doctype html>", [], "--pages"),
        (b"", [], "no requests"),
        (b"PK\x03\x04....", [], "archive"),
        (line(0, "/a").encode("utf-16"), [], "UTF-16"),
        (line(0, "/a", agent=BOT).encode(), [], "--keep-bots"),
        (line(0, "/a").encode(), ["--since", "2030-01-01"], "from 2026-06-01"),
        (line(0, "/a").encode(), ["--since", "last week"], "ISO date"),
        (line(0, "/a").encode(), ["--log-format", "%h %t"], "no request"),
        (line(0, "/a").encode(), ["--log-format", "%h %{%H:%M}t %r"], "year"),
    ],
)
def test_failures_say_what_to_do(content, options, message):
    Path("log").write_bytes(content)
    assert message in pagekin("sessions", "log", "--out", "views.csv", *options, status=1).err
    assert not Path("views.csv").exists()


def test_the_output_may_not_replace_a_log():
    before = write("log.jsonl", *told(RECOGNISED["Caddy"])).read_bytes()
    assert "also an input" in pagekin("sessions", ".", "--out", "log.jsonl", status=1).err
    assert Path("log.jsonl").read_bytes() == before
