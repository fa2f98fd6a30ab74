import dataclasses

import numpy as np
import pytest

from pipeline.config.compose import configure
from pipeline.experiments.generate import checked_setup
from pipeline.problems.knapsack.parameters import FEATURES, HEURISTICS
from pipeline.search import descriptor
from pipeline.search.fused.search import Searcher, search
from pipeline.search.projection import new_projection
from tests.problems.knapsack import plain
from tests.search import twin


def setup_of(*overrides):
    return checked_setup(configure("generate", overrides))


def random_network(setup, seed, sizes=(8, 4, 2)):
    weights = np.random.default_rng(seed).normal(0.05, 1, descriptor.parameter_count(sizes))
    return descriptor.scaled(FEATURES, setup.grid.ranges, descriptor.layers_from(weights, sizes))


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
def test_the_kernel_finds_what_its_plain_twin_finds(overrides, sizes, target):
    setup = setup_of("search.generations=80", *overrides.split())
    chosen = random_network(setup, 1, sizes) if sizes else descriptor.identity(FEATURES)
    expected = twin.search(setup.domain(), chosen, target, setup.search, seed=5)
    assert len(expected) > 20
    assert search(setup.domain(), chosen, target, setup.search, seed=5).genomes.tolist() == expected


@pytest.mark.parametrize("method", ["paper", "improved"])
def test_every_instance_is_a_win_and_every_target_gets_a_thousand(method):
    setup = setup_of(f"method={method}")
    for target, name in enumerate(HEURISTICS):
        sets = [
            search(setup.domain(), random_network(setup, seed), target, setup.search, seed)
            for seed in range(5)
        ]
        assert np.mean([len(found.values) for found in sets]) >= 1000
        for genes, values in zip(sets[0].genomes.tolist(), sets[0].values.tolist(), strict=True):
            instance = genes[:50], genes[50:], sum(genes[50:]) * 4 // 5
            profits = {solver: plain.heuristic_profit(solver, *instance) for solver in HEURISTICS}
            assert values[8:] == list(profits.values())
            assert profits.pop(name) > max(profits.values())


def test_a_collapsed_descriptor_keeps_one_instance():
    setup = setup_of("method=paper")
    dead = descriptor.scaled(FEATURES, setup.grid.ranges, descriptor.layers_from(np.zeros(46), (8, 4, 2)))
    assert len(search(setup.domain(), dead, 3, setup.search, 0).values) == 1


def test_leaving_out_the_genomes_changes_nothing_else():
    setup = setup_of("search.generations=50")
    arguments = setup.domain(), random_network(setup, 0), 3, setup.search, 0
    bare = search(*arguments, keep_genomes=False)
    assert len(bare.genomes) == 0
    np.testing.assert_array_equal(bare.values, search(*arguments).values)


def test_an_unreachable_margin_gives_an_empty_set():
    setup = setup_of("search.generations=20")
    found = search(
        setup.domain(), random_network(setup, 0), 0, dataclasses.replace(setup.search, min_gap=1e9), 0
    )
    assert (found.genomes.shape, found.values.shape) == ((0, 100), (0, 12))


@pytest.mark.parametrize("method", ["paper", "improved"])
def test_a_searcher_remembers_nothing_of_its_last_search(method):
    setup = setup_of(f"method={method}", "search.generations=200")
    searcher = Searcher(setup.domain(), (8, 4, 2), setup.search, keep_genomes=True)
    for seed, target in ((0, 3), (0, 3), (1, 1), (2, 3)):
        network = random_network(setup, seed)
        found = searcher.run(
            new_projection(network, setup.domain(), setup.search.clip_features), target, seed
        )
        fresh = search(setup.domain(), network, target, setup.search, seed)
        assert len(fresh.values) > 20
        np.testing.assert_equal(found, fresh)
