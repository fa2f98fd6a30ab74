import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import rankdata

from knapscape.analysis.families import founders_of
from knapscape.search.descriptor import scaled
from tests.problems.examples import setup_of


def by_definition(*arrays):
    """Each instance's founder, with every founder tried."""
    vectors = np.hstack([rankdata(array, axis=1) for array in arrays])
    vectors -= vectors.mean(axis=1, keepdims=True)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    founders, theirs, result = [], np.empty_like(vectors), []
    for row, vector in enumerate(vectors):
        kin = np.flatnonzero(theirs[: len(founders)] @ vector >= 0.9 - 1e-12)
        result.append(founders[kin[0]] if len(kin) else row)
        if not len(kin):
            theirs[len(founders)] = vector
            founders.append(row)
    return np.array(result)


def founders(*columns, searches=None):
    return founders_of(map(pa.array, columns), np.array(searches or [0] * len(columns[0]), int)).tolist()


@pytest.mark.parametrize("words", ["method=spread", "method=improved", "method=spread knapsack.items=70"])
def test_families_agree_closely_with_their_definition(words):
    setup = setup_of("search.generations=500", *words.split())
    problem = setup.study.problem
    genomes = setup.search(scaled(setup.study.feature_names, setup.grid.ranges), 3, 0).genomes
    found = founders_of(
        problem.space.columns(problem.space.pack(genomes)).values(), np.zeros(len(genomes), int)
    )
    exact = by_definition(*np.hsplit(genomes, 2))
    assert len(set(exact)) > 128
    assert len(set(found)) == pytest.approx(len(set(exact)), rel=0.01) and np.mean(found == exact) > 0.97


@pytest.mark.parametrize("length", [5, 64, 65, 1500])
def test_few_families_are_exact_with_ties_and_at_any_length(length):
    random = np.random.default_rng(length)
    values = random.integers(9, size=(8, length)).repeat(10, axis=0) + random.integers(3, size=(80, length))
    values[:, 0] = -1  # so that none is constant
    assert founders(list(values)) == by_definition(values).tolist()


def test_scale_and_single_numbers_do_not_count_but_size_and_search_do():
    arrays = [[1, 2, 3], [10, 500, 501], [3, 2, 1], [1, 2, 3, 4], [], [], [7, 7, 7], [9, 9, 9], [1, 2, 3]]
    assert founders(arrays, list(range(9)), searches=[0] * 8 + [1]) == [0, 0, 2, 3, 4, 5, 6, 6, 8]
    assert founders([[[0.1, 0.2], [0.3, 0.4]], [[1.0, 2], [3, 9]], [[4.0, 2], [3, 1]]]) == [0, 0, 2]
    assert founders([[True, False], [True, False], [False, True]]) == [0, 0, 2]
    assert founders([5, 5, 5]) == [0, 1, 2]
    assert founders_of([pa.array([], pa.list_(pa.int64()))], np.empty(0, int)).tolist() == []
