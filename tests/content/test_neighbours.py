import numpy as np
from scipy import sparse

from pagekin._utils.sparse import unit_rows
from pagekin.content.neighbours import nearest


def test_approximate_neighbours_find_most_of_the_exact_ones():
    random = np.random.default_rng(0)
    centres = random.normal(size=(40, 24))
    points = centres[random.integers(0, 40, 8000)] + random.normal(size=(8000, 24))
    vectors = unit_rows(points.astype(np.float32))
    exact, rough = nearest(vectors, 10, exact=True), nearest(vectors, 10, exact=False)
    assert sparse.csr_array(exact * rough).nnz > 0.95 * exact.nnz == 0.95 * 80_000
