"""Sum of Squares and Harmonic, beside their definitions."""

from collections import Counter

import numpy as np
import pytest

import knapscape
from knapscape.problems.binpacking.baselines import harmonic, sum_of_squares


def loads_by_squares(sizes, capacity):
    loads = []
    for size in sizes:
        options = [
            [*loads[:place], *loads[place + 1 :], load + size]
            for place, load in enumerate([*loads, 0])
            if load + size <= capacity
        ]
        loads = min(
            options,
            key=lambda own: (
                sum(count**2 for level, count in Counter(own).items() if level < capacity),
                -own[-1],
            ),
        )
    return sorted(loads)


@pytest.mark.parametrize("seed", range(10))
def test_sum_of_squares(seed):
    sizes = np.random.default_rng(seed).integers(1, 9 + seed, 80)
    assert sorted(np.bincount(sum_of_squares(sizes, 8 + seed), sizes)) == loads_by_squares(
        sizes.tolist(), 8 + seed
    )


def test_harmonic_keeps_classes_apart():
    sizes = np.array([61, 60, 40, 41, 45, 40, 31, 35, 10, 1, 11])
    assert harmonic(sizes, 120).tolist() == [0, 1, 2, 1, 3, 2, 2, 4, 5, 5, 6]


def test_they_take_part_in_a_search(tmp_path, no_reports):
    keys = {"search": {"generations": 5, "repeats": 1}, "ray": "serial", "tracking": "none", "out": tmp_path}
    table = knapscape.generate(problem="binpacking", portfolio=["SS", "Harmonic"], **keys).table("instances")
    loads = np.array(loads_by_squares(table["sizes"][0], 150))
    assert table["score_SS"][0] == pytest.approx(np.mean((loads / 150) ** 2))


def test_a_json_list_of_items(tmp_path):
    (tmp_path / "a.json").write_text('{"capacity": 20, "Items": [12, 11, 9, 8]}')
    assert knapscape.inspect(tmp_path / "a.json", problem="binpacking").table["optimum"].tolist() == [2]
