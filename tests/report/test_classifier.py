from types import SimpleNamespace

import pytest
from report.reading import rows, violations

from pagekin.report import classifier, notebook

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def summary():
    """Thirty classes of ten test documents, of which only the last two are confused."""
    labels = [*(f"class {n:02}" for n in range(29)), f"z {HOSTILE}"]
    scores = {"trained": 20, "tested": 10, "precision": 1.0, "recall": 1.0, "f1": 1.0, "terms": ["kettle"]}
    return {
        **dict.fromkeys(("accuracy", "macro_f1", "labelled"), 0.99),
        **dict.fromkeys(("calibration_error", "backed_off", "unlabelled"), 0.01),
        "method": "weighted",
        "split": "A simulated split.",
        "trained": 600,
        "tested": 300,
        "labelled_accuracy": None,
        "warnings": [],
        "levels": [{"level": 1, "classes": 30, "accuracy": 0.99, "macro_f1": 0.99}],
        "classes": [{"label": one, "correct": 7 if one == "class 28" else 10, **scores} for one in labels],
        "confusions": [{"label": "class 28", "found": labels[-1], "count": 3}],
        "calibration": [{"confidence": 0.9, "accuracy": 0.99, "count": 300}],
        "mislabelled": [
            {"row": 4, "url": None, "excerpt": HOSTILE, "label": "a", "suggested": "b", "confidence": 0.9}
        ],
    }


@pytest.mark.browser
def test_the_matrix_keeps_the_confused_classes_and_labels_stay_text(show, summary):
    page = show(classifier.render(summary))
    assert page.locator(".matrix tbody tr").count() == classifier.MATRIX_CLASSES + 1
    assert page.locator(".matrix tbody tr", has_text="class 28").inner_text().split()[-2:] == ["7", "3"]
    assert page.locator(".chip", has_text="kettle").count() == 30
    assert HOSTILE in page.inner_text("main") and page.locator("img").count() == 0


@pytest.mark.browser
def test_the_matrix_holds_the_mistakes_of_the_classes_that_it_leaves_out(show, summary, monkeypatch):
    monkeypatch.setattr(classifier, "MATRIX_CLASSES", 1)
    mistakes = [(1, 0, 3), (2, 0, 2), (0, 3, 1), (4, 5, 1)]
    summary["confusions"] = [
        {"label": f"class {true:02}", "found": f"class {found:02}", "count": count}
        for true, found, count in mistakes
    ]
    for n, one in enumerate(summary["classes"]):
        one["correct"] = 10 - sum(count for true, _, count in mistakes if true == n)
    page = show(classifier.render(summary))
    assert rows(page, ".matrix") == [["class 00", "9", "1"], ["All others", "5", "284\nand 1 wrong"]]
    assert violations(page) == []


def test_a_notebook_shows_an_evaluations_figures_and_tables(summary):
    page = notebook.html(SimpleNamespace(summary=summary))
    assert "accuracy: <strong>0.990</strong>" in page
    assert page.count("<table>") == 5 and HOSTILE not in page
