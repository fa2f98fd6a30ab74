"""Solvers as people write them: unseeded, forgetful, slow to start, talkative, or with threads."""

import functools
import itertools
import json
import os
import random
import time

import numba
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import milp

import knapscape
from knapscape.commands.common.reports import report
from knapscape.commands.common.text import describe
from knapscape.commands.worst.text import worst_finding
from tests.commands.test_worst import run_pasted
from tests.problems.examples import Partition, differencing, greedy, setup_of
from tests.reporting.pages import Report

pytestmark = pytest.mark.slow

HERE = ("tracking=none", "ray=serial")
SHORT = (*HERE, "search.repeats=1", "search.generations=15")
INSTANCE = {"profits": [6, 5, 9, 2, 7], "weights": [4, 3, 5, 2, 6], "capacity": 10}
SHARED = np.random.default_rng(1)


def packed(order, weights, capacity):
    chosen = np.zeros(len(weights), np.bool_)
    chosen[order] = weights[order].cumsum() <= capacity
    return chosen


compiled_packed = numba.njit(packed)


def by_python(profits, weights, capacity):
    return packed(random.sample(range(len(weights)), len(weights)), weights, capacity)


def by_numpy(profits, weights, capacity):
    return packed(np.random.permutation(len(weights)), weights, capacity)


@numba.njit
def by_numba(profits, weights, capacity):
    return compiled_packed(np.random.permutation(len(weights)), weights, capacity)


def by_module(profits, weights, capacity):
    return packed(SHARED.permutation(len(weights)), weights, capacity)


def by_entropy(profits, weights, capacity):
    return packed(np.random.default_rng().permutation(len(weights)), weights, capacity)


def by_seed(profits, weights, capacity, seed):
    return packed(np.random.default_rng([seed, 5]).permutation(len(weights)), weights, capacity)


def by_own_seed(profits, weights, capacity):
    np.random.seed(7)
    return by_numpy(profits, weights, capacity)


@pytest.mark.parametrize("solver", [by_python, by_numpy, by_numba, by_module])
def test_an_unseeded_solver_is_stochastic_and_the_seed_covers_it(solver):
    same = knapscape.generate(*SHORT, portfolio=[solver, by_seed])
    assert same.summary["stochastic"] == [solver.__name__, "by_seed"] and same.summary["instances"] == 0
    first, again, other = (
        knapscape.generate(*SHORT, "search.generations=3", portfolio=["MPW", solver], seed=seed).table(
            "instances"
        )
        for seed in (1, 1, 2)
    )
    assert len(first) > 10 and not first.equals(other)
    pd.testing.assert_frame_equal(first, again)
    assert len({knapscape.score(solver, INSTANCE, seed=3) for _ in range(3)}) == 1


def test_a_solver_that_sets_its_own_seed_is_not_stochastic():
    assert knapscape.generate(*SHORT, portfolio=["MPW", by_own_seed]).summary["stochastic"] == []


def test_varying_answers_count_as_stochastic_and_the_warning_reaches_the_summary_and_the_page():
    run = knapscape.generate(*SHORT, portfolio=[by_entropy, by_seed])
    assert run.summary["instances"] == 0 and "by_entropy" in run.summary["stochastic"]
    [warning] = run.summary["warnings"]
    report(run.path)
    assert "different scores" in warning and warning in Report(run.path).text and warning in describe(run)


@pytest.mark.parametrize("draw", [np.random.random, lambda: np.random.default_rng().random()])
def test_chance_that_a_trial_misses_is_found_when_the_wins_are_repeated(draw):
    def rarely_random(numbers):
        return greedy(numbers) + (draw() if numbers.max() < 780 else 0)

    def the_same(numbers):
        draw()
        return rarely_random(numbers)

    # Only the first solver's habit is hidden from the trial where the draws are seeded.
    keys = {"problem": Partition, "portfolio": [rarely_random, the_same]}
    run = knapscape.generate(*SHORT, "search.generations=150", **keys)
    assert run.summary["instances"] == 0 and "rarely_random" in run.summary["stochastic"]


def test_a_solver_that_is_one_percent_better_on_some_instances_is_found():
    def noisy(numbers, seed):
        return numbers.sum() * np.random.default_rng([seed, 1]).normal(1, 0.03)

    def better(numbers, seed):
        return numbers.sum() * np.random.default_rng([seed, 2]).normal(0.99 if numbers[0] > 700 else 1, 0.03)

    table = knapscape.generate(*SHORT, problem=Partition, portfolio=[noisy, better]).table("instances")
    assert set(table["target"]) == {"better"} and all(numbers[0] > 700 for numbers in table["numbers"])
    run = knapscape.worst(noisy, *SHORT, problem=Partition, against=better)
    assert 1.005 < run.summary["examples"][-1]["severity"] < 1.03


def test_worst_confirms_nothing_between_equals_on_scores_or_on_seconds():
    run = knapscape.worst(by_numpy, *SHORT, against=by_seed)
    assert run.summary["examples"] == [] and "confirmed none" in worst_finding(run)
    timed = knapscape.worst(
        {"a": greedy}, *SHORT, problem=Partition, against={"b": greedy}, measure="seconds"
    )
    assert timed.summary["examples"] == [] and timed.summary["severity"] is None


@pytest.mark.parametrize("solver", [by_numpy, by_entropy])
def test_an_examples_score_and_solution_come_from_one_call_and_its_test_fails(solver):
    run = knapscape.worst(solver, *SHORT, "search.generations=4")
    for example in run.summary["examples"]:
        assert (
            np.dot(example["solution"], example["instance"]["profits"])
            == example["score"]
            < example["better"]
        )
    example = run.summary["examples"][-1]
    assert (
        example["severity"] == pytest.approx(example["mean_better"] / example["mean_score"])
        or run.summary["shortfall_unit"]
    )
    with pytest.raises(AssertionError):
        run_pasted(run, example, **{solver.__name__: solver})


def forgetful(key):
    """Greedy, but the answer for an instance with the same `key` is never worked out twice."""
    known = {}

    def cached(numbers):
        return known.setdefault(key(numbers), greedy(numbers))

    return cached


@pytest.mark.parametrize(
    "key", [len, lambda numbers: int(numbers[0]) // 10], ids=["at once", "after many calls"]
)
def test_answers_that_depend_on_earlier_calls_are_named_and_give_no_false_finding(key):
    keys = {"problem": Partition, "search": {"generations": 6}}
    run = knapscape.generate(*SHORT, portfolio=[greedy, forgetful(key)], **keys)
    assert run.summary["instances"] == 0 and "depend on earlier calls" in run.summary["warnings"][0]
    run = knapscape.worst(forgetful(key), *SHORT, against=greedy, **keys)
    assert run.summary["examples"] == [] and "depend on earlier calls" in run.summary["warnings"][0]


def test_a_cache_wins_no_race():
    def slow(numbers):
        time.sleep(0.005)
        return 0

    cached = functools.cache(lambda numbers: slow(numbers))
    portfolio = {"slow": slow, "cached": lambda numbers: cached(tuple(numbers))}
    run = knapscape.generate(
        *SHORT, "search.generations=2", problem=Partition, measure="seconds", portfolio=portfolio
    )
    assert run.summary["instances"] == 0 and run.summary["habits"]["cached"]["remembers"]


class Jobs:
    """Weighted completion times, whose sums depend on their order in the last digits."""

    maximise = False

    def __init__(self, scale):
        self.scale = scale

    def random(self, rng):
        return {"times": self.scale * rng.random(20), "weights": self.scale * rng.random(20)}

    def mutate(self, instance, rng):
        instance["times"][rng.integers(20)] = self.scale * rng.random()
        return instance

    def features(self, instance):
        return {"mean": instance["times"].mean() / self.scale, "spread": instance["times"].std() / self.scale}


def costs(times, weights, order):
    return (times[order].cumsum() * weights[order]).tolist()


def forwards(times, weights):
    return sum(costs(times, weights, np.argsort(times / weights)))


def backwards(times, weights):
    return sum(costs(times, weights, np.argsort(times / weights))[::-1])


def shortest_first(times, weights):
    return sum(costs(times, weights, np.argsort(times)))


@pytest.mark.parametrize("scale", [1e6, 1e-7])
def test_another_order_of_adding_wins_nothing_and_a_real_rival_loses_on_any_scale(scale):
    same = knapscape.generate(*SHORT, problem=Jobs(scale), portfolio=[forwards, backwards])
    assert same.summary["instances"] == 0
    assert knapscape.worst(forwards, *SHORT, problem=Jobs(scale), against=backwards).summary["examples"] == []
    run = knapscape.generate(*SHORT, problem=Jobs(scale), portfolio=[forwards, shortest_first])
    assert run.summary["wins"]["forwards"] > 100 and run.summary["wins"]["shortest_first"] == 0
    assert "the solver's own claim" in describe(run) and run.summary["claims"] == [
        "forwards",
        "shortest_first",
    ]
    table = knapscape.inspect(run.path, problem=Jobs(scale), portfolio=[forwards, backwards]).table
    assert table["winner"].isna().all()


class Cents(Partition):
    """Its best score is often 0, of which rounding leaves a rest."""

    def random(self, rng):
        return {"numbers": rng.integers(1, 30, 6) / 100}

    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(6)] = rng.integers(1, 30) / 100
        return instance

    def optimum(self, instance):
        return np.abs(np.array(list(itertools.product((1, -1), repeat=6))) @ instance["numbers"]).min()


def test_a_rest_in_place_of_zero_is_no_fault_and_severities_keep_one_meaning():
    def exact(numbers):
        subsets = itertools.chain.from_iterable(itertools.combinations(numbers, size) for size in range(4))
        return min(abs(sum(numbers) - 2 * sum(subset)) for subset in subsets)

    assert knapscape.worst(exact, *SHORT, "search.generations=60", problem=Cents).summary["examples"] == []
    run = knapscape.worst(greedy, *SHORT, "search.generations=60", problem=Cents)
    table = run.table("instances")
    assert table["score_optimum"].min() < 1e-12 < table["score_optimum"].max()
    assert table["severity"].tolist() == pytest.approx(1 + table["score_greedy"] - table["score_optimum"])
    assert "no severity of this run is a ratio" in worst_finding(run)
    with pytest.raises(AssertionError):
        run_pasted(run, run.summary["examples"][0], greedy=greedy, Cents=Cents)
    run_pasted(run, run.summary["examples"][0], greedy=exact, Cents=Cents)


@pytest.mark.parametrize("portfolio", [["optimum"], [differencing]])
def test_a_claim_is_held_to_a_users_optimum(portfolio):
    def hopeful(numbers):
        return greedy(numbers) - 0.05 * (numbers[0] < 0.03)

    with pytest.raises(knapscape.InputError, match=r"hopeful failed: .* no solution scores less than"):
        knapscape.generate(*SHORT, "search.generations=40", problem=Cents, portfolio=[*portfolio, hopeful])


@pytest.mark.parametrize(("fault", "cause"), [(lambda: time.sleep(60), "no answer"), (os.abort, "signal 6")])
def test_a_users_optimum_is_guarded_too(fault, cause):
    class Fragile(Cents):
        def optimum(self, instance):
            return fault() if instance["numbers"][0] < 0.03 else super().optimum(instance)

    with pytest.raises(knapscape.InputError, match=rf"Fragile\.optimum failed: .*{cause}"):
        knapscape.worst(greedy, *SHORT, "search.generations=100", "solver.timeout=0.1", problem=Fragile)


def test_a_solver_that_is_always_slow_is_not_accused(tmp_path):
    def slow(profits, weights, capacity):
        time.sleep(0.3)
        return weights < 0

    with pytest.raises(knapscape.InputError, match=r"always slow.*Raise solver\.timeout"):
        knapscape.worst(slow, *SHORT, "solver.timeout=0.2", out="run")
    assert not (tmp_path / "run").exists()


def test_warming_up_a_new_process_is_charged_to_nobody():
    licence = functools.cache(lambda: time.sleep(0.3))

    def licensed(numbers):
        licence()
        return 0

    def dozing(numbers):
        time.sleep(2 * (numbers[0] % 4 == 0))
        return 0

    keys = {"problem": Partition, "solver": {"timeout": 0.1}, "search": {"generations": 1}}
    run = knapscape.generate(*SHORT, portfolio=[licensed, dozing], **keys)
    assert list(run.summary["failures"]) == ["dozing"] and run.summary["wins"]["licensed"] > 0


def test_a_timeout_decides_nothing_between_solvers_that_both_come_close_to_it():
    def borderline(offset):
        return lambda numbers: time.sleep(0.14 if (numbers[0] + offset) % 2 else 0.07) or 0

    keys = {"problem": Partition, "solver": {"timeout": 0.1}, "search": {"generations": 1, "population": 4}}
    run = knapscape.generate(*SHORT, portfolio={"a": borderline(0), "b": borderline(1)}, **keys)
    assert run.summary["instances"] == 0 and set(run.summary["failures"]) == {"a", "b"}


def test_thread_pools_that_were_used_before_the_fork_do_not_hang():
    from sklearn.cluster import KMeans

    @numba.njit(parallel=True)
    def in_parallel(profits, weights, capacity):
        chosen = np.zeros(len(weights), np.bool_)
        for item in numba.prange(len(weights)):
            chosen[item] = item == 0
        return chosen

    def clustering(profits, weights, capacity):
        KMeans(2, n_init=1, random_state=0).fit(np.arange(4000.0).reshape(-1, 2))
        return np.arange(len(weights)) == 0

    def by_highs(profits, weights, capacity):
        limit = (weights[None], 0, capacity)
        return milp(-profits, integrality=1, bounds=(0, 1), constraints=limit).x.round()

    for solver, profit in ((in_parallel, 6), (clustering, 6), (by_highs, 16)):
        solver(*map(np.array, list(INSTANCE.values())[:2]), 10)
        assert knapscape.score(solver, INSTANCE, timeout=20) == profit


def test_no_two_calls_of_a_python_solver_overlap():
    assert setup_of(portfolio=["MPW", by_own_seed]).threads == 1
    assert setup_of(portfolio=["MPW", by_numba]).threads == 2


CHATTY = """
import os
print("loading")

def first(profits, weights, capacity):
    print("thinking about", profits[0])
    os.write(1, b"from C\\n")
    if profits[0] % 97 == 5:
        print("a rare remark")
    return weights.cumsum() <= capacity
"""


def test_what_solvers_print_spoils_no_json_and_a_run_keeps_its_start(tmp_path, cli):
    (tmp_path / "mine.py").write_text(CHATTY)
    (tmp_path / "one.kp").write_text("2 5\n6 4\n5 3\n")
    done = cli("inspect", "one.kp", "--portfolio=MPW,mine.first", "--json")
    assert json.loads(done.stdout)[0]["profit"]["mine.first"] == 6 and "thinking about 6" in done.stderr
    run = knapscape.generate(*SHORT, "search.generations=200", "ray=local", portfolio=["MPW", "mine.first"])
    kept = (run.path / "solver-output.txt").read_text()
    assert "from C" in kept and "a rare remark" in kept and len(kept) == 64 * 1024
