"""The estimator, and the library's other inputs, as users of pandas and scikit-learn give them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import prose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

from pagekin import DocumentClassifier, PagekinError, Recipe, classify_documents, evaluate_classifier, train

SUBJECTS = ["tea", "chess", "sailing"] * 4
TEXTS = [prose(subject, n) for n, subject in enumerate(SUBJECTS)]
NUMBERS = [10, 2, 33] * 4
# `check_estimator` runs nothing on an estimator of text. These are its checks that feed no numeric matrix.
CHECKS = """estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types mixin_order set_params
get_params_invariance no_attributes_set_in_init parameters_default_constructible estimators_unfitted
do_not_raise_errors_in_init_or_set_params"""


@pytest.mark.parametrize("check", CHECKS.split())
def test_scikit_learns_checks(check):
    getattr(estimator_checks, f"check_{check}")("DocumentClassifier", DocumentClassifier())


def test_the_estimator_follows_scikit_learn():
    estimator = clone(DocumentClassifier(wordnet=False))
    with pytest.raises(NotFittedError):
        estimator.predict(TEXTS)
    assert estimator.fit(TEXTS, NUMBERS).predict([*TEXTS, None])[:-1].tolist() == NUMBERS
    probabilities = estimator.predict_proba(pl.DataFrame({"html": [f"<p>{text}" for text in TEXTS]}))
    assert estimator.classes_[probabilities.argmax(axis=1)].tolist() == NUMBERS
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert pickle.loads(pickle.dumps(estimator)).predict(TEXTS).tolist() == NUMBERS
    assert cross_val_score(DocumentClassifier(method="paper"), np.array(TEXTS), NUMBERS, cv=2).mean() == 1


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (TEXTS, NUMBERS[1:]),
        (TEXTS, None),
        (TEXTS, np.linspace(0, 1, 12)),
        (TEXTS[0], NUMBERS),
        (np.eye(12), NUMBERS),
    ],
)
def test_bad_input_is_refused(X, y):
    with pytest.raises(PagekinError):
        DocumentClassifier().fit(X, y)


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame, pa.table])
def test_any_kind_of_table(table):
    known, recipe = table({"text": TEXTS, "label": SUBJECTS}), Recipe(method="paper", wordnet=False)
    model = train(known, recipe=recipe)
    assert model.summary["method"] == "paper"
    assert classify_documents(model, table({"text": TEXTS}))["best"].to_list() == SUBJECTS
    assert evaluate_classifier(known, recipe=recipe).summary["accuracy"] == 1
    assert DocumentClassifier(method="paper").fit(known, NUMBERS).score(known, NUMBERS) == 1


@pytest.mark.parametrize("documents", [TEXTS, [text.encode() for text in TEXTS], pd.Series(TEXTS)])
def test_lists_of_texts_or_bytes(documents):
    model = train(documents, labels=np.array(SUBJECTS), method="paper")
    assert classify_documents(model, documents)["best"].to_list() == SUBJECTS
    with pytest.raises(PagekinError, match="11 labels for 12 documents"):
        train(documents, labels=SUBJECTS[1:])
