import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from pagekin.analysis.map.layout import place


def hard(clusters, width):
    rows = np.flatnonzero(clusters >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, clusters[rows])), shape=(len(clusters), width))


@pytest.fixture
def planted():
    """Twelve clusters in three families, each cluster in two halves."""
    chance = np.random.default_rng(0)
    half = chance.integers(0, 24, 1200)
    parts = [chance.normal(size=(24, 32))[group] for group in (half, half // 2, half // 2 % 3)]
    return (sum(parts) + 0.5 * chance.normal(size=(1200, 32))).astype(np.float32), half


@pytest.mark.parametrize(("pages", "clusters"), [(0, 0), (1, 0), (1, 1), (25, 0), (25, 25)])
def test_every_page_gets_its_own_place_when_nothing_is_known(pages, clusters):
    cluster = np.arange(pages) if clusters else np.full(pages, -1)
    places = place(np.zeros((pages, 4), np.float32), hard(cluster, clusters))
    assert places.shape == (pages, 2) and places.dtype == np.float32
    assert np.isfinite(places).all() and len(np.unique(places, axis=0)) == pages


def test_neighbours_on_the_map_are_similar_and_do_not_overlap(planted):
    vectors, half = planted
    places = place(vectors, hard(half // 2, 12))
    distances, nearest = KDTree(places).query(places, k=2)
    assert distances[:, 1].min() > 0.7
    assert (half[nearest[:, 1]] // 2 == half // 2).all()
    assert (half[nearest[:, 1]] == half).mean() > 0.85
    assert np.array_equal(places, place(vectors, hard(half // 2, 12)))


@pytest.mark.parametrize("clusters", [1, 2, 12])
def test_unplaced_pages_have_an_island_of_their_own(planted, clusters):
    vectors, half = planted
    cluster = np.where(np.arange(1200) % 9 == 0, -1, half % clusters)
    places = place(vectors, hard(cluster, clusters))
    assert KDTree(places[cluster >= 0]).query(places[cluster < 0])[0].min() > 1.5


def test_similar_clusters_lie_together(planted):
    vectors, half = planted
    places = place(vectors, hard(half // 2, 12))
    centres = np.array([places[half // 2 == cluster].mean(axis=0) for cluster in range(12)])
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    kin = np.arange(12)[:, None] % 3 == np.arange(12) % 3
    assert distances[kin & (distances > 0)].mean() < 0.7 * distances[~kin].mean()


def test_finer_clusters_stay_in_one_piece_whatever_the_vectors_say(planted):
    vectors, half = planted
    fine = half // 2 * 3 + np.arange(1200) % 3
    places = place(vectors, hard(half // 2, 12), fine=fine)
    _, nearest = KDTree(places).query(places, k=2)
    assert (fine[nearest[:, 1]] == fine).mean() > 0.98
