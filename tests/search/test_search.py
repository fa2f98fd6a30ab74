"""Searches on knapsacks: the fused loop, the plain loop and a brute-force twin find the same."""

import numba
import numpy as np
import pytest

from knapscape.kernels.rng import Random
from knapscape.problems.knapsack.settings import HEURISTICS, STANDARD_FEATURES
from knapscape.search import descriptor
from knapscape.search.cells import NEW, Map
from knapscape.search.fused.search import FusedSearcher
from knapscape.search.loop import PlainSearcher
from knapscape.search.methods.dominated import dominated_novelty
from tests.problems.examples import setup_of
from tests.problems.knapsack import plain
from tests.search import twin


def random_network(setup, seed, sizes=(8, 4, 2)):
    weights = np.random.default_rng(seed).normal(0.05, 1, descriptor.parameter_count(sizes))
    return descriptor.scaled(
        setup.study.feature_names, setup.grid.ranges, descriptor.layers_from(weights, sizes)
    )


def by_both_loops(setup, chosen, target, seed):
    """What the fused loop finds, once it is shown to be what the plain loop finds."""
    fused = setup.searcher(chosen, keep_genomes=True)
    assert isinstance(fused, FusedSearcher)
    loops = (
        fused,
        PlainSearcher(setup.study.evaluator, setup.study.method, setup.grid.ranges, setup.config.search),
    )
    first, second = (loop.run(loop.projection_of(chosen), target, seed) for loop in loops)
    assert len(first.values) > 20
    np.testing.assert_array_equal(first.genomes, second.genomes)
    np.testing.assert_array_equal(first.values, second.values)
    return first


@pytest.mark.parametrize(
    ("overrides", "sizes", "target"),
    [
        ("method=paper", (8, 4, 2), 1),
        ("method=paper", None, 3),
        ("method=paper search.archive_threshold=0.02 search.archive_rate=0.3", (8, 5, 6, 3), 3),
        ("method=paper search.solution_threshold=0.02 search.population=7 search.k=6", (8, 1), 3),
        ("method=improved", (8, 4, 2), 1),
        ("method=improved search.min_gap=300", (8, 6, 3), 3),
    ],
)
def test_both_loops_find_what_a_brute_force_twin_finds(overrides, sizes, target):
    setup = setup_of("search.generations=80", *overrides.split())
    chosen = random_network(setup, 1, sizes) if sizes else descriptor.identity(STANDARD_FEATURES)
    expected = twin.search(setup.study.domain, chosen, target, setup.config.search, seed=5)
    assert by_both_loops(setup, chosen, target, seed=5).genomes.tolist() == expected


def shuffled(profits, weights, capacity, seed):
    order = np.random.default_rng(seed).permutation(len(profits))
    return np.isin(np.arange(len(order)), order[weights[order].cumsum() <= capacity])


def any_tour(distances, seed):
    return np.random.default_rng(seed).permutation(len(distances))


@numba.njit
def front(profits, weights, capacity):
    return weights.cumsum() <= capacity


@pytest.mark.parametrize(
    "keys",
    [
        {"search": {"generations": 1000}},
        {"knapsack": {"capacity": "evolved", "items": 70, "max_value": 10**6}},
        {"features": ["std", "capacity", "min_w"], "portfolio": ["MiW", "MaP"]},
        {"portfolio": [front, "MaP"], "method": "paper"},
        {"portfolio": ["Def", shuffled, "MaP"], "search": {"solver_runs": 2, "generations": 15}},
        {"portfolio": ["MPW", "optimum"]},
        {"problem": "binpacking", "portfolio": ["NF", "BFD", "FF"], "search": {"population": 21}},
        {"problem": "binpacking", "method": "improved", "portfolio": ["WF", "BF", "FF"]},
        {
            "problem": "binpacking",
            "method": "paper",
            "binpacking": {"score": "bins"},
            "portfolio": ["FF", "BF"],
        },
        {"problem": "tsp"},
        {"problem": "tsp", "method": "improved", "portfolio": ["NN", "TwoOpt"]},
        {"problem": "tsp", "portfolio": [any_tour, "NN"], "search": {"generations": 10}},
        {"method": "spread", "search": {"generations": 300, "population": 7}},
        {"method": "spread", "knapsack": {"capacity": "evolved", "items": 70, "max_value": 10**6}},
        {"method": "spread", "features": ["dominance"], "portfolio": [front, "MaP"]},
        {"method": "spread", "portfolio": ["Def", shuffled, "MaP"], "search": {"generations": 15}},
    ],
)
def test_the_fused_loop_is_only_a_fast_path(keys):
    setup = setup_of("search.generations=60", **keys)
    network = random_network(setup, 2, (len(setup.study.features), 4, 2))
    by_both_loops(setup, network, len(setup.portfolio) - 1, seed=7)


@pytest.mark.parametrize("method", ["paper", "improved"])
def test_every_instance_is_a_win_and_every_target_gets_a_thousand(method):
    setup = setup_of(f"method={method}")
    for target, name in enumerate(HEURISTICS):
        sets = [setup.search(random_network(setup, seed), target, seed) for seed in range(5)]
        assert np.mean([len(found.values) for found in sets]) >= 1000
        for genes, values in zip(sets[0].genomes.tolist(), sets[0].values.tolist(), strict=True):
            instance = genes[:50], genes[50:], sum(genes[50:]) * 4 // 5
            profits = {solver: plain.heuristic_profit(solver, *instance) for solver in HEURISTICS}
            assert values[8:] == list(profits.values())
            assert profits.pop(name) > max(profits.values())


def test_a_collapsed_descriptor_keeps_one_instance():
    setup = setup_of("method=paper")
    dead = descriptor.scaled(
        STANDARD_FEATURES, setup.grid.ranges, descriptor.layers_from(np.zeros(46), (8, 4, 2))
    )
    assert len(setup.search(dead, 3, 0).values) == 1


def test_leaving_out_the_genomes_changes_nothing_else():
    setup = setup_of("search.generations=50")
    arguments = random_network(setup, 0), 3, 0
    bare = setup.search(*arguments, keep_genomes=False)
    assert len(bare.genomes) == 0
    np.testing.assert_array_equal(bare.values, setup.search(*arguments).values)


def test_an_unreachable_margin_gives_an_empty_set():
    setup = setup_of("search.generations=20", "search.min_gap=1e9")
    found = setup.search(random_network(setup, 0), 0, 0)
    assert (found.genomes.shape, found.values.shape) == ((0, 100), (0, len(setup.study.evaluator.columns)))


@pytest.mark.parametrize("method", ["paper", "improved", "spread"])
def test_a_searcher_remembers_nothing_of_its_last_search(method):
    setup = setup_of(f"method={method}", "search.generations=200", features=STANDARD_FEATURES)
    searcher = setup.searcher(random_network(setup, 0), keep_genomes=True)
    for seed, target in ((0, 3), (0, 3), (1, 1), (2, 3)):
        network = random_network(setup, seed)
        found = searcher.run(searcher.projection_of(network), target, seed)
        fresh = setup.search(network, target, seed)
        assert len(fresh.values) > 20
        np.testing.assert_equal(found, fresh)


def test_dominated_novelty_is_the_mean_distance_to_the_nearest_fitter_points():
    points = np.array([[0.0], [10.0], [11.0], [1.0], [11.0]])
    assert dominated_novelty(points, 2).tolist() == [np.inf, 10, 6, 5, 0.5]
    assert dominated_novelty(points[:2], 5).tolist() == [np.inf, 10]


def test_a_cell_keeps_its_latest_win_or_else_its_nearest_miss():
    cells = Map(70, 2)
    cells.add(np.array([[0.0, 0, 0, 1, 1, 1]] * 2), np.array([0, 0, -0.1, -0.3, -0.2, -0.4]))
    parents, mates = zip(*cells.couples(500, Random(0)), strict=True)
    assert set(mates) == {NEW, 1, 4}
    assert parents.count(1) > parents.count(4) > 0
