"""Branch and cut for integer programs, in which no rounding error can make a bound wrong.

Put any *price* on each row. The cost of a solution is then its rows' sums at those prices, plus its
variables at their *reduced costs*, and the least that each of these terms can be adds up to a lower bound.
HiGHS chooses the prices, by solving the linear relaxation in floating point, and the bound is worked out from
them in Python's integers. So bad prices can only make it weak (Neumaier and Shcherbina, 2004).
"""

import heapq
import itertools
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from knapscape.problems.proofs.program import Program, suggest

Cut = tuple[np.ndarray, int]
"""A row whose sum is never below 0, and its highest sum."""
Cuts = Callable[[np.ndarray, np.ndarray], list[Cut]]
"""From some variables' numbers and values, with all others at 0, to cuts over those variables.

Every solution obeys them, and these values do not. Whole values that get none must be a solution.
"""

_UNIT = 2**40  # prices, reduced costs and bounds are whole numbers of 1 / _UNIT
_GAP = 1e3  # the relaxation is scaled so that this much is left between the bound and the cost to beat
_PENALTY = 1e3 * _GAP  # what the relaxation pays for breaking a row by 1
_WHOLE = 1e-6  # a value this close to an integer is taken for it, and then checked
_iterations = ContextVar("iterations", default=0)


class _Node(NamedTuple):
    """A part of the search. Its `program` has only the variables `numbers`, since all others are 0."""

    program: Program
    numbers: np.ndarray
    prices: np.ndarray


def minimise(
    program: Program, to_beat: int, deadline: float, cuts: Cuts | None = None, nodes: int | None = None
) -> tuple[np.ndarray | None, int]:
    """The best solution found that costs less than `to_beat`, or None, and a lower bound on the cost.

    The search is complete if the bound is that solution's cost or, without one, `to_beat`. It stops early
    at the `deadline`, a time of `time.monotonic`, or after so many `nodes`. `cuts` supplies the rows that are
    too many to list. Without those, HiGHS is first asked for a solution.
    """
    from scipy.sparse import csr_array

    search = _Search(to_beat, len(program.costs), deadline, cuts)
    program = program._replace(rows=csr_array(program.rows, dtype=np.int64))
    root = _Node(program, np.arange(len(program.costs)), np.zeros(len(program.lowest), object))
    order = itertools.count(0, -1)  # of nodes with equal bounds, the newest comes first
    waiting = [(_rounded_up(_bound(root)[0]), next(order), root)]
    for _ in itertools.islice(itertools.count(), nodes):
        if not waiting or waiting[0][0] >= search.to_beat or time.monotonic() > deadline:
            break
        known, _, node = heapq.heappop(waiting)
        if not (relaxed := search.tightened(node)):
            continue
        bound, tight, values = relaxed
        if node is root and cuts is None:
            search.offer(tight, suggest(tight.program, deadline - time.monotonic()))
        for child in _split(tight, values):
            heapq.heappush(waiting, (max(known, bound), next(order), child))
    return search.best, min(waiting[0][0], search.to_beat) if waiting else search.to_beat


def iterations_of(solve: Callable[..., Any], *arguments: Any) -> int:
    """How many simplex iterations the relaxations take that `solve(*arguments)` leads to."""
    before = _iterations.get()
    solve(*arguments)
    return _iterations.get() - before


class _Search:
    """The best solution so far, and the work on one node."""

    def __init__(self, to_beat: int, variables: int, deadline: float, cuts: Cuts | None) -> None:
        self.best: np.ndarray | None = None
        self.to_beat, self._variables, self._deadline, self._cuts = to_beat, variables, deadline, cuts

    def offer(self, node: _Node, x: np.ndarray | None) -> None:
        """Keep `x` if it is a solution of the node, and the best so far."""
        if x is None or not node.program.allows(x) or (self._cuts and self._cuts(node.numbers, x)):
            return
        if (cost := int(node.program.costs.astype(object) @ x)) < self.to_beat:
            self.best, self.to_beat = np.zeros(self._variables, np.int64), cost
            self.best[node.numbers] = x

    def tightened(self, node: _Node) -> tuple[int, _Node, np.ndarray] | None:
        """The node's bound, the node with better prices and more rows, and its relaxation's solution.

        None if it holds nothing better than the best so far.
        """
        values = None
        while True:
            bound, reduced = _bound(node)
            if _rounded_up(bound) >= self.to_beat:
                return None
            narrow, kept = _narrowed(node, reduced, (self.to_beat - 1) * _UNIT - bound)
            if (narrow.program.low == narrow.program.high).all():
                self.offer(narrow, narrow.program.low)
                return None
            if values is not None:
                is_late = time.monotonic() > self._deadline
                cuts = None if is_late or not self._cuts else self._cuts(narrow.numbers, values[kept])
                if not cuts:
                    return _rounded_up(bound), narrow, values[kept]
                narrow = _with_cuts(narrow, cuts)
            node, values = _relaxed(narrow, reduced[kept], self.to_beat * _UNIT - bound, self._deadline)
            if (abs(values - np.rint(values)) < _WHOLE).all():
                self.offer(node, np.rint(values).astype(np.int64))


def _rounded_up(bound: int) -> int:
    return -(-bound // _UNIT)


def _bound(node: _Node) -> tuple[int, np.ndarray]:
    """The lower bound that the node's prices give, and the reduced costs."""
    program, prices = node.program, node.prices
    entries = program.rows.tocoo()
    priced = (prices != 0)[entries.row]
    reduced = program.costs.astype(object) * _UNIT
    np.subtract.at(reduced, entries.col[priced], prices[entries.row[priced]] * entries.data[priced])
    of_variables = reduced @ np.where(reduced > 0, program.low, program.high)
    of_rows = prices @ np.where(prices > 0, program.lowest, program.highest)
    return int(of_variables + of_rows), reduced


def _narrowed(node: _Node, reduced: np.ndarray, spare: int) -> tuple[_Node, np.ndarray]:
    """The node without the values that would raise its bound by more than `spare`, and the variables left."""
    program = node.program
    reach = np.minimum(spare // np.maximum(abs(reduced), 1), program.high - program.low).astype(np.int64)
    low = np.where(reduced < 0, program.high - reach, program.low)
    high = np.where(reduced > 0, program.low + reach, program.high)
    kept = np.flatnonzero((low != 0) | (high != 0))
    rows = program.rows if len(kept) == len(low) else program.rows[:, kept]
    program = program._replace(costs=program.costs[kept], low=low[kept], high=high[kept], rows=rows)
    return _Node(program, node.numbers[kept], node.prices), kept


def _with_cuts(node: _Node, cuts: list[Cut]) -> _Node:
    from scipy.sparse import csr_array, vstack

    rows, highest = zip(*cuts, strict=True)
    program = node.program._replace(
        rows=vstack([node.program.rows, csr_array(np.array(rows, np.int64))], format="csr", dtype=np.int64),
        lowest=np.append(node.program.lowest, np.zeros(len(cuts), np.int64)),
        highest=np.append(node.program.highest, highest),
    )
    return _Node(program, node.numbers, np.append(node.prices, np.zeros(len(cuts), object)))


def _relaxed(node: _Node, reduced: np.ndarray, gap: int, deadline: float) -> tuple[_Node, np.ndarray]:
    """The node at the prices of its linear relaxation, and that relaxation's solution.

    HiGHS is given the reduced costs, and so finds a correction to the prices. As the `gap` to the cost to
    beat shrinks, so does its error. Each row may be broken at a penalty, so a node without solutions gets
    high prices and a high bound, and no claim that it is infeasible has to be believed.
    """
    from scipy.optimize import linprog
    from scipy.sparse import eye_array, hstack

    program, scale = node.program, _GAP / gap
    count = len(program.lowest)
    # The variables, then each row's sum, then how far the row falls short of that sum, and exceeds it.
    identity = eye_array(count)
    columns = hstack([program.rows, -identity, identity, -identity])
    costs = np.concatenate([reduced, node.prices]).astype(float) * scale
    costs = np.append(costs.clip(-_PENALTY, _PENALTY), np.full(2 * count, _PENALTY))
    low = np.concatenate([program.low, program.lowest, np.zeros(2 * count)])
    high = np.concatenate([program.high, program.highest, np.full(2 * count, np.inf)])
    options = {"time_limit": max(deadline - time.monotonic(), 0.001), "presolve": False}
    result = linprog(
        costs, A_eq=columns, b_eq=np.zeros(count), bounds=np.column_stack([low, high]), options=options
    )
    _iterations.set(_iterations.get() + result.get("nit", 0))
    if not result.success:  # the old prices still give a bound, and any values will do to branch on
        return node, (program.low + program.high) / 2
    corrections = np.array(list(map(round, (result.eqlin.marginals / scale).tolist())), object)
    return node._replace(prices=node.prices + corrections), result.x[: len(reduced)]


def _split(node: _Node, values: np.ndarray) -> list[_Node]:
    """Two nodes that share the range of one variable: a costly one, whose value is far from whole.

    Neighbouring variables with equal values tend to move together. They count as one, split in the middle.
    """
    program = node.program
    free = np.flatnonzero(program.low < program.high)
    fractions = abs(values - np.rint(values))[free]
    merits = np.where(fractions < _WHOLE, 0, fractions * (abs(program.costs[free]) + 1))
    runs = np.append(0, np.cumsum(abs(np.diff(values[free])) > _WHOLE))
    best_run = free[runs == np.bincount(runs, merits).argmax()]
    chosen = best_run[len(best_run) // 2]
    last = int(np.clip(np.floor(values[chosen]), program.low[chosen], program.high[chosen] - 1))
    low, high = program.low.copy(), program.high.copy()
    high[chosen], low[chosen] = last, last + 1
    return [node._replace(program=half) for half in (program._replace(high=high), program._replace(low=low))]
