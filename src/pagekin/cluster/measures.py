"""The formulas of Xu and Weng's paper, in one place to import from."""

from pagekin.cluster.entropy import cluster_entropy, prune_sessions, session_entropy
from pagekin.cluster.paper.card import card, card_step
from pagekin.cluster.paper.cooccurrence import cooccurrence
from pagekin.cluster.paper.similarity import PageDistances, topic_cosine

__all__ = [
    "PageDistances",
    "card",
    "card_step",
    "cluster_entropy",
    "cooccurrence",
    "prune_sessions",
    "session_entropy",
    "topic_cosine",
]
