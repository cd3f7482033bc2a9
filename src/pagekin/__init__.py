"""Find which pages of a web site belong together, from what visitors do and what the pages say.

Names are imported on first use, so that a quick command does not wait for Polars or SciPy.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pagekin._utils.parallel import Workers as Workers
    from pagekin.advice.structural import Check as Check
    from pagekin.advice.structural import check_site as check_site
    from pagekin.analysis.held_out import evaluate_run as evaluate_run
    from pagekin.analysis.pipeline import analyze as analyze
    from pagekin.analysis.run import Run as Run
    from pagekin.classify.estimator import DocumentClassifier as DocumentClassifier
    from pagekin.classify.evaluation import evaluate_classifier as evaluate_classifier
    from pagekin.classify.model import Model as Model
    from pagekin.classify.model import classify_batches as classify_batches
    from pagekin.classify.model import classify_documents as classify_documents
    from pagekin.classify.suggest import suggest_documents as suggest_documents
    from pagekin.classify.train import Recipe as Recipe
    from pagekin.classify.train import train as train
    from pagekin.cluster.estimators import CARD as CARD
    from pagekin.cluster.estimators import PageClusterer as PageClusterer
    from pagekin.errors import PagekinError as PagekinError
    from pagekin.logs import read_logs as read_logs
    from pagekin.pages import read_pages as read_pages
    from pagekin.recommend.recommender import load_recommender as load_recommender
    from pagekin.settings import Settings as Settings
    from pagekin.site.pipeline import read_site as read_site

__version__ = "0.2.0"

_PUBLIC = {
    "advice.structural": ["Check", "check_site"],
    "analysis.pipeline": ["analyze"],
    "classify.estimator": ["DocumentClassifier"],
    "classify.evaluation": ["evaluate_classifier"],
    "classify.model": ["Model", "classify_batches", "classify_documents"],
    "classify.suggest": ["suggest_documents"],
    "classify.train": ["Recipe", "train"],
    "cluster.estimators": ["CARD", "PageClusterer"],
    "errors": ["PagekinError"],
    "analysis.held_out": ["evaluate_run"],
    "logs": ["read_logs"],
    "pages": ["read_pages"],
    "site.pipeline": ["read_site"],
    "recommend.recommender": ["load_recommender"],
    "analysis.run": ["Run"],
    "settings": ["Settings"],
    "_utils.parallel": ["Workers"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagekin' has no attribute {name!r}")
    return getattr(importlib.import_module(f"pagekin.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
