"""Train and classify, beside scikit-learn and fastText, on real documents and on simulated ones."""

import json
import lzma
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import PAGEKIN, Job

PEERS = Path(__file__).parent / "peers"
OWN_WORDS, OTHER_WORDS = 150, 50
CHUNK = 10_000
Files = tuple[Path, Path, partial]  # to train on, to classify, and what makes them
# Runs `pagekin train` and then `pagekin classify`, so that they are timed as one job.
BOTH = "import json, subprocess, sys; [subprocess.run(one, check=True) for one in json.loads(sys.argv[1])]"


def resample(posts_file: Path, out: Path, count: int, classes: int | None) -> None:
    """Write documents of 150 words drawn from a post and 50 from a random other, with the first's label.

    With `classes`, the posts are dealt into that many classes under their own: no real set has so many.
    """
    with lzma.open(posts_file) as file:
        posts = pl.read_ndjson(file.read())
    split = posts["text"].str.extract_all(r"\S+")
    words, lengths = split.explode(), split.list.len().to_numpy().astype(np.int64)
    starts, random = np.cumsum(lengths) - lengths, np.random.default_rng(count)
    draft = out.with_suffix(".partial")
    with draft.open("wb") as file:
        for done in range(0, count, CHUNK):
            own, other = random.integers(len(posts), size=(2, min(CHUNK, count - done), 1))
            sources = np.hstack([own.repeat(OWN_WORDS, 1), other.repeat(OTHER_WORDS, 1)])
            drawn = starts[sources] + random.integers(lengths[sources])
            text = words.gather(drawn.ravel()).reshape(drawn.shape).arr.join(" ")
            label = posts["label"].gather(own.ravel())
            if classes:
                part = own.ravel() % (classes // posts["label"].n_unique())
                label += "/" + pl.Series(part).cast(pl.String)
            pl.DataFrame({"text": text, "label": label}).write_ndjson(file)
    draft.replace(out)


def unpack(archives: dict[Path, Path]) -> None:
    for path, archive in archives.items():
        path.write_bytes(lzma.decompress(archive.read_bytes()))


def accuracy(test: Path, answers: Path, _: str) -> str:
    truth, best = pl.scan_ndjson(test).select("label"), pl.scan_ndjson(answers).select("best")
    return f"accuracy {(truth.collect().to_series() == best.collect().to_series()).mean():.3f}"


def jobs(data: Path, work: Path) -> list[Job]:
    def simulated(total: int, classes: int | None = None) -> Files:
        train, test = (work / f"{part}-{total}-{classes or 20}.jsonl" for part in ("train", "test"))
        return train, test, partial(prepare, {train: total * 7 // 10, test: total * 3 // 10}, classes)

    def prepare(counts: dict[Path, int], classes: int | None) -> None:
        # Made-up classes can be told only by the posts that were dealt into them.
        for (path, count), part in zip(
            counts.items(), ("train", "train" if classes else "test"), strict=True
        ):
            if not path.exists():
                resample(data / "newsgroups" / f"{part}.jsonl.xz", path, count, classes)

    def real(name: str) -> Files:
        archives = {
            work / f"{part}-{name}.jsonl": data / name / f"{part}.jsonl.xz" for part in ("train", "test")
        }
        return *archives, partial(unpack, archives)

    def whole(task: str, files: Files, *options: str, peers: bool = False, large: bool = False) -> list[Job]:
        train, test, make = files
        model, answers = work / "classifier", work / "answers.jsonl"
        steps = [("train", train, "--out", model, *options), ("classify", model, test, "--out", answers)]
        ours = (sys.executable, "-c", BOTH, json.dumps([[*PAGEKIN, *map(str, step)] for step in steps]))
        job = partial(Job, task, prepare=make, figures=partial(accuracy, test, answers), large=large)
        others = {"scikit-learn": ("sklearn", "linear_svc.py"), "fastText": ("fasttext", "fast_text.py")}
        return [job("pagekin", ours)] + [
            job(tool, (sys.executable, PEERS / script, train, test, answers), needs=module)
            for tool, (module, script) in others.items()
            if peers
        ]

    train, _, make = simulated(50_000)
    paper = "--method", "paper"
    return [
        *whole("Train on 11,314 real newsgroup posts, classify 7,532", real("newsgroups"), peers=True),
        *whole("Train on 24,926 real ODP descriptions, classify 10,528", real("odp"), peers=True),
        *whole("Train on 350,000 documents, classify 150,000", simulated(500_000), peers=True, large=True),
        *whole("Train on 70,000 documents, classify 30,000", simulated(100_000), peers=True),
        *whole("Train on 35,000 documents, classify 15,000", simulated(50_000)),
        *whole("Train on 35,000, classify 15,000: --method paper", simulated(50_000), *paper),
        *whole("Train on 350,000, classify 150,000: --method paper", simulated(500_000), *paper, large=True),
        *whole("Train on 70,000, classify 30,000: 1,000 classes", simulated(100_000, classes=1_000)),
        Job(
            "Evaluate a classifier on 35,000 documents",
            "pagekin",
            (*PAGEKIN, "evaluate", train, "--json"),
            prepare=make,
        ),
    ]
