"""The paper's classifier: shortlist by ISM, choose by IIM × EIM, and do so again at each level."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from pagekin._utils import progress
from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.frames import positions
from pagekin._utils.parallel import LOCAL
from pagekin._utils.sparse import one_hot
from pagekin.classify.data import label_tree
from pagekin.classify.data.splits import some
from pagekin.classify.ensemble.fields import whole_text
from pagekin.classify.measures import Subjects, TermSets, cis, iim, ism
from pagekin.classify.prediction import Prediction, deciding_words
from pagekin.errors import PagekinError
from pagekin.io.serialize import stored
from pagekin.text.batching import batches
from pagekin.text.nouns import Tagger, stem_nouns
from pagekin.text.thesaurus import Thesaurus

# The paper gives no confidence, so some documents are held out to see how often each choice is right.
MAX_HELD = 6_000  # a judgement: ample for that
# With two classes CIs always ties, and rounding error must not decide.
_DIGITS = 12


@stored("Paper", "language subjects shortlist outcomes tagged")
@dataclass(frozen=True)
class PaperClassifier:
    """`outcomes` is chosen × true classes: how often each class was the right one for each choice."""

    language: str
    subjects: Subjects
    shortlist: int
    outcomes: Floats
    tagged: bool
    tagger: Tagger | None = field(default=None, metadata={"saved": False})

    def predict(self, documents: pl.DataFrame) -> Prediction:
        if self.tagged and not self.tagger:
            raise PagekinError(
                "This model needs the tagger that it was trained with: Model.load(path, tagger=...)."
            )
        nouns = stem_nouns(whole_text(documents), documents["lang"], self.language, self.tagger)
        sets, subjects = TermSets.of(nouns.terms), self.subjects
        best = choose(sets, subjects, self.shortlist)
        frequencies = (
            one_hot(positions(sets.terms, subjects.terms), len(subjects.terms)) @ subjects.frequencies
        )
        words = deciding_words(nouns, sets.matrix, frequencies.toarray() / subjects.sizes, best)
        return Prediction(best, self.outcomes[best], (words.list.len() > 0).to_numpy(), words)


def choose(sets: TermSets, subjects: Subjects, shortlist: int) -> Ints:
    """Each document's class. Ties go to the higher ISM, then to the higher IIM."""
    open_classes = np.ones((sets.matrix.shape[0], len(subjects.classes)), np.bool_)
    for depth in range(1, label_tree.depth(subjects.classes) + 1):
        group, members = label_tree.grouping(subjects.classes, depth)
        names = label_tree.cut(subjects.classes, depth).unique(maintain_order=True)
        groups = Subjects(names, subjects.sizes @ members, subjects.terms, subjects.frequencies @ members)
        among = open_classes @ members > 0
        covered = np.where(among, ism(sets, groups), -1)
        ranked = np.lexsort((-iim(sets, groups), -covered))[:, :shortlist]
        weights = np.where(covered > 0, cis(sets, groups, among).round(_DIGITS), -1)
        chosen = ranked[np.arange(len(ranked)), np.take_along_axis(weights, ranked, axis=1).argmax(axis=1)]
        open_classes = group == chosen[:, None]
    return open_classes.argmax(axis=1)


def fit_paper(
    examples: pl.DataFrame,
    language: str,
    thesauri: Sequence[Thesaurus],
    shortlist: int,
    tagger: Tagger | None,
) -> PaperClassifier:
    """Learn from `splits.shuffled` examples. One with several labels is an example of each."""

    def sets_of(part: pl.DataFrame) -> TermSets:
        return TermSets.of(stem_nouns(whole_text(part), part["lang"], language, tagger).terms)

    def learned(part: pl.DataFrame) -> Subjects:
        return Subjects.learn(sets_of(part), part["label"], thesauri)

    out = pl.int_range(len(examples), eager=True).is_in(some(examples["place"].to_numpy(), MAX_HELD))
    listed = examples.with_columns(pl.col("label").str.split(label_tree.SEPARATOR))
    held, rest = (listed.filter(rows).explode("label") for rows in (out, ~out))
    with progress.stage("Counting nouns"):
        parts = (rest[part] for part in batches(rest["text"]))
        subjects = Subjects.merge(list(map(learned, parts) if tagger else LOCAL.map(learned, parts)))
    sets = sets_of(held)
    whole = Subjects.merge([subjects, Subjects.learn(sets, held["label"], thesauri)])
    count, truth = len(whole.classes), positions(held["label"], whole.classes)
    chosen = positions(subjects.classes, whole.classes)[choose(sets, subjects, shortlist)]
    # Each choice starts with one document's worth of the overall accuracy.
    accuracy = (np.sum(chosen == truth) + 1) / (len(truth) + 2)
    outcomes = np.where(np.eye(count, dtype=np.bool_), accuracy, (1 - accuracy) / (count - 1))
    np.add.at(outcomes, (chosen, truth), 1)
    outcomes /= outcomes.sum(axis=1, keepdims=True)
    return PaperClassifier(language, whole, shortlist, outcomes.astype(np.float32), bool(tagger), tagger)
