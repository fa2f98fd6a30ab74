"""Rules from the tools that write heuristics get the arguments that they get at home."""

import itertools

import numpy as np
import pytest

import knapscape
from knapscape.problems.binpacking.rules import by_priority
from knapscape.problems.binpacking.solvers import packing
from knapscape.problems.tsp.rules import by_next_node

X, Y = np.random.default_rng(0).integers(0, [[4000], [1000]], (2, 30)) + 500


def unrounded(x, y):
    return np.hypot(np.subtract.outer(x, x), np.subtract.outer(y, y))


def test_a_tour_rule_gets_unrounded_distances_in_the_unit_square_and_the_nearest_city_first():
    def rule(current_node, destination_node, unvisited_nodes, distance_matrix):
        np.testing.assert_allclose(distance_matrix, unrounded(X, Y) / np.ptp(X))
        assert (np.diff(distance_matrix[current_node, unvisited_nodes]) >= 0).all()
        return unvisited_nodes[0]

    assert sorted(by_next_node(rule, X, Y)) == list(range(30))


@pytest.mark.parametrize("cities", [30, 230])
def test_a_tour_rule_that_writes_to_its_matrix_gets_a_new_one_at_each_step(cities):
    def writes(current_node, destination_node, unvisited_nodes, distance_matrix):
        distance_matrix -= 0.3 * distance_matrix[destination_node]
        return min(unvisited_nodes, key=lambda city: distance_matrix[current_node, city])

    def copies(current_node, destination_node, unvisited_nodes, distance_matrix):
        return writes(current_node, destination_node, unvisited_nodes, distance_matrix.copy())

    x, y = np.random.default_rng(1).integers(0, 1000, (2, cities))
    assert by_next_node(writes, x, y) == by_next_node(copies, x, y)


def test_a_packing_rule_gets_floats_if_it_is_reevos_or_needs_them():
    def raises_on_integers(item, bins):
        room = bins - item
        room[room < 0] = np.inf
        return -room

    def silently_wrong_on_integers(item, bins_remain_cap):
        room = bins_remain_cap - item
        room[:] = 1 / (room + 2)
        return room

    def wants_integers(item, bins):
        assert isinstance(item, int)
        return item - bins

    sizes = np.random.default_rng(0).integers(20, 100, 60)
    for rule in (raises_on_integers, silently_wrong_on_integers, wants_integers):
        assert by_priority(rule, sizes, 150).tolist() == packing("BF", sizes, 150).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["NN", lambda current_node, home, cities, distances: cities[0]])
def test_a_worst_tour_is_also_bad_with_unrounded_distances(solver):
    words = ("tracking=none", "ray=serial", "search.repeats=1", "search.generations=200", "tsp.cities=7")
    for example in knapscape.worst(solver, *words, problem="tsp").summary["examples"]:
        distances, tour = unrounded(*example["instance"].values()), [0]
        while len(tour) < len(distances):
            tour.append(
                min(
                    set(range(len(distances))) - set(tour), key=lambda city: (distances[tour[-1], city], city)
                )
            )
        shortest = min(distances[each, np.roll(each, 1)].sum() for each in itertools.permutations(tour))
        for each in (tour, example["solution"]):
            assert distances[each, np.roll(each, 1)].sum() / shortest > 1 + 0.5 * (example["severity"] - 1)


@pytest.mark.slow
def test_three_cities_are_tried():
    def needs_four(distances):
        return [0, 1, 2, *range(3, len(distances))] if distances[3, 0] >= 0 else None

    words = ("tracking=none", "ray=serial", "search.repeats=1", "search.generations=30")
    example = knapscape.worst(needs_four, *words, problem="tsp").summary["examples"][0]
    assert (example["kind"], example["items"]) == ("error", 3)
