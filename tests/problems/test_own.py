"""Users' own problems, features and solvers, through the public functions and the command."""

# ruff: noqa: E501

import functools
import re
import sys
import threading

import numba
import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.execution.journal import Journal
from tests.problems.examples import Assignment, Partition, backward, by_rows, differencing, greedy
from tests.problems.knapsack import plain

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]

SMALL = {"ray": "serial", "tracking": "none", "search": {"generations": 30, "repeats": 2}}
PARTITION = {"problem": Partition(), "portfolio": {"greedy": greedy, "kk": differencing}}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def generate(**keys):
    return knapscape.generate(**SMALL | keys)


def assert_same_instances(first, second):
    assert len(first.table("instances")) > 50
    pd.testing.assert_frame_equal(first.table("instances"), second.table("instances"), check_exact=True)


def test_both_packages_give_the_same_objects():
    assert all(getattr(knapscape, name) is getattr(knapscape, name) for name in knapscape.__all__)


def test_keyword_arguments_are_the_keys_and_count_last():
    words = [
        "search.repeats=1",
        "search.min_gap=2.5",
        "knapsack.items=9",
        "coverage.ranges.std=[1,500]",
        "seed=3",
    ]
    by_words = knapscape.generate(
        *words, "ray=serial", "tracking=none", "search.generations=30", "method=paper"
    )
    keys = {"knapsack": {"items": np.int64(9)}, "coverage": {"ranges": {"std": (1, 500)}}, "method": "paper"}
    search = {"generations": 30, "repeats": 1, "min_gap": 2.5}
    by_keys = knapscape.generate("seed=1", **SMALL | keys | {"search": search}, seed=3, out="it's, [odd]")
    assert (
        by_keys.config == by_words.config | {"out": str(by_keys.path)} and by_keys.path.name == "it's, [odd]"
    )
    with pytest.raises(knapscape.InputError, match=r"Did you mean search\.repeats"):
        generate(search={"repeat": 1})


def test_a_minimising_problem_is_stored_as_its_solvers_saw_it():
    run = generate(**PARTITION)
    table = run.table("instances")
    assert list(table) == [
        "name",
        "target",
        "repeat",
        "mean",
        "spread",
        "score_greedy",
        "score_kk",
        "gap",
        "family",
        "numbers",
    ]
    assert set(table["target"]) == {"greedy", "kk"}
    for row in table.itertuples():
        assert (row.score_greedy, row.score_kk) == (greedy(row.numbers), differencing(row.numbers))
        assert (row.mean, row.spread) == (row.numbers.mean(), row.numbers.std())
        assert row.gap == (row.score_kk - row.score_greedy) * (1 if row.target == "greedy" else -1) > 0
    assert (
        run.config["coverage"]["ranges"]
        == run.summary["ranges"]
        == generate(**PARTITION, seed=9).summary["ranges"]
    )


def test_instances_may_differ_in_size_and_solvers_may_return_solutions():
    run = generate(problem=Assignment, portfolio=["rows", "backward"], descriptor="pca")
    table, problem = run.table("instances"), Assignment()
    assert table["jobs"].nunique() > 3 and table["jobs"].dtype == np.int64
    assert min(run.summary["wins"].values()) > 100 and run.summary["ranges"]["jobs"] == [2, 7]
    for row in table.itertuples():
        instance = {"gains": np.stack(row.gains), "jobs": row.jobs}
        assert row.score_rows == problem.score(instance, by_rows(**instance))
        assert row.score_backward == problem.score(instance, backward(**instance))


def test_lists_reach_the_solvers_as_they_were_made_and_may_become_empty():
    class Jobs:
        maximise = True

        def random(self, rng):
            return {"jobs": [(int(rng.integers(2)), rng.random()) for _ in range(rng.integers(3))]}

        def mutate(self, instance, rng):
            return {"jobs": instance["jobs"][1:] + self.random(rng)["jobs"]}

        def features(self, instance):
            return {"größe 0.5": sum(time for _, time in instance["jobs"])}

    def load(jobs):
        return sum([time, 0][machine] for machine, time in set(jobs))

    keys = {"problem": Jobs(), "portfolio": [load, lambda jobs: 0.5]}
    run = generate(**keys, coverage={"ranges": {"größe 0.5": [0, 4]}})
    table = run.table("instances")
    assert run.summary["ranges"] == {"größe 0.5": [0, 4]} and table["jobs"].map(len).min() == 0
    np.testing.assert_allclose(knapscape.inspect(run.path, **keys).table["score_load"], table["score_load"])


def test_a_stochastic_solver_of_a_minimising_problem_is_confirmed():
    def noisy(numbers, *, scale=20, seed):
        return numbers[0] + np.random.default_rng(seed).normal(0, scale)

    search = {"generations": 10, "repeats": 1}
    table = generate(problem=Partition, portfolio=[noisy, lambda numbers: 500], search=search).table(
        "instances"
    )
    first = table["numbers"].str[0]
    assert table["target"].nunique() == 2 and ((first < 500) == (table["target"] == "noisy")).all()
    assert 0 < (table["score_noisy"] - first).abs().mean() < 5


def correlation(profits, weights, capacity):
    return np.corrcoef(profits, weights)[0, 1]


def test_a_search_spreads_over_a_users_feature_and_learns_with_it():
    search = {"generations": 300, "repeats": 1}
    own, usual = (
        generate(search=search, **keys).table("instances")
        for keys in ({"features": [correlation]}, {"method": "improved"})
    )
    assert "std" not in own and "capacity" in own
    measured = [
        [correlation(row.profits, row.weights, 0) for row in each.itertuples()] for each in (own, usual)
    ]
    assert own["correlation"].tolist() == measured[0] and np.ptp(measured[0]) > np.ptp(measured[1])

    meta = {"generations": 2, "population": 3, "finalists": 1, "finalist_passes": 1}
    learned = knapscape.evolve(**SMALL, features=["std", correlation], meta=meta)
    assert learned.summary["ceilings"]["bins"] == 40
    assert_same_instances(generate(features=["std", correlation], descriptor={"path": learned}), learned)
    with pytest.raises(knapscape.InputError, match="its input 'correlation'"):
        generate(descriptor={"path": learned})


def in_order(profits, weights, capacity):
    packed = np.zeros(len(profits), np.int8)
    for item in range(len(profits)):
        if weights[item] <= capacity:
            packed[item], capacity = 1, capacity - weights[item]
    profits[:] = 0
    return packed


@pytest.mark.parametrize(
    "solver", [in_order, numba.njit(in_order), lambda *items: list(in_order(*items) * 0.9999999)]
)
def test_a_knapsack_solution_scores_its_profit(solver):
    table = generate(portfolio={"mine": solver, "MaP": "MaP"}).table("instances")
    expected = generate(portfolio=["Def", "MaP"]).table("instances")
    assert table["profit_mine"].tolist() == expected["profit_Def"].tolist()


def test_the_optimum_is_a_solver(caplog):
    table = generate(portfolio={"best": "optimum", "MPW": "MPW"}, knapsack={"items": 8}).table("instances")
    assert set(table["target"]) == {"best"}
    subsets = (np.arange(256)[:, None] >> np.arange(8)) & 1
    for row in table.itertuples():
        assert row.profit_best == (subsets @ row.profits)[subsets @ row.weights <= row.capacity].max()
        assert row.profit_MPW == plain.heuristic_profit(
            "MPW", row.profits.tolist(), row.weights.tolist(), row.capacity
        )


def everything(profits, weights, capacity):
    return profits > 0


def indices(profits, weights, capacity):
    return np.argsort(weights)[:3]


def order(profits, weights, capacity):
    return np.arange(len(weights))


@pytest.mark.parametrize("compile", [lambda function: function, numba.njit])
@pytest.mark.parametrize(
    ("solver", "cause"),
    [(everything, "infeasible"), (indices, "[1, 3, 0] for 5 items"), (order, "packed items' indices")],
)
def test_a_wrong_solution_is_reported_with_its_solver_and_instance(solver, cause, compile):
    with pytest.raises(knapscape.InputError, match=f"solver {solver.__name__} failed") as error:
        generate(portfolio=["MPW", compile(solver)], knapsack={"items": 5})
    message = str(error.value)
    assert cause in message and "one boolean or 0/1 for each item" in message
    instance = eval(f"dict({message.partition('The instance: ')[2]})")
    assert len(instance["profits"]) == 5 and instance["capacity"] == sum(instance["weights"]) * 4 // 5


def partition_with(**members):
    return {**PARTITION, "problem": type("Mine", (Partition,), members)()}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (partition_with(mutate=None), "Mine lacks mutate. A problem has maximise"),
        (partition_with(maximise=None, maximize=True), "lacks maximise (mind the spelling)"),
        (partition_with(maximise="no"), "must be True or False"),
        (partition_with(mutate=lambda self, instance: instance), "Mine.mutate must be a method that takes (instance, rng)"),
        (partition_with(mutate=lambda self, instance, rng: None), "Mine.mutate returned an instance that cannot be stored: it is a NoneType. An instance is a dict"),
        (partition_with(mutate=lambda self, instance, rng: 1 / 0), "Mine.mutate failed: ZeroDivisionError: division by zero (test_own.py, line"),
        (partition_with(mutate=lambda self, instance, rng: {"other": 1}), "it has the keys ['other']"),
        (partition_with(random=lambda self, rng: rng.random(3)), "Mine.random returned an instance that cannot be stored: it is a ndarray"),
        (partition_with(random=lambda self, rng: {"numbers": {1, 2}}), "numbers is a set"),
        (partition_with(random=lambda self, rng: {"numbers": [[1], [1, 2]]}), "rows of numbers differ in length"),
        (partition_with(random=lambda self, rng: {"numbers": np.random.randint(1, 999, 12)}), "Draw all random numbers from rng"),
        (partition_with(move=lambda self, instance, rng: {"numbers": instance["numbers"] / 2}), "holds fractions, but held only whole numbers"),
        (partition_with(features=lambda self, instance: [1.0]), "Mine.features returned list"),
        (partition_with(features=lambda self, instance: {f"n{instance['numbers'][0] % 2}": 1}), "the same names each time"),
        (partition_with(features=lambda self, instance: {"a": 1, "b": np.nan}), "went wrong for b: it returned nan"),
        (partition_with(features=lambda self, instance: {"a": instance["numbers"]}), "went wrong for a: it returned a ndarray"),
        (partition_with(features=lambda self, instance: {"gap": instance["numbers"][0]}), "two columns gap"),
        (partition_with(features=lambda self, instance: {"numbers": instance["numbers"][0]}), "the feature numbers differs"),
        (partition_with(crossover=lambda self, a, b, rng: {"numbers": np.random.permutation(a["numbers"])}), "Draw all random numbers from rng"),
        (partition_with(ranges=property(lambda self: self.typo)), "Mine.ranges failed: AttributeError"),
        (partition_with(score=lambda self, instance, solution: False) | {"portfolio": [greedy, sorted]}, "Mine.score gives False"),
        (PARTITION | {"portfolio": [greedy, lambda numbers: 10**400]}, "beyond ±1e18"),
        (partition_with(ranges={"mean": (5, 1)}), "with low below high"),
        (partition_with(lock=threading.Lock()) | {"ray": "local"}, "problem Mine cannot be sent to workers"),
        ({"problem": type("Needy", (), {"__init__": lambda self, size: None})}, "a class that takes no arguments"),
        ({"problem": Partition}, "Name two or more in portfolio, each a function of (numbers)"),
        (PARTITION | {"knapsack": {"items": 3}}, "has no effect on the problem Partition"),
        (PARTITION | {"portfolio": [greedy, "optimum"]}, "unknown solver 'optimum'"),
        (PARTITION | {"portfolio": [greedy, in_order]}, "solver in_order must take (numbers), or (numbers, seed)"),
        (PARTITION | {"portfolio": [greedy, sorted]}, "it returned a list. A solver must return one number"),
        (PARTITION | {"portfolio": [lambda numbers: 1, lambda numbers: 2]}, "give a dict"),
        (PARTITION | {"portfolio": [greedy, 3]}, "takes names and functions, not 3"),
        (PARTITION | {"features": ["median"]}, "unknown feature 'median': choose from mean, spread"),
        (PARTITION | {"coverage": {"ranges": {"std": [0, 1]}}}, "is for none of the features"),
        ({"problem": Assignment, "portfolio": ["rows", lambda gains, jobs: [0] * jobs]}, "each job must be done once"),
        ({"features": [greedy]}, "feature greedy must take (profits, weights, capacity)"),
        ({"features": {"ratio": lambda p, w, c: np.inf}}, "feature ratio must return one finite number"),
        ({"features": ["mean"], "descriptor": "pca"}, "two or more of the features"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)  # fmt: skip
def test_a_mistake_is_one_message_before_any_folder(tmp_path, keys, message):
    with pytest.raises(knapscape.InputError, match=re.escape(message)) as error:
        generate(**keys)
    assert "\n" not in str(error.value) and not list(tmp_path.iterdir())


def test_a_run_made_with_objects_resumes_when_they_are_handed_in_again(monkeypatch):
    def scaled(numbers, factor):
        return factor * greedy(numbers)

    def objects(factor=1, problem=Partition):
        return {"problem": problem(), "portfolio": [functools.partial(scaled, factor=factor), differencing]}

    def stop_at_the_second(journal, outcome, add=Journal.add):
        if journal.hosts:
            raise knapscape.RunError("The power failed.")
        add(journal, outcome)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", stop_at_the_second)
        with pytest.raises(
            knapscape.RunError, match=r"knapscape\.resume\(.*problem=\.\.\., portfolio=\.\.\.\)"
        ):
            generate(**objects(), out="run")
    other = type("Partition", (Partition,), {"features": lambda self, instance: {"mean": 1, "spread": 2}})
    for keys, message in [
        ({}, "was made with objects: problem Partition, solver scaled, solver differencing"),
        (objects(factor=2), "solver scaled has changed"),
        (objects(problem=other), "problem Partition has changed"),
        (objects() | {"portfolio": [greedy, differencing]}, "began with the portfolio scaled, differencing"),
    ]:
        with pytest.raises(knapscape.InputError, match=message):
            knapscape.resume("run", **keys)
    assert_same_instances(knapscape.resume("run", **objects(), ray="local"), generate(**objects()))


def test_dotted_names_run_from_the_command_line_on_ray(cli, tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from tests.problems.examples import Partition, greedy, differencing\n"
        "def largest(numbers):\n    return max(numbers)\n"
    )
    (tmp_path / "tests").symlink_to(sys.modules[Partition.__module__].__file__.rpartition("/problems")[0])
    words = ["problem=theirs.Partition", "portfolio=[theirs.greedy,theirs.differencing]", "tracking=none"]
    words += ["features=[mean,theirs.largest]", "search.generations=30", "search.repeats=2"]
    assert "theirs.greedy" in cli("generate", *words, "ray.cpus=2", "out=run").stdout
    run = knapscape.Run.open(tmp_path / "run")
    assert list(run.summary["ranges"]) == ["mean", "largest"] and (run.path / "report.html").is_file()
    assert_same_instances(run, knapscape.generate(*words, "ray=serial"))
    (line,) = cli("generate", "problem=theirs.greedy", status=2).stderr.splitlines()
    assert "lacks maximise and random" in line
    sys.modules.pop("theirs")


class Huge(Partition):
    def random(self, rng):
        return {"numbers": rng.integers(1, 1000, 200_000)}


def test_a_search_that_cannot_fit_into_memory_is_refused_at_once(tmp_path):
    with pytest.raises(knapscape.InputError, match=r"takes 1\.60 MB, .* Lower search\.generations to"):
        generate(problem=Huge, portfolio=[greedy, differencing], search={"generations": 200_000}, out="run")
    assert not (tmp_path / "run").exists()


class Graph:
    """As networkx's, it is a collection of its nodes."""

    def __len__(self):
        return 3

    def __getitem__(self, node):
        return range(3)[node]


@pytest.mark.parametrize("value", [Graph(), [Graph()], pd.Series([1, 2]), np.ma.array([1, 2], mask=[0, 1])])
def test_a_value_that_an_array_would_not_keep_is_refused_by_name(value):
    problem = type("Holder", (Partition,), {"random": lambda self, rng: {"numbers": value}})
    with pytest.raises(knapscape.InputError, match=r"numbers (is|holds) a \w+\.(Graph|Series|MaskedArray)"):
        generate(problem=problem, portfolio=[greedy, differencing])
