"""The estimators, as users of scikit-learn and pandas call them."""

import numpy as np
import polars as pl
import pytest
from samples import prose
from sklearn.utils.estimator_checks import check_estimator

import pagekin

TEXTS = [prose(subject, n) for n in range(5) for subject in ("garden", "chess")]
FRAME = pl.DataFrame({"Body": TEXTS, "url": ["/same"] * 10})


@pytest.mark.parametrize(
    "documents",
    [
        lambda: TEXTS,
        lambda: np.array(TEXTS),
        lambda: [text.encode() for text in TEXTS],
        lambda: FRAME,
        lambda: pytest.importorskip("pandas").DataFrame({"text": TEXTS}),
        lambda: pytest.importorskip("pyarrow").table({"html": [f"<p>{text}" for text in TEXTS]}),
    ],
)
def test_documents_of_any_form_keep_their_order(documents):
    labels = pagekin.PageClusterer().fit_predict(documents()).tolist()
    assert labels in ([0, 1] * 5, [1, 0] * 5)


def test_a_repeated_text_gets_its_cluster_and_an_empty_one_none():
    labels = pagekin.PageClusterer().fit_predict([*TEXTS, TEXTS[1], "", None])
    assert labels[10:].tolist() == [labels[1], -1, -1]


@pytest.mark.parametrize("given", ["one text", 7, [], [1, 2], np.eye(3), pl.DataFrame({"price": [1]})])
def test_what_is_no_document_is_refused(given):
    with pytest.raises(pagekin.PagekinError):
        pagekin.PageClusterer().fit(given)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [pagekin.CARD(), pagekin.PageClusterer()])
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert results and failed <= {"check_clustering"}  # it passes points, not distances


@pytest.mark.parametrize("init", ["linkage", "random"])
def test_card_finds_planted_groups_and_their_number(init):
    points = np.repeat([[0, 0], [9, 0], [0, 9]], 6, axis=0) + np.random.default_rng(0).normal(0, 0.3, (18, 2))
    model = pagekin.CARD(max_clusters=5, rho=2.5, init=init).fit(
        ((points[:, None] - points) ** 2).sum(axis=2)
    )
    assert model.n_clusters_ == 3
    assert [len(set(row)) for row in model.labels_.reshape(3, 6)] == [1, 1, 1]
