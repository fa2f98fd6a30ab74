"""The generations of BO: non-dominated sorting and crowding, as in NSGA-II.

`techniques.bi_objective` is the plain version, and explains the terms.

The members are kept in FR's order, by rising violation. A solution can then be dominated only by one before
it, and each front comes out sorted on both objectives.

Crowding distances are compared only within a front, so they are kept multiplied by its two ranges. That
needs no division, and is exact while the product of the ranges is below 2⁵². A member's *place* is
Δprofit × violation range + Δviolation × profit range from the front's start, and its crowding distance is
the difference between its neighbours' places.
"""

import numpy as np

from knapscape.constraints.ea.arithmetic import choose
from knapscape.constraints.ea.breeding import Child, breed, draw_pair, random_word
from knapscape.constraints.ea.loads import weighed
from knapscape.constraints.ea.population import adopt, keep_best, settle, write_child
from knapscape.constraints.ea.state import Arrays, Run
from knapscape.kernels.jit import helper

PADDING = 2
"""The `last_` arrays hold the last front between two sentinels a side, so its ends are no special case."""


@helper
def _sort_into_fronts(run: Run, members: int) -> None:
    fronts = 0
    for rank in range(members):
        slot, front = run.order[rank], 0
        while front < fronts:
            end = run.front_members[front, np.uint8(run.front_size[front] - 1)]
            # The end has no more violation, so it dominates unless it has less profit or is the same point.
            if run.profit[end] < run.profit[slot] or (
                run.profit[end] == run.profit[slot] and run.violation[end] == run.violation[slot]
            ):
                break
            front += 1
        if front == fronts:
            run.front_size[front] = 0
            fronts += 1
        run.front[slot] = front
        run.front_members[front, run.front_size[front]] = slot
        run.front_size[front] += 1
    run.fronts = fronts


@helper
def _place(run: Run, profit: int, violation: int) -> float:
    along_profit = (profit - run.last_profit[PADDING]) * run.violation_range
    return along_profit + (violation - run.last_violation[PADDING]) * run.profit_range


@helper
def _measure_crowding(run: Run, front: int) -> None:
    """Give the members of `front` their crowding distances, and leave it in the `last_` arrays."""
    size = run.last_size = run.front_size[front]
    start, end = run.front_members[front, 0], run.front_members[front, np.uint8(size - 1)]
    run.profit_range = run.profit[end] - run.profit[start]
    run.violation_range = run.violation[end] - run.violation[start]
    for index in range(size):
        slot = run.front_members[front, index]
        profit, violation = run.profit[slot], run.violation[slot]
        run.last_profit[PADDING + index], run.last_violation[PADDING + index] = profit, violation
        run.last_place[PADDING + index] = _place(run, profit, violation)
    run.last_place[PADDING + size] = run.last_place[PADDING + size + 1] = np.inf
    least = np.inf
    for index in range(size):
        crowding = run.last_place[PADDING + index + 1] - run.last_place[PADDING + index - 1]
        run.crowding[run.front_members[front, index]] = crowding
        least = choose(crowding < least, crowding, least)
    run.least_crowding = least


@helper
def _rank(run: Run, members: int) -> None:
    _sort_into_fronts(run, members)
    for front in range(run.fronts):
        _measure_crowding(run, front)


@helper
def _drop_most_crowded(run: Run) -> int:
    """Free the slot of the most crowded member of the last front, the youngest of equals, and return it."""
    front = np.uint32(run.fronts - 1)
    youngest = loser = 0
    for index in range(run.last_size):
        slot = run.front_members[front, index]
        loses = (run.crowding[slot] == run.least_crowding) & (run.birth[slot] >= youngest)
        youngest, loser = choose(loses, np.int64(run.birth[slot]), youngest), choose(loses, slot, loser)

    kept = 0
    for index in range(run.last_size):
        slot = run.front_members[front, kept] = run.front_members[front, index]
        kept += slot != loser
    run.front_size[front] = kept
    run.fronts -= kept == 0
    _measure_crowding(run, np.uint32(run.fronts - 1))

    kept = 0
    for rank in range(run.size + 1):
        slot = run.order[kept] = run.order[rank]
        kept += slot != loser
    run.order[run.size] = loser
    return loser


@helper
def _is_hopeless(run: Run, child: Child) -> bool:
    """Whether the child is sure to be dropped. Nearly every rejection is decided here."""
    end = PADDING - 1
    for index in range(run.last_size):
        end += run.last_violation[PADDING + index] <= child.violation
    left = np.uint8(end)  # the member of the last front that the child would follow
    further = run.last_violation[left] < child.violation

    # Between two members of a single front, it would change no range and only their two crowding distances.
    place, crowding = (
        _place(run, child.profit, child.violation),
        run.last_place[left + 1] - run.last_place[left],
    )
    beside = min(place - run.last_place[np.uint8(left - 1)], run.last_place[left + 2] - place)
    crowded = further & (run.fronts == 1) & (crowding <= min(beside, run.least_crowding))

    # Every case comes down to a least profit, so there is one branch to predict. Below the first the child is
    # dominated or the most crowded; below the second it is dominated.
    enough = choose(crowded, run.last_profit[left + 1], run.last_profit[left] + further)
    return choose(child.duplicate, -2, child.profit) < enough


@helper
def _tournament(run: Run, word: int) -> tuple[int, int]:
    one, other, word = draw_pair(run, word)
    one, other = np.int64(run.order[one]), np.int64(run.order[other])
    ahead, level = run.front[other] < run.front[one], run.front[other] == run.front[one]
    return choose(ahead | (level & (run.crowding[other] > run.crowding[one])), other, one), word


@helper
def evolve_by_fronts(run: Run, arrays: Arrays, evaluations: int) -> None:
    """Evaluate so many children. Each new one joins, and the most crowded of the last front goes."""
    run.last_profit[PADDING - 1] = -1
    run.last_place[0] = run.last_place[1] = -np.inf
    _rank(run, np.int64(run.size))
    for _ in range(evaluations):
        first, word = _tournament(run, random_word(run))
        second, word = _tournament(run, word)
        child = weighed(run, arrays, arrays.loads, breed(run, arrays, first, second, word))
        # A hopeless child is no better than some member in FR's order, so it cannot be the best so far.
        if not _is_hopeless(run, child):
            slot = write_child(run, arrays, child)
            keep_best(run, arrays, slot)
            settle(run, arrays, np.int64(run.size))
            _rank(run, run.size + 1)
            if _drop_most_crowded(run) != slot:
                adopt(run, arrays, slot)
