"""A run of format 1 opens whole, answers as it did, and can be used wherever a run can."""

import shutil
from pathlib import Path

import polars as pl
import pytest
import samples
from polars.testing import assert_frame_equal

from pagekin import Run, analyze, evaluate_run, train
from pagekin.analysis import exports

SAVED = Path(__file__).parents[1] / "saved" / "run-1"


@pytest.fixture(scope="module")
def run():
    return Run.load(SAVED)


def test_every_saved_table_is_unchanged(run):
    files = list(SAVED.glob(".pagekin/run-*/*.parquet"))
    assert len(files) == 12
    for file in files:
        old = pl.read_parquet(file)
        assert_frame_equal(getattr(run, file.stem).select(old.columns), old)
    assert len(run.site.views) == 18 and run.settings.alpha == 0.5


def test_its_recommender_answers_as_it_did(run):
    answer = run.recommender.recommend(["/tea/0.html"], 2)
    assert [(page.url, page.score) for page in answer.pages] == [
        ("/tea/1.html", 0.7083),
        ("/tea/2.html", 0.1967),
    ]


def test_it_has_the_columns_of_a_new_run(run):
    new = analyze(pages=samples.site())
    for name in exports.TABLES:
        assert set(getattr(run, name).columns) == set(getattr(new, name).columns), name


def test_it_can_be_saved_evaluated_and_trained_on(run):
    run.save("again")
    assert Run.load("again").pages.equals(run.pages)
    assert evaluate_run(run, held_out=0.5).counts["held_out_sessions"] == 3
    assert len(train(SAVED).classes) == 2


def test_it_can_be_the_previous_run_in_its_own_folder(run):
    shutil.copytree(SAVED, "out")
    new = analyze(pages=samples.site(), out="out", previous="out")
    assert new.pages["cluster"].equals(run.pages["cluster"])
