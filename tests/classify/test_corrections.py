"""The loop of classifying, choosing what to label, and training again."""

import json

import numpy as np
import polars as pl
import pytest
from samples import pagekin, prose, site, write
from scipy import sparse

from pagekin import classify_documents, evaluate_classifier, train
from pagekin.classify.data.examples import read_examples
from pagekin.classify.suggest import cover, suggest_documents

KNOWN = pl.DataFrame(
    {"text": [prose(s, n) for s in ("tea", "chess") for n in range(4)], "label": ["tea"] * 4 + ["chess"] * 4}
)
NEW = [prose(subject, 50 + n) for n, subject in enumerate(["tea", "garden", "chess", "garden"])]


@pytest.fixture
def files():
    KNOWN.write_csv("known.csv")
    write("new.jsonl", *(json.dumps({"text": text}) for text in NEW))
    pagekin("train", "known.csv", "--out", "model")


def labels_of(*sources, **options):
    return read_examples(sources, **options).frame["label"].to_list()


@pytest.mark.parametrize("sources", [("known.csv", "new.jsonl"), ("new.jsonl", "known.csv")])
def test_an_edited_answers_file_is_a_label_file(files, sources):
    pagekin("classify", "model", "new.jsonl", "--out", "filed.csv")
    filed = pl.read_csv("filed.csv")
    assert filed.select("row", "label").rows() == [(1, "tea"), (2, None), (3, "chess"), (4, None)]
    filed.with_columns(pl.col("label").fill_null("garden")).reverse().write_csv("filed.csv")
    assert (
        "3 classes from 12 labelled"
        in pagekin("train", *sources, "--labels", "filed.csv", "--out", "model").err
    )
    assert classify_documents("model", [prose("garden", 9), prose("tea", 9)])["label"].to_list() == [
        "garden",
        "tea",
    ]


def test_rows_of_another_source_are_refused(files):
    pagekin("classify", "model", "new.jsonl", "--out", "filed.csv")
    write("new.jsonl", *(json.dumps({"text": text}) for text in reversed(NEW)))
    refusal = pagekin("train", "new.jsonl", "--labels", "filed.csv", "--out", "model", status=1)
    assert "not those of any source" in refusal.err


def test_whichever_of_label_and_labels_was_edited_counts():
    answers = [
        ("a/x", "a/x", "a/x | b", "a/x | b"),  # labels added to
        ("b", "a/x", "a/x", "b"),  # label changed
        (None, "a/x", "a/x", None),  # label cleared
        ("a", "a/x", None, None),  # only a parent, which the model gave
        (None, "a/x", "b", "b"),  # labels filled in
    ]
    table = pl.DataFrame(answers, ["label", "best", "labels", "wanted"], orient="row").with_row_index(
        "row", 1
    )
    assert labels_of(list("vwxyz"), labels=table) == table["wanted"].to_list()


def test_later_sources_and_files_overrule_earlier_ones():
    first = pl.DataFrame({"text": ["kettle", "rook", "mast"], "label": ["tea", "tea", "sailing"]})
    assert labels_of(first, pl.DataFrame({"text": ["rook", "mast"], "label": ["chess", None]})) == [
        "tea",
        "sailing",
        "chess",
    ]
    files = [write("1.csv", "row,label", "1,a", "2,a"), write("2.csv", "row,label", "2,b")]
    assert labels_of(first, labels=files) == ["a", "b", "sailing"]


def test_an_unlabelled_source_has_only_the_labels_that_a_file_gives():
    site(["garden"], each=2, folder="pool")
    found = labels_of(site(each=1), unlabelled="pool", labels=write("l.csv", "url,label", "/garden/1,weeds"))
    assert found == ["sailing", "tea", None, "weeds"]


def test_row_numbers_of_the_training_set_do_not_label_the_test_set():
    found = evaluate_classifier(
        KNOWN["text"].to_list(), labels=KNOWN["label"], test=KNOWN.reverse(), method="paper"
    )
    assert found.summary["accuracy"] == 1


def test_suggestions_are_what_the_model_does_not_know(files):
    texts = [prose(subject, n) for subject in ("tea", "chess", "garden") for n in range(10, 16)]
    write("pool.jsonl", *(json.dumps({"text": text}) for text in texts))
    pagekin("suggest", "model", "pool.jsonl", "--top", 1, "--out", "next.csv")
    chosen = pl.read_csv("next.csv")
    assert chosen["excerpt"][0] == texts[chosen["row"][0] - 1][:240].strip() and chosen["row"][0] > 12
    chosen.with_columns(label=pl.lit("garden")).write_csv("next.csv")
    rest = suggest_documents("model", "pool.jsonl", labels="next.csv")
    assert sorted([*rest["row"], *chosen["row"]]) == list(range(1, 19))
    assert train("known.csv", unlabelled="pool.jsonl", labels="next.csv").classes.to_list() == [
        "chess",
        "garden",
        "tea",
    ]


def test_one_label_goes_to_each_doubtful_group_before_two_go_to_one():
    groups = np.repeat([0, 1, 2, 3], [5, 4, 1, 5])
    graph = sparse.csr_array((groups == groups[:, None]) * (1 - np.eye(15)) * 0.9)
    assert groups[cover(graph, np.array([0.9, 0.8, 1, 0.01])[groups], 3)].tolist() == [0, 1, 2]


def test_the_chosen_label_column_is_asked_only_of_the_labelled_table(files):
    KNOWN.rename({"label": "intent"}).write_csv("known.csv")
    write("next.csv", "row,label", "2,garden")
    write("classes.csv", "label", "tea", "chess", "garden")
    more = "--unlabelled", "new.jsonl", "--labels", "next.csv", "--classes", "classes.csv"
    learned = pagekin("train", "known.csv", "--column", "label=intent", *more, "--out", "model")
    assert "3 classes from 9 labelled" in learned.err


def test_suggestions_that_were_not_filled_in_are_refused(files):
    pagekin("suggest", "model", "new.jsonl", "--out", "next.csv")
    refusal = pagekin("train", "new.jsonl", "--labels", "next.csv", "--out", "model", status=1)
    assert "Fill in its label column" in refusal.err
