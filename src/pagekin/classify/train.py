"""From labelled documents to a model."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.sparse import one_hot
from pagekin.classify.data.examples import COLUMNS, Examples, checked_classes, read_examples
from pagekin.classify.data.odp import odp_documents, odp_thesaurus, read_odp
from pagekin.classify.data.splits import shuffled
from pagekin.classify.ensemble.classifier import Weighted
from pagekin.classify.ensemble.fields import whole_text
from pagekin.classify.model import Model, prepared
from pagekin.classify.paper import Paper, learn_paper
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.pages import Template
from pagekin.pages.sources.dispatch import Source
from pagekin.settings import DEFAULTS, Settings
from pagekin.text.nouns import Tagger, stem_nouns
from pagekin.text.stemming import usual_language
from pagekin.text.terms import batches
from pagekin.text.thesaurus import Thesaurus, wordnet

METHODS = ("weighted", "paper")
# Enough documents to show a corpus's template and language.
_SAMPLE = 2_000
# Nouns are looked for in this fraction of a batch.
_NOUN_COST = 6


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train. The defaults need no tuning.

    Attributes:
        method: "weighted", or "paper" for the published formulas.
        odp: An ODP dump, table or list of category paths, to widen each class's terms.
        wordnet: Widen them by WordNet.
        nouns: Let the weighted method heed nouns apart. The paper's reads nothing else.
        tagger: Given a text, yields (word, Penn or Universal tag) pairs, in place of the lexicon.
        shortlist: How many classes the paper's ISM passes on to its product.
    """

    method: str = "weighted"
    odp: PathLike | None = None
    wordnet: bool = True
    nouns: bool = True
    tagger: Tagger | None = None
    shortlist: int = 3

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise PagekinError(f"method is {self.method!r}, but must be {' or '.join(METHODS)}.")
        if self.shortlist < 1:
            raise PagekinError(f"shortlist is {self.shortlist}, but must be at least 1.")

    @cached_property
    def thesauri(self) -> dict[str, Thesaurus]:
        """The user's own, read once."""
        return {} if self.odp is None else {"odp": odp_thesaurus(read_odp(self.odp))}


def train(
    source: Source | None = None,
    *,
    labels: Source | None = None,
    depth: int = 2,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    **recipe: Any,
) -> Model:
    """Learn to file documents into classes.

    Args:
        source: Class folders, a table or frame with a `label` column, any pages that `labels` names,
            or the folder of an analysis, whose clusters become the classes. Without a source, the
            categories of `odp` are the classes.
        labels: A table of `url` and `label`. "/" separates the levels of a label.
        depth: How many levels of ODP's categories to keep, when they are the classes.
        recipe: The fields of `Recipe`: `method`, `odp`, `wordnet`, `nouns`, `tagger`, `shortlist`.
    """
    how = Recipe(**recipe)
    if source is not None:
        return fit(read_examples(source, labels, settings, workers), how)
    if how.odp is None or labels is not None:
        raise PagekinError(
            "Name the documents to train on, or give only --odp FILE to learn ODP's categories."
        )
    examples = read_examples(odp_documents(read_odp(how.odp, depth), depth), None, DEFAULTS, workers)
    # A thesaurus made of the examples would give their labels away to the held-out ones.
    return fit(examples, dataclasses.replace(how, odp=None))


def fit(examples: Examples, recipe: Recipe) -> Model:
    """Learn from documents that are already read."""
    classes = checked_classes(examples.frame["label"])
    frame = shuffled(examples.frame.select(*COLUMNS, "label"))
    template = Template.learn(frame.head(_SAMPLE))
    frame = pl.concat(prepared(frame[part], template, examples.whole_urls) for part in batches(frame["text"]))
    sample = frame.head(_SAMPLE)
    if not sample.select(pl.any_horizontal(pl.col("url", "title", "text").str.contains(r"\w").any())).item():
        raise PagekinError("None of the documents has any words. Check the table's text column.")
    language = usual_language(whole_text(sample), sample["lang"])
    method = _LEARNERS[recipe.method](frame, classes, language, recipe)
    summary = {
        "method": recipe.method,
        "documents": len(frame),
        "classes": len(classes),
        "language": language,
        "experts": [name for name, weight in method.blend.weights.items() if weight]
        if isinstance(method, Weighted)
        else [],
        "warnings": examples.warnings,
    }
    return Model(classes, method, template, examples.whole_urls, summary)


def _weighted(frame: pl.DataFrame, classes: pl.Series, language: str, recipe: Recipe) -> Weighted:
    from pagekin.classify.ensemble.fit import learn_weighted

    views: dict[str, Thesaurus | None] = {"spelling": None}
    if language == "en":
        views |= recipe.thesauri | ({"wordnet": None} if recipe.wordnet else {})
    if language == "en" and recipe.nouns:
        # Nouns are a thesaurus in which each calls up only itself. A sample holds all that matter.
        sample = frame[batches(frame["text"], cost=_NOUN_COST)[0]]
        found = stem_nouns(whole_text(sample), sample["lang"], language, recipe.tagger).terms
        nouns = found.vocabulary.gather(np.flatnonzero(np.bincount(found.ids)))
        views["nouns"] = Thesaurus(nouns, one_hot(np.arange(len(nouns)), len(nouns)))
    return learn_weighted(frame, classes, language, views)


def _paper(frame: pl.DataFrame, _: pl.Series, language: str, recipe: Recipe) -> Paper:
    thesauri = [*([wordnet(close=True)] if recipe.wordnet else []), *recipe.thesauri.values()]
    return learn_paper(frame, language, thesauri if language == "en" else [], recipe.shortlist, recipe.tagger)


_LEARNERS: dict[str, Callable[..., Weighted | Paper]] = {"weighted": _weighted, "paper": _paper}
