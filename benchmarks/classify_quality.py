"""Print the accuracy tables of docs/methods/classifying.md: python benchmarks/classify_quality.py DATA"""

import argparse
import lzma
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import polars as pl

from pagekin import Model, Recipe, classify_documents, train
from pagekin.classify.evaluation import calibration
from pagekin.classify.suggest import suggest_documents

SETS = ("webkb", "newsgroups", "odp")
POOL, TESTED = 10_000, 3_000
TURN = pl.int_range(pl.len()).over("label")  # a document's number within its class


@dataclass(frozen=True)
class Task:
    """A set's two parts in a seeded order, and how to train."""

    known: pl.DataFrame
    test: pl.DataFrame
    recipe: Recipe
    draws: int

    def answers(self, model: Model, test: pl.DataFrame) -> pl.DataFrame:
        found = classify_documents(model, test.drop("label")).with_columns(truth=test["label"])
        return found.with_columns(right=pl.col("best") == pl.col("truth"))

    def accuracy(self, source: pl.DataFrame, **options: object) -> float:
        return self.answers(train(source, recipe=self.recipe, **options), self.test[:TESTED])["right"].mean()

    def pools(self, each: int = 5, size: int = POOL) -> Iterator[pl.DataFrame]:
        """For each draw, the pool with only so many labels a class."""
        for draw in range(self.draws):
            yield self.known[:size].with_columns(pl.when(TURN // each == draw).then("label"))

    def all_labels(self) -> dict[str, float]:
        model = plain = train(self.known, recipe=self.recipe)
        if self.recipe.method == "weighted":
            plain = replace(model, method=replace(model.method, reranker=None))
        found = self.answers(model, self.test)
        given = found.filter(pl.col("label") == pl.col("best"))
        return {
            "All labels": found["right"].mean(),
            "Without the reranker": self.answers(plain, self.test)["right"].mean(),
            "Calibration error": calibration(found)[0],
            "Given a class": len(given) / len(found),
            "Of those, right": given["right"].mean(),
        }

    def few_labels(self) -> dict[str, float]:
        return {
            "Five labels a class": mean(self.accuracy(pool.drop_nulls("label")) for pool in self.pools()),
            "Five, and unlabelled documents": mean(map(self.accuracy, self.pools())),
        }

    def names(self) -> dict[str, float]:
        names = self.known["label"].unique().to_list()
        return {
            "Names, and unlabelled documents": self.accuracy(self.known[:POOL].drop("label"), classes=names)
        }

    def none_of_these(self) -> dict[str, float]:
        """Two classes of 20 examples, against documents under other top-level classes."""
        own, away, top = [], [], pl.col("label").str.extract("^[^/]*", 0)
        for draw in range(4 * self.draws):
            two = self.known["label"].unique().sort().sample(2, seed=draw).implode()
            examples = self.known.filter(pl.col("label").is_in(two), TURN < 20)
            model, is_near = (
                train(examples, recipe=self.recipe),
                top.is_in(examples.select(top).to_series().implode()),
            )
            found = self.answers(model, self.test.filter(pl.col("label").is_in(two))[:300])
            own.append(found["label"].eq_missing(found["truth"]).mean())
            away.append(self.answers(model, self.test.filter(~is_near)[:300])["label"].is_null().mean())
        return {"Two classes: own documents labelled rightly": mean(own), "Others turned away": mean(away)}

    def suggestions(self) -> dict[str, float]:
        """From three labels a class, as many again: suggested, or at random. Only labels are learned from."""
        suggested, random = [], []
        for pool in self.pools(3, TESTED):
            known, truth = pool.drop_nulls("label"), self.known[:TESTED]
            rows = suggest_documents(train(known, recipe=self.recipe), pool, top=len(known))["row"] - 1
            suggested.append(self.accuracy(pl.concat([known, truth[rows]])))
            chance = truth.filter(pool["label"].is_null()).sample(len(known), seed=len(random))
            random.append(self.accuracy(pl.concat([known, chance])))
        return {
            "Three a class, and as many suggested": mean(suggested),
            "And as many at random": mean(random),
        }


def read(path: Path) -> pl.DataFrame:
    with lzma.open(path) as file:
        return pl.read_ndjson(file.read()).sample(fraction=1, shuffle=True, seed=0)


if __name__ == "__main__":
    tables = ["all_labels", "few_labels", "names", "none_of_these", "suggestions"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/methods/benchmarks.md")
    parser.add_argument("--only", action="append", choices=tables)
    parser.add_argument("--set", action="append", choices=SETS)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--method", default="weighted")
    parser.add_argument("--encoder")
    given = parser.parse_args()
    recipe, names = Recipe(method=given.method, encoder=given.encoder), given.set or SETS
    tasks = [
        Task(
            *(read(given.data / name / f"{part}.jsonl.xz") for part in ("train", "test")), recipe, given.draws
        )
        for name in names
    ]
    print(f"| Per cent | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for table in given.only or tables:
        columns = [getattr(task, table)() for task in tasks]
        for row in columns[0]:
            print(f"| {row} | {' | '.join(f'{100 * one[row]:.1f}' for one in columns)} |", flush=True)
