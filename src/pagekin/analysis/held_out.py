"""How well a run predicts the site's latest visits, which it is not shown, beside simple baselines."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from pagekin._utils.arguments import checked
from pagekin._utils.arrays import Array, Ints
from pagekin._utils.progress import stage
from pagekin._utils.sparse import Matrix, best_of_rows, one_hot, top_per_row
from pagekin.analysis.run import Run
from pagekin.cluster.pipeline import Clustering, cluster_site
from pagekin.content.vectors import Content, read_content
from pagekin.errors import PagekinError
from pagekin.io.atomic import PathLike
from pagekin.recommend.features import RECENT
from pagekin.recommend.recommender import Recommender
from pagekin.recommend.training import held_out_clicks
from pagekin.settings import Settings
from pagekin.site.clickstream import Clickstream
from pagekin.site.model import Site
from pagekin.site.popularity import by_popularity, worth_offering

HELD_OUT = 0.2  # the usual 80/20 split, by time
ALPHAS = (0.0, 0.25, 0.5, 0.75, 1.0)  # an even grid from use only to content only
TOP = 10  # the usual cut-off for hit rate and mean reciprocal rank
MAX_CLICKS = 20_000  # these measure a hit rate to within 0.007
FEW_CLICKS = 300  # under this, the margin passes 0.057, which is more than most methods differ by
RARE_VIEWS = 5  # a page with fewer has too few steps of its own to predict from


@dataclass(frozen=True)
class RunEvaluation:
    """What `evaluate_run` measured.

    Attributes:
        counts: `sessions` learned from, `held_out_sessions`, the time that they start `since`, the
            `clicks` asked about, and the `margin` of a hit rate at 95% confidence.
        recommendations: `method`, `hit_at_1`, `hit_at_3`, `hit_at_10`, `mrr_at_10`, `rare_page_hit_at_10`.
        clusters: `method`, `alpha`, `pruned`, `current` (the run's own settings), `clusters`,
            `clicks_inside`, `click_modularity`, `text_cohesion`, `hit_at_10`.
    """

    counts: dict[str, Any]
    recommendations: pl.DataFrame
    clusters: pl.DataFrame
    warnings: list[str]

    @property
    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        tables = {"recommendations": self.recommendations.to_dicts(), "clusters": self.clusters.to_dicts()}
        return self.counts | tables | {"warnings": self.warnings}


@dataclass(frozen=True)
class _Test:
    """Held-out clicks: the works of `visits` (latest first) and `answers`; and all their `steps`."""

    visits: Ints
    answers: Ints
    steps: Matrix
    popular: Ints

    def places(self, offered: Ints) -> Ints:
        """Where each answer is, from 1, among its row of works and then popular ones; 0 if past `TOP`."""
        filler = np.tile(self.popular[: 2 * TOP + RECENT], (len(offered), 1))
        works = np.hstack([offered, filler])
        repeated = np.hstack(
            [np.zeros_like(offered, bool), (filler[:, :, None] == offered[:, None]).any(axis=2)]
        )
        shown = (works >= 0) & ~repeated & (works[:, :, None] != self.visits[:, None]).all(axis=2)
        places = (np.cumsum(shown, axis=1) * (shown & (works == self.answers[:, None]))).max(axis=1)
        return np.where(places <= TOP, places, 0)


@checked
def evaluate_run(run: Run | PathLike, held_out: float = HELD_OUT) -> RunEvaluation:
    """Learn again from a run, or the one saved in a folder, without its latest sessions. Test on those."""
    run = run if isinstance(run, Run) else Run.load(run)
    with threadpool_limits(1, "blas"):
        return _evaluate(run.site, run.settings, held_out)


def _evaluate(whole: Site, settings: Settings, held_out: float) -> RunEvaluation:
    if not 0 < held_out < 1:
        raise PagekinError(f"held_out is {held_out}, but must be a share between 0 and 1, such as 0.2.")
    site, latest = _split(whole, held_out)
    clickstream = Clickstream.of(latest, len(site.works))
    visits, answers = held_out_clicks(clickstream.trails, MAX_CLICKS)
    asked = worth_offering(site)[answers]
    if not asked.any():
        raise PagekinError(
            "This run has no clicks to test on: evaluating needs visits that go from page to page, some to "
            "learn from and later ones to predict. Run pagekin analyze with logs that cover more visits."
        )
    test = _Test(visits[asked], answers[asked], clickstream.steps, by_popularity(site))
    content = read_content(site)
    clustering = cluster_site(site, content, settings)
    counts = {
        "sessions": site.views["session"].n_unique(),
        "held_out_sessions": latest["session"].n_unique(),
        "since": latest["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ").min(),
        "clicks": len(test.answers),
        "margin": round(min(len(test.answers) ** -0.5, 1), 3),
    }
    clicks, margin = counts["clicks"], counts["margin"]
    few = f"Only {clicks} clicks were held out, so differences under {margin} may be chance."
    return RunEvaluation(
        counts,
        _recommendations(site, content, clustering, test),
        _clusters(site, content, clustering, settings, test),
        [few] if counts["clicks"] < FEW_CLICKS else [],
    )


def _split(site: Site, held_out: float) -> tuple[Site, pl.DataFrame]:
    """The site as its earlier sessions show it, and the later sessions' views of works."""
    starts = site.views.group_by("session").agg(pl.col("time").min()).sort("time", "session")["session"]
    late = pl.col("session").is_in(starts.tail(int(len(starts) * held_out)).implode())
    views = site.views.filter(~late)

    def per_page(pages: pl.Series) -> Array:
        return np.bincount(pages.to_numpy(), minlength=len(site.pages))

    pages = site.pages.with_columns(
        views=per_page(views["page"]),
        visitors=per_page(views.unique(["visitor", "page"])["page"]),
        entrances=per_page(views.filter(pl.col("session").is_first_distinct())["page"]),
        exits=per_page(views.filter(pl.col("session").is_last_distinct())["page"]),
    )
    return replace(site, pages=pages, views=views), site.work_views.filter(late)


def _recommendations(site: Site, content: Content, clustering: Clustering, test: _Test) -> pl.DataFrame:
    recommender, urls = Recommender.learn(site, content, clustering), site.works["url"].to_list()
    work_of = dict(site.pages.select("url", "work").iter_rows())
    histories = ([urls[work] for work in reversed(visit) if work >= 0] for visit in test.visits.tolist())
    ours = np.full((len(test.visits), TOP), -1)
    for row, answer in zip(ours, recommender.recommend_many(histories, TOP), strict=True):
        row[: len(answer.pages)] = [work_of[page.url] for page in answer.pages]

    last, views, wanted = test.visits[:, 0], site.works["views"].to_numpy(), worth_offering(site)
    links = site.work_links
    methods = {
        "pagekin": ours,
        "Markov chain": _best(site.clickstream.steps, wanted, views)[last],
        "most viewed links": _best(site.matrix(links["source"], links["target"]), wanted, views)[last],
        "most similar text": _best(content.neighbours, wanted, views)[last],
        "most viewed pages": ours[:, :0],
    }
    if links.is_empty():
        del methods["most viewed links"]
    rare, rows = views[last] < RARE_VIEWS, []
    for method, offered in methods.items():
        places = test.places(offered)
        hits = {f"hit_at_{top}": np.mean((places > 0) & (places <= top)) for top in (1, 3, TOP)}
        hits["mrr_at_10"] = np.mean((places > 0) / np.maximum(places, 1))
        rows.append(
            {
                "method": method,
                **hits,
                "rare_page_hit_at_10": np.mean(places[rare] > 0) if rare.any() else None,
            }
        )
    return pl.DataFrame(rows).with_columns(pl.exclude("method").cast(pl.Float64).round(4))


def _best(scores: Matrix, wanted: Array, views: Array) -> Ints:
    """Each row's best works that may be offered, padded with -1. Ties go to the more viewed."""
    scores = scores.multiply(wanted * (1 + 1e-4 * views / (views.max() + 1.0))).tocsr()
    scores.eliminate_zeros()
    top = top_per_row(scores, TOP + RECENT).tocoo()
    order = best_of_rows(top.row, top.data, TOP + RECENT)
    rows, best = top.row[order], np.full((top.shape[0], TOP + RECENT), -1)
    best[rows, np.arange(len(rows)) - np.searchsorted(rows, rows)] = top.col[order]
    return best


def _clusters(
    site: Site, content: Content, current: Clustering, settings: Settings, test: _Test
) -> pl.DataFrame:
    measure = _measurer(site, content, test)
    trials = [
        replace(settings, alpha=a, prune=p) for a in sorted({*ALPHAS, settings.alpha}) for p in (True, False)
    ]
    rows = []
    with stage("Trying other settings", len(trials)) as advance:
        for trial in trials:
            clustering = current if trial == settings else cluster_site(site, content, trial)
            chosen = {"alpha": trial.alpha, "pruned": trial.prune, "current": trial == settings}
            rows.append({"method": "pagekin", **chosen, **measure(clustering.cluster)})
            advance(1)
    baselines = {
        "URL sections": site.works["section"].rank("dense").to_numpy().astype(np.int64) - 1,
        "shuffled": np.random.default_rng(0).permutation(current.cluster),
    }
    rows += [{"method": name, "current": False, **measure(cluster)} for name, cluster in baselines.items()]
    return pl.DataFrame(rows).with_columns(pl.col(pl.Float64).round(4))


def _measurer(site: Site, content: Content, test: _Test) -> Callable[[Array], dict[str, float]]:
    """A function that scores any assignment of works to clusters, in which -1 is no cluster."""
    steps, views, wanted = test.steps, site.works["views"].to_numpy(), worth_offering(site)
    ends = (steps.sum(axis=0) + steps.sum(axis=1)) / (2 * steps.sum())
    read = max(np.count_nonzero(content.vectors.any(axis=1)), 1)

    def measure(cluster: Array) -> dict[str, float]:
        members = one_hot(cluster, cluster.max() + 2).T.tocsr()  # the last row, empty, is for no cluster
        inside = (members @ steps).multiply(members).sum() / steps.sum()
        places = test.places(_best(members, wanted, views)[cluster[test.visits[:, 0]]])
        return {
            "clusters": len(np.unique(cluster[cluster >= 0])),
            "clicks_inside": float(inside),
            "click_modularity": float(inside - np.square(members @ ends).sum()),
            "text_cohesion": float(np.linalg.norm(members @ content.vectors, axis=1).sum() / read),
            "hit_at_10": float(np.mean(places > 0)),
        }

    return measure
