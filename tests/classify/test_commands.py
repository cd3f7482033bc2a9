"""train, classify and evaluate, on inputs as people have them, and their faults."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import SUBJECTS, pagekin, prose, site, write

from pagekin import Model, classify_documents, evaluate_classifier, train
from pagekin.classify.data import examples, odp
from pagekin.classify.data.odp import read_odp
from pagekin.io import serialize

# Written by version 0.1.0 from `site()`. Later versions must read it, and answer the same.
SAVED = Path(__file__).parent / "saved"
DUMP = """<?xml version="1.0" encoding="UTF-8"?>
<RDF xmlns:r="http://www.w3.org/TR/RDF/" xmlns:d="http://purl.org/dc/elements/1.0/">
<Topic r:id="Top/Games"><catid>1</catid></Topic>
<Topic r:id="Top/Games/Chess"><d:Title>Chess</d:Title><d:Description>Pawn &amp; rook
&lt;b&gt;gambit&lt;/b&gt;</d:Description></Topic>
<ExternalPage about="http://a.example/?a&b">
  <d:Title>Oolong \x01House</d:Title>
  <d:Description>Jasmine tea, kettle and teapot.</d:Description>
  <topic>Top/Food/Tea/Shops</topic>
</ExternalPage>
</RDF>"""


def best(*subjects, model="model"):
    write("new.jsonl", *(json.dumps({"text": prose(subject, 99)}) for subject in subjects))
    pagekin("classify", model, "new.jsonl", "--out", "found.jsonl")
    return pl.read_ndjson("found.jsonl")["best"].to_list()


def refused(*args):
    return pagekin(*args, status=1).err


def test_folders_to_a_csv_file():
    write(f"{site()}/readme.txt", "Not in any class")
    assert "no label: 1, such as /readme.txt" in pagekin("train", "site", "--out", "model").err
    pagekin("classify", "model", "site", "--out", "found.csv", "--top", 9)
    found = pl.read_csv("found.csv").filter(pl.col("url") == "/tea/0.html").row(0, named=True)
    assert (found["label"], found["classes"]) == ("tea", "tea | sailing")


def test_an_archives_own_folder_and_each_pages_own_are_not_classes():
    for subject in "tea", "chess":
        for n in range(3):
            write(f"docs/{subject}/page{n}/index.html", f"<p>{prose(subject, n)}")
    assert train(shutil.make_archive("docs", "zip", ".", "docs")).classes.to_list() == ["chess", "tea"]


def test_labels_as_people_type_them():
    lines = [
        "Address;Category",
        "https://example.org/tea/0;Food / Tea",
        r"tea\1.html;food/tea/",
        "/tea/2;Food/Tea",
    ]
    lines += ["/tea/3.html;", "", "/sailing/0.html?utm_source=x;Sport", "/gone;Sport"]
    Path("labels.csv").write_bytes("\r\n".join(lines).encode("utf-16"))
    warnings = pagekin("train", site(), "--labels", "labels.csv", "--out", "model").err
    assert "match no page: 1, such as the one for /gone" in warnings and "no label: 4" in warnings
    assert best("tea", "sailing") == ["Food/Tea", "Sport"]


def test_unusable_labels_name_the_cause(monkeypatch):
    assert "one class, 'tea'" in refused("train", site(["tea"]), "--out", "model")
    assert "No document in site/tea has a label" in refused("train", "site/tea", "--out", "model")
    labels = write("labels.csv", "url,label", "/docs/tea/0.html,a")
    message = refused("train", "site", "--labels", labels, "--out", "model")
    assert "/docs/tea/0.html" in message and "such as /tea/0.html" in message
    assert "Name the documents" in refused("train", "--out", "model")
    assert "any words" in refused("train", write("blank.csv", "text,label", "-,a", "-,b"), "--out", "model")
    monkeypatch.setattr(examples, "MAX_CLASSES", 1)
    assert "the limit is 1" in refused("train", site(), "--out", "model")
    assert not Path("model").exists()


def test_an_input_is_never_written_over():
    table = write("docs.csv", "text,label", "kettle,a", "mast,b")
    assert "would be lost" in refused("train", table, "--out", "./docs.csv")
    assert "would be lost" in refused("classify", SAVED / "weighted", table, "--out", table)
    page = f"{site()}/tea/0.html"
    assert "would be lost" in refused("train", "site", "--out", page)
    assert "would be lost" in refused("evaluate", "site", "--report", page)


def test_the_clusters_of_a_run_become_classes():
    pagekin("analyze", "--pages", site(each=6), "--out", "out")
    pagekin("train", "out", "--out", "model")
    tea, sailing = best("tea", "sailing")
    assert tea != sailing and {tea, sailing} == set(pl.read_csv("out/clusters.csv")["label"])
    assert tea.split(",")[0].split()[0].lower() in SUBJECTS["tea"]


def test_no_word_of_a_private_page_is_in_a_runs_model():
    write("site/tea/draft.html", f'<meta name="robots" content="noindex"><p>{prose("tea", 77)} takeover')
    pagekin("analyze", "--pages", site(each=6), "--out", "out")
    model = train("out")
    assert "takeov" not in model.method.vocabularies["body"].terms
    assert "nothing shows them to be public: 1" in model.summary["warnings"][0]


def test_an_odp_dump_files_pages_with_no_labels():
    Path("content.rdf.u8.gz").write_bytes(gzip.compress(DUMP.encode()))
    pagekin("train", "--odp", "content.rdf.u8.gz", "--out", "model")
    assert best("tea", "chess") == ["Food/Tea", "Games/Chess"]


def test_a_site_in_a_dump_is_in_the_category_that_it_follows(monkeypatch):
    monkeypatch.setattr(odp, "_CHUNK", 150)
    page = '<ExternalPage about="http://a.example/"><d:Description>{}</d:Description></ExternalPage>'
    lines = ['<Topic r:id="Top/Food/Tea"></Topic>', *map(page.format, ["kettle", "oolong", "teapot"])]
    lines += ['<Topic r:id="Top/Games/Chess"></Topic>', page.format("pawn")]
    found = read_odp(write("content.rdf.u8", "<RDF>", *lines)).filter(pl.col("text") != "")
    assert found["path"].to_list() == ["Food/Tea"] * 3 + ["Games/Chess"]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("odp.txt", "Top\nTop/Food/Tea\tkettle\n\nTop/Games/Chess\n", "utf-8"),
        ("odp.txt", "# ours\r\nFood/Tea/\tkettle\r\n/Games/Chess \r\n", "utf-16"),
        ("odp.csv", "Category,Description\nFood/Tea,kettle\nTop/Games/Chess,\n", "utf-8-sig"),
        ("odp.jsonl", '{"label": "Food/Tea", "text": "kettle"}\n{"label": "Games/Chess"}', "utf-8"),
    ],
)
def test_odp_lists_and_tables(name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    assert read_odp(name).rows() == [("Food/Tea", "kettle"), ("Games/Chess", "")]


@pytest.mark.parametrize("method", ["weighted", "paper"])
def test_odp_widens_a_class(method):
    odp = write("odp.txt", "Top/Zorbing/Plinkball", "Top/Quuxery/Frobnitz")
    known = pl.DataFrame({"text": ["plinkball", "frobnitz"], "label": ["sport", "craft"]})
    model = train(known, odp=odp, method=method)
    assert classify_documents(model, pl.DataFrame({"text": ["zorbing plinkball", "quuxery"]}))[
        "best"
    ].to_list() == ["sport", "craft"]
    assert classify_documents(model, pl.DataFrame({"text": ["quuxery"]}))["terms"][0].to_list() == ["quuxery"]


def test_evaluation_finds_the_planted_mistake():
    rows = [{"text": prose(one, n), "label": f"{one[0] < 'h'}/{one}"} for one in SUBJECTS for n in range(10)]
    pl.DataFrame([*rows, {"text": prose("tea", 50), "label": "True/chess"}]).write_csv("docs.csv")
    summary = json.loads(pagekin("evaluate", "docs.csv", "--json", "--report", "report.html").out)
    assert (summary["trained"], summary["tested"]) == (29, 12) and summary["accuracy"] > 0.9
    assert [(row["row"], row["suggested"]) for row in summary["mislabelled"]] == [(41, "False/tea")]
    assert [level["classes"] for level in summary["levels"]] == [2, 4]
    assert set(summary["classes"][0]["terms"]) <= set(SUBJECTS["sailing"].split())
    assert "False/tea" in Path("report.html").read_text(encoding="utf-8")


def test_evaluation_on_a_given_test_set():
    lines = [
        f"{prose(subject, 9)},{label}"
        for subject, label in [("tea", "tea"), ("tea", "chess"), ("sailing", "Sailing ")]
    ]
    done = pagekin("evaluate", site(), "--test", write("test.csv", "text,label", *lines))
    assert (
        "Accuracy 0.667, macro-F1 0.556" in done.out
        and "no training documents: 1, such as 'chess'" in done.err
    )
    assert ["chess", "tea", "1"] in [line.split() for line in done.out.splitlines()]


def test_neither_folders_nor_copies_leak_into_the_score():
    rows = [
        {"url": f"/Class-{n % 3}/{n}", "text": prose("tea", n), "label": f"class {n % 3}"} for n in range(150)
    ]
    assert evaluate_classifier(pl.DataFrame(rows * 2)).summary["accuracy"] < 0.55


@pytest.mark.parametrize("method", ["weighted", "paper"])
def test_a_model_saved_by_the_first_version_still_answers(method):
    found = classify_documents(SAVED / method, pl.DataFrame({"text": ["kettle teapot mast", "rudder"]}))
    wanted = json.loads((SAVED / "answers.json").read_text(encoding="utf-8"))[method]
    assert found["best"].to_list() == ["tea", "sailing"]
    assert found["confidence"].to_list() == pytest.approx(wanted, abs=0.01)


def test_missing_damaged_and_newer_models(monkeypatch):
    whole = (SAVED / "weighted").read_bytes()
    middle = len(whole) // 2
    assert "no model file" in refused("classify", "model", site(), "--out", "found.csv")
    for damaged in b"", b"url,label", whole[:middle], whole[:middle] + bytes(300) + whole[middle + 300 :]:
        Path("model").write_bytes(damaged)
        assert "damaged" in refused("classify", "model", "site", "--out", "found.csv")
    with monkeypatch.context() as patch:
        patch.setattr(serialize, "FORMAT", serialize.FORMAT + 1)
        Model.load(SAVED / "weighted").save("model")
    assert "Upgrade pagekin" in refused("classify", "model", "site", "--out", "found.csv")
    assert not list(Path().glob("*found*"))


def test_a_pickle_in_a_model_is_refused():
    with np.load(SAVED / "paper") as arrays, Path("model").open("wb") as file:
        np.savez(file, **{**arrays, "array0": np.array([{}])})
    assert "damaged" in refused("classify", "model", site(), "--out", "found.csv")


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_last_model_whole(monkeypatch, fault):
    def fail(file, *_, **__):
        file.write(b"half")
        raise fault

    shutil.copy(SAVED / "weighted", "model")
    monkeypatch.setattr(np, "save", fail)
    message = refused("train", site(["chess", "garden"]), "--out", "model")
    assert ("No space left" if isinstance(fault, OSError) else "Aborted") in message
    assert sorted(path.name for path in Path().iterdir()) == ["model", "site"]
    assert best("tea") == ["tea"]
