"""One knapsack instance, with any number of constraints.

All arithmetic is on integers. An instance with decimal values holds them multiplied by `10**decimals`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from knapscape.arrays import Integers
from knapscape.errors import require, require_range
from knapscape.solvers.solver import Arguments

MAX_ITEMS = 10**7
MAX_DECIMALS = 12
MAX_TOTAL = 10**15
"""The limit of the capacity, total profit and total weight, as integers. A double holds 15 digits exactly."""
_PART = 4096  # instances
_NOT_WHOLE = "profits, weights and capacity must be integers: multiply decimal values by 10**decimals"


@dataclass(frozen=True, eq=False)
class Instance:
    """A 0/1 knapsack instance. The real profits[n], weights[n] and capacity are these / `10**decimals`.

    With several constraints, `weights` has a row and `capacity` a number for each, and a weight may be zero.
    """

    name: str
    profits: Integers
    weights: Integers
    capacity: Any
    decimals: int = 0

    def __post_init__(self) -> None:
        check = _checked_rows if np.ndim(self.weights) == 2 else checked_items
        profits, weights, capacity = check(self.profits, self.weights, self.capacity)
        require_range("decimals", self.decimals, 0, MAX_DECIMALS)
        object.__setattr__(self, "profits", profits)
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "capacity", capacity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Instance) and all(
            np.array_equal(value, getattr(other, key)) for key, value in vars(self).items()
        )

    @property
    def constraints(self) -> int:
        """How many it has."""
        return np.size(self.capacity)

    def real(self, value: int) -> int | float:
        """A profit or weight in the units of the instance's file: an integer if it is one there."""
        whole, rest = divmod(int(value), 10**self.decimals)
        return int(value) / 10**self.decimals if rest else whole


def checked_items(profits: ArrayLike, weights: ArrayLike, capacity: int) -> tuple[Integers, Integers, int]:
    """A caller's profits[n], weights[n] and capacity as 64-bit integers, or an `InputError`."""
    profits, weights = np.asarray(profits), np.asarray(weights)
    require(profits.ndim == 1 and profits.shape == weights.shape, "give one profit and one weight an item")
    require_range("the number of items", len(profits), 1, MAX_ITEMS)
    is_whole = profits.dtype.kind in "iu" and weights.dtype.kind in "iu"
    require(is_whole and isinstance(capacity, int | np.integer), _NOT_WHOLE)
    require(
        profits.min() >= 0 and weights.min() > 0 and capacity >= 0,
        "weights must be above zero, and profits and the capacity zero or more",
    )
    require(
        max(profits.sum(dtype=float), weights.sum(dtype=float), capacity) <= MAX_TOTAL,
        "the capacity, total profit and total weight must each be at most 10^15",
    )
    return np.ascontiguousarray(profits, np.int64), np.ascontiguousarray(weights, np.int64), int(capacity)


def _checked_rows(profits: ArrayLike, weights: ArrayLike, capacity: ArrayLike) -> Arguments:
    """As `checked_items`, for weights[constraints, n]."""
    profits, weights, capacity = arrays = np.asarray(profits), np.asarray(weights), np.asarray(capacity)
    require(all(array.dtype.kind in "iu" for array in arrays), _NOT_WHOLE)
    is_matrix = profits.ndim == 1 and weights.shape == (*capacity.shape, len(profits))
    require(
        is_matrix and all((array >= 0).all() for array in arrays),
        "weights needs a row for each capacity and a column for each profit, none below 0",
    )
    return tuple(np.ascontiguousarray(array, np.int64) for array in arrays)


def has_several(instances: Sequence[Arguments]) -> bool:
    """Whether any of the `instances` has a matrix of weights."""
    return any(weights.ndim > 1 for _, weights, _ in instances)


def end_to_end(instances: Sequence[Arguments]) -> tuple[Integers, Integers, Integers, Integers]:
    """All profits, all weights, where each instance starts among them, and their single capacities."""
    profits, weights, capacities = zip(*instances, strict=True)
    offsets = offsets_of(list(map(len, profits)))
    return np.concatenate(profits), np.concatenate(weights), offsets, np.array(capacities)


def in_parts(instances: Sequence[Arguments]) -> Iterator[tuple[Integers, Integers, Integers, Integers]]:
    """`end_to_end` for a few thousand at a time, so that a large set is not held twice."""
    for start in range(0, len(instances), _PART):
        yield end_to_end(instances[start : start + _PART])


def offsets_of(sizes: ArrayLike) -> Integers:
    """Where each of the groups with sizes[groups] starts in a flat array, and the end: [groups + 1]."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))
