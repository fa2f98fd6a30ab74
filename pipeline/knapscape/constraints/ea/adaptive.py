"""The strategy `auto`: a linear penalty λ that steers itself to the Lagrange multiplier of the capacity.

Past the capacity, p − λv rewards exactly the items whose profit per weight exceeds λ. The smallest λ at which
those items fit is the multiplier of the linear relaxation, and they are then nearly an optimal solution.
So after each *window* of evaluations, λ is lowered if any child was feasible, and raised if none was, in ever
smaller steps.

With few items, or few that fit, the optimum can be far from the relaxation's. So whenever the best solution
stops improving, the search changes between the penalty and FR. Its time under FR is called *polishing*.

Only the profit and violation of evaluated solutions are read, and only their ratios matter.
For several constraints, see multipliers.py.
"""

import math
from typing import NamedTuple

import numpy as np

from knapscape.constraints.ea.breeding import Child
from knapscape.constraints.ea.loads import are_several
from knapscape.constraints.ea.multipliers import forget, steer_multipliers, tally_steps
from knapscape.constraints.ea.population import HEAVIEST, reorder
from knapscape.constraints.ea.state import Arrays, Run
from knapscape.kernels.jit import helper

PENALTY_BITS = 24
"""λ is applied with so many significant bits, as a ratio of integers, which keeps the comparisons exact."""
LEAST_PENALTY, GREATEST_PENALTY = 2.0**-62, 2.0**61


class Steering(NamedTuple):
    """`AutoParameters`, in a form that kernels can read."""

    start: float
    window: float
    gain: float
    patience: int


@helper
def _open_window(run: Run, steering: Steering, spent: int) -> None:
    run.window = math.ceil(steering.window * math.sqrt(spent))
    run.window_end, run.feasible_children = spent + run.window, 0


@helper
def start_steering(run: Run, arrays: Arrays, steering: Steering) -> None:
    """Begin without a penalty, which stands for the feasibility rules."""
    run.penalty = run.profit_steps = run.violation_steps = 0.0
    run.polishing, run.idle_windows, run.known_profit = False, 0, -1
    forget(run, arrays.loads)
    _open_window(run, steering, np.int64(run.size))


@helper
def tally(run: Run, arrays: Arrays, child: Child) -> None:
    """Count a feasible child. Until there is a penalty, add up how far infeasible ones are from a parent."""
    run.feasible_children += child.violation == 0
    if are_several(arrays.loads):
        tally_steps(run, arrays.loads, child)
    elif run.penalty == 0:
        infeasible = child.violation > 0
        run.profit_steps += abs(child.profit - run.profit[child.first]) * infeasible
        run.violation_steps += abs(child.violation - run.violation[child.first]) * infeasible


@helper
def _apply(run: Run, arrays: Arrays) -> None:
    # Below 2⁻³⁸ the denominator would overflow, and λ has fewer bits.
    shift = min(PENALTY_BITS - math.frexp(run.penalty)[1], 62)
    numerator = np.int64(math.ldexp(run.penalty, shift))
    reward, linear = (1, HEAVIEST) if run.polishing else (1 << max(shift, 0), numerator << max(-shift, 0))
    reorder(run, arrays, reward, linear, 0)


@helper
def _steer_penalty(run: Run, arrays: Arrays, steering: Steering) -> None:
    """The first penalty is set once solutions on both sides of the capacity are known."""
    penalty = run.penalty
    if penalty and not run.polishing:
        factor = 1 + steering.gain * run.window / run.window_end
        penalty = penalty / factor if run.feasible_children else penalty * factor
    elif not penalty and run.best_violation == 0 and run.violation_steps:
        penalty = steering.start * (run.profit_steps / run.violation_steps)
    if penalty:
        run.penalty = min(max(penalty, LEAST_PENALTY), GREATEST_PENALTY)
        run.idle_windows = run.idle_windows + 1 if run.best_profit == run.known_profit else 0
        run.known_profit = run.best_profit
        if run.idle_windows == steering.patience:
            run.polishing, run.idle_windows = not run.polishing, 0
        _apply(run, arrays)


@helper
def steer(run: Run, arrays: Arrays, steering: Steering) -> None:
    """End a window, and open the next."""
    if are_several(arrays.loads):
        steer_multipliers(run, arrays, arrays.loads, steering.start, steering.gain)
    else:
        _steer_penalty(run, arrays, steering)
    _open_window(run, steering, run.window_end)
