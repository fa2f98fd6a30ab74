"""How the fused loop reaches solvers that have a function: it calls back into Python once a generation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numba

from pipeline.kernels.jit import callback_kernel
from pipeline.problems.domain import CALLBACK, Domain, Floats, Genomes, Integers
from pipeline.problems.functions import scores_of
from pipeline.problems.protocol import Problem, Solver

_CALLBACKS: list[Callable[[Genomes, Integers, Floats], None]] = []


def calling_back(domain: Domain, problem: Problem, solvers: Sequence[Solver]) -> Domain:
    """`domain` with a `solve` that runs those of its `solvers` that have a function."""
    by_row = {row: solver for row, solver in enumerate(solvers, len(domain.features)) if solver.function}
    if not by_row:
        return domain

    def in_python(genomes: Any, seeds: Integers, values: Floats) -> None:
        for row, solver in by_row.items():
            values[row, : len(genomes)] = scores_of(
                solver, problem, lambda: problem.arguments(genomes), seeds
            )

    settings = domain.settings.copy()
    settings[CALLBACK] = len(_CALLBACKS)
    _CALLBACKS.append(in_python)
    return replace(domain, settings=settings, solve=_call_python)


@callback_kernel
def _call_python(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    with numba.objmode():
        _run_callback(genomes, settings, seeds, values)


def _run_callback(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    _CALLBACKS[settings[CALLBACK]](genomes, seeds, values)
