"""Where text becomes words, stems and term matrices, in any script."""

from pagekin.text.languages import stop_words
from pagekin.text.terms import TermCounts, count_terms, tfidf
from pagekin.text.tokens import url_words, words

__all__ = ["TermCounts", "count_terms", "stop_words", "tfidf", "url_words", "words"]
