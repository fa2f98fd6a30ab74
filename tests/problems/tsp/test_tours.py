"""The TSP's kernels and exact solver, against plain definitions and published values."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import ConvexHull, QhullError

import knapscape
from knapscape.problems.tsp import optimum
from knapscape.problems.tsp.kernels import features_of
from knapscape.problems.tsp.rules import by_next_node
from knapscape.problems.tsp.settings import FEATURES, HEURISTICS
from knapscape.problems.tsp.solvers import distances_of, length_of, tour_of
from tests.problems.examples import setup_of
from tests.problems.test_contract import family


def plain_distances(x, y):
    cities = list(zip(x.tolist(), y.tolist(), strict=True))
    return [[(math.isqrt(4 * ((a - c) ** 2 + (b - d) ** 2)) + 1) // 2 for c, d in cities] for a, b in cities]


def edges_of(tour):
    return sorted(sorted(edge) for edge in itertools.pairwise([*tour, tour[0]]))


def nearest_neighbour(d):
    tour = [0]
    while left := [city for city in range(len(d)) if city not in tour]:
        tour.append(min(left, key=d[tour[-1]].__getitem__))
    return tour


def greedy(d):
    paths = [[city] for city in range(len(d))]
    for _, i, j in sorted((d[i][j], i, j) for i, j in itertools.combinations(range(len(d)), 2)):
        one, other = (next((path for path in paths if city in (path[0], path[-1])), None) for city in (i, j))
        if one and other and one is not other:
            paths = [path for path in paths if path not in (one, other)]
            paths.append(one[:: 1 if one[-1] == i else -1] + other[:: 1 if other[0] == j else -1])
    return paths[0]


def two_opt(d):
    tour, before, n = list(range(len(d))), None, len(d)
    while tour != before:
        before = tour.copy()
        for i in range(n - 2):
            for j in range(i + 2, n):
                a, b, c, e = tour[i], tour[i + 1], tour[j], tour[(j + 1) % n]
                if d[a][c] + d[b][e] < d[a][b] + d[c][e]:
                    tour[i + 1 : j + 1] = tour[i + 1 : j + 1][::-1]
    return tour


def plain_features(x, y, d):
    """All but `tree_leaves`, which depends on the tree that is chosen among equally short ones."""
    others = d[~np.eye(len(d), dtype=bool)].reshape(len(d), -1)
    mean, near, tree = others.mean(), others.min(axis=1), minimum_spanning_tree(d + 1).data - 1
    try:
        corners = len(ConvexHull(np.column_stack([x, y])).vertices)
    except QhullError:
        corners = min(2, len(set(zip(x, y, strict=True))))
    ratios = [
        (mean, math.hypot(np.ptp(x), np.ptp(y))),
        (others.std(), mean),
        (near.mean(), mean),
        (near.std(), near.mean()),
        (tree.mean(), mean),
        (tree.std(), tree.mean()),
        (corners, len(d)),
        (np.diag(np.roll(d, -1, axis=1)).mean(), mean),
        (others[0].mean(), mean),
    ]
    return [part / whole if whole else 0 for part, whole in ratios]


@pytest.mark.parametrize(("cities", "side"), [(50, 1000), (4, 1), (16, 3), (31, 10**7), (70, 12)])
def test_the_kernels_equal_their_plain_twins(cities, side):
    problem = setup_of(problem="tsp", tsp={"cities": cities, "side": side}).study.problem
    genomes = family(problem, cities)[::5]
    instances, values = (
        problem.space.arguments(genomes),
        problem.space.measurer(FEATURES, HEURISTICS)(genomes),
    )
    np.testing.assert_array_equal(features_of(instances, FEATURES), values[:, : len(FEATURES)])
    for (x, y), row in zip(instances, values, strict=True):
        d, features = plain_distances(x, y), dict(zip(FEATURES, row, strict=False))
        assert 0 <= min(*x, *y) <= max(*x, *y) <= side and distances_of(x, y).tolist() == d
        assert 2 <= round(features.pop("tree_leaves") * cities) < cities
        assert list(features.values()) == pytest.approx(plain_features(x, y, np.array(d)), abs=1e-6)
        for name, twin, value in zip(HEURISTICS, (nearest_neighbour, greedy, two_opt), row[-3:], strict=True):
            edges = edges_of(twin(d))
            assert edges_of(tour_of(name, x, y).tolist()) == edges
            assert value == sum(d[i][j] for i, j in edges) == length_of(twin(d), x, y)


def test_a_star_has_all_but_one_city_as_leaves():
    star = np.array([0, 9, -9, 0, 0]), np.array([0, 0, 0, 9, -9])
    assert features_of([star], ["tree_leaves", "hull"]).tolist() == [[0.8, 0.8]]


def test_the_exact_solvers_agree_with_brute_force_and_each_other(monkeypatch):
    random = np.random.default_rng(0)
    for cities in (3, 4, 7, 8, 12, 13, 14) * 3:
        x, y = random.integers(0, random.choice([5, 1000]), (2, cities))
        best = optimum.shortest_tour(x, y)
        assert best.bound == best.score == length_of(best.solution, x, y)
        if cities < 9:
            d, tours = distances_of(x, y), np.array(list(itertools.permutations(range(cities))))
            assert best.score == d[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()
        with monkeypatch.context() as patch:
            patch.setattr(optimum, "FEW_CITIES", 0)
            assert 0.9 * best.score <= optimum.shortest_tour(x, y, search=False).bound <= best.score
            by_cuts = optimum.shortest_tour(x, y)
            assert by_cuts.proved and length_of(by_cuts.solution, x, y) == best.score


def test_the_published_values(reference):
    expected = pd.read_csv(reference / "tsp/index.csv").set_index("file")
    table = knapscape.inspect(reference / "tsp", problem="tsp").table
    ours = table.set_index(table["name"] + ".tsp")
    ours = ours.rename(columns=lambda title: title.removeprefix("score_"))[["optimum", *HEURISTICS]]
    published = expected[["optimum", *HEURISTICS]].stack().dropna()
    assert len(published) == 18 and ours.stack()[published.index].tolist() == published.tolist()


def on_arrays(current_node, destination_node, unvisited_nodes, distance_matrix):
    return unvisited_nodes[np.argmin(distance_matrix[current_node, unvisited_nodes])]


def on_sets(current_node, destination_node, unvisited_nodes, distance_matrix):
    return min(sorted(unvisited_nodes - {destination_node}), key=distance_matrix[current_node].__getitem__)


def annotated(current_node: int, destination_node: int, unvisited_nodes: set, distance_matrix: np.ndarray):
    if not isinstance(unvisited_nodes, set):
        return max(unvisited_nodes)
    return on_sets(current_node, destination_node, unvisited_nodes, distance_matrix)


@pytest.mark.parametrize("rule", [on_arrays, on_sets, annotated])
def test_a_construction_rule_of_either_style_builds_the_tour_of_nn(rule):
    for x, y in np.random.default_rng(1).integers(0, 10**6, (10, 2, 20)):  # so that rounding makes no ties
        assert by_next_node(rule, x, y) == tour_of("NN", x, y).tolist()


def test_the_error_of_a_rule_is_that_of_its_own_style():
    def faulty(current_node, destination_node, unvisited_nodes, distance_matrix):
        rest = unvisited_nodes - {0}
        return min(rest) // 0

    with pytest.raises(ZeroDivisionError):
        by_next_node(faulty, np.arange(5), np.arange(5))


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        (lambda distances: [0, 1, 1, *range(3, 50)], "its tour repeats city 1"),
        (lambda x, y: range(49), "its tour leaves out city 49"),
        (lambda x, y: range(1, 51), "a city 50, but the cities are 0 to 49"),
        (lambda current_node, b, c, d: 0, "it chose 0 to follow city 0, which has been visited"),
        (lambda current_node, b, c, d: None, "it chose None .* which is no city"),
        (lambda cities: 0, r"must take \(x, y\), .* or \(distances\)"),
    ],
)
def test_a_wrong_solver_is_named_before_any_work(tmp_path, solver, message):
    with pytest.raises(knapscape.InputError, match=f"solver mine .*{message}"):
        knapscape.generate(problem="tsp", portfolio={"NN": "NN", "mine": solver}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_default_search_gives_every_heuristic_true_wins_in_many_families(tmp_path, no_reports):
    keys = {"ray": "serial", "tracking": "none", "search": {"repeats": 1}, "seed": 7}
    run = knapscape.generate(problem="tsp", **keys, out=tmp_path)
    assert min(run.summary["wins"].values()) > 1000 and min(run.summary["families"].values()) > 50
    table = run.table("instances")
    assert np.mean([len(set(zip(row.x, row.y, strict=True))) < 50 for row in table.itertuples()]) < 0.005
    for row in table[::400].itertuples():
        twins = zip(HEURISTICS, (nearest_neighbour, greedy, two_opt), strict=True)
        lengths = {name: length_of(twin(plain_distances(row.x, row.y)), row.x, row.y) for name, twin in twins}
        assert lengths.pop(row.target) == min(lengths.values()) - row.gap
