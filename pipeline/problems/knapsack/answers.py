"""A solver's answer to an instance of a file or a benchmark, as `inspect` and `sweep` ask for it."""

import copy
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline.problems.functions import is_number, scores_of
from pipeline.problems.knapsack import solutions
from pipeline.problems.knapsack.instance import Integers
from pipeline.problems.knapsack.multidimensional.instance import AnyInstance
from pipeline.problems.knapsack.multidimensional.solvers import greedy_items
from pipeline.problems.protocol import Floats, Problem, Solver

log = logging.getLogger(__name__)

ROUNDING = 0.01
"""How far a profit may be off, in units of its last digit, as a solver may add in floating point."""


def answer_to(
    solver: Solver, problem: Callable[[], Problem], one: AnyInstance, seed: int = 0
) -> tuple[float, Integers | None]:
    """A solver's checked profit, in scaled units, and the items that it packs unless it returns a number."""
    if solver.function is None:
        items = greedy_items(solver.name, one)
        return int(one.profits[items].sum()), items
    function, answers = solver.function, []

    def remembering(*arguments: Any) -> Any:
        answers.append(function(*arguments))
        return answers[0]

    (profit,) = scores_of(
        solver._replace(function=remembering),
        problem(),
        lambda: [copy.deepcopy((one.profits, one.weights, one.capacity))],
        np.array([[seed]]),
        [one.name],
    )
    if is_number(answers[0]):
        return profit, None
    return profit, np.flatnonzero(solutions.packed_items(answers[0], len(one.profits)))


def warn_of_impossible(
    solver: str, claims: Floats, names: Sequence[str], decimals: ArrayLike, bounds: Floats
) -> None:
    """Warn if a solver's claims[instances] of profit pass the upper bounds[instances], both in real units."""
    rows = np.flatnonzero((claims - bounds) * 10 ** np.asarray(decimals) > ROUNDING)
    if len(rows):
        log.warning(
            "%s claims more profit than any solution has on %s of %s instances, so do not trust its wins: "
            "on %r it returns %.15g, where at most %.15g is possible. Does it keep to the capacity?",
            solver,
            f"{len(rows):,}",
            f"{len(claims):,}",
            names[rows[0]],
            claims[rows[0]],
            bounds[rows[0]],
        )
