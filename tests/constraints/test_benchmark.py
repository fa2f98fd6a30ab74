from dataclasses import replace

import numpy as np
import pytest

from knapscape.constraints.benchmark import BenchmarkParameters, Recipe, draw, recipes
from knapscape.errors import InputError

GRID = BenchmarkParameters("train", 3, 100, [-0.9, 0.0, 0.4], [0.05, 0.6])


@pytest.mark.parametrize("rho", [-0.9, -0.4, 0.0, 0.7])
def test_values_are_uniform_with_the_correlation_asked_for(rho):
    profits, weights, _ = draw(Recipe("a", rho, 0.5, 100_000, seed=1))
    assert np.corrcoef(profits, weights)[0, 1] == pytest.approx(rho, abs=0.007)
    for values in (profits, weights):
        assert (values.min(), values.max()) == (1, 1000)
        assert np.bincount((values - 1) // 100) == pytest.approx(10_000, rel=0.04)


def test_perfect_correlations_leave_no_noise():
    profits, weights, _ = draw(Recipe("a", 1.0, 0.5, 100_000, seed=2))
    assert (profits == weights).all()
    profits, weights, _ = draw(Recipe("a", -1.0, 0.5, 100_000, seed=2))
    assert (profits + weights == 1001).all()


@pytest.mark.parametrize("percent", [0, 35, 100])
def test_capacity_is_the_exact_floor(percent):
    for seed in range(1000):
        _, weights, capacity = draw(Recipe("a", 0.0, percent / 100, 2, seed))
        assert capacity == percent * weights.sum() // 100


def test_an_instance_does_not_depend_on_the_rest_of_the_grid():
    whole = recipes(GRID, 5)
    part = recipes(replace(GRID, seeds=1, correlations=[0.4, -0.0], capacity_ratios=[0.6]), 5)
    assert len({recipe.name for recipe in whole}) == 18
    assert set(part) < set(whole)


def test_no_seed_is_shared_between_benchmarks_or_root_seeds():
    seeds = [
        recipe.seed
        for name in ("train", "test")
        for root in range(5)
        for recipe in recipes(replace(GRID, name=name), root)
    ]
    assert len(set(seeds)) == 180


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"correlations": [1.1]}, "correlations must be from -1 to 1"),
        ({"correlations": [float("nan")]}, "correlations must be from"),
        ({"correlations": []}, "at least one"),
        ({"capacity_ratios": [0.1, 0.1]}, "repeats"),
        ({"capacity_ratios": [-0.1]}, "capacity_ratios must be from"),
        ({"seeds": 0}, "benchmark.seeds"),
        ({"seeds": 500_000}, "3,000,000 instances"),
        ({"items": 1}, "benchmark.items"),
        ({"name": "other"}, "train or test"),
    ],
)
def test_bad_parameters_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(GRID, **change)
