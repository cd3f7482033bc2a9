import numpy as np
from scipy import sparse

from pagekin._utils.sparse import best_of_rows, entries


def test_entries_gives_a_value_for_each_pair():
    matrix, none = sparse.csr_array(np.array([[0, 2.0], [3, 0]])), np.zeros(0, int)
    assert entries(matrix, np.array([0, 0, 1]), np.array([0, 1, 0])).tolist() == [0, 2, 3]
    assert entries(matrix, none, none).tolist() == []


def test_best_of_rows_breaks_ties_by_position():
    assert best_of_rows(np.array([0, 0, 0, 1]), np.array([1.0, 2, 2, 0]), 2).tolist() == [1, 2, 3]
