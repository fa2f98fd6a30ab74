"""Compiling a portfolio's numba functions into the fused loop, with the seeds and checks of a `Caller`.

The compiled checks only ever accept an answer. One that they doubt goes to the `Caller`, in Python.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from knapscape.arrays import Floats, Integers
from knapscape.errors import InputError
from knapscape.kernels.jit import Compiled
from knapscape.kernels.pointers import address_of, caller_of
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.compiled.callback import with_callback
from knapscape.problems.compiled.domain import SOLVE, Domain, Genomes, no_solvers
from knapscape.solvers.caller import Caller
from knapscape.solvers.generators import seed_compiled
from knapscape.solvers.outcome import Call
from knapscape.solvers.solver import Solver

_call_back = caller_of(SOLVE)


class Linkage(NamedTuple):
    """A problem's kernels that stand round a user's function. Each ends with (genomes, row, settings)."""

    instance: Compiled
    """The tuple of that row's values, in new arrays."""
    score: Compiled
    """(solution, ...): the score of a flat array. NaN unless that is plainly a solution."""
    is_possible: Compiled
    """(claim, ...): True only if `Problem.possible` would let this number pass as it is."""


def linked(
    domain: Domain, problem: CheckedProblem, solvers: Sequence[Solver], linkage: Linkage
) -> Domain | None:
    """`domain` with a `solve` for the `solvers` that have a function. None unless numba can call them all."""
    called = {place: solver for place, solver in enumerate(solvers) if solver.function}
    if all(solver.trusted for solver in called.values()):  # which would not repay the compilation
        return None
    if not all(solver.compiled or is_jitted(solver.function) for solver in called.values()):
        return None
    kinds, caller = tuple(map(numba.typeof, problem.small_instance())), Caller(problem, solvers)

    def in_python(genomes: Any, seeds: Integers, doubt: Floats) -> None:
        place, claim = int(doubt[0, 0]), float(doubt[0, 1])
        if np.isnan(claim):
            (doubt[0, 1],) = caller.scores_here(place, lambda: problem.space.arguments(genomes), seeds)
        else:
            call = Call(place, problem.space.arguments(genomes)[0], int(seeds[0, 0]))
            caller.require_score(call, outcome := caller.judged(call, claim, 0.0))
            doubt[0, 1] = outcome.score

    domain, stage = with_callback(domain, in_python), no_solvers
    callback = address_of(domain.solve, SOLVE)
    for place, solver in called.items():
        function = solver.compiled() if solver.compiled else solver.function
        returned: Any = function and _returned(function, solver, kinds)
        is_array = isinstance(returned, numba.types.Array) and returned.ndim == 1
        number = returned.dtype if is_array else returned
        if not (
            isinstance(number, numba.types.Integer | numba.types.Float)
            or (is_array and number == numba.boolean)
        ):
            return None
        stage = _stage(
            stage, function, solver, place, len(domain.features) + place, is_array, linkage, callback
        )
    return replace(domain, solve=stage)


def _returned(function: Compiled, solver: Solver, kinds: tuple[Any, ...]) -> Any:
    """The type of the solver's answer."""
    try:
        kinds = (*kinds, numba.int64) if solver.takes_seed else kinds
        signature = numba.typeof(function).get_call_type(function.typingctx, kinds, {})
    except (NumbaError, TypeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
        cause = next(line for line in lines if line and not line.startswith("Failed in"))
        raise InputError(f"numba cannot compile solver {solver.name}: {cause}") from error
    return signature and signature.return_type


def _stage(
    earlier: Compiled,
    function: Compiled,
    solver: Solver,
    place: int,
    row: int,
    gives_solutions: bool,
    linkage: Linkage,
    callback: int,
) -> Compiled:
    """The `earlier` stages, and then one more solver. If it raises, the search calls it again to say why."""
    stochastic, takes_seed = solver.stochastic, solver.takes_seed
    instance_of, score_of, is_possible = linkage

    def stage(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
        earlier(genomes, settings, seeds, values)
        runs = seeds.shape[1] if stochastic else 1
        for child in range(len(genomes)):
            values[row, child], total = np.nan, 0.0  # NaN marks this solver as the one that failed
            for run in range(runs):
                seed = seeds[child, run] if stochastic else 0
                if stochastic:
                    seed_compiled(seed)
                instance = instance_of(genomes, child, settings)
                if takes_seed:  # noqa: SIM108  (numba must drop the other branch)
                    answer = function(*(instance + (seed,)))  # noqa: RUF005  (numba takes one starred argument)
                else:
                    answer = function(*instance)
                if gives_solutions:
                    score = score_of(answer, genomes, child, settings)
                    is_sure = score == score
                else:
                    score = np.float64(answer)
                    is_sure = is_possible(score, genomes, child, settings)
                if not is_sure:
                    doubt, own_seed = np.empty((1, 2)), np.empty((1, 1), np.int64)
                    doubt[0, 0], doubt[0, 1], own_seed[0, 0] = place, score, seed
                    _call_back(callback, (genomes[child : child + 1], settings, own_seed, doubt))
                    score = doubt[0, 1]
                total += score
            values[row, child] = total / runs

    return numba.njit(SOLVE, nogil=True, no_cfunc_wrapper=True)(stage)
