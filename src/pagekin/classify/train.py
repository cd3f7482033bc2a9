"""From documents to a model."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from pagekin._utils.arguments import checked
from pagekin._utils.parallel import LOCAL, Workers
from pagekin._utils.sparse import one_hot
from pagekin.classify.data.class_list import name_documents
from pagekin.classify.data.examples import COLUMNS, Examples, read_examples
from pagekin.classify.data.label_files import Labels
from pagekin.classify.data.odp import odp_documents, odp_thesaurus, read_odp
from pagekin.classify.data.pool import choose_pool, link_matrix
from pagekin.classify.data.splits import shuffled
from pagekin.classify.ensemble.classifier import EnsembleClassifier
from pagekin.classify.ensemble.expansion import SPELLING
from pagekin.classify.ensemble.fields import whole_text
from pagekin.classify.ensemble.fit import fit_ensemble
from pagekin.classify.model import Model, prepared
from pagekin.classify.paper import PaperClassifier, fit_paper
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.pages import Template
from pagekin.pages.sources.dispatch import Source
from pagekin.settings import DEFAULTS, Settings
from pagekin.text.batching import batches
from pagekin.text.encoder import Encoder
from pagekin.text.nouns import Tagger, stem_nouns
from pagekin.text.stemming import usual_language
from pagekin.text.thesaurus import Thesaurus, wordnet

METHODS = ("weighted", "paper")
_SAMPLE = 2_000  # documents, as many as a template is learned from; they also show the language and nouns


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train. The defaults need no tuning.

    Attributes:
        method: "weighted", or "paper" for the published formulas.
        encoder: A sentence encoder in ONNX form: its folder, or its name on the Hugging Face hub.
        odp: An ODP dump, table or list of category paths, to widen each class's terms.
        wordnet: Widen them by WordNet.
        nouns: Give the weighted method a scorer of nouns alone. The paper's reads nothing else.
        tagger: Given a text, yields (word, Penn or Universal tag) pairs, in place of the lexicon.
        shortlist: How many classes the paper's ISM passes on to its product.
    """

    method: str = "weighted"
    encoder: PathLike | None = None
    odp: PathLike | None = None
    wordnet: bool = True
    nouns: bool = False
    tagger: Tagger | None = None
    shortlist: int = 1

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise PagekinError(f"method is {self.method!r}, but must be {' or '.join(METHODS)}.")
        if not isinstance(self.shortlist, int | np.integer) or self.shortlist < 1:
            raise PagekinError(f"shortlist is {self.shortlist!r}, but must be a whole number of at least 1.")
        if self.encoder and self.method == "paper":
            raise PagekinError("The paper's method has no use for an encoder. Leave out one or the other.")

    @classmethod
    def of(cls, recipe: "Recipe | None", fields: dict[str, Any]) -> "Recipe":
        """`recipe`, or the default one, with some fields changed. Fetches its encoder, to fail early."""
        known = [field.name for field in dataclasses.fields(cls)]
        if unknown := sorted(fields.keys() - set(known)):
            raise PagekinError(f"There is no option {unknown[0]!r}. A Recipe has: {', '.join(known)}.")
        recipe = dataclasses.replace(recipe or cls(), **fields)
        if recipe.encoder:
            Encoder.fetch(recipe.encoder)
        return recipe

    @cached_property
    def thesauri(self) -> dict[str, Thesaurus]:
        """The user's own, read once."""
        return {} if self.odp is None else {"odp": odp_thesaurus(read_odp(self.odp))}


@checked
def train(
    source: Source | None = None,
    *more: Source,
    labels: Labels | None = None,
    unlabelled: Source | None = None,
    classes: Source | None = None,
    depth: int = 2,
    recipe: Recipe | None = None,
    settings: Settings = DEFAULTS,
    workers: Workers = LOCAL,
    **fields: Any,
) -> Model:
    """Learn to file documents into classes, from those that have labels and those that have none.

    Args:
        source: Class folders, a table or frame with a `label` column, any documents that `labels` names,
            or the folder of an analysis, whose clusters become the classes.
        more: Further sources. Where a document is in several, the last one's label counts.
        labels: A table of `label` and `url` or `row`, such as an edited answers file; several, as a list of
            `Path`s or frames; or a label for each document. "/" separates levels, and "|" several labels.
        unlabelled: More documents, whose own labels and folders are ignored.
        classes: A table of `label` and optionally `description`, or a list of names. These classes
            need no examples.
        depth: With only `odp` to learn from, how many levels of its categories make the classes.
        recipe: How to train.
        fields: Fields of `Recipe`, which overrule those of `recipe`.
    """
    how, sources = Recipe.of(recipe, fields), [*([] if source is None else [source]), *more]
    if not sources and classes is None and (labels is None or unlabelled is None):
        if how.odp is None or labels is not None:
            raise PagekinError("Name the documents to train on, or the classes with --classes or --odp.")
        # A thesaurus made of the examples would give their labels away to the held-out ones.
        sources, how = [odp_documents(read_odp(how.odp, depth), depth)], dataclasses.replace(how, odp=None)
    examples = read_examples(
        sources, labels=labels, unlabelled=unlabelled, classes=classes, settings=settings, workers=workers
    )
    return fit(examples, how, settings)


def fit(examples: Examples, recipe: Recipe, settings: Settings = DEFAULTS) -> Model:
    """Learn from documents that are already read."""
    classes = examples.classes()
    pool, warnings = choose_pool(examples.frame, len(classes), recipe.method == "weighted")
    frame = pl.concat([examples.labelled, pool]).with_columns(is_name=False)
    labelled = len(frame) - len(pool)
    if examples.listed is not None:
        names = name_documents(classes, examples.listed).with_columns(is_name=True)
        frame = pl.concat([frame, names], how="diagonal")
    frame = shuffled(frame, kept=pl.col("is_name"))
    links = link_matrix(frame, settings) if len(pool) and "links" in frame.columns else None
    frame = frame.select(*COLUMNS, "label", "is_name", "place")

    template = Template.learn(frame.head(_SAMPLE))
    frame = pl.concat(prepared(frame[part], template, examples.whole_urls) for part in batches(frame["text"]))
    sample = frame.head(_SAMPLE)
    if not sample.select(pl.any_horizontal(pl.col("url", "title", "text").str.contains(r"\w").any())).item():
        raise PagekinError("None of the documents has any words. Check the table's text column.")
    language = usual_language(whole_text(sample), sample["lang"])

    method: EnsembleClassifier | PaperClassifier
    if recipe.method == "paper":
        thesauri = [*([wordnet(close=True)] if recipe.wordnet else []), *recipe.thesauri.values()]
        method = fit_paper(
            frame, language, thesauri if language == "en" else [], recipe.shortlist, recipe.tagger
        )
        scorers, self_trained = [], False
    else:
        encoder = Encoder.fetch(recipe.encoder) if recipe.encoder else None
        views = _views(sample, language, recipe)
        method, self_trained = fit_ensemble(frame, classes, language, views, encoder, links)
        scorers = [name for name, weight in method.stacker.weights.items() if weight]
    if len(pool) and not self_trained:
        warnings.append(
            f"The {len(pool):,} unlabelled documents were left out: held-out answers were worse with them."
        )
    summary = {
        "method": recipe.method,
        "documents": labelled,
        "unlabelled": len(pool) * self_trained,
        "classes": len(classes),
        "language": language,
        "experts": scorers,
        "warnings": examples.warnings + warnings,
    }
    return Model(classes, method, template, examples.whole_urls, summary)


def _views(sample: pl.DataFrame, language: str, recipe: Recipe) -> dict[str, Thesaurus | None]:
    """The ensemble's ways to expand terms. All but spelling are for English."""
    views: dict[str, Thesaurus | None] = {SPELLING: None}
    if language == "en":
        views |= recipe.thesauri | ({"wordnet": None} if recipe.wordnet else {})
    if language == "en" and recipe.nouns:  # a thesaurus in which each noun calls up only itself
        found = stem_nouns(whole_text(sample), sample["lang"], language, recipe.tagger).terms
        nouns = found.vocabulary.gather(np.unique(found.ids))
        views["nouns"] = Thesaurus(nouns, one_hot(np.arange(len(nouns)), len(nouns)))
    return views
