"""`score`: one solver on one instance, as the tests that `worst` writes call it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipeline.config.compose import configure
from pipeline.config.worst import worst_words
from pipeline.errors import InputError, require
from pipeline.experiments.calls import Call, run_calls
from pipeline.experiments.passes import Setup
from pipeline.problems.functions import shown


def score(
    solver: Any, instance: Mapping[str, Any], *, seed: int = 0, timeout: float | None = None, **keys: Any
) -> float:
    """The score of a solver on one instance. A solution that it returns is checked and scored.

    It raises `InputError` if the solver raises, crashes, times out or answers wrongly.

    Args:
        solver: A built-in name, a dotted name, a function, or a program's command.
        instance: By name, the values that the solver takes. Lists become arrays.
        seed: For a solver that takes one.
        timeout: Seconds to wait for the answer.
        keys: As for `worst`, such as `problem`. Bin packing is scored in bins unless they say otherwise.

    Example:
        knapscape.score("MPW", {"profits": [2, 3], "weights": [1, 2], "capacity": 2})
    """
    words, objects = worst_words(solver, keys | {"against": "none"})
    setup = Setup(configure("worst", words, objects=objects), grid=None, run_token="")  # type: ignore[arg-type]
    problem, (chosen,) = setup.study.problem, setup.study.solvers
    require(
        isinstance(instance, Mapping) and set(instance) == set(problem.parameters),
        f"the instance must be a dict with the keys {', '.join(problem.parameters)}",
    )
    values = tuple(np.array(each) if np.ndim(each := instance[key]) else each for key in problem.parameters)
    try:
        arguments = problem.restored(values)
    except ValueError as error:
        raise InputError(f"this is no instance of {problem.name}: {error}") from None
    setup.study.solvers = [chosen._replace(function=chosen.function or problem.alone(chosen.name))]
    try:
        result = run_calls(setup, {0: arguments}, [Call(0, 0, seed)], timeout)
    finally:
        setup.dismiss_guards()
    if "failure" in result:
        raise InputError(f"solver {chosen.name} failed: {result['failure'][1]}. {shown(problem, arguments)}")
    return float(result["scores"][0])
