import itertools
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knapscape.errors import InputError
from knapscape.problems.knapsack.formats.reader import read_instances
from knapscape.problems.knapsack.optimum.bounds import cardinality_bound
from knapscape.problems.knapsack.optimum.solver import EFFORTS, Effort, best_items, solve
from knapscape.problems.problem import BestKnown


def brute_force(profits, weights, capacity):
    subsets = np.array(list(itertools.product((0, 1), repeat=len(profits))))
    return int((subsets @ profits)[subsets @ weights <= capacity].max())


def by_capacity(profits, weights, capacity):
    best = np.zeros(capacity + 1, np.int64)
    for profit, weight in zip(profits, weights, strict=True):
        if weight <= capacity:
            best[weight:] = np.maximum(best[weight:], best[: len(best) - weight] + profit)
    return int(best[-1])


def assert_traced(profits, weights, capacity, profit, efforts=EFFORTS):
    """The items of the best solution differ, fit and earn `profit`."""
    items = best_items(profits, weights, capacity, profit, efforts)
    assert (np.diff(items, prepend=-1) > 0).all()
    assert weights[items].sum() <= capacity
    assert profits[items].sum() == profit


def drawn(seed, items, highest):
    """An instance of one of Pisinger's classes, with a capacity from nothing to everything."""
    random = np.random.default_rng(seed)
    base, shift = random.integers(1, highest + 1, items), highest // 10
    profits, weights = [
        (random.integers(0, highest + 1, items), base),
        (base + shift, base),
        (base, base + shift),
        (base, base),
        (base + random.integers(0, 3, items), base),
        (base * 3, base * 2),
    ][seed % 6]
    return profits, weights, int(random.integers(0, weights.sum() * 11 // 10 + 1))


@pytest.mark.parametrize("highest", [5, 1000, 3 * 10**13])
def test_equals_brute_force(highest):
    for seed in range(240):
        instance = drawn(seed, 1 + seed // 6 % 10, highest)
        optimum = brute_force(*instance)
        assert solve(*instance) == BestKnown(optimum, optimum)
        assert_traced(*instance, optimum)


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=2, max_size=9), st.data())
def test_efficiencies_that_doubles_cannot_tell_apart(shifts, data):
    profits, weights = (np.array(shifts) + 10**14).T
    capacity = data.draw(st.integers(1, len(shifts) - 1)) * 10**14 + data.draw(st.integers(-6, 6))
    optimum = brute_force(profits, weights, capacity)
    assert solve(profits, weights, capacity) == BestKnown(optimum, optimum)
    assert_traced(profits, weights, capacity, optimum)


def test_equals_the_textbook_recursion_on_larger_instances():
    for seed in range(48):
        instance = drawn(seed, 100, 300)
        optimum = by_capacity(*instance)
        assert solve(*instance) == BestKnown(optimum, optimum)
        assert_traced(*instance, optimum)


@pytest.mark.parametrize("highest", [1000, 10**13])
@pytest.mark.parametrize("efforts", [(Effort(2, 100),), (Effort(64, 6),), (Effort(4, 9), Effort(8, 30))])
def test_a_search_that_is_cut_short_brackets_the_optimum(efforts, highest):
    unproved = 0
    for seed in range(120):
        instance = drawn(seed, 10, highest)
        result = solve(*instance, efforts)
        assert result.score <= brute_force(*instance) <= result.bound
        assert_traced(*instance, result.score, efforts)
        unproved += not result.proved
    assert unproved > 5


def test_a_profit_that_was_not_found_has_no_items():
    with pytest.raises(ValueError, match="not the best profit"):
        best_items([3, 10], [1, 5], 5, 11)


def test_the_cardinality_bound_is_valid_and_often_tight():
    tight = 0
    for seed in range(180):
        profits, weights, capacity = drawn(seed, 9, 20)
        if weights.min() <= capacity < weights.sum():
            optimum = brute_force(profits, weights, capacity)
            bound = cardinality_bound(profits, weights, capacity, max(optimum - 1, 0))
            assert bound >= optimum
            tight += bound == optimum
    assert tight > 50


def test_generated_and_benchmark_sizes_need_only_the_small_searches():
    random = np.random.default_rng(0)
    for items, efforts in (50, EFFORTS[:1]), (1000, EFFORTS[:2]):
        for ratio in 0.1, 0.5, 0.8:
            profits, weights = random.integers(1, 1001, (2, items))
            for alike in profits, weights, 1001 - weights:
                assert solve(alike, weights, int(ratio * weights.sum()), efforts).proved


@pytest.mark.parametrize(
    "instance", [([1], [0], 1), ([-1], [1], 1), ([1.5], [1], 1), ([1, 2], [1], 1), ([10**15, 1], [1, 1], 1)]
)
def test_refuses_what_is_no_instance(instance):
    with pytest.raises(InputError):
        solve(*instance)


def test_proves_the_published_optima(reference):
    index = pd.read_csv(reference / "instances/index.csv").dropna(subset="optimum_recomputed")
    for row in index.itertuples():
        columns = "profit-weight" if row.format == "plain-pw" else None
        instance = read_instances(reference / "instances" / row.file, columns=columns)[0]
        result = solve(instance.profits, instance.weights, instance.capacity)
        assert result.proved and instance.real(result.score) == row.optimum_recomputed, row.file
        assert_traced(instance.profits, instance.weights, instance.capacity, result.score)


def test_proves_every_optimum_in_pisingers_files(reference):
    for path in sorted((reference / "instances/pisinger_csv").iterdir()):
        published = [BestKnown(int(z), int(z)) for z in re.findall(r"z (\d+)", path.read_text())]
        assert [solve(one.profits, one.weights, one.capacity) for one in read_instances(path)] == published
        for one, optimum in zip(read_instances(path), published, strict=True):
            assert_traced(one.profits, one.weights, one.capacity, optimum.score)


def test_brackets_the_optimum_of_a_jooken_instance_that_is_too_hard(reference):
    (one,) = read_instances(reference / "instances/jooken/n_1000_c_10000000000_g_10_f_0.1_eps_0.0001_s_100")
    result = solve(one.profits, one.weights, one.capacity, EFFORTS[:2])
    assert 0.999 * result.bound < result.score <= 9_999_946_233 < result.bound
    assert_traced(one.profits, one.weights, one.capacity, result.score, EFFORTS[:2])
