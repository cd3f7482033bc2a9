"""How good a classifier is on documents that it has not seen."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Ints
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.classify.data import label_tree
from pagekin.classify.data.examples import Examples, excerpt, read_examples
from pagekin.classify.data.label_files import Labels
from pagekin.classify.data.splits import between, shuffled
from pagekin.classify.model import Model
from pagekin.classify.train import Recipe, fit
from pagekin.errors import PagekinError
from pagekin.pages.sources.dispatch import Source
from pagekin.settings import DEFAULTS, Settings

# The first fold is the test set, the paper's 30%. With the others, every label is checked unseen.
_FOLDS = (0, 0.3, 0.65, 1)
_BINS = 10  # the usual number for the expected calibration error
# Judgements of what a reader can use.
_TERMS_SHOWN = 8
_MISLABELLED_SHOWN = 50
_FEW_TESTED = 30


@dataclass(frozen=True)
class Evaluation:
    """`summary` is what `evaluate --json` prints.

    `answers` has each test document's `row` in its source, `url` and `truth`, beside the columns
    that `classify_documents` gives.
    """

    summary: dict[str, Any]
    answers: pl.DataFrame

    def _repr_html_(self) -> str:
        from pagekin.report.notebook import html

        return html(self)


@checked
def evaluate_classifier(
    source: Source,
    *,
    test: Source | None = None,
    labels: Labels | None = None,
    unlabelled: Source | None = None,
    classes: Source | None = None,
    recipe: Recipe | None = None,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    **fields: Any,
) -> Evaluation:
    """Train on 70% of each class and test on the rest or, given `test`, on all of one and the other.

    No test document is learned from, even as an unlabelled one. The other arguments are those of `train`.
    """
    how = Recipe.of(recipe, fields)
    examples = read_examples(
        [source], labels=labels, unlabelled=unlabelled, classes=classes, settings=settings, workers=workers
    )
    examples.classes()  # refuses too few or too many before the long part
    given = (
        None
        if test is None
        else read_examples([test], labels=labels, settings=settings, workers=workers, is_test=True)
    )
    if given is not None:
        examples, given = _spelled_alike(examples, given)
    frame = shuffled(examples.frame)
    numbers, places = pl.int_range(len(frame), eager=True), frame["place"].to_numpy()
    folds = [numbers.is_in(between(places, *ends)) for ends in pairwise(_FOLDS)]
    if given is None and not folds[0].any():
        raise PagekinError(
            "No class has two different documents, so none can be held out. Add some, or give --test."
        )

    def tested(known: pl.DataFrame, held: pl.DataFrame) -> tuple[Model, pl.DataFrame]:
        words = pl.struct("title", "text").hash()
        unseen = pl.col("label").is_not_null() | ~words.is_in(held.select(words).to_series().implode())
        model = fit(replace(examples, frame=known.filter(unseen).drop("place")), how, settings)
        return model, _answers(model, held)

    checked = [
        tested(frame.filter(~out), frame.filter(out))[1] for out in folds[given is None :] if out.any()
    ]
    known, held = (
        (frame.filter(~folds[0]), frame.filter(folds[0])) if given is None else (frame, given.labelled)
    )
    model, answers = tested(known, held)
    trained = label_tree.each(known["label"])
    summary = {
        "method": how.method,
        "split": "A seeded 70/30 split of each class." if given is None else "The given test set.",
        "trained": model.summary["documents"],
        "tested": len(answers),
        **_figures(answers, trained),
        "mislabelled": _mislabelled(pl.concat([answers if given is None else answers.clear(), *checked])),
        "warnings": _warnings(model, given, answers),
    }
    return Evaluation(summary, answers.drop("excerpt", "own", "truths").sort("row"))


def calibration(answers: pl.DataFrame) -> tuple[float, pl.DataFrame]:
    """The expected calibration error, and `confidence`, `accuracy` and `count` in ten bins."""
    confidence = pl.col("confidence")
    bins = answers.group_by(bin=(confidence * _BINS).floor().clip(0, _BINS - 1)).agg(
        confidence.mean().round(6), accuracy=(pl.col("best") == pl.col("truth")).mean(), count=pl.len()
    )
    bins = bins.sort("bin").drop("bin")
    return ((bins["confidence"] - bins["accuracy"]).abs() * bins["count"]).sum() / len(answers), bins  # type: ignore[return-value]


def _spelled_alike(first: Examples, second: Examples) -> tuple[Examples, Examples]:
    listed = [] if first.listed is None else [first.listed["label"]]
    own, other, *names = label_tree.tidy_together(first.frame["label"], second.frame["label"], *listed)
    first = replace(first, listed=None if first.listed is None else first.listed.with_columns(names))
    return replace(first, frame=first.frame.with_columns(own)), replace(
        second, frame=second.frame.with_columns(other)
    )


def _answers(model: Model, frame: pl.DataFrame) -> pl.DataFrame:
    """The model's answers beside the `truths`, and `own`: the probability that it gave the likeliest.

    Of several true labels, `truth` is `best` if that is among them, and else the first.
    """

    def answer(part: pl.DataFrame) -> pl.DataFrame:
        prediction, truths = model.predict(part), pl.col("label").str.split(label_tree.SEPARATOR)
        own = (label_tree.memberships(part["label"], model.classes).toarray() * prediction.probabilities).max(
            axis=1
        )
        known = part.select("row", "url", truth=truths.list.first(), truths=truths, excerpt=excerpt())
        truth = pl.when(pl.col("truths").list.contains(pl.col("best"))).then("best").otherwise("truth")
        return known.hstack(model.answers(prediction)).with_columns(own=own, truth=truth)

    return pl.concat(LOCAL.map(answer, model.parts(frame)))


def _figures(answers: pl.DataFrame, trained: pl.Series) -> dict[str, Any]:
    truth, best, label = answers["truth"], answers["best"], answers["label"]
    by_level = [
        {"level": depth, **_scores(label_tree.cut(truth, depth), label_tree.cut(best, depth))}
        for depth in range(1, label_tree.depth(pl.concat([trained, truth]).unique()) + 1)
    ]
    error, bins = calibration(answers)
    full, found, true = label.eq_missing(best), pl.col("labels"), pl.col("truths")
    shared = found.list.set_intersection(true)
    wrong = answers.filter(truth != best).group_by(label="truth", found="best").len("count")
    return {
        "accuracy": by_level[-1]["accuracy"],
        "macro_f1": by_level[-1]["macro_f1"],
        "labels_f1": answers.select(
            2 * shared.list.len().sum() / (found.list.len() + true.list.len()).sum()
        ).item(),
        "calibration_error": error,
        "labelled": full.mean(),
        "labelled_accuracy": (truth == best).filter(full).mean(),
        "backed_off": (label.is_not_null() & ~full).mean(),
        "unlabelled": label.is_null().mean(),
        "levels": by_level,
        "classes": _classes(answers, trained).to_dicts(),
        "confusions": wrong.sort("count", "label", "found", descending=[True, False, False]).to_dicts(),
        "calibration": bins.to_dicts(),
    }


def _per_class(truth: pl.Series, best: pl.Series, classes: pl.Series) -> pl.DataFrame:
    def count(labels: pl.Series) -> Ints:
        return np.bincount(positions(labels, classes) + 1, minlength=len(classes) + 1)[1:]

    tested, found, correct = count(truth), count(best), count(truth.filter(truth == best))
    shares = {
        "precision": correct / np.maximum(found, 1),
        "recall": correct / np.maximum(tested, 1),
        "f1": 2 * correct / np.maximum(found + tested, 1),
    }
    return pl.DataFrame({"label": classes, "tested": tested, "correct": correct, **shares})


def _scores(truth: pl.Series, best: pl.Series) -> dict[str, Any]:
    classes = _per_class(truth, best, truth.unique().sort())
    return {"classes": len(classes), "accuracy": (truth == best).mean(), "macro_f1": classes["f1"].mean()}


def _classes(answers: pl.DataFrame, trained: pl.Series) -> pl.DataFrame:
    """Each class's figures, and the words that most often decided for it."""
    classes = pl.concat([trained, answers["truth"]]).unique().sort()
    words = answers.select(label="best", terms="terms").explode("terms").drop_nulls().group_by(pl.all()).len()
    words = (
        words.sort("len", "terms", descending=[True, False])
        .group_by("label")
        .agg(pl.col("terms").head(_TERMS_SHOWN))
    )
    table = (
        _per_class(answers["truth"], answers["best"], classes)
        .join(words, on="label", how="left")
        .sort("label")
    )
    sizes = np.bincount(positions(trained, classes), minlength=len(classes))
    return table.with_columns(pl.col("terms").fill_null([])).insert_column(1, pl.Series("trained", sizes))


def _mislabelled(answers: pl.DataFrame) -> list[dict[str, Any]]:
    """The documents that a model surely files elsewhere, those whose own label is least likely first."""
    doubted = answers.filter(pl.col("label") == pl.col("best"), pl.col("best") != pl.col("truth"))
    doubted = doubted.sort("own", "row").head(_MISLABELLED_SHOWN)
    return doubted.select(
        "row", "url", "excerpt", label="truth", suggested="best", confidence="confidence"
    ).to_dicts()


def _warnings(model: Model, given: Examples | None, answers: pl.DataFrame) -> list[str]:
    warnings = model.summary["warnings"] + (given.warnings if given else [])
    if len(answers) < _FEW_TESTED:
        warnings.append(f"Only {len(answers)} documents were tested, so these figures are rough.")
    if unknown := sorted(set(answers["truth"]) - set(model.classes)):
        warnings.append(
            f"Tested classes with no training documents: {len(unknown):,}, such as {unknown[0]!r}."
        )
    return warnings
