from fractions import Fraction

import numpy as np
import pytest

from knapscape.commands.generate.preparation import checked_setup
from knapscape.config.compose import configure
from knapscape.kernels.rng import Random
from knapscape.problems.knapsack.features import features_of
from knapscape.problems.knapsack.heuristics import heuristic_profits, order_of
from knapscape.problems.knapsack.settings import FEATURES, HEURISTICS, STANDARD_FEATURES
from knapscape.search.descriptor import scaled
from tests.problems.knapsack import plain


def setup_of(overrides):
    return checked_setup(
        configure("generate", ["method=improved", "search.generations=60", *overrides.split()])
    )


def evaluate(domain, rows):
    genomes, values = domain.new_genomes(len(rows)), np.zeros((len(domain.columns), len(rows)))
    genomes[:, : rows.shape[1]] = rows
    domain.evaluate(genomes, domain.settings, domain.new_workspace(), values)
    return values.T


def test_ties_go_to_the_lower_index_and_packing_goes_on_past_a_misfit():
    # Each of the sorted heuristics meets a tie here, and would score otherwise with the tie reversed.
    profits, weights = [6, 6, 3, 1, 2, 2, 4, 2], [4, 5, 1, 2, 2, 2, 4, 2]
    offsets, capacities = np.array([0, 3, 5, 8]), np.array([5, 2, 5])
    result = heuristic_profits(np.array(profits), np.array(weights), offsets, capacities)
    assert result.tolist() == [[9, 9, 9, 9], [1, 2, 1, 2], [4, 4, 4, 4]]
    assert heuristic_profits([4, 2, 3], [4, 2, 3], [0, 3], [5]).tolist() == [[4, 4, 5, 4]]


@pytest.mark.parametrize("top", [3, 1000, 10**10, 10**17])
def test_heuristics_and_features_of_any_instance(top):
    random = np.random.default_rng(top % 97)
    for items in (1, 2, 7, 33):
        profits, weights = (random.integers(max(1, top - 1000), top + 1, items) for _ in range(2))
        arrays = profits, weights, [0, items], [int(weights.sum() * 0.6)]
        instance = profits.tolist(), weights.tolist(), arrays[3][0]
        assert heuristic_profits(*arrays)[0].tolist() == [
            plain.heuristic_profit(h, *instance) for h in HEURISTICS
        ]
        exact = sorted(range(items), key=lambda item: -Fraction(instance[0][item], instance[1][item]))
        assert order_of("MPW", profits, weights).tolist() == exact
        if top < 2**53:
            np.testing.assert_allclose(features_of(*arrays)[0], plain.features(*instance), rtol=1e-9)


@pytest.mark.parametrize(
    ("overrides", "capacity"),
    [
        ("", lambda total, gene: total * 4 // 5),
        ("knapsack.max_value=3 knapsack.capacity_ratio=0.57", lambda total, gene: total * 57 // 100),
        (
            "knapsack.min_value=1020 knapsack.max_value=1024 knapsack.items=65",
            lambda total, gene: total * 4 // 5,
        ),
        ("knapsack.items=2 knapsack.capacity_ratio=0.0001", lambda total, gene: 1),
        ("knapsack.items=512 knapsack.capacity_ratio=1", lambda total, gene: total),
        ("knapsack.items=513 knapsack.capacity=fixed knapsack.fixed_capacity=9000", lambda total, gene: 9000),
        ("knapsack.capacity=evolved", lambda total, gene: total * gene // 10**6),
        ("knapsack.capacity=evolved knapsack.items=200", lambda total, gene: total * gene // 10**6),
        ("knapsack.capacity=evolved knapsack.max_value=100000000", lambda total, gene: total * gene // 10**6),
        ("portfolio=[MPW,Def]", lambda total, gene: total * 4 // 5),
    ],
)
def test_evaluation_equals_plain_python(overrides, capacity):
    setup = setup_of(overrides)
    domain, items = setup.study.domain, setup.config.knapsack.items
    rows = np.random.default_rng(0).integers(
        *domain.bounds.T, (4000 // items, len(domain.bounds)), endpoint=True
    )
    for genes, values in zip(rows.tolist(), evaluate(domain, rows), strict=True):
        weights = genes[items : 2 * items]
        instance = genes[:items], weights, capacity(sum(weights), genes[-1])
        np.testing.assert_allclose(values[:8], plain.features(*instance), rtol=1e-12)
        assert values[8:].tolist() == [plain.heuristic_profit(name, *instance) for name in domain.solvers]


def test_the_fast_efficiency_key_orders_every_pair_of_small_values():
    profits, weights = (grid.ravel() for grid in np.meshgrid(np.arange(1, 1025), np.arange(1, 1025)))
    order = order_of("MPW", profits, weights)
    profits, weights = profits[order], weights[order]
    # Neighbours in that order, the worse one first, with room for one of them only.
    pairs = np.column_stack([profits[1:], profits[:-1], weights[1:], weights[:-1]])
    pairs = pairs[pairs[:, 2] + pairs[:, 3] > 1024]
    fixed = "knapsack.capacity=fixed knapsack.fixed_capacity=1024"
    domain = setup_of(f"knapsack.items=2 knapsack.max_value=1024 {fixed}").study.domain
    better = pairs[:, 1] * pairs[:, 2] > pairs[:, 0] * pairs[:, 3]
    np.testing.assert_array_equal(evaluate(domain, pairs)[:, -1], np.where(better, pairs[:, 1], pairs[:, 0]))


@pytest.mark.parametrize(
    "overrides",
    [
        "knapsack.items=200",
        "knapsack.items=10 knapsack.max_value=100",
        "knapsack.min_value=5000 knapsack.max_value=100000",
        "knapsack.capacity_ratio=0.3",
        "knapsack.capacity=evolved",
        "knapsack.capacity=fixed knapsack.fixed_capacity=5000",
    ],
)
def test_other_domains_get_ranges_that_fit_and_stay_in_bounds(overrides):
    setup = setup_of(overrides)
    domain, ranges = setup.study.domain, setup.grid.ranges
    uniform = np.random.default_rng(0).integers(*domain.bounds.T, (500, len(domain.bounds)), endpoint=True)
    features = evaluate(domain, uniform)[:, :8]
    assert ((ranges[:, 0] <= features) & (features <= ranges[:, 1])).mean(axis=0).min() > 0.9
    found = setup.search(scaled(STANDARD_FEATURES, ranges), 3, 0)
    assert setup.grid.filled(found.values).sum() > 90
    assert ((domain.bounds[:, 0] <= found.genomes) & (found.genomes <= domain.bounds[:, 1])).all()


@pytest.mark.parametrize(
    "overrides",
    [
        "",
        "knapsack.items=2 knapsack.max_value=3",
        "knapsack.items=64 knapsack.capacity=evolved",
        "knapsack.items=30 knapsack.min_value=99999000 knapsack.max_value=100000000",
        f"knapsack.items=9 knapsack.max_value=5 features=[{','.join(FEATURES)}]",
        f"knapsack.capacity_ratio=1 features=[{','.join(FEATURES)}]",
    ],
)
def test_reshaped_instances_stay_in_bounds_and_evaluate_as_in_plain_python(overrides):
    study, random = setup_of(f"method=spread {overrides}").study, Random(0)
    problem, genomes = study.problem, [study.problem.space.random(Random(1))]
    for _ in range(400):
        genomes.append(problem.space.reshape(genomes[-1], genomes[random.below(len(genomes))], random))
    rows, (lows, highs) = np.array(genomes), study.domain.bounds.T
    assert ((lows <= rows) & (rows <= highs)).all() and (np.ptp(rows, axis=0) > 0).all()
    computed = len(study.domain.features)
    for (profits, weights, capacity), values in zip(
        problem.space.arguments(rows), evaluate(study.domain, rows), strict=True
    ):
        instance = profits.tolist(), weights.tolist(), capacity
        expected = plain.features(*instance) + plain.structure(*instance)
        np.testing.assert_allclose(values[:computed], expected[:computed], rtol=1e-6, atol=1e-9)
        assert values[computed:].tolist() == [plain.heuristic_profit(name, *instance) for name in HEURISTICS]
