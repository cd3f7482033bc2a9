"""The paper's formulas against the same written out naively."""

import random
from statistics import mean

import numpy as np
import polars as pl
import pytest
from samples import prose

from pagekin import Model, PagekinError, classify_documents, train
from pagekin.classify.measures import Subjects, cis, eim, iim, im, ism, term_sets
from pagekin.classify.paper import choose
from pagekin.text.thesaurus import wordnet

LABELS = ["Play/chess"] * 5 + ["Play/sailing"] * 3 + ["Home/tea"] * 4 + ["Home/garden"]
SUBJECTS = ["chess", "sailing", "tea", "garden"]
KNOWN = [f"{prose(label[5:], n, 6)} {prose(SUBJECTS[n % 4], n, 3)}" for n, label in enumerate(LABELS)]
NEW = [" ".join(prose(one, n, 3) for one in random.Random(n).sample(SUBJECTS, 2)) for n in range(30)]
NEW += ["", "beverage vessel zzz"]


def as_sets(sets):
    return [set(sets.terms.gather(row.nonzero()[0])) for row in sets.matrix.toarray()]


def widen(terms):
    calls, names = wordnet(close=True).related(pl.Series(sorted(terms), dtype=pl.String))
    return terms | set(names.gather(calls.indices))


def literal(document, inside, outside):
    """Im, ISM, IIM, EIM and CIs, given the widened sets of a class and of the others."""
    vocabulary, size = set().union(*inside), len(document) or 1
    interior = mean(len(document & other) / size for other in inside)
    exterior = mean(len(document & other) / size for other in outside)
    shared = len(document & vocabulary)
    return shared / len(vocabulary), shared / size, interior, exterior, interior * exterior


def sides(label, among=""):
    known = [(widen(terms), own) for terms, own in zip(as_sets(term_sets(KNOWN)), LABELS, strict=True)]
    return (
        [terms for terms, own in known if own.startswith(label)],
        [terms for terms, own in known if own.startswith(among) and not own.startswith(label)],
    )


@pytest.fixture(scope="module")
def subjects():
    return Subjects.learn(term_sets(KNOWN), LABELS, [wordnet(close=True)])


def test_every_measure_equals_its_formula(subjects):
    sets, both = term_sets(NEW), [sides(label) for label in subjects.classes]
    wanted = np.array([[literal(document, *side) for side in both] for document in as_sets(sets)])
    found = np.stack([measure(sets, subjects) for measure in (im, ism, iim, eim, cis)], axis=2)
    assert found == pytest.approx(wanted)
    assert found[-1].any(), "WordNet reaches 'beverage' from 'tea'"


@pytest.mark.parametrize("shortlist", [1, 3])
def test_the_choice_goes_level_by_level(subjects, shortlist):
    both = {
        label: sides(label, label[:5] if "/" in label else "")
        for label in ["Home", "Play", *subjects.classes]
    }

    def pick(document, options):
        values = {label: literal(document, *both[label]) for label in options}
        kept = sorted(options, key=lambda label: (-values[label][1], -round(values[label][2], 12)))[
            :shortlist
        ]
        return max(kept, key=lambda label: round(values[label][4], 12) if values[label][1] else -1)

    sets = term_sets(NEW)
    for document, found in zip(as_sets(sets), choose(sets, subjects, shortlist), strict=True):
        parent = pick(document, ["Home", "Play"])
        assert subjects.classes[int(found)] == pick(
            document, [c for c in subjects.classes if c.startswith(parent)]
        )


def test_learning_in_parts_changes_nothing():
    parts = [Subjects.learn(term_sets(KNOWN[part]), LABELS[part]) for part in (slice(6), slice(6, None))]
    sets = term_sets(NEW)
    assert cis(sets, Subjects.merge(parts)) == pytest.approx(
        cis(sets, Subjects.learn(term_sets(KNOWN), LABELS))
    )


def test_terms_are_stemmed_nouns_and_other_languages_keep_every_content_word():
    texts = [
        "The tall ships were slowly drifting into the harbours",
        "Die Häuser sind nicht auf dem schönen Berg",
    ]
    assert as_sets(term_sets(texts[:1])) == [{"ship", "harbour"}]
    assert as_sets(term_sets(texts[1:])) == [{"haus", "schon", "berg"}]


def test_a_callers_tagger_is_used_and_asked_for_again():
    def tagger(text):
        return [(word, "NOUN" if word.islower() else "VERB") for word in text.split()]

    assert as_sets(term_sets(["quickly KETTLE"], tagger)) == [{"quick"}]
    examples = pl.DataFrame({"text": ["slowly MAST", "quickly KETTLE"], "label": ["slow", "quick"]})
    train(examples, method="paper", tagger=tagger).save("model")
    new = pl.DataFrame({"text": ["quickly MAST"]})
    assert classify_documents(Model.load("model", tagger=tagger), new)["best"].to_list() == ["quick"]
    with pytest.raises(PagekinError, match="tagger"):
        classify_documents("model", new)
