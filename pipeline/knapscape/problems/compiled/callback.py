"""How the fused loop reaches solvers in Python: it calls back once a generation."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numba

from knapscape.arrays import Floats, Integers
from knapscape.kernels.jit import callback_kernel
from knapscape.problems.checked import CheckedProblem
from knapscape.problems.compiled.domain import CALLBACK, Domain, Genomes
from knapscape.problems.scorer import Scorer
from knapscape.solvers.solver import Solver

Callback = Callable[[Genomes, Integers, Floats], None]

_CALLBACKS: list[Callback] = []


def calling_back(domain: Domain, problem: CheckedProblem, solvers: Sequence[Solver]) -> Domain:
    """`domain` with a `solve` that runs those of its `solvers` that have a function."""
    places = [place for place, solver in enumerate(solvers) if solver.function]
    if not places:
        return domain
    scorer, genes = Scorer(problem, solvers), len(domain.bounds)

    def in_python(genomes: Any, seeds: Integers, values: Floats) -> None:
        for place in places:
            values[len(domain.features) + place, : len(genomes)] = scorer.scores(
                place, genomes[:, :genes], seeds
            )

    return with_callback(domain, in_python)


def with_callback(domain: Domain, callback: Callback) -> Domain:
    """`domain` with a `solve` that calls `callback(genomes, seeds, values)`."""
    settings = domain.settings.copy()
    settings[CALLBACK] = len(_CALLBACKS)
    _CALLBACKS.append(callback)
    return replace(domain, settings=settings, solve=_call_python)


@callback_kernel
def _call_python(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    with numba.objmode():
        _run_callback(genomes, settings, seeds, values)


def _run_callback(genomes: Genomes, settings: Integers, seeds: Integers, values: Floats) -> None:
    _CALLBACKS[settings[CALLBACK]](genomes, seeds, values)
