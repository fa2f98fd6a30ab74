"""For `stress`: how bin-packing data may differ, and what an online rule decides."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from knapscape.problems.binpacking.settings import MAX_CAPACITY, MAX_ITEMS
from knapscape.problems.fields.base import Span
from knapscape.problems.fields.together import Values
from knapscape.problems.shifts.numbers import NumberList, number_shifts, unit_shift
from knapscape.problems.shifts.shift import ITEMS, Shift, items_shift
from knapscape.solvers.outcome import Outcome

_MOST_TESTED, _MOST_TOLD = 200, 10_000  # items


def packing_shifts(instances: Sequence[Values]) -> dict[str, Shift]:
    """As `Problem.shifts`."""
    sizes = NumberList(
        instances,
        "sizes",
        "sizes",
        lambda instance: Span(1, instance["capacity"]),
        lambda instance, places: instance | {"sizes": instance["sizes"][places]},
    )
    return {
        ITEMS: items_shift([len(instance["sizes"]) for instance in instances], 2, MAX_ITEMS),
        **sizes.shifts(),
        **number_shifts(instances, "capacity", Span(1, MAX_CAPACITY), "at a capacity of {:,}"),
        "unit": unit_shift(["sizes"], ["capacity"]),
    }


def packing_decisions(bins: np.ndarray, sizes: np.ndarray, capacity: int) -> dict[str, float]:
    """As `Problem.decisions`, for items that are packed in their order."""
    bins = np.unique(bins[:_MOST_TOLD], return_inverse=True)[1]
    room, least = np.full(bins.max() + 1, capacity), sizes.min()
    opened = passed = exact = wasted = 0
    for chosen, size in zip(bins.tolist(), sizes.tolist(), strict=False):
        tightest = room[room >= size].min()
        opened += room[chosen] == capacity > tightest
        passed += capacity > room[chosen] > tightest
        room[chosen] -= size
        exact += room[chosen] == 0
        wasted += 0 < room[chosen] < least
    return {
        "items that open a new bin although one has room": opened / len(bins),
        "items that go to a looser bin than the tightest with room": passed / len(bins),
        "items that fill a bin exactly": exact / len(bins),
        "items that leave a gap too small for any item": wasted / len(bins),
        "bins that end at most three quarters full": float(np.mean(4 * room >= capacity)),
    }


def is_online(instance: Values, solve: Callable[[Values], Outcome]) -> bool:
    """Whether the first half of the items is packed alike, whatever comes after it.

    A solver that gives only its score counts as online unless that is the same in any order.
    """
    rng = np.random.default_rng(0)
    sizes = rng.permutation(instance["sizes"])[:_MOST_TESTED]
    half = len(sizes) // 2
    later = np.append(sizes[:half], np.maximum(instance["capacity"] - sizes[: len(sizes) - half], 1))
    first, second = (solve(instance | {"sizes": own}) for own in (sizes, later))
    if first.failure or second.failure:
        return True
    if first.solution is None or second.solution is None:
        orders = (np.sort(sizes), np.sort(sizes)[::-1].copy())
        return any(solve(instance | {"sizes": own}).score != first.score for own in orders)
    return np.array_equal(_together(first.solution[:half]), _together(second.solution[:half]))


def _together(bins: Any) -> np.ndarray:
    return np.equal.outer(bins, bins)
