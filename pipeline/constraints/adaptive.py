"""The strategy `auto`: a linear penalty that steers itself."""

import math
from typing import NamedTuple

import numpy as np

from pipeline.constraints.breeding import Child
from pipeline.constraints.population import reorder
from pipeline.constraints.state import Run
from pipeline.kernels.jit import helper

PENALTY_BITS = 24


class Steering(NamedTuple):
    """`AutoParameters`, in a form that kernels can read."""

    period: int
    start: float
    step: float


@helper
def tally(run: Run, child: Child) -> None:
    """Note what steering needs to know of a child."""
    run.feasible_children += child.violation == 0
    if run.penalty == 0 and child.violation > 0:
        run.profit_steps += abs(child.profit - run.profit[child.first])
        run.violation_steps += abs(child.violation - run.violation[child.first])


@helper
def apply_penalty(run: Run, penalty: float) -> None:
    mantissa, exponent = math.frexp(penalty)
    linear, shift = (
        np.int64(mantissa * 2**PENALTY_BITS),
        min(max(exponent - PENALTY_BITS, -62), 62 - PENALTY_BITS),
    )
    reorder(run, 1 << max(-shift, 0), linear << max(shift, 0), 0)


@helper
def steer(run: Run, steering: Steering, spent: int) -> None:
    if run.penalty > 0:
        run.penalty *= 1 / (1 + steering.step) if run.feasible_children else 1 + steering.step
    elif run.best_violation == 0 and run.profit_steps > 0 and run.violation_steps > 0:
        run.penalty = steering.start * run.profit_steps / run.violation_steps
    run.feasible_children = 0
    if run.penalty > 0:
        apply_penalty(run, run.penalty)
