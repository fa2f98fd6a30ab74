"""`score`: one solver on one instance, as the tests that `worst` writes call it."""

from collections.abc import Mapping
from typing import Any

from knapscape.commands.worst.keys import worst_words
from knapscape.config.compose import configure
from knapscape.errors import InputError, require
from knapscape.problems.functions import optimum_of
from knapscape.search.study import Study
from knapscape.solvers.caller import Caller, attended
from knapscape.solvers.outcome import Call


def score(
    solver: Any, instance: Mapping[str, Any], *, seed: int = 0, timeout: float | None = None, **keys: Any
) -> float:
    """The score of a solver on one instance, from a call in a new process.

    It raises `InputError` if the solver raises, crashes or times out, or returns an infeasible solution or an
    impossible score.

    Args:
        solver: A built-in name, a dotted name, a function, or a program's command.
        instance: By name, the values that the solver takes. Lists become arrays, and a graph may be a dict
            of `nodes` and `edges`. Decimals in a knapsack or in bin packing become whole numbers, as those of
            a file do.
        seed: For a solver that takes one, or that draws from `random` or `numpy.random`. From 0 to 2³¹ - 1.
        timeout: Seconds to wait for the answer.
        keys: As for `worst`, such as `problem`. Bin packing is scored in bins unless they say otherwise. With
            `against="none"`, the solver returns a cost, such as its nodes, and that is returned unchecked.

    Example:
        knapscape.score("MPW", {"profits": [2, 3], "weights": [1, 2], "capacity": 2})
    """
    require(timeout is None or timeout > 0, f"the timeout must be above 0, not {timeout}")
    require(0 <= seed < 2**31, f"the seed must be from 0 to 2**31 - 1, not {seed}")
    is_cost = "against" in keys and keys["against"] in (None, "none")
    words, objects = worst_words(solver, keys | {"against": "none"})
    study = Study.of(configure("worst", words, objects=objects))
    problem = study.problem
    require(
        isinstance(instance, Mapping) and set(instance) == set(problem.parameters),
        f"the instance must be a dict with the keys {', '.join(problem.parameters)}",
    )
    try:
        arguments, scale = problem.typed(instance)
    except ValueError as error:
        raise InputError(f"this is no instance of {problem.name}: {error}") from None
    call, optimum = Call(0, arguments, seed), optimum_of(problem, study.solvers)
    with attended(Caller(problem, study.solvers, timeout, are_costs=is_cost, optimum=optimum)) as caller:
        outcome = caller.checked_alone(call)
        caller.require_score(call, outcome)
    return outcome.score if is_cost else outcome.score / scale
