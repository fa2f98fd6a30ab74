"""Techniques as functions: against the engine, against twins from their papers, and when they are wrong."""

import functools

import numba
import numpy as np
import pytest
from scipy import stats

from knapscape import InputError, Technique
from knapscape.constraints.ea.run import run_strategy
from knapscape.constraints.techniques.built_in import BUILT_IN, by_efficiency, drop_then_add
from knapscape.constraints.techniques.loop import run_technique
from knapscape.constraints.techniques.steps import WrongAnswer
from knapscape.constraints.techniques.technique import check, fresh
from tests.constraints.examples import ea_parameters, several_instance, uniform_instance
from tests.constraints.twin import Twin, landscape

pytestmark = pytest.mark.slow

INSTANCES = [uniform_instance(150, 0.3), uniform_instance(7, 0.4, largest=3), several_instance(70, 9, 0.25)]
SHORT = ea_parameters(budget=600)


def assert_equal_runs(one, other):
    for field in ("profit", "violation", "landscape", "solution"):
        np.testing.assert_array_equal(getattr(one, field), getattr(other, field))


def rules(profits, violations, evaluations, rng):
    order = np.argsort(-profits, kind="mergesort")
    return order[np.argsort(violations.sum(axis=1)[order], kind="mergesort")]


@pytest.mark.parametrize("instance", INSTANCES)
@pytest.mark.parametrize("name", ["LP", "QP", "FR"])
@pytest.mark.parametrize("variant", ["paper", "fitted"])
def test_readable_forms_take_the_engines_steps(variant, name, instance):
    parameters = ea_parameters(variant=variant, budget=600)
    assert_equal_runs(
        run_technique(*instance, BUILT_IN[name], parameters, [1, 2]),
        run_strategy(*instance, name, parameters, [1, 2]),
    )


def test_readable_bo_does_as_well_as_the_engines():
    """Its tournaments use the order of all eleven rows, so single runs differ."""
    instance, parameters = uniform_instance(80, 0.45), ea_parameters(budget=1000)
    readable = run_technique(*instance, BUILT_IN["BO"], parameters, range(30)).profit[:, -1]
    engine, other = (
        run_strategy(*instance, name, parameters, range(400)).profit[:, -1] for name in ("BO", "FR")
    )
    assert stats.mannwhitneyu(readable, engine).pvalue > 0.01 > stats.mannwhitneyu(readable, other).pvalue


def test_a_users_feasibility_rules_are_fr_in_python_and_in_numba():
    compiled = numba.njit(rules)
    for instance in INSTANCES:
        expected = run_strategy(*instance, "FR", SHORT, [3, 4])
        for function in (rules, compiled):
            assert_equal_runs(run_technique(*instance, function, SHORT, [3, 4]), expected)


@pytest.mark.parametrize("name", ["SR", "EPS"])
def test_chance_and_state_are_the_same_in_python_and_in_numba(name):
    compiled, instance = BUILT_IN[name], INSTANCES[2]
    assert_equal_runs(*(run_technique(*instance, each, SHORT, [5]) for each in (compiled, compiled.py_func)))


def stochastic_ranking(individuals, evaluations, rng, memory):
    """Runarsson and Yao (2000), Figure 2. They minimise, so f is minus the profit."""
    ranked = list(individuals)
    for _ in individuals:
        swaps = 0
        for j in range(len(ranked) - 1):
            a, b, u = ranked[j], ranked[j + 1], rng.random()
            if (a.violation == b.violation == 0) or u < 0.45:
                swap = -a.profit > -b.profit
            else:
                swap = a.violation > b.violation
            if swap:
                ranked[j], ranked[j + 1], swaps = b, a, swaps + 1
        if not swaps:
            break
    return ranked


def epsilon_level(individuals, evaluations, rng, memory):
    """Takahama and Sakai (2006): the ε level comparison, and the control of ε with θ = 0.2 N and cp = 5."""
    first = memory.setdefault("first", sorted(each.violation for each in individuals[:10])[1])
    epsilon = first * (1 - evaluations / 10_000) ** 5 if evaluations < 10_000 else 0

    def compare(a, b):
        if (a.violation <= epsilon and b.violation <= epsilon) or a.violation == b.violation:
            return b.profit - a.profit
        return a.violation - b.violation

    return sorted(individuals, key=functools.cmp_to_key(compare))


@pytest.mark.parametrize(
    ("name", "twin_of", "budget"), [("SR", stochastic_ranking, 1500), ("EPS", epsilon_level, 11000)]
)
@pytest.mark.parametrize("instance", [uniform_instance(60, 0.2), several_instance(50, 3, 0.25)])
def test_twins_from_the_papers(instance, name, twin_of, budget):
    parameters = ea_parameters(budget=budget)
    twin, rng, memory = Twin(*instance, parameters, 7), np.random.default_rng(7), {}
    members, child = twin.members, twin.members[-1]._replace()
    for evaluations in range(10, budget + 1):
        if evaluations > 10:
            child = twin.evaluate(twin.breed(members, {m.birth: r for r, m in enumerate(members)}, True)[1])
        ranked = twin_of([*members, child], evaluations, rng, memory)
        loser = child if any(child.bits == member.bits for member in members) else ranked[-1]
        members = [each for each in ranked if each is not loser]
        twin.sample += [child] * (loser is not child)
    trace = run_technique(*instance, BUILT_IN[name], parameters, [7])
    assert trace.solution[0].tolist() == list(twin.best.bits)
    np.testing.assert_allclose(trace.landscape[0, -1], landscape(twin.sample), atol=1e-12)


@pytest.mark.parametrize("constraints", [1, 4])
def test_repair_drops_the_least_efficient_and_adds_the_most(constraints):
    rng = np.random.default_rng(0)
    for _ in range(30):
        profits, weights = rng.integers(0, 50, 25), rng.integers(constraints == 1, 50, (constraints, 25))
        capacities, packed = weights.sum(axis=1) // rng.integers(2, 9), rng.random(25) < rng.random()
        state, expected = by_efficiency(profits, weights, capacities), packed.copy()
        for item in state[0][::-1]:
            expected[item] &= (weights @ expected <= capacities).all()
        for item in state[0]:
            expected[item] |= (weights @ expected + weights[:, item] <= capacities).all()
        drop_then_add(packed, profits, weights, capacities, rng, state)
        assert packed.tolist() == expected.tolist()
        assert constraints > 1 or (np.diff((profits / weights[0])[state[0]]) <= 1e-12).all()


def test_every_repaired_solution_is_feasible_and_scored_rightly():
    profits, weights, capacities = INSTANCES[2]
    trace = run_technique(profits, weights, capacities, BUILT_IN["repair"], SHORT, [1, 2])
    assert (trace.landscape[..., 0] == 1).all()
    assert (trace.solution @ profits == trace.profit[:, -1]).all()
    assert (trace.solution @ weights.T <= capacities).all()


def test_a_repair_may_return_its_solution_in_python_and_in_numba():
    def thin(packed, profits, weights, capacities, rng):
        return packed & (rng.random(len(packed)) < 0.9)

    def in_place(packed, profits, weights, capacities, rng):
        packed &= rng.random(len(packed)) < 0.9

    forms = [Technique(rules, thin), Technique(rules, in_place), Technique(BUILT_IN["FR"], numba.njit(thin))]
    first, *others = (run_technique(*INSTANCES[0], form, SHORT, [1]) for form in forms)
    for other in others:
        assert_equal_runs(first, other)
    assert first.profit[0, -1] != run_strategy(*INSTANCES[0], "FR", SHORT, [1]).profit[0, -1]


def test_what_a_technique_is_shown():
    seen = []

    def spy(profits, violations, evaluations, rng):
        seen.append((profits, violations, evaluations))
        return rules(profits, violations, evaluations, rng)

    run_technique([15, 25], [[10, 20], [5, 0]], [12, 0], spy, ea_parameters(budget=50), [1], decimals=1)
    assert [evaluations for *_, evaluations in seen] == list(range(10, 51))
    shown = {(profit, *row) for profits, rows, _ in seen for profit, row in zip(profits, rows, strict=True)}
    assert shown == {(0, 0, 0), (1.5, 0, 0.5), (2.5, 0.8, 0), (4, 1.8, 0.5)}


class Counting:
    def __init__(self):
        self.calls = 0

    def __call__(self, profits, violations, evaluations, rng):
        self.calls += 1
        return rules(profits, violations * (self.calls > 300), evaluations, rng)


def counting(profits, violations, evaluations, rng, state):
    state[0] += 1
    return rules(profits, violations * (state[0] > 300), evaluations, rng)


class CountingDown:
    def start(self, profits, weights, capacities):
        return [300]

    def __call__(self, profits, violations, evaluations, rng, state):
        state[0] -= 1
        return rules(profits, violations * (state[0] < 0), evaluations, rng)


@pytest.mark.parametrize(
    "given", [Counting, Counting(), CountingDown, counting, Technique(counting, start=lambda *_: [0])]
)
def test_state_lasts_through_one_run_only(given):
    trace = run_technique(*INSTANCES[0], given, SHORT, [1, 1])
    expected = run_technique(
        *INSTANCES[0], lambda p, v, t, rng: rules(p, v * (t > 309), t, rng), SHORT, [1, 1]
    )
    assert_equal_runs(trace, expected)


@pytest.mark.parametrize(
    "answer",
    [
        None,
        3,
        [0] * 11,
        range(10),
        range(12),
        range(1, 12),
        range(-1, 10),
        np.arange(11.0),
        [[0], [1, 2]],
        "abc",
    ],
)
def test_no_permutation(answer):
    with pytest.raises(WrongAnswer, match="not each row's index once"):
        run_technique(*INSTANCES[0], lambda profits, violations, evaluations, rng: answer, SHORT, [1])


def test_a_repair_that_returns_indices():
    technique = Technique(rules, lambda packed, profits, weights, capacities, rng: np.flatnonzero(packed))
    with pytest.raises(WrongAnswer, match="one boolean for each item"):
        run_technique(*INSTANCES[0], technique, SHORT, [1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda profits, violations: 0, r"but it takes \(profits, violations\)"),
        (lambda violations, profits, evaluations, rng: 0, "mind the order"),
        (lambda profits, weights, capacity, seed: 0, "references="),
        (Technique(rules, repair=lambda packed: 0), "the repair of technique mine must take"),
        (3, "no function"),
    ],
)
def test_wrong_forms(given, message):
    with pytest.raises(InputError, match=message):
        check("mine", fresh(given))


def test_auto_has_no_unit_under_any_constraint():
    profits, weights, capacities = several_instance(80, 4, 0.25)
    units, parameters = np.array([1, 2**20, 8, 2**10]), ea_parameters(budget=5000)
    plain = run_strategy(profits, weights, capacities, "auto", parameters, [1, 2])
    scaled = run_strategy(
        profits * 64, weights * units[:, None], capacities * units, "auto", parameters, [1, 2]
    )
    assert not plain.violation[:, -1].any()
    np.testing.assert_array_equal(plain.solution, scaled.solution)
