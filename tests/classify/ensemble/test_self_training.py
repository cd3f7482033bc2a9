"""Learning from unlabelled documents and from names, on simulated subjects of many words each."""

import random

import polars as pl
import pytest
from samples import pagekin, prose, write

from pagekin import classify_documents, evaluate_classifier, train
from pagekin.classify import evaluation
from pagekin.classify.data import pool


def text(subject, seed, words=8):
    """A few of a subject's 60 words, so that three examples show under half of them."""
    chance = random.Random(f"{subject} {seed}")
    return " ".join(
        f"{subject * 2}{chance.choice('bcdfgh')}{chance.choice('klmnpqrtvw')}" for _ in range(words)
    )


def documents(sizes, labelled=0, start=0):
    rows = [
        (text(subject, start + n, 3 if start else 8), subject if n < labelled else None)
        for subject, size in sizes.items()
        for n in range(size)
    ]
    return pl.DataFrame(rows, {"text": pl.String, "label": pl.String}, orient="row")


def scrambled(frame):
    """Words whose spelling says nothing of their subject."""
    words = pl.col("text").str.split(" ").list.eval("w" + pl.element().hash().cast(pl.String).str.tail(9))
    return frame.with_columns(words.list.join(" "))


def accuracy(model, subjects):
    new = scrambled(documents(dict.fromkeys(subjects, 60), 60, start=1000))
    return (classify_documents(model, new)["best"] == new["label"]).mean()


@pytest.mark.parametrize(
    "sizes",
    [{"a": 60, "e": 60, "i": 60}, {"a": 300, "e": 40, "i": 40}],
    ids=["even", "uneven"],
)
def test_unlabelled_documents_teach_the_words_that_examples_lack(sizes):
    known = scrambled(documents(sizes, labelled=3))
    model = train(known)
    assert model.summary["unlabelled"] == sum(sizes.values()) - 9
    assert accuracy(train(known.drop_nulls()), sizes) < 0.9 < 0.97 < accuracy(model, sizes)


def test_a_pool_mostly_on_other_subjects_does_not_become_the_classes():
    others = scrambled(documents(dict.fromkeys("ouyz", 60)))
    model = train(scrambled(documents({"a": 40, "e": 40}, labelled=6)), unlabelled=others["text"].to_list())
    assert accuracy(model, "ae") > 0.95
    assert classify_documents(model, others)["label"].is_null().all()


def test_links_carry_labels_to_pages_that_share_no_word():
    def page(subject, n):
        links = "".join(f'<a href="/{subject}{(n + step) % 12}"></a>' for step in (1, 2, 5))
        words = prose("tea" if subject == "a" else "chess", n) if n < 3 else f"w{hash((ord(subject), n))}"
        return {"url": f"/{subject}{n}", "html": f"<p>{words}{links}", "label": subject if n < 3 else None}

    pages = pl.DataFrame([page(subject, n) for subject in "ae" for n in range(12)])
    unlabelled = pages.filter(pl.col("label").is_null()).with_columns(subject=pl.col("url").str.slice(1, 1))
    found = classify_documents(train(pages), unlabelled.select("html"))
    assert (found["best"] == unlabelled["subject"]).mean() > 0.8


def test_names_and_descriptions_need_no_examples():
    for subject in "tea", "chess", "sailing":
        for n in range(12):
            write(f"site/posts/{subject}{n}.txt", prose(subject, n, 12))
    write("classes.csv", "Label,Description", "Tea,", "Games/Chess,", "Hobby,Boats with a mast and a keel")
    assert "3 classes from 0 labelled and 36 unlabelled" in (
        pagekin("train", "site", "--classes", "classes.csv", "--out", "model").err
    )
    found = classify_documents("model", ["oolong jasmine steam", "gambit endgame rook", "tide buoy compass"])
    assert found["best"].to_list() == ["Tea", "Games/Chess", "Hobby"]


def test_a_listed_class_without_examples_competes_with_those_that_have_some():
    rows = [
        (prose(s, n, 12), s if s != "garden" and n < 5 else None)
        for s in ("tea", "chess", "garden")
        for n in range(20)
    ]
    model = train(pl.DataFrame(rows, ["text", "label"], orient="row"), classes=["tea", "Garden"])
    assert classify_documents(model, ["mulch spade weed", "pawn rook"])["best"].to_list() == [
        "Garden",
        "chess",
    ]
    assert "added to the list of classes: 1, such as 'chess'" in model.summary["warnings"][0]


def test_names_alone_reach_related_words():
    found = classify_documents(
        train(classes=["Birds", "Boats"]), ["a sparrow and a finch", "a canoe or a ferry"]
    )
    assert found["best"].to_list() == ["Birds", "Boats"]


def test_a_sampled_pool_is_the_same_in_any_order(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "MAX_POOL", 30)
    known = documents({"a": 30, "e": 30}, labelled=3)
    for name, frame in ("a", known), ("b", known.reverse()):
        (model := train(frame)).save(name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "sampled: 30 of 54" in model.summary["warnings"][0]


def test_evaluation_never_learns_from_its_test_documents(monkeypatch):
    def spy(examples, *rest):
        learned.append(set(examples.frame["text"]))
        return fit(examples, *rest)

    learned, fit = [], evaluation.fit
    monkeypatch.setattr(evaluation, "fit", spy)
    known, test = documents({"a": 4, "e": 4}, labelled=4), documents({"a": 4, "e": 4}, 4, start=100)
    evaluate_classifier(known, test=test, unlabelled=pl.concat([known, test]))
    assert learned[-1] == set(known["text"])
    assert all(len(texts & set(known["text"])) < len(known) for texts in learned[:-1])
