"""The library composes: tables and documents come in any usual form, and bad input gets one clear error."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import samples
from walks import walks

import pagekin

PAGES = {
    "url": [f"/{subject}/{n}" for subject in ("tea", "chess") for n in range(4)],
    "text": [samples.prose(subject, n) for subject in ("tea", "chess") for n in range(4)],
}


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame, pa.table])
def test_analyze_takes_frames_of_pages_and_of_views(table):
    log = walks(*(PAGES["url"][start : start + 3] for start in (0, 1, 4, 5) * 10))
    views = pagekin.read_logs(log).table().to_dict(as_series=False)
    assert pagekin.analyze(table(PAGES)).clusters["pages"].to_list() == [4, 4]
    assert pagekin.analyze(table(views)).summary["views"] == 120
    run = pagekin.analyze(table(views), table(PAGES))
    assert run.summary["matched"] == 1 and pagekin.evaluate_run(run).counts["held_out_sessions"] == 8


@pytest.fixture(scope="module")
def calls():
    pages = pl.DataFrame(PAGES)
    run = pagekin.analyze(pages)
    model = pagekin.train(pages.with_columns(label=pl.col("url").str.head(3)))
    return {
        "analyze": pagekin.analyze,
        "analyze pages": lambda bad: pagekin.analyze(pages=bad),
        "analyze settings": lambda bad: pagekin.analyze(pages, settings=bad),
        "analyze previous": lambda bad: pagekin.analyze(pages, previous=bad),
        "read_logs": pagekin.read_logs,
        "read_logs settings": lambda bad: pagekin.read_logs("access.log", bad),
        "read_pages": pagekin.read_pages,
        "read_pages settings": lambda bad: pagekin.read_pages(pages, bad),
        "check_site": lambda bad: pagekin.check_site(bad),
        "Run.load": pagekin.Run.load,
        "Run.save": run.save,
        "Settings.load": pagekin.Settings.load,
        "evaluate_run": pagekin.evaluate_run,
        "load_recommender": pagekin.load_recommender,
        "recommend": run.recommender.recommend,
        "recommend top": lambda bad: run.recommender.recommend("/tea/0", bad),
        "recommend_many": lambda bad: list(run.recommender.recommend_many(bad)),
        "train": pagekin.train,
        "train labels": lambda bad: pagekin.train(pages, labels=bad),
        "Model.load": pagekin.Model.load,
        "Model.save": model.save,
        "classify_documents": lambda bad: pagekin.classify_documents(model, bad),
        "classify_documents top": lambda bad: pagekin.classify_documents(model, pages, top=bad),
        "evaluate_classifier": pagekin.evaluate_classifier,
        "PageClusterer": pagekin.PageClusterer().fit,
    }


@pytest.mark.parametrize("bad", [1.5, [1, 2], np.zeros((2, 3)), pd.DataFrame({"size": [1]})], ids=type)
def test_bad_input_is_a_pagekin_error_and_a_value_error(calls, bad):
    def outcome(call):
        try:
            return call(bad)
        except ValueError as error:
            return "refused" if isinstance(error, pagekin.PagekinError) else repr(error)
        except Exception as error:
            return repr(error)

    assert {name: found for name, call in calls.items() if (found := str(outcome(call))) != "refused"} == {}
