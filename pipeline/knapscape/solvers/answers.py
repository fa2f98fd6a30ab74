"""Checking what a solver returns: a solution is scored, and a number is held to what is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from knapscape.solvers.outcome import Failed
from knapscape.solvers.solver import Arguments, Rules

LARGEST = 1e18
"""The limit of a score or a feature, which keeps squared distances finite."""
NEARLY_WHOLE_SHARE, NEARLY_WHOLE = 1e-6, 0.01
"""A claim may miss a whole number by the smaller of that share and this amount, as a MIP solver's does."""

_PLAIN_NUMBERS = frozenset({int, float, np.int64, np.float64})


def score_of(answer: Any, rules: Rules, instance: Callable[[], Arguments], is_checked: bool = True) -> float:
    """The score that a solver's `answer` is or earns. Raises `Failed` if no solution has it.

    Args:
        answer: A solution or a number.
        rules: The problem's.
        instance: Gives the instance as it was before the solver could change it.
        is_checked: Whether a number must be a possible score. A cost, such as a count of nodes, need not.
    """
    try:
        if not is_number(answer):
            return finite(rules.score(instance(), answer))
        if not is_checked:
            return finite(answer)
        if isinstance(answer, bool) or getattr(answer, "dtype", None) == np.bool_:
            raise ValueError(f"it returned {answer}, which is no score")
        return _possible(finite(answer), rules, instance)
    except ValueError as error:
        raise Failed("invalid", f"{str(error).rstrip('.')}. A solver must return {rules.answers}") from error


def impossibility(claim: float, rules: Rules, instance: Arguments) -> str | None:
    """Why no solution to `instance` has the score `claim`, or None if one may."""
    try:
        _possible(claim, rules, lambda: instance)
    except ValueError as error:
        return str(error)
    return None


def _possible(claim: float, rules: Rules, instance: Callable[[], Arguments]) -> float:
    if rules.whole_scores:
        if abs(claim - round(claim)) > min(NEARLY_WHOLE, NEARLY_WHOLE_SHARE * max(abs(claim), 1)):
            raise ValueError(f"it returned {claim:.15g}, but every solution's score is a whole number")
        claim = float(round(claim))
    if rules.has_bounds:
        least, most = rules.possible(instance(), claim)
        if not least <= claim <= most:
            bound = least if claim < least else most
            if rules.tolerance.difference(claim, bound):
                raise ValueError(beyond(claim, bound))
    return claim


def beyond(claim: float, bound: float) -> str:
    """Why a `claim` on the wrong side of a `bound` is invalid."""
    side = "more" if claim > bound else "less"
    return f"it returned {claim:.15g}, but no solution scores {side} than {bound:.15g}"


def is_number(value: Any) -> bool:
    """Whether `value` is one number, of any library's type."""
    if type(value) in _PLAIN_NUMBERS:
        return True
    return hasattr(value, "__float__") and not getattr(value, "ndim", 0) and not isinstance(value, str)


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


def whole_numbers(solution: Any) -> np.ndarray:
    """`solution` as an array. Raises `ValueError` unless it is one flat list of whole numbers."""
    if type(solution) is np.ndarray and solution.ndim == 1 and solution.dtype == np.int64:
        return solution
    with suppress(ValueError, TypeError):
        array = np.asarray(solution)
        are_whole = array.dtype.kind in "iu"
        if array.dtype.kind == "f":
            are_whole = bool((abs(array) < 2**53).all() and not (array % 1).any())
        if array.ndim == 1 and are_whole:
            return array.astype(np.int64)
    raise ValueError(f"it returned a {type(solution).__name__} that is no flat list of whole numbers")


def kept_solution(answer: Any) -> Any:
    """A copy of a solution that can leave the solver's process: an array, lists of numbers, or else text."""
    if type(answer) is np.ndarray and answer.dtype.kind in "biuf":
        return answer.copy()
    with suppress(TypeError, ValueError):
        array = np.array(answer)
        if array.dtype.kind in "biuf":
            return array
    try:
        return _as_lists(answer)
    except (TypeError, RecursionError):
        return repr(answer)[:1000]


def _as_lists(part: Any) -> Any:
    """A set becomes a sorted list. Raises `TypeError` for anything but numbers in sets, lists and tuples."""
    if isinstance(part, set | frozenset):
        return sorted(map(_as_lists, part))
    if isinstance(part, list | tuple | range) or getattr(part, "ndim", 0) > 0:
        return list(map(_as_lists, part))
    if not isinstance(part, int | float | np.number | np.bool_) or not np.isfinite(float(part)):
        raise TypeError
    return part.item() if isinstance(part, np.generic) else part


def plain_solution(solution: Any) -> Any:
    """`Outcome.solution` as JSON holds it."""
    return (solution + 0).tolist() if isinstance(solution, np.ndarray) else solution
