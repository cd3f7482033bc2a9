"""What both methods, and then the default, promise about their answers."""

import random

import numpy as np
import polars as pl
import pytest
from samples import SUBJECTS, prose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from pagekin import DocumentClassifier, Model, Workers, classify_documents, train
from pagekin._utils.sparse import one_hot
from pagekin.classify.ensemble import fit, svm, term_weights
from pagekin.classify.evaluation import calibration
from pagekin.text import count_terms, terms, tfidf

PARENTS = {"tea": "Home", "garden": "Home", "chess": "Play", "sailing": "Play"}
EXAMPLES = pl.DataFrame(
    [{"text": prose(one, n), "label": f"{parent}/{one}"} for one, parent in PARENTS.items() for n in range(8)]
)
NEW = [prose(subject, 99) for subject in PARENTS]
CLASSES = [f"{parent}/{one}" for one, parent in PARENTS.items()]


def answers(model, *texts, **options):
    return classify_documents(model, pl.DataFrame({"text": texts}), **options)


def labelled(**classes):
    return pl.DataFrame(
        [{"text": text, "label": label} for label, texts in classes.items() for text in texts]
    )


def noisy(count, seed):
    """Documents whose subject is often drowned by words of the others."""
    chance, everything = random.Random(seed), " ".join(SUBJECTS.values()).split()
    subjects = chance.choices(list(SUBJECTS), k=count)
    drawn = [chance.choices(SUBJECTS[one].split(), k=2) + chance.choices(everything, k=6) for one in subjects]
    texts = [" ".join(chance.sample(words, len(words))) for words in drawn]
    return pl.DataFrame({"text": texts, "label": subjects})


@pytest.fixture(scope="module")
def model():
    return train(EXAMPLES)


@pytest.mark.parametrize("method", ["weighted", "paper"])
def test_planted_classes_come_back_after_saving(method):
    train(EXAMPLES, method=method).save("model")
    found = answers(Model.load("model"), *NEW, "", "qzx vvk", "Income tax returns are due in April.")
    assert found["label"].to_list() == [*CLASSES, None, None, None]
    assert found["best"].null_count() == 0
    for text, words in zip(NEW, found["terms"], strict=False):
        assert len(set(words)) == 5 and set(words) <= set(text.split())


@pytest.mark.parametrize("method", ["weighted", "paper"])
def test_the_order_of_examples_changes_no_byte(method, tmp_path):
    for name, examples in ("a", EXAMPLES), ("b", EXAMPLES.reverse()):
        train(examples, method=method).save(name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_document_alone_is_classified_as_in_a_batch(model):
    texts = [*NEW, "kettles and chessboards", "Der Tee ist nicht in der Kanne"]
    alone = pl.concat(answers(model, text) for text in texts)
    assert alone.drop("row").equals(answers(model, *texts).drop("row"))


def test_a_document_between_two_classes_gets_their_parent_and_both_are_listed(model):
    found = answers(model, f"{SUBJECTS['tea']} {SUBJECTS['garden']}", top=2, min_confidence=0.9).row(
        0, named=True
    )
    assert found["label"] == "Home"
    assert sorted(found["classes"]) == ["Home/garden", "Home/tea"]
    assert (found["classes"][0], found["confidences"][0]) == (found["best"], found["confidence"])


def test_levels_of_any_depth_and_a_class_that_is_also_a_parent():
    names = {"tea": "a", "garden": "a/b/c/d", "chess": "a/b/c/e", "sailing": "f"}
    model = train(labelled(**{label: [prose(one, n) for n in range(6)] for one, label in names.items()}))
    found = answers(model, *NEW, f"{SUBJECTS['chess']} {SUBJECTS['garden']}", min_confidence=0.85)
    assert found["label"].to_list() == [*names.values(), "a/b/c"]


def test_terms_are_spelled_as_the_document_spells_them(model):
    assert set(answers(model, "The Kettles and the teapots")["terms"][0]) == {"kettles", "teapots"}


def test_one_example_a_class():
    model = train(labelled(**{subject: [prose(subject, 0)] for subject in PARENTS}))
    assert answers(model, *NEW)["label"].to_list() == list(PARENTS)


def test_one_class_may_dwarf_the_other():
    model = train(labelled(tea=[prose("tea", n) for n in range(30)], chess=[prose("chess", 0)]))
    assert answers(model, prose("tea", 99), prose("chess", 99))["label"].to_list() == ["tea", "chess"]


def test_examples_that_do_not_differ_give_no_label():
    assert answers(train(labelled(a=["kettle"], b=["kettle"], c=["kettle"])), "kettle")["label"][0] is None


def test_wordnet_reaches_words_never_seen():
    examples = labelled(birds=["sparrow finch", "robin thrush"], boats=["canoe kayak", "yacht ferry"])
    assert answers(train(examples), "warbler", "dinghy")["best"].to_list() == ["birds", "boats"]
    assert answers(train(examples, wordnet=False), "warbler", "dinghy")["best"].n_unique() == 1


@pytest.mark.parametrize("method", ["weighted", "paper"])
@pytest.mark.parametrize(
    ("first", "second", "new"),
    [
        ("今天的足球比赛非常精彩", "这家餐厅的面条很好吃", ["我喜欢足球", "面条太贵了"]),
        ("Die Häuser sind nicht auf dem Berg", "Die Bücher sind nicht in der Schule", ["Haus", "Buch"]),
        ("क्रिकेट खिलाड़ियों का मैच", "रसोई में सब्जियाँ और रोटी", ["खिलाड़ी", "रोटी"]),
    ],
)
def test_other_languages(method, first, second, new):
    model = train(labelled(first=[first], second=[second]), method=method)
    found = answers(model, *new)
    assert found["best"].to_list() == ["first", "second"] and all(map(len, found["terms"]))
    assert not any("wordnet" in name or "nouns" in name for name in model.summary["experts"])


def test_titles_and_urls_count():
    rows = [
        {
            "url": url.format(n),
            "html": f"<title>{title}</title><p>{prose('tea', (n, title, url))}",
            "label": label,
        }
        for n in range(12)
        for url, title, label in [
            ("/p/{}", "Sale", "a"),
            ("/p/{}.", "Manual", "b"),
            ("/~x{}/", "Manual", "c"),
        ]
    ]
    found = classify_documents(train(pl.DataFrame(rows[:-3])), pl.DataFrame(rows[-3:]))
    assert found["best"].to_list() == ["a", "b", "c"]


def test_the_template_is_kept_and_not_read():
    footer = "\nSubscribe to our rudder and anchor newsletter"
    model = train(EXAMPLES.with_columns(pl.col("text") + footer))
    assert answers(model, "kettle" + footer).equals(answers(model, "kettle"))


def test_only_the_opening_of_a_far_longer_text_is_read(model):
    assert answers(model, f"{prose('tea', 0, 400)} {prose('chess', 0, 4000)}")["label"][0] == "Home/tea"


def test_confidence_is_calibrated():
    new = noisy(3000, 1)
    found = classify_documents(train(noisy(1500, 0)), new).with_columns(truth=new["label"])
    assert 0.5 < (found["best"] == found["truth"]).mean() < 0.8
    assert calibration(found)[0] < 0.04


def test_the_paths_for_large_corpora_give_the_same_classes(monkeypatch):
    monkeypatch.setattr(fit, "STACKED_SCORES", 2_000)
    monkeypatch.setattr(term_weights, "DENSE_CELLS", 20_000)
    monkeypatch.setattr(terms, "_BATCH_BYTES", 30_000)
    examples = labelled(**{f"c{c}": [f"w{c}a w{c}b x{c}y{n}" for n in range(6)] for c in range(70)})
    train(examples).save("model")
    assert answers("model", *(f"w{c}a" for c in range(70)))["best"].to_list() == [f"c{c}" for c in range(70)]


def test_the_solver_agrees_with_liblinear_on_the_scaled_matrix(monkeypatch):
    monkeypatch.setattr(svm, "TOLERANCE", 1e-5)
    monkeypatch.setattr(svm, "MAX_PASSES", 500)
    examples = noisy(200, 0)
    matrix, truth = (
        tfidf(count_terms(examples["text"]).matrix),
        examples["label"].rank("dense").to_numpy() - 1,
    )
    counts = term_weights.class_counts(matrix, one_hot(truth))
    weights, intercepts = svm.fit_svm(matrix, one_hot(truth), one_hot(np.arange(4), 4), counts)

    inside, everywhere = counts.toarray()[:, 0], counts.sum(axis=1)
    share, prior = inside.sum() / everywhere.sum(), 4 * svm.SMOOTHING
    scale = (
        abs(np.log((inside / share + prior) / ((everywhere - inside) / (1 - share) + prior))) + svm.MIN_SCALE
    )
    scaled = matrix.toarray() * np.sqrt(scale / np.average(scale, weights=everywhere))
    peer = LinearSVC(C=svm.COST, intercept_scaling=svm.INTERCEPT_SCALE**0.5).fit(scaled, truth == 0)
    assert matrix @ weights[:, 0] + intercepts[0] == pytest.approx(peer.decision_function(scaled), abs=0.01)


def test_the_estimator_follows_scikit_learn():
    texts, numbers = EXAMPLES["text"].to_list(), np.repeat([10, 2, 33, 4], 8)
    estimator = clone(DocumentClassifier(wordnet=False))
    with pytest.raises(NotFittedError):
        estimator.predict(NEW)
    assert estimator.fit(texts, numbers).predict([*NEW, None])[:4].tolist() == [10, 2, 33, 4]
    probabilities = estimator.predict_proba(pl.DataFrame({"html": [f"<p>{text}" for text in NEW]}))
    assert estimator.classes_[probabilities.argmax(axis=1)].tolist() == [10, 2, 33, 4]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert cross_val_score(DocumentClassifier(method="paper"), np.array(texts), numbers, cv=2).mean() == 1
    with pytest.raises(ValueError, match="inconsistent"):
        estimator.fit(texts, numbers[1:])


def test_a_cluster_gives_the_same_answers(model, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(terms, "_BATCH_BYTES", 1_000)
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, n_workers=2, **loopback) as client:
        assert answers(model, *NEW, workers=Workers(client)).equals(answers(model, *NEW))
