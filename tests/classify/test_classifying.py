"""What both methods, and then the default, promise about their answers."""

import json
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from samples import SUBJECTS, prose

from pagekin import Model, Workers, classify_documents, train
from pagekin.classify.ensemble import fit, reranker, scorers, term_weights
from pagekin.classify.evaluation import calibration
from pagekin.text import batching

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
    monkeypatch.setattr(batching, "_BATCH_BYTES", 30_000)
    monkeypatch.setattr(scorers, "SVM_WEIGHTS", 2_000)
    examples = labelled(**{f"c{c}": [f"w{c}a w{c}b x{c}y{n}" for n in range(6)] for c in range(70)})
    train(examples).save("model")
    assert Model.load("model").method.scorers.svm_weights.nnz <= 2_000
    assert answers("model", *(f"w{c}a" for c in range(70)))["best"].to_list() == [f"c{c}" for c in range(70)]


def test_a_reranker_is_saved_and_applied():
    known, new = noisy(1200, 0), noisy(200, 1)
    model = train(known, wordnet=False)
    inputs = 4 + 2 * (3 + 2 * len(model.method.scorers.expansions))  # signals of the stacker and the scorers
    weights = np.random.default_rng(0).normal(0, 1, (inputs + 1 + 2 * 4 + 1) * reranker.HIDDEN)
    contrary = reranker.Reranker(np.zeros(inputs), np.ones(inputs), weights)
    replace(model, method=replace(model.method, reranker=contrary)).save("model")
    assert (classify_documents("model", new)["best"] != classify_documents(model, new)["best"]).any()


def test_two_classes_turn_other_subjects_away_though_they_share_a_style():
    def letter(subject, seed):
        return f"Dear editor, your magazine printed news about {prose(subject, seed, 8)}. Kind regards"

    model = train(labelled(**{one: [letter(one, n) for n in range(10)] for one in ("tea", "chess")}))
    found = answers(model, *(letter(one, n) for one in PARENTS for n in (98, 99)), min_confidence=0)
    assert found["label"].to_list() == ["tea", "tea", None, None, "chess", "chess", None, None]


@pytest.mark.parametrize("written", [list, " | ".join, json.dumps, str])
def test_several_labels_for_a_document(written):
    sets = [["tea"], ["chess"], ["garden"], ["chess", "tea"], ["garden", "tea"], ["chess", "garden"]]
    rows = [(" ".join(prose(one, n, 20) for one in own), written(own)) for own in sets for n in range(6)]
    model = train(pl.DataFrame(rows, ["text", "label"], orient="row"), wordnet=False)
    found = answers(model, prose("tea", 99), prose("tea", 98) + " " + prose("chess", 98), prose("sailing", 9))
    assert [sorted(own) for own in found["labels"]] == [["tea"], ["chess", "tea"], []]
    assert model.classes.to_list() == ["chess", "garden", "tea"] and found["confidence"][1] > 0.8


def test_classes_that_share_all_their_words_are_not_turned_away():
    texts = [prose("tea", n) for n in range(61)]
    model = train(labelled(short=texts[:30], long=texts[30:60]))
    assert answers(model, texts[60], prose("chess", 0), min_confidence=0)["label"].is_null().to_list() == [
        False,
        True,
    ]


def test_a_single_character_of_an_unspaced_script_counts():
    model = train(labelled(cats=["黑猫在睡", "白猫很乖"], dogs=["黑狗在睡", "白狗很乖"]))
    assert answers(model, "小猫跑", "小狗跑")["best"].to_list() == ["cats", "dogs"]


def test_a_cluster_gives_the_same_answers(model, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(batching, "_BATCH_BYTES", 1_000)
    loopback = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.Client(processes=False, n_workers=2, **loopback) as client:
        assert answers(model, *NEW, workers=Workers(client)).equals(answers(model, *NEW))


def test_tied_terms_do_not_depend_on_the_rest_of_the_batch():
    model = train(labelled(tea=["kettle teapot"] * 3, chess=["pawn rook"] * 3))
    texts = ["kettle teapot", "teapot kettle"]
    alone = [classify_documents(model, [text])["terms"].item().to_list() for text in texts]
    assert classify_documents(model, texts)["terms"].to_list() == alone
