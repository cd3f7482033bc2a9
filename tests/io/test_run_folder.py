"""A fault gives a clear message and leaves the last good run whole."""

import errno
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import samples
from polars.testing import assert_frame_equal
from samples import pagekin, write

from pagekin import PagekinError, Run, analyze
from pagekin.analysis import exports
from pagekin.io import run_folder


@pytest.fixture
def before():
    """The files of a finished run, after which the site grew."""
    analyze(pages=samples.site(), out="out")
    samples.site(("chess",))
    return files()


def files():
    return {
        path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file() and path.name != "lock"
    }


def test_a_run_loads_as_it_was_saved():
    run = analyze(pages=samples.site(), out="out")
    loaded = Run.load("out")
    for name in exports.TABLES:
        assert_frame_equal(getattr(loaded, name), getattr(run, name))
    assert loaded.summary == run.summary == json.loads(Path("out/summary.json").read_bytes())
    assert loaded.site.pages["url"].equals(run.pages["url"])


@pytest.mark.parametrize(
    ("fault", "message"),
    [(OSError(errno.ENOSPC, "No space left on device"), "No space"), (KeyboardInterrupt, "Abort")],
)
def test_a_fault_while_writing(before, monkeypatch, fault, message):
    def fail(run):
        raise fault

    monkeypatch.setattr(exports, "render", fail)
    assert message in pagekin("analyze", "--pages", "site", "--out", "out", status=1).err
    assert files() == before


def test_a_process_killed_while_writing(before):
    script = "import os, pagekin.analysis.exports as e; e.render = lambda run: os._exit(9); import pagekin; "
    assert (
        subprocess.run([sys.executable, "-c", script + "pagekin.analyze(pages='site', out='out')"]).returncode
        == 9
    )
    assert before.items() < files().items() and len(Run.load("out").pages) == 8
    left = set(Path("out/.pagekin").glob("run-*")) - {run_folder.current("out")}
    assert len(analyze(pages="site", out="out").pages) == 12
    assert left and not any(folder.exists() for folder in left)


def test_two_runs_into_one_folder(before):
    with (
        run_folder.claimed("out", ()),
        ThreadPoolExecutor() as other,
        pytest.raises(PagekinError, match="Another run"),
    ):
        other.submit(analyze, pages="site", out="out").result()
    assert files() == before


def test_a_folder_that_cannot_be_written():
    write("out", "a file")
    assert "Cannot write" in pagekin("analyze", "--pages", samples.site(), "--out", "out/new", status=1).err


def test_the_users_own_files_are_not_replaced():
    write("out/pages.csv", "mine")
    with pytest.raises(PagekinError, match="not written by pagekin"):
        analyze(pages=samples.site(), out="out")
    assert Path("out/pages.csv").read_text() == "mine\n"


def test_a_run_inside_its_site_is_warned_of_and_never_read_as_a_page():
    for _ in range(2):
        run = analyze(pages=samples.site(), out="site/tea")
    assert len(run.pages) == 8 and "keep it out of what you publish" in run.summary["warnings"][0]


def test_outputs_without_their_hidden_folder_are_replaced(before):
    shutil.rmtree("out/.pagekin")
    assert len(analyze(pages="site", out="out").pages) == 12


@pytest.mark.parametrize(
    "name", ["tables/0.parquet", "site/index.json", "recommender/0.npy", "../current.json"]
)
def test_a_damaged_run(before, name):
    path = run_folder.current("out") / name
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(PagekinError, match="damaged"):
        Run.load("out")
    analyze(pages="site", out="out")
    assert len(Run.load("out").pages) == 12


def test_a_newer_run(before):
    write("out/.pagekin/current.json", json.dumps({"format": run_folder.FORMAT + 1}))
    with pytest.raises(PagekinError, match="Upgrade pagekin"):
        Run.load("out")


def test_no_run():
    with pytest.raises(PagekinError, match="no saved run"):
        Run.load("nowhere")


@pytest.mark.parametrize("has_hidden_folder", [True, False])
def test_a_users_file_in_a_runs_folder_is_not_replaced(before, has_hidden_folder):
    if not has_hidden_folder:
        shutil.rmtree("out/.pagekin")
    write("out/links.csv", "source,target,my note")
    with pytest.raises(PagekinError, match=r"links\.csv was not written by pagekin, or has been edited"):
        analyze(pages="site", out="out")
    assert Path("out/links.csv").read_text() == "source,target,my note\n"


def test_an_output_that_is_also_the_input_is_not_replaced(before):
    with pytest.raises(PagekinError, match="also an input"):
        analyze(pages="out/pages.csv", out="out")
    assert files() == before


def test_a_run_saves_itself():
    run = analyze(pages=samples.site())
    run.save("kept")
    Run.load("kept").save("again")
    assert Run.load("again").pages.equals(run.pages)
    assert all(Path("kept", name).read_bytes() == Path("again", name).read_bytes() for name in exports.NAMES)
