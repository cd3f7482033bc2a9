"""Print the accuracy tables of docs/methods/classifying.md: python benchmarks/classify_quality.py DATA"""

import argparse
import lzma
from pathlib import Path
from statistics import mean

import polars as pl

from pagekin import Model, classify_documents, train
from pagekin._utils.parallel import LOCAL
from pagekin.classify.data.examples import Examples, read_examples
from pagekin.classify.data.splits import shuffled
from pagekin.classify.evaluation import calibration
from pagekin.classify.train import Recipe, fit
from pagekin.settings import DEFAULTS

SETS = ("webkb", "newsgroups", "odp")
FEW, DRAWS = 5, 3
FEW_TESTED = 2_500
# Every this-many'th class in sorted order is left out of training.
LEFT_OUT = 5
# Wikispeedia's subjects that the ODP sample has a category for. The first prefix that fits is taken.
ODP_OF_SUBJECT = {
    "Science/Chemistry": "Science/Chemistry",
    "Science/Physics/Space": "Science/Astronomy",
    "Science/Physics/": "Science/Physics",
    "Science/Biology/Health": "Health",
    "Science/Biology": "Science/Biology",
    "Mathematics": "Science/Math",
    "IT": "Computers",
    "Everyday_life/Sports": "Sports",
    "Geography/Geology": "Science/Earth_Sciences",
    "Geography/Climate": "Science/Earth_Sciences",
}


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{100 * c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def answers(model: Model, test: pl.DataFrame) -> pl.DataFrame:
    found = pl.concat(model.answers(model.judge(part)) for part in model.parts(test))
    return found.with_columns(truth=test["label"]).with_columns(right=pl.col("best") == pl.col("truth"))


def few(known: pl.DataFrame, draw: int) -> Examples:
    return Examples(known.filter(pl.int_range(pl.len()).over("label") // FEW == draw))


def ablation(sets: dict[str, tuple[pl.DataFrame, pl.DataFrame]], odp: Path) -> None:
    recipes = {
        "Paper": Recipe(method="paper"),
        "Paper, without WordNet": Recipe(method="paper", wordnet=False),
        "Paper, with ODP": Recipe(method="paper", odp=odp),
        "Paper, shortlist of one": Recipe(method="paper", shortlist=1),
        "Weighted, words alone": Recipe(wordnet=False, nouns=False),
        "Weighted, with nouns": Recipe(wordnet=False),
        "Weighted, with WordNet": Recipe(nouns=False),
        "Weighted, with ODP": Recipe(wordnet=False, nouns=False, odp=odp),
        "Default (nouns and WordNet)": Recipe(),
        "Default, with ODP": Recipe(odp=odp),
    }
    row("Accuracy: all; five a class", *sets, *sets)
    for name, recipe in recipes.items():
        whole = [answers(fit(Examples(known), recipe), test)["right"].mean() for known, test in sets.values()]
        scarce = [
            mean(
                answers(fit(few(known, draw), recipe), test.head(FEW_TESTED))["right"].mean()
                for draw in range(DRAWS)
            )
            for known, test in sets.values()
        ]
        row(name, *whole, *scarce)


def confidence(sets: dict[str, tuple[pl.DataFrame, pl.DataFrame]]) -> None:
    full, label = pl.col("label").eq_missing(pl.col("best")), pl.col("label")
    row("Set", "Calibration error", "with five a class", "Given a class", "of those, right")
    for name, (known, test) in sets.items():
        found = answers(fit(Examples(known), Recipe()), test)
        scarce = mean(calibration(answers(fit(few(known, draw), Recipe()), test))[0] for draw in range(DRAWS))
        row(
            name,
            calibration(found)[0],
            scarce,
            *found.select(full.mean(), pl.col("right").filter(full).mean()).row(0),
        )

    row("Set", "Documents", "A class", "The right parent", "A wrong parent", "None")
    parent, under = label.is_not_null() & ~full, pl.col("truth").str.starts_with(label).fill_null(False)
    outcomes = {"class": full, "right": parent & under, "wrong": parent & ~under, "none": label.is_null()}
    for name, (known, test) in sets.items():
        left_out = known["label"].unique().sort().gather_every(LEFT_OUT, 1).to_list()
        found = answers(fit(Examples(known.filter(~label.is_in(left_out))), Recipe()), test)
        for kind, chosen in ("known", False), ("left out", True):
            shares = found.filter(pl.col("truth").is_in(left_out) == chosen).select(**outcomes).mean()
            row(name, kind, *shares.row(0))


def filing(data: Path) -> None:
    """How well ODP's descriptions alone file encyclopedia articles."""
    articles = pl.read_ndjson(lzma.decompress((data / "wikispeedia" / "articles.jsonl.xz").read_bytes()))
    subjects = (
        pl.when(pl.col("subject").str.starts_with(start)).then(pl.lit(to))
        for start, to in ODP_OF_SUBJECT.items()
    )
    pages = articles.select(
        title=pl.col("name").str.replace_all("_", " "),
        text=pl.col("paragraphs").list.join("\n"),
        truth=pl.coalesce(subjects),
    )
    # The other half was used to choose how much of a long page to read.
    pages = pages.drop_nulls("truth").gather_every(2, 1)
    found = classify_documents(train(odp=data / "odp" / "train.jsonl.xz"), pages)
    right, full = found["best"].str.starts_with(pages["truth"]), found["label"].eq_missing(found["best"])
    row("Articles", "Right", "Given a class", "of those, right")
    row(len(pages), right.mean(), full.mean(), right.filter(full).mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/methods/benchmarks.md")
    folder = parser.parse_args().data
    read = {
        name: tuple(
            shuffled(read_examples(folder / name / f"{part}.jsonl.xz", None, DEFAULTS, LOCAL).frame)
            for part in ("train", "test")
        )
        for name in SETS
    }
    confidence(read)
    filing(folder)
    ablation(read, folder / "odp" / "categories.txt")
