"""`worst`: what it finds holds by brute force, is small, and does not depend on where it ran."""

import itertools
import logging
import re
import shutil
import sys
import time

import numpy as np
import pytest

import knapscape
from benchmarks import suspects
from knapscape.commands.common.reports import report
from knapscape.commands.worst.examples import pasted_test
from knapscape.commands.worst.text import worst_finding
from knapscape.problems.binpacking.optimum import branch
from knapscape.search.worst.severity import Scale
from knapscape.solvers.tolerance import Tolerance
from tests.commands import unruly
from tests.commands.test_calls import assert_same_tables, left_behind, started
from tests.execution.work import wait_until
from tests.problems.binpacking.test_packing import all_loads
from tests.problems.examples import Assignment, Partition, differencing, greedy
from tests.problems.knapsack.plain import heuristic_profit
from tests.problems.tsp.test_tours import edges_of, nearest_neighbour, plain_distances
from tests.reporting.pages import Report

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

HERE = ("tracking=none", "ray=serial")
SHORT = (*HERE, "search.repeats=1", "search.generations=100")


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_solvers(tmp_path, monkeypatch):
    for module in (unruly, suspects):
        shutil.copy(module.__file__, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("unruly", "suspects"):
        sys.modules.pop(name, None)
    wait_until(lambda: not left_behind(tmp_path), seconds=20)


def brute_force(profits, weights, capacity):
    subsets = np.array(list(itertools.product((0, 1), repeat=len(profits))))
    return int((subsets @ profits)[subsets @ weights <= capacity].max())


def run_pasted(run, example, **names):
    exec(pasted_test(run, example), names)
    [test] = [value for name, value in names.items() if name.startswith("test_")]
    test()


def test_a_half_approximation_is_taken_to_its_limit(cli, tmp_path):
    printed = cli("worst", "suspects.greedy_or_single", *HERE, "search.repeats=2", "out=run").stdout
    run = knapscape.Run(tmp_path / "run")
    table, (smallest, worst) = run.table("instances"), run.summary["examples"]
    assert 1.95 <= run.summary["severity"] == table["severity"].max() == worst["severity"] < 2
    assert (
        run.summary["random"]["severity"] < 1.95
        and run.summary["random"]["tried"] == run.summary["evaluations"]
    )
    assert len(table) > 100 and table["items"].max() == 12 and table["shrunk"].sum() in range(2, 7)
    for row in table[::5].itertuples():
        instance = row.profits, row.weights, row.capacity
        assert row.severity == brute_force(*instance) / suspects.greedy_or_single(*instance) > 1
    assert (
        smallest["items"] == 3 and max(*smallest["instance"]["profits"], smallest["instance"]["capacity"]) < 6
    )
    assert np.dot(smallest["better_solution"], smallest["instance"]["profits"]) == smallest["better"]
    assert printed.startswith("The smallest counter-example") and "assert knapscape.score(" in printed
    with pytest.raises(AssertionError):
        run_pasted(run, smallest)
    (tmp_path / "suspects.py").write_text("from benchmarks.suspects import correct as greedy_or_single")
    del sys.modules["suspects"]
    run_pasted(run, smallest)

    page = Report(run.path)
    assert "weaknesses" in page.figures and str(smallest["instance"]["profits"]) in page.text
    assert len(knapscape.read_instances(knapscape.export(run, "kp", "kp", keep=5))) == 5
    assert knapscape.coverage(run.path)["sets"][0]["families"] == run.summary["families"]


def test_the_quick_search_for_the_fewest_bins_agrees_with_brute_force():
    random = np.random.default_rng(0)
    for _ in range(300):
        sizes = -np.sort(
            -random.integers(random.integers(1, 8), random.integers(9, 21), random.integers(1, 10))
        )
        fewest, bins = min(map(len, all_loads(sizes.tolist(), 20))), np.empty_like(sizes)
        assert branch(sizes, 20, 10**5, bins) == fewest == bins.max() + 1
        assert np.bincount(bins, sizes).max() <= 20
        assert branch(sizes, 20, 2, bins) <= fewest <= bins.max() + 1 and np.bincount(bins, sizes).max() <= 20


def test_tours_are_judged_by_the_optimum_or_else_by_the_best_known():
    run = knapscape.worst("NN", *SHORT, "search.generations=600", problem="tsp", tsp={"cities": 8})
    x, y = map(np.array, run.summary["examples"][-1]["instance"].values())
    d, tours = np.array(plain_distances(x, y)), np.array(list(itertools.permutations(range(len(x)))))
    own = sum(d[i, j] for i, j in edges_of(nearest_neighbour(d.tolist())))
    assert run.summary["severity"] == own / d[tours, np.roll(tours, 1, axis=1)].sum(axis=1).min()
    assert run.summary["severity"] > run.summary["random"]["severity"]
    table = knapscape.worst("NN", *SHORT, problem="tsp", tsp={"cities": 20}).table("instances")
    assert not table["proved"][~table["shrunk"] & (table["items"] > 14)].any() and table["items"].max() == 20


@pytest.mark.parametrize("solver", suspects.BUGS)
def test_a_planted_bug_is_caught_and_shrunk(solver):
    run = knapscape.worst(solver, *HERE, "search.repeats=1", "blocks.evaluations=500")
    instance = [np.array(value) for value in run.summary["examples"][0]["instance"].values()]
    assert len(instance[0]) <= 4 and solver(*instance[:2], int(instance[2])) != brute_force(*instance)


def test_a_correct_solver_yields_nothing_and_no_proof_is_claimed():
    run = knapscape.worst(suspects.correct, *SHORT)
    assert run.summary["examples"] == [] and len(run.table("instances")) == len(run.table("failures")) == 0
    report(run.path)
    claim = "on 1,010 instances of up to 12 items, and 1,0.. with blocks of equal items.* no proof"
    assert re.search(claim, Report(run.path).text)


def test_failures_are_findings_and_are_shrunk():
    run = knapscape.worst("unruly.erratic", *SHORT, "search.generations=30", "solver.timeout=0.3")
    failures = run.table("failures")
    assert list(failures["kind"]) == [unruly.KINDS[capacity % 61] for capacity in failures["capacity"]]
    examples = {each["kind"]: each for each in run.summary["examples"]}
    assert set(examples) == {*unruly.KINDS, "smallest", "worst"}
    assert all(examples[kind]["items"] == 1 for kind in unruly.KINDS)
    for kind in ("crash", "timeout"):
        with pytest.raises(knapscape.InputError, match=re.escape(examples[kind]["message"])):
            run_pasted(run, examples[kind])
    with pytest.raises(knapscape.InputError, match="failed again"):
        knapscape.replay(run, 0)


def test_a_claim_above_the_optimum_is_a_wrong_answer_and_zero_is_no_trouble():
    run = knapscape.worst(lambda profits, weights, capacity: profits.sum(), *SHORT)
    [example] = run.summary["examples"]
    assert (example["kind"], example["items"], example["better"]) == ("invalid", 1, 0)
    table = knapscape.worst(lambda profits, weights, capacity: 0, *SHORT).table("instances")
    assert (table["severity"] == table["profit_optimum"] + 1).all()
    shortfalls, ratios = Scale(False, Tolerance(), 1.0), Scale(False, Tolerance())
    assert [shortfalls.severity(*pair) for pair in ((0, 0), (3, 0), (-1, -3), (6, 4))] == [1, 4, 3, 3]
    assert [ratios.severity(*pair) for pair in ((0, 0), (3, 0), (6, 4))] == [1, np.inf, 1.5]


def test_a_rival_and_a_given_capacity():
    keys = {"capacity": "fixed", "fixed_capacity": 700, "min_value": 10, "items": 5}
    table = knapscape.worst("MPW", *SHORT, against="MaP", knapsack=keys).table("instances")
    assert (
        set(table["capacity"]) == {700}
        and min(map(min, table["weights"])) >= 10
        and table["items"].max() == 5
    )
    for row in table.itertuples():
        own, rival = (
            heuristic_profit(name, list(row.profits), list(row.weights), 700) for name in ("MPW", "MaP")
        )
        assert row.severity == rival / own > 1
    table = knapscape.worst("MPW", *SHORT, "knapsack.capacity_ratio=0.5").table("instances")
    assert table["capacity"].tolist() == [max(1, each.sum() // 2) for each in table["weights"]]


def test_a_cost_and_a_time():
    run = knapscape.worst(suspects.nodes, *SHORT, "search.generations=300", against="none")
    for row in run.table("instances")[::20].itertuples():
        assert row.severity == suspects.nodes(row.profits, row.weights, row.capacity)
    assert run.summary["severity"] > 2 * run.summary["random"]["severity"]

    def busy(profits, weights, capacity):
        end = time.process_time() + 0.002 * (len(profits) > 2)
        while time.process_time() < end:
            pass
        return 0

    timed = knapscape.worst(busy, *SHORT, "search.generations=5", "search.timing_runs=3", measure="seconds")
    assert timed.summary["severity"] >= 0.002 and timed.summary["examples"][0]["items"] >= 3


def test_a_stochastic_solvers_severity_is_its_mean_on_fresh_seeds():
    def moody(profits, weights, capacity, seed):
        best = suspects.correct(profits, weights, capacity)
        return best if seed % 10 else -(-best // 100)

    run = knapscape.worst(
        moody, *SHORT, "search.generations=20", "search.confirmation_runs=300", "knapsack.items=3"
    )
    assert 1.03 < run.summary["severity"] < 1.25  # a tenth is lost on average, and 99% in an unlucky run


class Shorter(Partition):
    def mutate(self, instance, rng):
        instance["numbers"][rng.integers(len(instance["numbers"]))] = rng.integers(1, 1000)
        return instance

    def smaller(self, instance):
        numbers = instance["numbers"]
        for place in range(len(numbers) * (len(numbers) > 1)):
            yield {"numbers": np.delete(numbers, place)}


def test_a_users_problem():
    run = knapscape.worst(greedy, *SHORT, problem=Shorter, against=differencing)
    example = run.summary["examples"][0]
    numbers = np.array(example["instance"]["numbers"])
    assert len(numbers) <= 7 and greedy(numbers) > differencing(numbers)
    with pytest.raises(AssertionError):
        run_pasted(run, example, greedy=greedy, Shorter=Shorter)
    run = knapscape.worst(lambda gains, jobs: range(jobs), *SHORT, problem=Assignment)
    assert run.summary["examples"][0]["instance"]["jobs"] == 2 and run.summary["severity"] > 1
    report(run.path)
    assert "weaknesses" in Report(run.path).figures


def test_the_seed_decides_the_result_on_ray_and_after_a_kill(tmp_path, caplog):
    words = ("tracking=none", "search.repeats=6", "search.generations=150", "seed=3")
    expected = knapscape.worst("suspects.tie", *words, "ray=serial")
    with started(*words, "ray=serial", "out=run", command=("worst", "suspects.tie")):
        wait_until(lambda: any(tmp_path.glob("run/checkpoint/*.segment")))
    wait_until(lambda: not left_behind(tmp_path))
    assert knapscape.Run("run").summary["status"] == "running"
    with caplog.at_level(logging.INFO):
        resumed = knapscape.resume("run", "ray=local")
    assert_same_tables(expected, resumed)
    assert resumed.summary["examples"] == expected.summary["examples"]
    assert "#SBATCH" in knapscape.submit("worst", suspects.tie, "seed=1", dry_run=True).script


@pytest.mark.parametrize(
    ("solver", "keys", "message"),
    [
        (greedy, {"problem": Partition}, r"has no optimum\(instance\).*against=SOLVER"),
        ("NN", {"problem": "tsp", "tsp": {"cities": 500}}, "at most 200 cities.*against=SOLVER"),
        ("FF", {"problem": "binpacking", "binpacking": {"score": "fill"}}, "binpacking.score=bins"),
        ("MPW", {"against": "MPW"}, "another one as its rival"),
        ("MPW", {"against": "best"}, "unknown name 'best'"),
        ("MPW", {"against": "optimum", "measure": "seconds"}, "leave against out"),
        ("MPW", {"portfolio": ["Def"]}, "no portfolio"),
        ("MPW", {"method": "paper"}, "no effect on worst"),
    ],
)
def test_a_mistake_names_the_way_out(tmp_path, solver, keys, message):
    with pytest.raises(knapscape.InputError, match=message):
        knapscape.worst(solver, **keys, out="run")
    assert not (tmp_path / "run").exists()


def test_a_rare_shortfall_that_fresh_runs_miss_is_not_called_nothing():
    def rarely_short(profits, weights, capacity, seed):
        return (best := suspects.correct(profits, weights, capacity)) - (seed % 200 == 0 and best > 1)

    run = knapscape.worst(rarely_short, *SHORT, "search.generations=200", "search.confirmation_runs=5")
    assert "fresh runs confirmed none" in worst_finding(run)


def test_the_pasted_test_accepts_a_solver_as_good_as_a_stochastic_rival():
    def shuffled(offset):
        def solver(profits, weights, capacity, seed):
            packed = np.zeros(len(profits), bool)
            for item in np.random.default_rng([offset, seed]).permutation(len(profits)).tolist():
                packed[item] = weights[item] <= capacity
                capacity -= weights[item] * packed[item]
            return packed

        return solver

    def first_only(profits, weights, capacity, seed):
        return shuffled(0)(profits, weights, capacity, seed) & (np.arange(len(profits)) == 0)

    keys = (*SHORT, "search.generations=20", "blocks.evaluations=0")
    run = knapscape.worst(first_only, *keys, against=shuffled(1))
    example = run.summary["examples"][-1]
    with pytest.raises(AssertionError):
        run_pasted(run, example, first_only=first_only)
    for offset in range(2, 8):
        run_pasted(run, example, first_only=shuffled(offset))


def test_the_pasted_test_of_a_technique_keeps_its_budget():
    run = knapscape.worst(
        "QP", *SHORT, "search.generations=2", "search.confirmation_runs=5", ea={"budget": 20}
    )
    assert run.summary["severity"] >= run.summary["random"]["severity"]
    with pytest.raises(AssertionError):
        run_pasted(run, run.summary["examples"][-1])
