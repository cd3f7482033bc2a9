"""Find which pages of a web site belong together, from what visitors do and what the pages say.

Names are imported on first use, so that a quick command does not wait for Polars or SciPy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pagekin.analysis import analyze as analyze
    from pagekin.classify.estimator import DocumentClassifier as DocumentClassifier
    from pagekin.classify.evaluation import evaluate_classifier as evaluate_classifier
    from pagekin.cluster.estimators import CARD as CARD
    from pagekin.cluster.estimators import PageClusterer as PageClusterer
    from pagekin.errors import PagekinError as PagekinError
    from pagekin.evaluation import evaluate_run as evaluate_run
    from pagekin.logs import read_logs as read_logs
    from pagekin.pages import read_pages as read_pages
    from pagekin.reading import read_site as read_site
    from pagekin.recommend.model import load_recommender as load_recommender
    from pagekin.run import Run as Run
    from pagekin.settings import Settings as Settings
    from pagekin.workers import Workers as Workers

__version__ = "0.1.0"

_HOMES = {
    "analyze": "analysis",
    "CARD": "cluster.estimators",
    "DocumentClassifier": "classify.estimator",
    "evaluate_classifier": "classify.evaluation",
    "evaluate_run": "evaluation",
    "load_recommender": "recommend.model",
    "PageClusterer": "cluster.estimators",
    "PagekinError": "errors",
    "read_logs": "logs",
    "read_pages": "pages",
    "read_site": "reading",
    "Run": "run",
    "Settings": "settings",
    "Workers": "workers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pagekin.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
