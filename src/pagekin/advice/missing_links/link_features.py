"""Links that a page might have, and what speaks for each."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from pagekin._utils.arrays import Array, Floats
from pagekin._utils.sparse import Matrix, keep, normalize_rows, paired_dots, rows_of, top_per_row, values_at
from pagekin.cluster.pipeline import Clustering
from pagekin.content.vectors import MIN_COSINE, Content, most_alike
from pagekin.ranking.graphs import transition_probabilities
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site
from pagekin.site.popularity import worth_offering

# The most candidates that a source gets from each kind of evidence.
FROM_MENTIONS, FROM_VISITS, FROM_TEXT, FROM_PEERS, FROM_BACK = 100, 10, 10, 8, 20
FAN_OUT = 20  # steps followed from each page when looking two steps away
FAN_OUT_OF_LINKS = 100
MIN_LINKED_SHARE = 0.01  # a phrase linked less often than this is an everyday word
MIN_PEER_SHARE = 0.15  # of the pages with similar text, that link to a candidate
CHANCE_SCALE = 300  # spreads small chances out before their log is taken

# Each feature's weight until a site's own links say otherwise: in the log of the clicks that a link
# would get, and in the log of the odds that this site would have such a link.
PRIORS = {
    "mentioned": (1.0, 3.0),
    "mentions": (0.2, 0.3),
    "mention place": (-0.1, 0.0),
    "mention depth": (0.0, 0.0),
    "phrase linked": (0.3, 0.4),  # log of the share of a phrase's mentions that are links
    "phrase words": (0.3, 1.3),
    "phrase capital": (0.0, 0.0),
    "reached": (0.7, 0.3),  # visitors who got there by a longer way
    "reached back": (0.0, 0.0),
    "link back": (0.0, 0.3),
    "steps back": (0.0, 0.0),
    "text": (2.0, 3.0),
    "alike": (0.0, 0.0),  # among the few closest in text
    "cluster": (0.2, 0.3),
    "peers link": (0.3, 0.5),  # pages with similar text link to it
    "peers click": (0.0, 0.0),
    "two steps": (0.0, 0.0),
    "siblings click": (0.0, 0.0),  # visitors to the pages that lead here go to it
    "source views": (0.5, 0.0),
    **dict.fromkeys(("source exits", "source dead stops", "source clicks out"), (0.0, 0.0)),
    **dict.fromkeys(("source links out", "source length"), (0.0, 0.0)),
    "target views": (0.1, 0.0),
    **dict.fromkeys(("target entrances", "target clicks in", "target appeal"), (0.0, 0.0)),
    **dict.fromkeys(("target links in", "target links out", "target length"), (0.0, 0.0)),
}
COLUMN = {name: column for column, name in enumerate(PRIORS)}


@dataclass(frozen=True)
class Candidates:
    """Pairs of works that are not linked, by source. `mention` is a row of the mentions, or -1."""

    source: Array
    target: Array
    mention: Array
    features: Floats


class LinkEvidence:
    """What `links` and `views` (by work: the site's own, or with some links hidden) say about other links."""

    def __init__(
        self,
        site: Site,
        content: Content,
        clustering: Clustering,
        mentions: pl.DataFrame,
        links: pl.DataFrame,
        views: pl.DataFrame,
    ) -> None:
        self._content, self._cluster, self._wanted = content, clustering.cluster, worth_offering(site)
        clicks = Clickstream.of(views, len(site.works))
        trails, steps, self._later = clicks.trails, clicks.steps, clicks.later
        in_text = links.filter(~pl.col("template"))
        text_links = site.matrix(in_text["source"], in_text["target"])
        # A referrer proves a link that the pages given may lack. Two views in a row do not.
        proving = (
            np.full(len(site.works), site.summary.get("referrers", True)) | ~site.works["supplied"].to_numpy()
        )
        self._linked = site.matrix(links["source"], links["target"]) + keep(steps, proving[rows_of(steps)])
        self._later += keep(steps, ~proving[rows_of(steps)])
        self._back = {"reached back": self._later.T.tocsr(), "link back": text_links.T.tocsr()}
        self._back["steps back"] = steps.T.tocsr()
        alike = keep(content.neighbours, content.neighbours.data >= MIN_COSINE)
        # Cosines of terms run about a third of those of the vectors.
        self._peers = normalize_rows(alike + 3 * content.term_neighbours)
        self._alike = most_alike(content).sign()
        self._links = top_per_row(text_links, FAN_OUT_OF_LINKS)
        self._onward = top_per_row(transition_probabilities(steps), FAN_OUT)
        self._inward = top_per_row(transition_probabilities(self._back["steps back"]), FAN_OUT)
        self._of_source, self._of_target = _of_works(site, trails, steps, text_links)
        self._of_mention, self._mentions = _of_mentions(site, mentions, links)

    def candidates(self, sources: Array) -> Candidates:
        """The links that these works might have."""
        peers = self._peers[sources]
        found = {name: matrix[sources] for name, matrix in self._back.items()}
        found |= {
            "reached": self._later[sources],
            "alike": self._alike[sources],
            "peers link": peers @ self._links,
        }
        mentions = self._mentions[sources]
        likely = mentions.copy()
        likely.data = self._of_mention["share"][mentions.data - 1]
        kinds = (
            (keep(likely, likely.data > MIN_LINKED_SHARE), FROM_MENTIONS),
            (found["reached"], FROM_VISITS),
            (found["alike"], FROM_TEXT),
            (keep(found["peers link"], found["peers link"].data > MIN_PEER_SHARE), FROM_PEERS),
            (found["link back"], FROM_BACK),
        )
        pairs, linked = sparse.csr_array(peers.shape, dtype=np.float32), self._linked[sources].sign()
        for matrix, most in kinds:
            pairs += top_per_row(matrix - matrix.multiply(linked), most)
        pairs = keep(pairs, self._wanted[pairs.indices] & (sources[rows_of(pairs)] != pairs.indices))
        pairs.sort_indices()
        source, target = sources[rows_of(pairs)], pairs.indices

        columns = {name: np.log1p(values_at(matrix, pairs)) for name, matrix in found.items()}
        columns["peers link"] = np.sqrt(columns["peers link"])
        ways = {
            "peers click": peers,
            "two steps": self._onward[sources],
            "siblings click": self._inward[sources],
        }
        columns |= {
            name: np.log1p(CHANCE_SCALE * values_at(way @ self._onward, pairs)) for name, way in ways.items()
        }
        mention = values_at(mentions, pairs).astype(np.int64) - 1
        columns |= {name: values[mention] for name, values in self._of_mention.items()}
        columns |= {name: values[source] for name, values in self._of_source.items()}
        columns |= {name: values[target] for name, values in self._of_target.items()}
        columns["text"] = paired_dots(self._content.vectors, source, target)
        columns["cluster"] = (self._cluster[source] == self._cluster[target]) & (self._cluster[source] >= 0)
        features = np.stack([columns[name] for name in PRIORS], dtype=np.float32).T
        return Candidates(source, target, self._of_mention["row"][mention].astype(np.int64) - 1, features)


def _of_works(
    site: Site, trails: pl.DataFrame, steps: Matrix, links: Matrix
) -> tuple[dict[str, Array], dict[str, Array]]:
    work, count = trails["work"].to_numpy(), len(site.works)
    edges = np.diff(trails["trail"].to_numpy().astype(np.int64), prepend=-1, append=-1) != 0
    first, last = edges[:-1], edges[1:]
    views, clicks_in, clicks_out = np.bincount(work, minlength=count), steps.sum(axis=0), steps.sum(axis=1)
    length = site.works["text"].str.len_bytes().to_numpy() / 100
    source = {
        "views": views,
        "exits": np.bincount(work[last], minlength=count),
        "dead stops": np.bincount(work[last & ~first], minlength=count),
        "clicks out": clicks_out,
        "links out": links.sum(axis=1),
        "length": length,
    }
    target = {
        "views": views,
        "entrances": np.bincount(work[first], minlength=count),
        "clicks in": clicks_in,
        "appeal": 10 * (clicks_in + 1) / (normalize_rows(links).T @ clicks_out + 1),
        "links in": links.sum(axis=0),
        "links out": links.sum(axis=1),
        "length": length,
    }
    return (
        {f"source {name}": np.log1p(values, dtype=np.float32) for name, values in source.items()},
        {f"target {name}": np.log1p(values, dtype=np.float32) for name, values in target.items()},
    )


def _of_mentions(site: Site, mentions: pl.DataFrame, links: pl.DataFrame) -> tuple[dict[str, Array], Matrix]:
    """Features of each pair's best mention, then zeros for none; and each pair's place there, from 1."""
    linked = pl.col("linked").fill_null(0)
    # A title that is seldom mentioned is given the benefit of the doubt.
    overall = (linked.sum().over("phrase") + 0.3) / (pl.len().over("phrase") + 1)
    share = (linked.sum().over("phrase", "capital") + pl.col("overall")) / (
        pl.len().over("phrase", "capital") + 1
    )
    best = (
        mentions.with_row_index("row", offset=1)
        .join(links.select("source", "target", linked=1), on=["source", "target"], how="left")
        .with_columns(overall=overall)
        .with_columns(share=share)
        .filter(pl.col("linked").is_null())
        .sort("source", "target", -pl.col("share"), "row")
        .unique(["source", "target"], keep="first", maintain_order=True)
    )
    described = {
        "mentioned": pl.lit(1),
        "mentions": pl.col("count").log1p(),
        "mention place": pl.col("place").log1p(),
        "mention depth": pl.col("depth"),
        "phrase linked": (100 * pl.col("share")).log1p(),
        "phrase words": pl.col("length").log(),
        "phrase capital": pl.col("capital"),
    }
    features = best.select("row", "share", **described)
    columns = {name: np.append(features[name].cast(pl.Float64).to_numpy(), 0) for name in features.columns}
    at = (best["source"].to_numpy(), best["target"].to_numpy())
    return columns, sparse.csr_array((np.arange(1, len(best) + 1), at), shape=(len(site.works),) * 2)
