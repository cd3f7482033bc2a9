"""The classifier by scikit-learn's conventions."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pagekin._utils.arrays import Array, Floats
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL
from pagekin.classify.data.examples import Examples, labels_are_folders
from pagekin.classify.prediction import Prediction
from pagekin.classify.train import Recipe, fit
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.pages import documents
from pagekin.text.nouns import Tagger


class DocumentClassifier(ClassifierMixin, BaseEstimator):
    """File documents by interior against exterior term weights. The parameters are those of `Recipe`.

    X is a sequence of texts or HTML pages, as strings or bytes, or a Polars, pandas or Arrow table with
    `text` or `html`, and optionally `url` and `title`.

    Attributes:
        classes_: The distinct labels, in the order of `predict_proba`'s columns.
        model_: The `Model`, which can be saved or given to `classify_documents`.
    """

    def __init__(
        self,
        *,
        method: str = Recipe.method,
        encoder: PathLike | None = None,
        odp: PathLike | None = None,
        wordnet: bool = Recipe.wordnet,
        nouns: bool = Recipe.nouns,
        tagger: Tagger | None = None,
        shortlist: int = Recipe.shortlist,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.odp = odp
        self.wordnet = wordnet
        self.nouns = nouns
        self.tagger = tagger
        self.shortlist = shortlist

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from n documents and their n labels. In a text label, "/" separates levels."""
        recipe, frame = Recipe.of(None, self.get_params(deep=False)), _read(X)
        try:
            labels = column_or_1d(y, warn=True)
            check_classification_targets(labels)
            classes, truth = np.unique(labels, return_inverse=True)
        except (TypeError, ValueError) as error:
            raise PagekinError(f"y must hold one label for each document: {error}") from error
        if len(labels) != len(frame):
            raise PagekinError(f"X and y are inconsistent: {len(frame):,} documents, {len(labels):,} labels.")
        frame = frame.with_columns(label=_names(classes).gather(truth))
        self.model_, self.classes_ = fit(Examples(frame, not labels_are_folders(frame)), recipe), classes
        return self

    def predict(self, X: Any) -> Array:
        """Each document's best class, of shape (n,)."""
        best = np.concatenate([prediction.best for prediction in self._predictions(X)])
        return self.classes_[positions(self.model_.classes, _names(self.classes_))[best]]

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, of shape (n, classes)."""
        probabilities = np.vstack([one.probabilities for one in self._predictions(X)], dtype=np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities[:, positions(_names(self.classes_), self.model_.classes)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _predictions(self, X: Any) -> list[Prediction]:
        check_is_fitted(self)
        return list(LOCAL.map(self.model_.predict, self.model_.parts(_read(X))))


def _read(X: Any) -> pl.DataFrame:
    if isinstance(X, str | bytes):
        raise PagekinError("X is one string, but must be a sequence of documents.")
    return pl.concat(documents(X))


def _names(classes: Array) -> pl.Series:
    """Labels as the model's classes. Each stays one class, so none may hold the mark between several."""
    return pl.Series([str(label).replace("|", "¦") for label in classes])
