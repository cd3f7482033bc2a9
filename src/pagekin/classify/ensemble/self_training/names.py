"""How well each document matches each class's name and description, widened by the thesauri."""

import numpy as np

from pagekin._utils.arrays import Floats, Ints
from pagekin._utils.frames import positions
from pagekin._utils.sparse import Matrix, document_frequency, inverse, one_hot, unit_rows, with_values
from pagekin.classify.ensemble.corpus import Corpus
from pagekin.classify.ensemble.expansion import SPELLING
from pagekin.classify.ensemble.self_training.propagation import Pool, standardised
from pagekin.text.stemming import is_filler

# Chosen on the training parts of 20 Newsgroups and ODP.
TERMS, VECTORS = 0.35, 1.2  # what each match adds to a document's logits


def name_logits(corpus: Corpus, pool: Pool, names: Ints) -> Floats:
    """Of shape (documents, classes). `names` has, for each class, the row of the document that names it."""
    frequency = document_frequency(pool.terms)
    idf = (np.log(len(corpus.english) / (frequency + 1)).clip(0) * (frequency > 0)).astype(np.float32)

    def query(terms: Matrix) -> Matrix:
        terms = terms.tocsr()
        return unit_rows(with_values(terms, terms.data * idf[terms.indices]))

    words = corpus.features[names][:, : len(corpus.terms)]
    # A word that several names share, such as their parent's, says less.
    rarity = ~is_filler(corpus.terms) * inverse(np.sqrt(document_frequency(words)))
    words = with_values(words, rarity[words.indices])
    queries = query(words)
    for name, view in corpus.views.items():
        if name == SPELLING:  # "med" for "medical", "forsale" for "sale"
            queries = queries + query((words @ view.term_concepts @ view.term_concepts.T).power(2))
        else:  # what a name's words call up, and the words that call them up
            related = view.term_concepts @ one_hot(positions(view.concepts, corpus.terms), len(corpus.terms))
            queries = queries + query(words @ related) + query(words @ related.T)
    logits = TERMS * _by_class((pool.terms @ queries.T).toarray())
    if pool.vectors is not None:
        named = unit_rows(pool.vectors[names] - pool.vectors[names].mean(axis=0))
        logits += VECTORS * _by_class(pool.vectors @ named.T)
    return logits


def _by_class(matches: Floats) -> Floats:
    """Z-scores for each class, since some names are common words and others are rare."""
    return standardised((matches - matches.mean(axis=0)) * inverse(matches.std(axis=0)))
