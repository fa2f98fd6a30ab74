"""For `stress`: how knapsacks may differ, and what a greedy rule decides.

The capacity keeps its share of the total weight, unless the shift is `capacity` or `scale`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from knapscape.problems.fields.base import Span
from knapscape.problems.fields.together import Values
from knapscape.problems.knapsack.heuristics import sizes_of
from knapscape.problems.shifts.numbers import NumberList, unit_shift
from knapscape.problems.shifts.shift import ITEMS, Shift, items_shift, middle_of

_SHARES = (0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_MOST_ITEMS, _GROWTH = 10**6, 10


def knapsack_shifts(instances: Sequence[Values]) -> dict[str, Shift]:
    """As `Problem.shifts`."""
    weights, profits = (_list_of(instances, key) for key in ("weights", "profits"))
    of_profits = profits.shifts("profit_")
    shifts = {
        "correlation": profits.correlation_with(weights),
        **weights.shifts(),
        **{
            name: of_profits[name]
            for name in ("profit_scale", "profit_spread", "profit_large", "profit_kinds")
        },
    }
    shifts = {name: shift if name == "scale" else _as_tight(shift) for name, shift in shifts.items()}
    share = float(f"{middle_of([np.mean(_share_of(instance)) for instance in instances]):.2g}")
    return {
        ITEMS: items_shift([len(instance["profits"]) for instance in instances], 2, _MOST_ITEMS),
        **shifts,
        "capacity": Shift(_with_share, _SHARES, share, "at a capacity of {:.0%} of the total weight"),
        "unit": unit_shift(["profits", "weights"], ["capacity"]),
    }


def with_same_share(instance: Values, items: Values) -> Values:
    """As `Problem.with_items`."""
    return _with_share(instance | items, _share_of(instance))


def _list_of(instances: Sequence[Values], key: str) -> NumberList:
    def limits(instance: Values) -> Span:
        return Span(min(1, int(instance[key].min())), _GROWTH * int(instance[key].max()))

    def taken(instance: Values, places: np.ndarray) -> Values:
        return instance | {own: instance[own].take(places, -1) for own in ("profits", "weights")}

    return NumberList(instances, key, key, limits, taken)


def _share_of(instance: Values) -> Any:
    return instance["capacity"] / np.maximum(instance["weights"].sum(axis=-1), 1)


def _with_share(instance: Values, share: Any, rng: Generator | None = None) -> Values:
    capacity = np.maximum(np.rint(share * instance["weights"].sum(axis=-1)), 1).astype(np.int64)
    return instance | {"capacity": capacity if capacity.ndim else int(capacity)}


def _as_tight(shift: Shift) -> Shift:
    def change(instance: Values, value: Any, rng: Generator) -> Values | None:
        changed = shift.change and shift.change(instance, value, rng)
        return changed and with_same_share(instance, changed)

    return shift._replace(change=change)


def knapsack_decisions(packed: np.ndarray, instance: Values) -> dict[str, float]:
    """As `Problem.decisions`."""
    weights, capacity = np.atleast_2d(instance["weights"]), np.atleast_1d(instance["capacity"])
    sizes, room = sizes_of(weights, capacity), capacity - weights @ packed
    best = np.argsort(sizes / np.maximum(instance["profits"], 1e-9), kind="stable")
    first = best[(weights[:, best].cumsum(axis=1) <= capacity[:, None]).all(axis=0)]
    count = max(packed.sum(), 1)
    return {
        "items with the most profit per weight that it leaves out": (~packed[first]).sum()
        / max(len(first), 1),
        "packed items that are heavier than the median": (packed & (sizes > np.median(sizes))).sum() / count,
        "items left out that would still fit": float(
            np.mean(~packed & (weights <= room[:, None]).all(axis=0))
        ),
        "capacity that stays unused": float((room / np.maximum(capacity, 1)).min()),
    }
