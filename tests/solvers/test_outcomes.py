"""Each kind of bad solver, through each command that calls solvers, has the same outcome."""

import os
import re
import time

import numba
import numpy as np
import pytest

import knapscape

pytestmark = pytest.mark.slow

HERE = ("tracking=none", "ray=serial")
TINY = {"generations": 1, "population": 2, "repeats": 1}
LOSE = {"on_failure": "lose", "timeout": 0.2}
INSTANCE = {"profits": [6, 5, 9, 2, 7], "weights": [4, 3, 5, 2, 6], "capacity": 10}

# For each kind of solver: what it does with (profits, weights, capacity), the kind of failure, and its cause.
BAD = {
    "raises": (lambda p, w, c: {}["key"], "error", "KeyError: 'key'"),
    "exits": (lambda p, w, c: os._exit(3), "crash", "its process ended with status 3"),
    "hangs": (lambda p, w, c: time.sleep(0.4), "timeout", r"no answer in 0\.[23] s"),
    "overfills": (lambda p, w, c: w > 0, "invalid", "its solution is infeasible"),
    "boasts": (lambda p, w, c: p.sum() + 1, "invalid", "but no solution scores more than"),
    "negative": (lambda p, w, c: -1, "invalid", "but no solution scores less than 0"),
    "fraction": (lambda p, w, c: 0.5, "invalid", "every solution's score is a whole number"),
    "flag": (lambda p, w, c: True, "invalid", "it returned True, which is no score"),
    "nan": (lambda p, w, c: np.nan, "invalid", "it returned nan, which is NaN"),
    "nothing": (lambda p, w, c: None, "invalid", "it returned a NoneType"),
}


def raised(call):
    with pytest.raises(knapscape.InputError) as error:
        call()
    return None, str(error.value)


def stored(run):
    failures = run.table("failures")
    assert set(failures["solver"]) == {"bad"} and failures["kind"].nunique() == 1
    assert not run.summary.get("wins", {}).get("bad")
    return failures["kind"][0], failures["message"][0]


def generated(solver, command=knapscape.generate, **keys):
    return command(
        *HERE, "method=spread", portfolio={"MPW": "MPW", "bad": solver}, search=TINY, solver=LOSE, **keys
    )


def through_worst(solver):
    def bad(profits, weights, capacity):  # quick on the smallest, or a hang would be no finding
        return solver(profits, weights, capacity) if len(profits) > 4 else weights < 0

    keys = {"knapsack": {"items": 5, "capacity_ratio": 0.5}, "solver": {"timeout": 0.2}}
    return stored(knapscape.worst(bad, *HERE, search=TINY | {"population": 10}, **keys))


COMMANDS = {
    "generate": lambda solver: stored(generated(solver)),
    "evolve": lambda solver: stored(
        generated(
            solver,
            knapscape.evolve,
            meta={"generations": 1, "population": 4, "finalists": 1, "finalist_passes": 1},
        )
    ),
    "worst": through_worst,
    "replay": lambda solver: raised(
        lambda: knapscape.replay(generated(solver), 0, portfolio={"MPW": "MPW", "bad": solver})
    ),
    "score": lambda solver: raised(lambda: knapscape.score(solver, INSTANCE, timeout=0.2)),
    "inspect": lambda solver: raised(lambda: knapscape.inspect("one.kp", portfolio=["MPW", solver])),
    "sweep": lambda solver: raised(
        lambda: knapscape.sweep(*HERE, "ea.budget=100", files="one.kp", references=[solver])
    ),
}
WITHOUT_TIMEOUT = ("inspect", "sweep")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        (name, command)
        for name in BAD
        for command in COMMANDS
        if name != "hangs" or command not in WITHOUT_TIMEOUT
    ],
)
def test_a_bad_solver_fails_alike_under_every_command(tmp_path, name, command):
    (tmp_path / "one.kp").write_text("5 10\n6 4\n5 3\n9 5\n2 2\n7 6\n")
    solver, kind, cause = BAD[name]
    found_kind, message = COMMANDS[command](solver)
    assert found_kind in (kind, None) and re.search(cause, message)


def one_too_many(profits, weights, capacity):
    """The optimum of INSTANCE is 16, and its linear bound 17. Elsewhere it is right nine times in ten."""
    return 17 if len(profits) == 5 else profits.sum() * (profits[0] % 10 == 3)


@pytest.mark.parametrize("solver", [one_too_many, numba.njit(one_too_many)])
def test_a_claim_is_held_to_the_optimum_also_inside_the_compiled_loop(solver):
    with pytest.raises(knapscape.InputError, match="it returned 17, but no solution scores more than 16"):
        knapscape.score(solver, INSTANCE)
    with pytest.raises(knapscape.InputError, match=r"no solution scores more than.*failures\.parquet"):
        knapscape.generate(*HERE, "search.generations=30", portfolio=["MPW", solver])


SQUARE = {"x": [0, 30, 30, 0], "y": [0, 0, 40, 40]}
SIZES = {"sizes": [6, 6, 6, 2], "capacity": 10}


@pytest.mark.parametrize(
    ("keys", "instance", "claim", "cause"),
    [
        ({"problem": "tsp"}, SQUARE, 139, "less than 140"),
        ({"problem": "tsp"}, SQUARE, 150.3, "whole number. A solver must return the tour"),
        ({"problem": "tsp"}, SQUARE, np.True_, "no score. A solver must return the tour"),
        ({"problem": "tsp"}, SQUARE, 10**9, "more than 200"),
        ({"problem": "binpacking"}, SIZES, 2, "less than 3"),
        ({"problem": "binpacking"}, SIZES, 5, "more than 4"),
        ({"problem": "binpacking", "binpacking": {"score": "fill"}}, SIZES, 0.9, "more than 0.66"),
    ],
)
def test_an_impossible_number_is_invalid_for_every_problem(keys, instance, claim, cause):
    with pytest.raises(knapscape.InputError, match=cause):
        knapscape.score(lambda one, other: claim, instance, **keys)


def test_a_mip_solvers_nearly_whole_number_and_a_cost_are_accepted():
    assert knapscape.score(lambda p, w, c: 16.000001, INSTANCE) == 16
    assert knapscape.score(lambda p, w, c: 1234.5, INSTANCE, against="none") == 1234.5


@pytest.mark.parametrize("command", ["worst", "generate"])
def test_a_list_of_indices_is_named_before_the_search(tmp_path, command):
    def listed(profits, weights, capacity):
        return [item for item in range(len(profits)) if weights[: item + 1].sum() <= capacity]

    with pytest.raises(knapscape.InputError, match="look like the packed items' indices"):
        knapscape.worst(listed, *HERE, out="run") if command == "worst" else generated(listed, out="run")
    assert not (tmp_path / "run").exists()


def test_a_typed_instance_is_made_whole_or_refused():
    assert knapscape.score("NN", {"x": [0, 0.3, 0], "y": [0, 0, 0.4]}, problem="tsp") == 1.2
    assert knapscape.score("FF", {"sizes": [0.5, 0.5, 0.25, 0.25], "capacity": 1}, problem="binpacking") == 2
    assert knapscape.score("MPW", {"profits": [0.5, 0.25], "weights": [0.1, 0.2], "capacity": 0.3}) == 0.75
    for solver, problem, instance, cause in (
        ("FF", "binpacking", {"sizes": [3, np.nan], "capacity": 5}, "sizes holds nan"),
        ("FF", "binpacking", {"sizes": [3, 7], "capacity": 5}, "at most the capacity"),
        ("NN", "tsp", {"x": [0, 5, 9, 2], "y": [1, 8, 3]}, "x has 4 numbers, and y has 3"),
        ("MPW", "knapsack", {"profits": [1, 2], "weights": [1], "capacity": 2}, "one weight an item"),
        (
            "MPW",
            "knapsack",
            {"profits": [1], "weights": ["1"], "capacity": 2},
            "weights must be a list of numbers",
        ),
    ):
        with pytest.raises(knapscape.InputError, match=cause):
            knapscape.score(solver, instance, problem=problem)
