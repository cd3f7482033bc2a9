"""The whole pipeline, on the simulated demo site."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import samples
from samples import line, pagekin, write
from sklearn.metrics import adjusted_mutual_info_score

import pagekin as library
from pagekin import Run
from pagekin.analysis import exports
from pagekin.demo.website import read_pages


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    return out, pagekin("demo", "--out", out).out


def test_the_demo_finds_its_subjects_and_says_where_to_look(demo):
    out, said = demo
    pages = Run.load(out).pages
    subjects = {url: page.subject for url, page in read_pages().items() if page.subject}
    found = dict(pages.select("url", "cluster").iter_rows())
    both = [url for url in subjects if url in found]
    assert len(both) > 50
    assert adjusted_mutual_info_score([subjects[url] for url in both], [found[url] for url in both]) > 0.85
    assert (
        "simulated" in said and "report.html" in said and all((out / name).exists() for name in exports.NAMES)
    )


def test_the_tables_agree(demo):
    run = Run.load(demo[0])
    summary = run.summary
    assert summary["lines"] == summary["views"] + sum(summary["dropped"].values())
    assert run.pages["views"].sum() == run.sessions["views"].sum() == summary["views"]
    assert run.clusters["pages"].sum() == summary["pages"] - summary["unplaced_pages"]
    assert (
        run.pages["entrances"].sum() == run.pages["exits"].sum() == len(run.sessions) == summary["sessions"]
    )
    best = run.memberships.group_by("url").agg(pl.first("cluster"), pl.sum("membership"))
    assert best["membership"].to_list() == pytest.approx([1] * len(best), abs=1e-5)
    assert len(best.join(run.pages, on=["url", "cluster"])) == len(best)
    assert "<table" in run._repr_html_()


def test_no_client_address_is_written(demo):
    out = demo[0]
    clients = set(re.findall(rb"^\S+", (out / "access.log").read_bytes(), re.MULTILINE))
    files = [out / name for name in exports.NAMES] + [p for p in (out / ".pagekin").rglob("*") if p.is_file()]
    texts = (
        pl.read_parquet(p).write_json().encode() if p.suffix == ".parquet" else p.read_bytes() for p in files
    )
    assert not clients & set(re.findall(rb"[0-9a-f:.]{7,}", b" ".join(texts)))


def test_order_threads_and_hash_seed_change_nothing(demo):
    out = demo[0]
    lines = (out / "access.log").read_text(encoding="utf-8").splitlines()
    random.Random(0).shuffle(lines)
    logs = write("b.log", *lines[:999]), write("a.log", *lines[900:])
    knobs = dict.fromkeys(("PYTHONHASHSEED", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [sys.executable, "-m", "pagekin", "analyze", *logs, "--pages", out / "site", "--out", "again"]
    subprocess.run(command, env=os.environ | knobs, check=True, capture_output=True)
    for name in exports.NAMES[2:]:
        assert Path("again", name).read_bytes() == (out / name).read_bytes(), name


def test_fail_on_sets_the_exit_status_until_the_finding_is_dismissed():
    asked = [line(v * 9, "/tea/0.html", v) for v in range(1, 20)]
    lost = [line(v * 9 + 5, "/gone", v, 404, "https://example.org/tea/0.html") for v in range(1, 20)]
    args = "analyze", write("a.log", *asked, *lost), "--pages", samples.site(), "--out", "out"
    pagekin(*args)
    finding = Run.load("out").advice.filter(pl.col("kind").str.contains("broken")).row(0, named=True)
    assert finding["kind"] in pagekin(*args, "--fail-on", finding["kind"], status=3).err
    write("pagekin.toml", f"dismiss = [{json.dumps(finding['id'])}]")
    pagekin(*args, "--fail-on", finding["kind"])


def test_titles_stay_text():
    write("site/tea/x.html", f"<title>=1+1 &lt;/script&gt;</title><p>{samples.prose('tea', 9)}")
    pagekin("analyze", "--pages", samples.site(), "--out", "out")
    assert "'=1+1" in Path("out/pages.csv").read_text(encoding="utf-8")
    related = Path("out/related.json").read_text(encoding="utf-8")
    assert "</script>" not in related
    assert "=1+1 </script>" in {page["title"] for page in json.loads(related)["/tea/0.html"]}


def test_help_loads_no_heavy_library():
    script = "import sys, pagekin.cli as c; c.cli(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "analyze" in loaded and not {"numpy", "polars", "scipy", "rich"} & set(loaded)


def test_every_public_name_exists():
    assert all(callable(getattr(library, name)) for name in dir(library))
