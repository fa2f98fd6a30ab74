from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from scipy import stats

from knapscape.constraints.benchmark import BenchmarkParameters, draw, recipes
from knapscape.constraints.ea.engine import run_once
from knapscape.constraints.ea.run import MAX_TOTAL, run_strategy
from knapscape.constraints.parameters import TECHNIQUE_NAMES, TECHNIQUES
from knapscape.constraints.ranking import standing
from knapscape.constraints.solvers import technique_solver
from knapscape.errors import InputError
from knapscape.problems.knapsack.optimum.solver import solve
from tests.constraints.examples import ea_parameters, uniform_instance
from tests.constraints.twin import Draws, Twin

CORRELATIONS = [-0.9, -0.7, -0.4, -0.2, 0.0, 0.2, 0.4, 0.7, 0.9]
RATIOS = [step / 20 for step in range(1, 13)]


def training_instances(correlations, ratios):
    benchmark = BenchmarkParameters("train", 1, 1000, correlations, ratios)
    return [draw(recipe) for recipe in recipes(benchmark, 11)]


def final_ranks(instance, strategies, parameters, seeds):
    traces = [run_strategy(*instance, strategy, parameters, seeds) for strategy in strategies]
    profit, violation = (np.array([trace[field][:, -1] for trace in traces]) for field in range(2))
    return standing(profit, violation).rank


@pytest.mark.parametrize("strategy", [*TECHNIQUE_NAMES, "RS", "LA"])
def test_a_long_run_reports_its_own_solution(strategy):
    profits, weights, capacity = uniform_instance(1000, 0.2)
    trace = run_strategy(profits, weights, capacity, strategy, ea_parameters(), [1, 2])
    assert (trace.solution @ profits == trace.profit[:, -1]).all()
    assert (np.maximum(trace.solution @ weights - capacity, 0) == trace.violation[:, -1]).all()
    results = list(zip(-trace.violation[0], trace.profit[0], strict=True))
    assert results == sorted(results)


@pytest.mark.parametrize("strategy", ["QP", "BO", "LA", "auto"])
def test_a_run_depends_on_its_seed_alone(strategy):
    instance = uniform_instance(200, 0.4)
    long = run_strategy(*instance, strategy, ea_parameters(budget=5000), [7, 8])
    short = run_strategy(*instance, strategy, ea_parameters(budget=1000), [8])
    for field in ("profit", "violation", "technique", "landscape"):
        np.testing.assert_array_equal(getattr(long, field)[1, :9], getattr(short, field)[0])
    assert (long.profit[0] != long.profit[1]).any()


def test_mutation_flips_each_bit_independently():
    twin = Twin(*uniform_instance(5, 1), ea_parameters(), seed=3)
    masks = [sum(1 << item for item in twin.flips(Draws(twin.words))) for _ in range(20_000)]
    expected = [len(masks) * 0.2 ** mask.bit_count() * 0.8 ** (5 - mask.bit_count()) for mask in range(32)]
    assert stats.chisquare(np.bincount(masks, minlength=32), expected).pvalue > 0.001


def test_the_fitted_variant_is_near_the_papers_table_2():
    parameters = ea_parameters(variant="fitted", budget=1000)
    ranks = [
        final_ranks(instance, TECHNIQUES, parameters, range(10 * index, 10 * index + 10))
        for index, instance in enumerate(training_instances(CORRELATIONS, RATIOS))
    ]
    np.testing.assert_allclose(np.mean(ranks, axis=0), [3.50, 1.64, 1.68, 2.33], atol=0.2)


def test_auto_beats_every_technique_and_nearly_solves_the_benchmark():
    for instance in training_instances([-0.7, 0.7], [0.05, 0.5]):
        assert final_ranks(instance, ["auto", "QP", "FR", "BO"], ea_parameters(), [1, 2])[0] == 1
        trace = run_strategy(*instance, "auto", ea_parameters(), [3, 4])
        assert not trace.violation[:, -1].any()
        assert trace.profit[:, -1].min() >= 0.999 * solve(*instance).bound


@pytest.mark.parametrize(
    ("per_profit", "per_weight"), [(1, 2**30), (2**30, 1), (8, 1024), (1, 1000), (1000, 1)]
)
@pytest.mark.parametrize("ratio", [0.1, 0.6])
def test_auto_does_not_depend_on_units(ratio, per_profit, per_weight):
    profits, weights, capacity = uniform_instance(300, ratio)
    parameters = ea_parameters(budget=20_000)
    plain = run_strategy(profits, weights, capacity, "auto", parameters, [5])
    scaled = run_strategy(
        profits * per_profit, weights * per_weight, capacity * per_weight, "auto", parameters, [5]
    )
    if (per_profit * per_weight).bit_count() == 1:
        np.testing.assert_array_equal(scaled.profit, plain.profit * per_profit)
        np.testing.assert_array_equal(scaled.landscape, plain.landscape)
    else:
        assert scaled.violation[0, -1] == 0
        assert scaled.profit[0, -1] == pytest.approx(plain.profit[0, -1] * per_profit, rel=0.002)


def test_any_integer_arrays_share_one_compiled_kernel():
    profits, weights, capacity = uniform_instance(30, 0.5)
    parameters = ea_parameters(budget=200)
    expected = run_strategy(profits, weights, capacity, "QP", parameters, [1])
    profits.flags.writeable = False
    odd = profits, np.repeat(weights.astype(np.uint16), 2)[::2], np.int32(capacity)
    assert (run_strategy(*odd, "QP", parameters, np.array([1])).profit == expected.profit).all()
    assert technique_solver("QP", parameters)(*odd, np.uint64(1)) == expected.profit[0, -1]
    # Several constraints have a kernel of their own, in which `loads` is not None.
    assert [loads for _, _, _, loads, *_ in run_once.signatures].count(numba.none) == 1


def test_a_capacity_beyond_64_bits_holds_everything():
    assert run_strategy([4, 5], [6, 7], 10**30, "BO", ea_parameters(budget=100), [1]).profit[0, -1] == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategy": "GA"}, "unknown strategy 'GA'"),
        ({"strategy": "trees"}, "needs rules"),
        ({"strategy": "trees", "rules": {"LP": ["fsr = 1"]}}, "cannot read the condition"),
        ({"profits": [1.5, 2]}, "must be a list of integers"),
        ({"profits": [1]}, "1 profits but 2 weights"),
        ({"profits": np.zeros(0, int)}, "number of items"),
        ({"weights": [-1, 2]}, "must not be negative"),
        ({"weights": [MAX_TOTAL, 1]}, "add up to more than"),
        ({"weights": [2**63 - 1, 2**63 - 1]}, "add up to more than"),
        ({"capacity": -1}, "capacity"),
        ({"capacity": 2.5}, "capacity"),
        ({"seeds": [-1]}, "a seed"),
        ({"decimals": 19}, "decimals"),
    ],
)
def test_bad_input_is_refused(change, message):
    call = {"profits": [1, 2], "weights": [3, 4], "capacity": 5, "strategy": "LP", "seeds": [1]}
    with pytest.raises(InputError, match=message):
        run_strategy(**call | change, parameters=ea_parameters())


@pytest.mark.parametrize("technique", TECHNIQUE_NAMES)
@pytest.mark.parametrize(("ratio", "feasible"), [(0.5, True), (0.01, False)])
def test_a_solver_scores_the_same_run_from_any_thread(technique, ratio, feasible):
    instance, parameters = uniform_instance(200, ratio), ea_parameters(budget=300)
    trace, solver = (
        run_strategy(*instance, technique, parameters, range(20)),
        technique_solver(technique, parameters),
    )
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda seed: solver(*instance, seed), range(20)))
    assert scores == (trace.profit if feasible else -trace.violation)[:, -1].tolist()
    assert all((score > 0) == feasible for score in scores)


def test_a_switching_strategy_is_no_solver():
    with pytest.raises(InputError, match="unknown technique 'LA'"):
        technique_solver("LA", ea_parameters())
