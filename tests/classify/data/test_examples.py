"""Layouts of training data that could be misread without a word."""

import polars as pl
import pytest
from samples import prose, write

from pagekin import PagekinError, classify_documents, train

SUBJECTS = ["tea", "chess"] * 4
TEXTS = [prose(subject, n) for n, subject in enumerate(SUBJECTS)]


def test_labels_go_to_pages_that_differ_only_in_a_parameter():
    urls = [f"/view?doc={n}" for n in range(9)]
    labels = write("labels.csv", "url,label", *map(",".join, zip(urls, [*SUBJECTS, "tea"], strict=True)))
    model = train(pl.DataFrame({"url": urls[:8], "text": TEXTS}), labels=labels)
    assert model.summary["documents"] == 8
    found = classify_documents(model, pl.DataFrame({"id": ["17", "4"], "text": TEXTS[:2]}))
    assert found.select("url", "label").rows() == [("17", "tea"), ("4", "chess")]


def test_train_and_test_folders_are_not_classes():
    for n, subject in enumerate(SUBJECTS):
        write(f"data/{'train' if n < 6 else 'test'}/{subject}/{n}.txt", TEXTS[n])
    with pytest.raises(PagekinError, match="parts of a data set"):
        train("data")


def test_documents_in_other_formats_are_not_dropped_silently():
    for n, subject in enumerate(SUBJECTS):
        write(f"data/{subject}/{n}.{'pdf' if n == 7 else 'txt'}", TEXTS[n])
    assert "7.pdf" in train("data").summary["warnings"][0]
