"""`auto` for several constraints: a penalty λ for each, as a common *level* times the constraint's *share*.

The level is steered as the single λ of adaptive.py is, but its steps never shrink to nothing. So the
population keeps crossing the boundary of the feasible region, which frees it where a fixed penalty would
stall. The shares move towards the constraints that the members violate most, as Lagrange multipliers would.

Each constraint's violation is counted in its own *step*, its mean change from a parent to a child, and so is
the profit. No unit matters, and the items are never read. Each function does nothing where `loads` is None.
"""

import math

from knapscape.constraints.ea.breeding import Child
from knapscape.constraints.ea.population import reorder
from knapscape.constraints.ea.state import COLUMNS, Arrays, Loads, Run
from knapscape.kernels.jit import helper
from knapscape.kernels.vectors import filled, load, store

STEPS, CHANGES, SHARE, PRESSURE = range(4)
"""The rows of `Loads.learned`: the sum of a violation's changes, their number, the share and the pressure."""

# These were tuned on generated instances of Chu and Beasley's nine sizes.
SWING = 0.08
"""The least change of the level's logarithm in as many evaluations as there are items."""
FALL = 0.7
"""How fast the level falls, as a share of how fast it rises."""
SHARE_SPEED, PULL = 10.0, 0.3
"""How much faster than the level the shares change, and how strongly they return to being equal."""
_WIDEST = 1e6


@helper
def forget(run: Run, loads: Loads | None) -> None:
    """Start a run. Under `auto` a constraint costs nothing until its step is known."""
    if loads is None:
        return
    run.profit_changes = 0
    for column in range(len(loads.penalties)):
        loads.penalties[column] = 0 if run.adaptive else 1
        loads.learned[STEPS, column] = loads.learned[CHANGES, column] = 0
        loads.learned[SHARE, column] = 1


@helper
def tally_steps(run: Run, loads: Loads | None, child: Child) -> None:
    """Add up how far the child is from its first parent, in profit and in each violation."""
    if loads is None:
        return
    run.profit_steps += abs(child.profit - run.profit[child.first])
    run.profit_changes += child.profit != run.profit[child.first]
    for at in range(0, len(loads.penalties), COLUMNS):
        own = max(load(loads.excess, (run.order[run.size], at), COLUMNS), 0.0)
        parents = max(load(loads.excess, (child.first, at), COLUMNS), 0.0)
        step = max(own - parents, parents - own)
        changed = min(step, filled(1.0, COLUMNS))  # steps are whole numbers
        store(loads.learned, (STEPS, at), load(loads.learned, (STEPS, at), COLUMNS) + step)
        store(loads.learned, (CHANGES, at), load(loads.learned, (CHANGES, at), COLUMNS) + changed)


@helper
def _shift_shares(run: Run, loads: Loads, known: int, speed: float) -> None:
    """A member presses on a constraint with v / (v + step), from 0 to 1. The shares keep a mean of 1."""
    learned, mean, total, pull = loads.learned, 0.0, 0.0, 1 - math.exp(-PULL * speed)
    for column in range(len(loads.penalties)):
        if learned[CHANGES, column]:
            step, pressure = learned[STEPS, column] / learned[CHANGES, column], 0.0
            for rank in range(run.size):
                violation = max(loads.excess[run.order[rank], column], 0.0)
                pressure += violation / (violation + step)
            learned[PRESSURE, column] = pressure / run.size
            mean += learned[PRESSURE, column] / known
    for column in range(len(loads.penalties)):
        if learned[CHANGES, column]:
            share = learned[SHARE, column] * math.exp(speed * (learned[PRESSURE, column] - mean))
            learned[SHARE, column] = share + pull * (1 - share)
            total += learned[SHARE, column]
    for column in range(len(loads.penalties)):
        if learned[CHANGES, column]:
            learned[SHARE, column] *= known / total


@helper
def steer_multipliers(run: Run, arrays: Arrays, loads: Loads | None, start: float, gain: float) -> None:
    """End a window. `run.penalty` is the level, or 0 until a feasible solution is known."""
    if loads is None:
        return
    learned, known = loads.learned, 0
    for column in range(len(loads.penalties)):
        known += learned[CHANGES, column] > 0
    if run.penalty:
        speed = gain * run.window / run.window_end
        change = speed + SWING * run.window / run.items
        level = run.penalty * math.exp(-FALL * change if run.feasible_children else change)
        run.penalty = min(max(level, 1 / _WIDEST), _WIDEST)
        _shift_shares(run, loads, known, SHARE_SPEED * speed)
    elif run.best_violation == 0 and run.profit_changes and known:
        run.penalty = start
    price = run.penalty * run.profit_steps / run.profit_changes / known if run.penalty else 1.0
    for column in range(len(loads.penalties)):
        if learned[CHANGES, column]:
            step = learned[STEPS, column] / learned[CHANGES, column]
            loads.penalties[column] = price * learned[SHARE, column] / step
    reorder(run, arrays, 1 if run.penalty else 0, 1, 0)
