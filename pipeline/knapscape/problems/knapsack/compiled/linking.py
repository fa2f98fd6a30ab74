"""Compiling a portfolio's numba functions into the fused loop, with the seeds and checks of a `Caller`."""

import re
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from knapscape.arrays import Floats, Integers
from knapscape.errors import InputError
from knapscape.kernels.jit import Compiled, kernel
from knapscape.problems.compiled.domain import SOLVE, Genomes, no_solvers
from knapscape.problems.knapsack.compiled.genome import ITEMS
from knapscape.problems.knapsack.optimum.claims import most_profit
from knapscape.problems.knapsack.solutions import TOLERANCE
from knapscape.solvers.answers import LARGEST, NEARLY_WHOLE, NEARLY_WHOLE_SHARE
from knapscape.solvers.generators import seed_compiled
from knapscape.solvers.solver import Solver

_NUMBER = numba.types.Integer | numba.types.Float | numba.types.Boolean


def compiled_solvers(solvers: Sequence[Solver], first_row: int) -> Compiled | None:
    """`Domain.solve` for the solvers that have a function, or None unless numba can call them all.

    `first_row` is the row of the values that holds the first solver's score.
    """
    by_row = {row: solver for row, solver in enumerate(solvers, first_row) if solver.function}
    if not all(is_jitted(solver.function) for solver in by_row.values()):
        return None
    calls = {row: _compiled_call(solver) for row, solver in by_row.items()}
    if not all(calls.values()):
        return None
    stage = no_solvers
    for row, solver in by_row.items():
        stage = _compiled_stage(stage, row, solver.stochastic, *calls[row])
    return stage


def _compiled_call(solver: Solver) -> tuple[Compiled, ...]:
    """The solver with a seed as its last parameter, and what scores its answer, if numba can."""
    function: Compiled = solver.function

    def without_seed(profits: Integers, weights: Integers, capacity: int, seed: int) -> Any:
        return function(profits, weights, capacity)

    call = function if solver.takes_seed else numba.njit(without_seed)
    kinds = (numba.int64[::1], numba.int64[::1], numba.int64, numba.int64)
    try:
        signature = numba.typeof(call).get_call_type(call.typingctx, kinds, {})
    except (NumbaError, TypeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
        cause = next(line for line in lines if line and not line.startswith("Failed in"))
        raise InputError(f"numba cannot compile solver {solver.name}: {cause}") from error
    returned = signature and signature.return_type
    if isinstance(returned, numba.types.Integer | numba.types.Float):
        return call, numba.njit(_score_of_number)
    if isinstance(returned, numba.types.Array) and returned.ndim == 1 and isinstance(returned.dtype, _NUMBER):
        return call, numba.njit(_score_of_solution)
    return ()


def _compiled_stage(
    earlier: Compiled, row: int, stochastic: bool, call: Compiled, score: Compiled
) -> Compiled:
    """The `earlier` stages, and then one more solver. If it fails, the search calls it again to say why."""

    def stage(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
        earlier(genomes, settings, seeds, values)
        items, runs = settings[ITEMS], seeds.shape[1] if stochastic else 1
        profits, weights = np.empty(items, np.int64), np.empty(items, np.int64)
        for instance in range(len(genomes)):
            values[row, instance] = np.nan  # marks this solver as the one that failed, if it raises
            total, capacity = 0.0, int(values[0, instance])
            for run in range(runs):
                # Anew each time, because a solver may sort them in place.
                _copy_items(genomes, instance, profits, weights)
                seed = int(seeds[instance, run]) if stochastic else 0
                if stochastic:
                    seed_compiled(seed)
                answer = call(profits, weights, capacity, seed)
                total += score(answer, genomes, instance, items, capacity)
            values[row, instance] = total / runs

    return numba.njit(SOLVE, nogil=True)(stage)


def _score_of_number(answer: float, genomes: Genomes, row: int, items: int, capacity: int) -> float:
    if not abs(float(answer)) <= LARGEST:
        raise ValueError("it returned NaN, or a number beyond ±1e18")
    claim, profits, weights = np.rint(float(answer)), np.empty(items, np.int64), np.empty(items, np.int64)
    if abs(answer - claim) > min(NEARLY_WHOLE, NEARLY_WHOLE_SHARE * max(abs(answer), 1)):
        raise ValueError("it returned a fraction")
    _copy_items(genomes, row, profits, weights)
    if not 0 <= claim <= most_profit(profits, weights, capacity, claim):
        raise ValueError("it returned a profit that no solution has")
    return claim


def _score_of_solution(answer: np.ndarray, genomes: Genomes, row: int, items: int, capacity: int) -> float:
    if len(answer) != items:
        raise ValueError("its solution has the wrong length")
    profit = weight = 0
    for item in range(items):
        packed = answer[item] > 0.5
        if not abs(1.0 * answer[item] - packed) <= TOLERANCE:
            raise ValueError("its solution holds more than zeros and ones")
        profit, weight = profit + packed * genomes[row, item], weight + packed * genomes[row, items + item]
    if weight > capacity:
        raise ValueError("its solution is infeasible")
    return float(profit)


@kernel
def _copy_items(genomes: Genomes, row: int, profits: Integers, weights: Integers) -> None:
    for item in range(len(profits)):
        profits[item], weights[item] = genomes[row, item], genomes[row, len(profits) + item]
