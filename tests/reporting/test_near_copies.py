"""Which instances are grouped when their names say nothing, or too little."""

import numpy as np
import pyarrow as pa
import pytest

from knapscape.analysis import near_copies
from knapscape.analysis.relatives import Relatives, group_labels


def relatives_of(profits, weights, names=None):
    names = names or [f"own{number}" for number in range(len(profits))]
    return Relatives.of(
        group_labels(pa.table({"name": names, "profits": list(profits), "weights": list(weights)}))
    )


def drifting(chains, length, items):
    """Profits and weights of chains of instances, in which each differs from the last by one item."""
    random, instances = np.random.default_rng(0), []
    for _ in range(chains):
        instance = random.integers(1, 1000, (2, items))
        for _ in range(length):
            instance = instance.copy()
            instance[:, random.integers(items)] = random.integers(1, 1000, 2)
            instances.append(instance)
    return np.swapaxes(instances, 0, 1)


@pytest.mark.parametrize("items", [5, 19, 50, 300])
def test_a_chain_of_small_changes_is_one_group_in_any_order(items, monkeypatch):
    monkeypatch.setattr(near_copies, "_COMPARISONS_AT_ONCE", 5000)
    order = np.random.default_rng(1).permutation(400)
    relatives = relatives_of(*drifting(4, 100, items)[:, order])
    assert str(relatives) == "4 groups" and "too few" in relatives.warning("tests")
    assert len(set(zip(relatives.groups, order // 100, strict=True))) == 4


def test_a_stretched_copy_is_a_near_copy_and_one_of_another_size_is_not():
    profits, weights = np.random.default_rng(0).integers(1, 1000, (2, 50))
    found = relatives_of([profits, 3 * profits + 7, profits[:49]], [weights, weights**2 // 999, weights[:49]])
    assert found.groups.tolist() == [0, 0, 1]


@pytest.mark.parametrize("items", [3, 10, 20, 50, 300])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_independent_instances_stay_apart_even_if_sorted_and_correlated(items, is_sorted):
    weights = np.random.default_rng(0).integers(1, 1000, (300, items))
    weights = np.sort(weights) if is_sorted else weights
    assert relatives_of(weights + 100, weights).count >= 298


def test_instances_with_even_steps_are_like_each_other_only():
    even, uneven = np.arange(30), np.random.default_rng(0).permutation(30)
    assert relatives_of([even, uneven, 2 * even], [even, uneven, even]).groups.tolist() == [0, 1, 0]


def test_a_renamed_instance_joins_the_pass_of_its_near_copies():
    names = ["Def-0-0", "renamed", "MaP-0-0", "MaP-0-1", "Def-1-0", "Def-1-1", "mine", "yours"]
    relatives = relatives_of(*drifting(4, 2, 50), names)
    assert relatives.groups.tolist() == [0, 0, 0, 0, 1, 1, 2, 2]
    assert str(relatives) == "2 passes and 1 other group"


@pytest.mark.parametrize(
    ("middles", "length", "expected"),
    [((0, 1), 2, "2 passes"), ((50, 100), 2, "4 groups"), ((0, 1), 1, "8 instances")],
)
def test_the_names_of_an_unknown_solver_count_only_if_the_instances_bear_them_out(middles, length, expected):
    names = [f"mine-{middle}-{number}" for middle in middles for number in range(4)]
    assert str(relatives_of(*drifting(8 // length, length, 50), names)) == expected
