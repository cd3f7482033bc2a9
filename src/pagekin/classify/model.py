"""A trained classifier, and filing documents with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Floats
from pagekin._utils.parallel import LOCAL, Workers
from pagekin.classify.data import label_tree
from pagekin.classify.ensemble.classifier import EnsembleClassifier
from pagekin.classify.paper import PaperClassifier
from pagekin.classify.prediction import Prediction
from pagekin.errors import PagekinError
from pagekin.io import serialize
from pagekin.io.atomic import PathLike
from pagekin.io.serialize import stored
from pagekin.pages import Notes, Template, documents
from pagekin.pages.sources.dispatch import Source
from pagekin.settings import DEFAULTS, Settings
from pagekin.text.batching import batches, regrouped
from pagekin.text.encoder import Encoder
from pagekin.text.nouns import Tagger

# A judgement: a label is given when it is clearly likelier right than wrong.
MIN_CONFIDENCE = 0.6
# A batch's tables grow with its text times the classes, so batches shrink past this many classes.
# Measured: with 1,000 classes, a batch then takes about 300 MB.
_FULL_BATCH_CLASSES = 75


@stored("Model", "classes method template whole_urls summary")
@dataclass(frozen=True)
class Model:
    """What `train` learned.

    Attributes:
        classes: The labels, sorted.
        method: The trained method.
        template: The blocks that the training documents' site repeats, dropped from every document.
        whole_urls: False if folders were the labels, so that only a URL's last part is read.
        summary: `method`, `documents` and `unlabelled` (how many were learned from), `classes`, `language`,
            `experts` (the scorers that helped) and `warnings`.
    """

    classes: pl.Series
    method: EnsembleClassifier | PaperClassifier
    template: Template
    whole_urls: bool
    summary: dict[str, Any]

    def __repr__(self) -> str:
        return "<Model: {method}, {classes:,} classes, {documents:,} documents>".format(**self.summary)

    @checked
    def save(self, path: PathLike) -> None:
        """Write one file, whole or not at all."""
        serialize.save_file(self, path)

    @classmethod
    @checked
    def load(cls, path: PathLike, *, tagger: Tagger | None = None, encoder: PathLike | None = None) -> Self:
        """Read a saved model.

        Args:
            tagger: A paper model that was trained with one needs it again.
            encoder: The hub name or folder of the model's encoder, if this machine does not have it where
                training found it. Nothing is downloaded without this.
        """
        if not Path(path).is_file():
            raise PagekinError(
                f"There is no model file at {path}. Make one with: pagekin train SOURCE --out MODEL"
            )
        try:
            model = serialize.load_file(path)
        except serialize.DamagedError as error:
            raise PagekinError(
                f"{path} is damaged, unreadable or not a pagekin model ({error}). Copy or train it again."
            ) from error
        if not isinstance(model, cls):
            raise PagekinError(
                f"{path} is not a pagekin model. Make one with: pagekin train SOURCE --out MODEL"
            )
        method = model.method
        if isinstance(method, PaperClassifier) and method.tagged:
            method = replace(method, tagger=tagger)
        if isinstance(method, EnsembleClassifier) and method.encoder:
            needed = replace(method.encoder, name=Encoder.fetch(encoder).name) if encoder else method.encoder
            needed.check()
            method = replace(method, encoder=needed)
        elif encoder:
            raise PagekinError(
                f"{path} was trained without an encoder. To use one, give it to `pagekin train`."
            )
        return replace(model, method=method)

    def parts(self, frame: pl.DataFrame) -> list[pl.DataFrame]:
        """`frame` in slices that `predict` can take in bounded memory."""
        cost = max(len(self.classes) / _FULL_BATCH_CLASSES, 1)
        return [frame[part] for part in batches(frame["text"], cost)]

    def predict(self, frame: pl.DataFrame) -> Prediction:
        """The method's prediction for documents as `pagekin.pages.documents` gives them."""
        return self.method.predict(prepared(frame, self.template, self.whole_urls))

    def answers(
        self, prediction: Prediction, top: int | None = None, min_confidence: float = MIN_CONFIDENCE
    ) -> pl.DataFrame:
        """A prediction as the columns that `classify_documents` describes, all but `url` and `row`."""
        best, probabilities = prediction.best, prediction.probabilities
        label = label_tree.back_off(self.classes, best, probabilities, min_confidence)
        answers = pl.DataFrame(
            {
                "label": label.zip_with(pl.Series(prediction.fits), label.clear(len(label))),
                "best": self.classes.gather(best),
                "confidence": _rounded(probabilities[np.arange(len(best)), best]),
                "terms": prediction.terms,
            }
        )
        applying = (
            (probabilities >= min_confidence).sum(axis=1) if prediction.multilabel else np.ones_like(best)
        )
        applying *= answers["label"].eq_missing(answers["best"]).to_numpy()
        ranked = best[:, None]
        if (shown := max(top or 1, applying.max(initial=1))) > 1:
            is_best = np.arange(len(self.classes)) == ranked
            ranked = np.argsort(-probabilities - is_best, axis=1, kind="stable")[:, :shown]
        classes = self.classes.gather(ranked.ravel()).reshape(ranked.shape).arr.to_list()
        if top is not None:
            confidences = _rounded(np.take_along_axis(probabilities, ranked[:, :top], axis=1))
            answers = answers.with_columns(
                classes=classes.list.head(top), confidences=pl.Series(confidences).arr.to_list()
            )
        return answers.with_columns(labels=pl.lit(classes).list.head(pl.lit(pl.Series(applying))))


def prepared(frame: pl.DataFrame, template: Template, whole_urls: bool) -> pl.DataFrame:
    """Documents as a method may see them, in training and afterwards."""
    frame = template.strip(frame)
    return frame if whole_urls else frame.with_columns(url="/" + pl.col("url").str.extract(r"([^/\\]*)$"))


@checked
def classify_documents(
    model: Model | PathLike,
    source: Source,
    *,
    top: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
) -> pl.DataFrame:
    """File each document of a folder, archive, table, frame, list or crawl.

    Returns:
        A row for each document, in order: `url`; `label` (a class, only a parent of it, or null for
        none of these); `best` (the likeliest class); `confidence` (that `best` is right); `terms`
        (the document's words that decided it); with `top`, that many `classes`, likeliest first, and their
        `confidences`; `labels` (every class that applies); `row` (its place in the source, from 1).
    """
    return pl.concat(
        classify_batches(
            model, source, top=top, min_confidence=min_confidence, settings=settings, workers=workers
        )
    )


@checked
def classify_batches(
    model: Model | PathLike,
    source: Source,
    *,
    top: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    notes: Notes | None = None,
) -> Iterator[pl.DataFrame]:
    """`classify_documents` as a stream, in flat memory. `notes` collects what could not be read."""
    if top is not None and top < 1:
        raise PagekinError(f"top is {top}, but must be at least 1.")
    if not 0 <= min_confidence <= 1:
        raise PagekinError(f"The least confidence is {min_confidence}, but must be from 0 to 1.")
    loaded = model if isinstance(model, Model) else Model.load(model)
    frames = regrouped(documents(source, settings, workers=workers, notes=notes))
    parts = (part for frame in frames for part in loaded.parts(frame))
    # A cluster is sent the model once, and not with every batch.
    shared = workers.client.scatter([loaded], broadcast=True, hash=False)[0] if workers.client else loaded
    with progress.stage("Classifying") as advance:
        for answers in workers.map(
            partial(_classified, top, min_confidence), ((shared, part) for part in parts)
        ):
            advance(len(answers))
            yield answers


def _classified(top: int | None, min_confidence: float, work: tuple[Model, pl.DataFrame]) -> pl.DataFrame:
    model, frame = work
    answers = model.answers(model.predict(frame), top, min_confidence)
    return frame.select("url").hstack(answers).with_columns(row=frame["number"])


def _rounded(probabilities: Floats) -> Floats:
    return probabilities.astype(np.float64).round(4)
