"""Active learning: the documents whose labels would teach a model most."""

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import Matrix, with_values
from pagekin.classify.data.examples import excerpt, read_documents, with_given_labels
from pagekin.classify.data.label_files import Labels
from pagekin.classify.data.pool import distinct_unlabelled
from pagekin.classify.ensemble.fields import whole_text
from pagekin.classify.model import Model
from pagekin.content.neighbours import nearest_by_terms
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.pages.sources.dispatch import Source, source_name
from pagekin.settings import DEFAULTS, Settings
from pagekin.text import count_terms, tfidf

DEFAULT_COUNT = 50  # a judgement: a quarter of an hour's labelling
CANDIDATES = 20_000  # a judgement: a sample this large shows every subject worth a label
NEIGHBOURS = 15  # chosen on the training parts of 20 Newsgroups, ODP and WebKB


@checked
def suggest_documents(
    model: Model | PathLike,
    source: Source,
    *,
    top: int = DEFAULT_COUNT,
    labels: Labels | None = None,
    settings: Settings = DEFAULTS,
    warnings: list[str] | None = None,
) -> pl.DataFrame:
    """The unlabelled documents of a source that are most worth labelling next, best first.

    Args:
        labels: As for `train`. Documents that it labels are passed over, as are those with their own label.
        warnings: Collects what could not be read.

    Returns:
        `row`, `url`, an empty `label` to fill in, `best`, `confidence`, `terms` and `excerpt`.
    """
    if top < 1:
        raise PagekinError(f"top is {top}, but must be at least 1.")
    loaded, warnings = (
        model if isinstance(model, Model) else Model.load(model),
        [] if warnings is None else warnings,
    )
    found = with_given_labels(
        read_documents([source], settings, LOCAL, warnings), labels, settings, warnings
    )[0]
    candidates = distinct_unlabelled(found).head(CANDIDATES)
    if candidates.is_empty():
        raise PagekinError(f"Every document of {source_name(source)} has a label already, or no words.")

    def answer(part: pl.DataFrame) -> pl.DataFrame:
        answers = loaded.answers(loaded.predict(part), top=2)
        lead = pl.col("confidences").list.first() - pl.col("confidences").list.last()
        return answers.select("best", "confidence", "terms", doubt=(1 - lead.abs()) ** 2)

    with progress.stage("Classifying"):
        answers = pl.concat(LOCAL.map(answer, loaded.parts(candidates)))
    with progress.stage("Choosing"):
        texts = whole_text(loaded.template.strip(candidates))
        graph = nearest_by_terms(tfidf(count_terms(texts, candidates["lang"]).matrix), NEIGHBOURS)
        chosen = cover(graph, answers["doubt"].to_numpy(), top)
    table = candidates.select("row", "url", label=pl.lit(None, pl.String)).hstack(answers.drop("doubt"))
    return table.hstack(candidates.select(excerpt=excerpt()))[chosen]


def cover(graph: Matrix, doubt: Floats, count: int) -> Ints:
    """Greedily choose the documents that resolve most doubt: their own, and that of those they are near.

    The most doubtful documents alone tend to be oddities, or much like each other. This is weighted
    maximum coverage on a (documents, documents) `graph` of each one's nearest neighbours.
    """
    reach, doubt = graph.T.tocsr(), doubt.astype(np.float64)
    reach = with_values(reach, np.sqrt(reach.data))
    chosen: list[int] = []
    for _ in range(min(count, len(doubt))):
        gains = doubt * (1 + reach @ doubt)
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        near = reach[[best]]
        doubt[near.indices] *= 1 - near.data.clip(max=1)
        doubt[best] = 0
    return np.array(chosen)
