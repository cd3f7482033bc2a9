"""The evidence that two works belong together (text, links, structure and use), mixed into one graph."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pagekin._utils.sparse import paired_dots, row_max, rows_of, top_per_row, with_values
from pagekin.cluster.graph.layers import Graph, normalized, symmetric, with_mass, without_nodes
from pagekin.cluster.graph.structure import sibling_weights
from pagekin.cluster.labels import Mask
from pagekin.content.vectors import Content
from pagekin.site.model import Site

# Vectors blur short pages. By the terms on a typical page, this is the share of the text's weight that goes
# by shared terms (chosen on ODP, 20 Newsgroups and Wikispeedia, whose pages have about these lengths).
PAGE_TERMS, TERM_SHARES = (12, 75, 600), (0.8, 0.5, 0.2)
# Chosen on twelve real sites, for steadiness: links and structure do not shift when a page is deleted.
LINK_SHARE = 0.35  # of the weight of text and links, on a site with enough links
SIBLING_WEIGHT = 0.6  # of a wholly coherent folder or chapter, beside 1 for text and links
# A judgement: on a small site, 30 neighbours would be most of its pages.
NEIGHBOURS_PER_ROOT, FEWEST_NEIGHBOURS = 1.5, 15
TAPER = 0.8  # a judgement: under 1, so that neighbours which are all equally near keep some weight
EDGES_TO_TRUST = 4  # a judgement: with fewer link ends for each work, links weigh less in proportion
FURTHEST_STEP = 3  # chosen on Wikispeedia's training clicks
STEPS_TO_TRUST = 3  # a judgement: with this many for each work, use has half of its full weight
LEAST_LIKENESS = 0.02  # a judgement: a step between unrelated pages still counts a little


@dataclass(frozen=True)
class Evidence:
    """What a site's graphs are made of. `use` is from `use_weights`, and `alpha` is content's weight."""

    site: Site
    content: Content
    use: csr_array
    alpha: float

    def graph(self, excluded: Mask) -> Graph:
        """Content, at weight `alpha`, beside use, among the works that are not `excluded`.

        Use is not normalised by degree: a busy page is placed by its visitors and a quiet one by its
        words. It weighs less while there are few steps, so that one stray click moves nothing.
        """
        site, content = self.site, self.content
        excluded = excluded | content.tail | site.works["generated"].to_numpy()
        n = int(np.count_nonzero(~excluded)) or 1
        text = text_weights(content, excluded)
        pairs = site.work_links.filter(~pl.col("template"))
        links = normalized(without_nodes(site.matrix(pairs["source"], pairs["target"]), excluded))
        said = (
            with_mass(text, (1 - LINK_SHARE) * n)
            + with_mass(links, LINK_SHARE * min(links.nnz / EDGES_TO_TRUST, n))
            + SIBLING_WEIGHT * sibling_weights(site.works, text, content.seeds)
        )
        use = without_nodes(self.use, excluded)
        steps = float(use.sum()) / 2
        trust = steps / (steps + STEPS_TO_TRUST * n)
        layers = (
            with_mass(said, self.alpha * n),
            with_mass(self._by_likeness(use), (1 - self.alpha) * trust * n),
        )
        return Graph.of(content.seeds, *layers)

    def _by_likeness(self, use: csr_array) -> csr_array:
        """A step between unrelated pages is a change of mind, and says less about either."""
        rows, use, vectors = rows_of(use), use.copy(), self.content.vectors
        read = self.site.works["supplied"].to_numpy() & (np.diff(self.content.neighbours.indptr) > 0)
        judged = read[rows] & read[use.indices]
        if judged.any():
            likeness = paired_dots(vectors, rows[judged], use.indices[judged])
            likeness = np.maximum(likeness, LEAST_LIKENESS) ** np.float32(min(2 * self.alpha, 1))
            use.data[judged] *= likeness / likeness.mean()
        return use


def text_weights(content: Content, excluded: Mask | None = None) -> csr_array:
    """Edges between works that read alike."""
    lengths = np.diff(content.terms.indptr)[~content.tail]
    typical = np.median(lengths[lengths > 0]) if lengths.any() else 1
    share = float(np.interp(np.log(typical), np.log(PAGE_TERMS), TERM_SHARES))
    k = max(round(NEIGHBOURS_PER_ROOT * np.count_nonzero(lengths) ** 0.5), FEWEST_NEIGHBOURS)
    by_vectors, by_terms = (
        normalized(_tapered(graph if excluded is None else without_nodes(graph, excluded), count))
        for graph, count in (
            (content.neighbours, k),
            (content.term_neighbours, k // 2),
        )
    )
    return with_mass(by_vectors, 1 - share) + with_mass(by_terms, share)


def _tapered(neighbours: csr_array, k: int) -> csr_array:
    """Each work's `k` nearest, by how much nearer they are than the last, which a small edit may replace."""
    neighbours = top_per_row(neighbours, k)
    last = -row_max(-neighbours)
    return with_values(neighbours, neighbours.data - TAPER * last[rows_of(neighbours)])


def use_weights(site: Site, views: pl.DataFrame) -> csr_array:
    """Clicks, and views up to three apart at 1/gap. Each visitor counts once for a pair of works."""
    generated = site.works["generated"]
    views = views.select("session", "visitor", "page", "source").filter(~generated.gather(views["page"]))
    use = site.matrix(views["page"].clear(), views["page"].clear())
    for gap in range(1, FURTHEST_STEP + 1):
        earlier = pl.when(pl.col("session") == pl.col("session").shift(gap)).then(pl.col("page").shift(gap))
        source = pl.coalesce("source", earlier) if gap == 1 else earlier
        pairs = views.select("visitor", "page", source=source).filter(pl.col("page") != pl.col("source"))
        pairs = pairs.unique()
        use += site.matrix(pairs["source"], pairs["page"]) / np.float32(gap)
    return without_nodes(symmetric(use), generated.to_numpy())
