"""Users' solvers and features: checking their parameters, calling them, and checking what they return."""

import functools
import inspect
import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pipeline.errors import InputError, require
from pipeline.problems.code import Failed, Objects, cause_of
from pipeline.problems.protocol import LARGEST, Arguments, Feature, Form, Problem, Solver

_PLAIN_NUMBERS = frozenset({int, float, np.int64, np.float64})
_SHOWN_VALUES = 400
_SEED_STEP = 1_327_217_885  # 2³¹ over the golden ratio, which spreads successive seeds evenly
_GLOBAL_GENERATORS = threading.Lock()


def find_solver(problem: Problem, name: str, objects: Objects, folder: str | None) -> Solver:
    """The solver `name`: one of `objects`, a dotted name to look up in `folder` first, or a built-in one."""
    found = objects.find("solver", name, folder, problem.solvers)
    if not isinstance(found, str):
        form = _form_of(found, problem.forms)
        return (
            _solver_in(form, name, found, len(problem.parameters))
            if form
            else solver_from(name, found, problem.parameters, problem.forms)
        )
    require(found in problem.solvers, _unknown("solver", found, problem.solvers))
    solver = problem.solver(found)
    require(solver.function or found == name, f"the built-in solver {found} cannot be renamed {name}")
    return solver._replace(name=name)


def find_feature(problem: Problem, name: str, objects: Objects, folder: str | None) -> Feature:
    """As `find_solver`. A feature with a dotted name is called after its function."""
    found = objects.find("feature", name, folder, problem.features)
    if isinstance(found, str):
        require(found in problem.features, _unknown("feature", found, problem.features))
        require(found == name, f"the built-in feature {found} cannot be renamed {name}")
        return Feature(name)
    forms = [form for form in problem.forms if not form.is_rule]
    form = _form_of(found, forms)
    _check_parameters(f"feature {name}", found, (form or problem).parameters, False, () if form else forms)
    function = functools.partial(form.call, found) if form else found
    return Feature(name if f"feature {name}" in objects.by_label else name.rpartition(".")[2], function)


def _form_of(function: Any, forms: Sequence[Form]) -> Form | None:
    """The one of `forms` that the first parameter of `function` names, if any."""
    with suppress(TypeError, ValueError):  # it is no function, or one in C that does not say
        first = list(inspect.signature(getattr(function, "py_func", function)).parameters)[:1]
        return next((form for form in forms if first == [form.parameters[0]]), None)
    return None


def _solver_in(form: Form, name: str, function: Any, values: int) -> Solver:
    """A `function` of that `form` as a solver of instances that have so many `values`."""
    solver: Any = solver_from(name, function, form.parameters)

    def solve(*arguments: Any) -> Any:
        # A rule is called for each step, and would draw the same numbers each time from one seed.
        seeds = itertools.count(arguments[values] if solver.stochastic else 0, _SEED_STEP)

        @functools.wraps(function, ("__annotations__",), ())
        def seeded(*own: Any) -> Any:
            return solver.function(*own, next(seeds) % 2**31)

        return form.call(seeded if solver.stochastic else function, *arguments[:values])

    return solver._replace(function=solve)


def _unknown(noun: str, name: str, known: Sequence[str]) -> str:
    choice = f"choose from {', '.join(known)}, or " if known else ""
    return f"unknown {noun} {name!r}: {choice}give a function, or its dotted name such as mymodule.{name}"


def solver_from(name: str, function: Any, parameters: Sequence[str], others: Sequence[Form] = ()) -> Solver:
    """A user's `function` as a solver that takes these `parameters`. An error also lists the `others`."""
    seed = _check_parameters(f"solver {name}", function, parameters, True, others)
    if seed is None or (seed == "by position" and hasattr(function, "py_func")):
        return Solver(name, function, stochastic=seed is not None)

    # Many solvers seed a global generator, which the threads of a pass would share. numba's is per thread.
    def in_turn(*arguments: Any) -> Any:
        with _GLOBAL_GENERATORS:
            if seed == "by position":
                return function(*arguments)
            return function(*arguments[:-1], seed=arguments[-1])

    return Solver(name, in_turn, stochastic=True)


def _check_parameters(
    what: str, function: Any, parameters: Sequence[str], may_take_seed: bool, others: Sequence[Form]
) -> str | None:
    """Raise unless `function` takes an instance. Say if it takes a seed "by position" or "by name"."""
    listed = ", ".join(parameters)
    form = f"{what} must take ({listed})" + f", or ({listed}, seed)" * may_take_seed
    form += "".join(f", or ({', '.join(other.parameters)})" for other in others)
    require(callable(function), f"{form}, but it is a {type(function).__name__} and no function")
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
    except ValueError:  # some functions written in C do not say
        return None
    names = list(signature.parameters)
    is_bound = isinstance(function, functools.partial) and "seed" in function.keywords
    seed = signature.parameters.get("seed") if may_take_seed and not is_bound else None
    by_position = seed and names.index("seed") == len(parameters) and seed.kind != seed.KEYWORD_ONLY
    mistake = f"{form}, but it takes ({', '.join(names)})"
    try:
        signature.bind(
            *parameters, *[0] * bool(by_position), **{"seed": 0} if seed and not by_position else {}
        )
    except TypeError:
        raise InputError(mistake) from None
    # Values are passed in order, so the right names in another order would get each other's values.
    first = names[: len(parameters)]
    require(first == list(parameters) or set(first) != set(parameters), f"{mistake}: mind the order")
    return None if seed is None else "by position" if by_position else "by name"


def scores_of(
    solver: Solver,
    problem: Problem,
    instances: Callable[[], list[Arguments]],
    seeds: np.ndarray,
    names: Sequence[str] | None = None,
) -> list[float]:
    """The score of a solver that has a `function` on each of some instances.

    Args:
        solver: It may return a score, or a solution, which `problem` checks and scores.
        problem: The problem of the instances.
        instances: Makes new copies of the instances, because a solver may change those that it gets.
        seeds: Shape (instances, runs). A stochastic solver's score is its mean over these.
        names: What to call each instance in a message. By default its values are shown.
    """
    if not solver.stochastic:
        return _one_run(solver, problem, instances(), instances, names)
    totals = np.zeros(len(seeds))
    for run in seeds.T.tolist():
        calls = [(*arguments, seed) for arguments, seed in zip(instances(), run, strict=True)]
        totals += _one_run(solver, problem, calls, instances, names)
    return (totals / seeds.shape[1]).tolist()


def _one_run(
    solver: Solver,
    problem: Problem,
    calls: list[Arguments],
    instances: Callable[[], list[Arguments]],
    names: Sequence[str] | None,
) -> list[float]:
    function: Any = solver.function
    scores: list[float] = []
    copies: list[Arguments] = []
    least, most = problem.score_range

    def unchanged() -> list[Arguments]:
        if not copies:
            copies.extend(instances())
        return copies

    for arguments in calls:
        try:
            answer = answer_of(function, arguments)
            # The commonest answer needs no further call.
            if type(answer) is not int or not least <= answer <= most:
                answer = score_of(answer, problem, lambda: unchanged()[len(scores)])
        except Failed as error:
            row = len(scores)
            seed = f" with seed {calls[row][-1]}" if solver.stochastic else ""
            if names is not None:
                raise InputError(f"solver {solver.name} failed on {names[row]}{seed}: {error}") from error
            instance = shown(problem, instances()[row])
            raise InputError(f"solver {solver.name} failed{seed}: {error}. {instance}") from error
        scores.append(answer)
    return scores


def answer_of(function: Callable[..., Any], arguments: Arguments) -> Any:
    """What a solver's `function` returns. Raises `Failed` if it raises."""
    try:
        return function(*arguments)
    except Failed:
        raise
    except (Exception, SystemExit) as error:
        raise Failed("error", cause_of(error)) from error


def score_of(answer: Any, problem: Problem, instance: Callable[[], Arguments]) -> float:
    """The score that a solver's `answer` is or earns. Raises `Failed` if it is no score and no solution."""
    try:
        is_score = type(answer) in _PLAIN_NUMBERS or is_number(answer)
        score = finite(answer if is_score else problem.score(instance(), answer))
        if not problem.score_range[0] <= score <= problem.score_range[1]:
            raise ValueError(f"it returned {score:g}, which is no possible score")
        return score
    except ValueError as error:
        raise Failed(
            "invalid", f"{str(error).rstrip('.')}. A solver must return {problem.answers}"
        ) from error


def values_of(feature: Feature, problem: Problem, instances: Callable[[], list[Arguments]]) -> list[float]:
    """The value of a feature that has a `function` on each of some instances, as for `scores_of`."""
    function: Any = feature.function
    values: list[float] = []
    for arguments in instances():
        try:
            value = function(*arguments)
        except (Exception, SystemExit) as error:
            what = f"failed: {cause_of(error)}"
        else:
            try:
                values.append(finite(value))
                continue
            except ValueError as error:
                what = f"must return one finite number, but {error}"
        raise InputError(f"feature {feature.name} {what}. {shown(problem, instances()[len(values)])}")
    return values


def is_number(value: Any) -> bool:
    """Whether `value` is one number, of any library's type."""
    return hasattr(value, "__float__") and not getattr(value, "ndim", 0) and not isinstance(value, str)


def whole_numbers(solution: Any) -> np.ndarray:
    """`solution` as an array. Raises `ValueError` unless it is one flat list of whole numbers."""
    with suppress(ValueError, TypeError):
        array = np.asarray(solution)
        if array.ndim == 1 and array.dtype.kind in "iu":
            return array.astype(np.int64)
        if (
            array.ndim == 1
            and array.dtype.kind == "f"
            and (abs(array) < 2**53).all()
            and not (array % 1).any()
        ):
            return array.astype(np.int64)
    raise ValueError(f"it returned a {type(solution).__name__} that is no flat list of whole numbers")


def finite(value: Any) -> float:
    """`value` as a float. Raises `ValueError` unless it is one number within ±`LARGEST`."""
    if type(value) not in _PLAIN_NUMBERS and not (is_number(value) and np.isrealobj(value)):
        raise ValueError(f"it returned a {type(value).__name__}")
    try:
        number = float(value)
    except OverflowError:
        number = np.inf
    if not -LARGEST <= number <= LARGEST:
        raise ValueError(f"it returned {number}, which is NaN or beyond ±1e18")
    return number


def shown(problem: Problem, arguments: Arguments) -> str:
    """An instance for a message, in a form that can be pasted into a call unless it is very large."""

    def text(value: Any) -> str:
        array = np.asarray(value)
        if array.size <= _SHOWN_VALUES:
            return str(array.tolist())
        return f"{array.ravel()[:10].tolist()} and {array.size - 10:,} more"

    values = (f"{name}={text(value)}" for name, value in zip(problem.parameters, arguments, strict=True))
    return f"The instance: {', '.join(values)}"
