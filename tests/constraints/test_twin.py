"""The kernel against its plain twin. One different decision would change the sample, and so the features."""

import numpy as np
import pytest

from knapscape.constraints.ea.run import run_strategy
from knapscape.constraints.parameters import TECHNIQUE_NAMES, TECHNIQUES, VARIANTS
from knapscape.constraints.switching.policies import published_rules
from tests.constraints.examples import ea_parameters, several_instance, uniform_instance
from tests.constraints.twin import Twin

EDGES = {
    "one item": ([5], [3], 2),
    "two items": ([5, 7], [3, 4], 5),
    "one full word": uniform_instance(64, 0.4),
    "a word and a bit": uniform_instance(65, 0.4),
    "many ties": uniform_instance(70, 0.4, largest=2, smallest=0),
    "identical items": ([3] * 12, [2] * 12, 9),
    "zero profits": ([0] * 30, uniform_instance(30, 0)[1], 4000),
    "nothing fits": uniform_instance(20, 0),
    "everything fits": uniform_instance(20, 1),
    "several, with zero weights": ([5, 0, 7, 3], [[0, 2, 3, 0], [4, 0, 1, 0]], [3, 4]),
    "several, one that never binds": ([5, 6, 7, 3, 2], [[1, 2, 3, 4, 2], [4, 1, 1, 2, 3]], [5, 99]),
    "several, nothing fits": several_instance(20, 3, 0),
    "several, everything fits": several_instance(20, 3, 1),
    "sums of 1e13": uniform_instance(100, 0.2, largest=2 * 10**11),
    "sums near the limit": uniform_instance(100, 0.2, largest=16 * 10**15),
}


def assert_same(instance, strategy, parameters, seed=1, rules=None, decimals=0):
    trace = run_strategy(*instance, strategy, parameters, [seed], rules, decimals)
    twin = Twin(*instance, parameters, seed, decimals)
    profit, violation, technique, landscape = zip(*twin.run(strategy, rules), strict=True)
    assert trace.profit[0].tolist() == list(profit)
    assert trace.violation[0].tolist() == list(violation)
    assert [TECHNIQUE_NAMES[index] for index in trace.technique[0]] == list(technique)
    np.testing.assert_allclose(trace.landscape[0], landscape, rtol=0, atol=1e-12)
    assert trace.solution[0].tolist() == list(twin.best.bits)
    return twin, technique


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("technique", TECHNIQUE_NAMES)
@pytest.mark.parametrize("ratio", [0.25, 0.55])
def test_techniques(technique, variant, ratio):
    assert_same(uniform_instance(150, ratio), technique, ea_parameters(variant=variant, budget=2000))


@pytest.mark.slow
@pytest.mark.parametrize("strategy", [*TECHNIQUE_NAMES, "RS"])
@pytest.mark.parametrize(("items", "constraints", "ratio"), [(150, 2, 0.25), (70, 8, 0.5), (130, 11, 0.75)])
def test_several_constraints(items, constraints, ratio, strategy):
    assert_same(several_instance(items, constraints, ratio), strategy, ea_parameters(budget=1500))


@pytest.mark.slow
@pytest.mark.parametrize("technique", TECHNIQUE_NAMES)
@pytest.mark.parametrize("edge", EDGES)
def test_edge_instances(edge, technique):
    assert_same(EDGES[edge], technique, ea_parameters(budget=400, auto={"patience": 5}))


@pytest.mark.parametrize("technique", TECHNIQUE_NAMES)
@pytest.mark.parametrize(("population", "budget"), [(2, 300), (3, 300), (64, 110)])
def test_population_sizes(population, budget, technique):
    assert_same(uniform_instance(40, 0.4), technique, ea_parameters(population=population, budget=budget))


@pytest.mark.parametrize("technique", ["LP", "BO"])
@pytest.mark.parametrize("population", [11, 12, 13, 40])
def test_duplicates_are_refused_in_every_slot(population, technique):
    # With 64 solutions in all, most children equal a member.
    assert_same(uniform_instance(6, 0.5), technique, ea_parameters(population=population, budget=300))


@pytest.mark.parametrize("technique", ["LP", "QP", "BO"])
def test_every_single_step(technique):
    for budget in range(10, 35):
        assert_same(uniform_instance(9, 0.5), technique, ea_parameters(budget=budget))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("instance", [uniform_instance(130, 0.4), EDGES["many ties"]])
def test_random_switching(instance, variant):
    parameters = ea_parameters(variant=variant, budget=1000)
    used = [assert_same(instance, "RS", parameters, seed)[1] for seed in range(3)]
    assert set().union(*used) == set(TECHNIQUES)


def test_auto_changes_to_polishing_and_back():
    instance, samples = uniform_instance(40, 0.3), []
    for patience in (3, 20, 10**6):
        twin, _ = assert_same(instance, "auto", ea_parameters(budget=2000, auto={"patience": patience}))
        samples.append(tuple(twin.sample))
    assert len(set(samples)) == 3


def test_published_rules_at_the_papers_size():
    _, used = assert_same(
        uniform_instance(1000, 0.45), "LA", ea_parameters(budget=4000), 1, published_rules()
    )
    assert used[:6] == ("BO",) * 6
    assert len(set(used)) > 1


def test_given_rules():
    rules = {
        "LP": ["budget <= 32"],
        "QP": ["budget > 32 and fsr <= 0.1"],
        "FR": ["fsr > 0.1 and budget > 32"],
    }
    _, used = assert_same(uniform_instance(100, 0.3), "trees", ea_parameters(budget=1000), rules=rules)
    assert used[:5] == ("BO", "LP", "LP", "LP", "QP")
    assert used[-1] == "FR"


@pytest.mark.parametrize(("decimals", "largest"), [(3, 1000), (6, 10**7), (18, 10**16)])
def test_quadratic_penalty_acts_on_real_values(decimals, largest):
    instance, parameters = uniform_instance(50, 0.3, largest), ea_parameters(budget=500)
    twin, _ = assert_same(instance, "QP", parameters, decimals=decimals)
    assert twin.sample != assert_same(instance, "QP", parameters)[0].sample
