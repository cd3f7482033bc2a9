"""The classifier by scikit-learn's conventions."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL
from pagekin.classify.data.examples import Examples
from pagekin.classify.prediction import Verdict
from pagekin.classify.train import Recipe, fit
from pagekin.io.atomic import PathLike
from pagekin.pages import documents
from pagekin.text.nouns import Tagger


class DocumentClassifier(ClassifierMixin, BaseEstimator):
    """File documents by interior against exterior term weights. The parameters are those of `Recipe`.

    X is a sequence of texts or HTML pages, or a Polars or pandas frame with `text` or `html`, and
    optionally `url` and `title`.

    Attributes:
        classes_: The distinct labels, in the order of `predict_proba`'s columns.
        model_: The `Model`, which can be saved or given to `classify_documents`.
    """

    def __init__(
        self,
        *,
        method: str = Recipe.method,
        odp: PathLike | None = None,
        wordnet: bool = True,
        nouns: bool = True,
        tagger: Tagger | None = None,
        shortlist: int = Recipe.shortlist,
    ) -> None:
        self.method = method
        self.odp = odp
        self.wordnet = wordnet
        self.nouns = nouns
        self.tagger = tagger
        self.shortlist = shortlist

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from n documents and their n labels. In a text label, "/" separates levels."""
        frame, y = _read(X), column_or_1d(y, warn=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        classes, truth = np.unique(y, return_inverse=True)
        labelled = frame.with_columns(label=_names(classes).gather(truth))
        self.model_, self.classes_ = (
            fit(Examples.of(labelled), Recipe(**self.get_params(deep=False))),
            classes,
        )
        return self

    def predict(self, X: Any) -> Any:
        """Each document's best class, of shape (n,)."""
        best = np.concatenate([verdict.best for verdict in self._verdicts(X)])
        return self.classes_[positions(self.model_.classes, _names(self.classes_))[best]]

    def predict_proba(self, X: Any) -> Any:
        """Calibrated probabilities, of shape (n, classes)."""
        probabilities = np.vstack([verdict.probabilities for verdict in self._verdicts(X)], dtype=np.float64)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities[:, positions(_names(self.classes_), self.model_.classes)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _verdicts(self, X: Any) -> list[Verdict]:
        check_is_fitted(self)
        return list(LOCAL.map(self.model_.judge, self.model_.parts(_read(X))))


def _read(X: Any) -> pl.DataFrame:
    if isinstance(X, str):
        raise ValueError("X is one string, but must be a sequence of documents.")
    if not isinstance(X, pl.DataFrame):
        columns = {str(name): X[name] for name in X.columns} if hasattr(X, "columns") else {"text": X}
        X = pl.DataFrame({name: [_text(cell) for cell in cells] for name, cells in columns.items()})
    return pl.concat(documents(X))


def _text(cell: Any) -> str:
    if isinstance(cell, list | tuple | np.ndarray):
        raise ValueError(
            "X has two dimensions, but must be a sequence of texts, or a frame with a text column."
        )
    return str(cell) if isinstance(cell, str) else ""


def _names(classes: Any) -> pl.Series:
    return pl.Series([str(label) for label in classes])
