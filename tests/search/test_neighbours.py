import numba
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from knapscape.search.neighbours import clear_index, find_nearest, insert, new_index
from knapscape.search.spacing import admit, clear_spaced_set, new_spaced_set

COUNT = 3000
CLOUDS = {
    "uniform": lambda random, shape: random.random(shape),
    "drifting": lambda random, shape: random.normal(0.3, 1, shape).cumsum(axis=1),
    "duplicates": lambda random, shape: random.integers(0, 4, shape).astype(float),
    "one point": lambda random, shape: np.full(shape, -2.5),
    "a line": lambda random, shape: random.normal(size=(shape[0], 1)) * random.random(shape[1]),
    "wild scales": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-9, 20, shape[1])
    ),
}


@numba.njit
def query_then_insert(index, points, nearest):
    clear_index(index)
    for column in range(points.shape[1]):
        find_nearest(index, points, column, nearest)
        insert(index, points, column)


@numba.njit
def admit_all(spaced, points):
    clear_spaced_set(spaced)
    admitted = []
    for column in range(points.shape[1]):
        if admit(spaced, len(admitted), points, column):
            admitted.append(column)
    return admitted


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("dimensions", "k"), [(1, 1), (2, 3), (3, 40), (8, 3)])
def test_the_index_equals_brute_force(cloud, dimensions, k):
    points = CLOUDS[cloud](np.random.default_rng(0), (dimensions, COUNT))
    nearest = np.full((k, COUNT), np.inf)
    query_then_insert(new_index(COUNT, dimensions), points, nearest)
    distances = cdist(points.T, points.T, "sqeuclidean")
    distances[np.triu_indices(COUNT)] = np.inf
    np.testing.assert_allclose(nearest.T, np.sort(distances, axis=1)[:, :k], rtol=1e-14)


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize(("dimensions", "threshold"), [(1, 1e-3), (2, 0.02), (2, 0), (8, 1)])
def test_the_spacing_test_equals_brute_force(cloud, dimensions, threshold):
    points = CLOUDS[cloud](np.random.default_rng(1), (dimensions, 1000))
    close, expected = cdist(points.T, points.T) <= threshold, []
    for column in range(1000):
        if not close[column, expected].any():
            expected.append(column)
    assert admit_all(new_spaced_set(1000, dimensions, threshold), points) == expected
