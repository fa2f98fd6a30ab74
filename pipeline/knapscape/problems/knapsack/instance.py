"""One knapsack instance, and many of them stored by column.

All arithmetic is on integers. An instance with decimal values holds them multiplied by `10**decimals`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from knapscape.arrays import Integers
from knapscape.errors import require, require_range

MAX_ITEMS = 10**7
MAX_DECIMALS = 12
MAX_TOTAL = 10**15
"""The limit of the capacity, total profit and total weight, as integers. A double holds 15 digits exactly."""


@dataclass(frozen=True, eq=False)
class Instance:
    """A 0/1 knapsack instance. The real profits[n], weights[n] and capacity are these / `10**decimals`."""

    name: str
    profits: Integers
    weights: Integers
    capacity: int
    decimals: int = 0

    def __post_init__(self) -> None:
        profits, weights, capacity = checked_items(self.profits, self.weights, self.capacity)
        require_range("decimals", self.decimals, 0, MAX_DECIMALS)
        object.__setattr__(self, "profits", profits)
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "capacity", capacity)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Instance)
            and (self.name, self.capacity, self.decimals) == (other.name, other.capacity, other.decimals)
            and np.array_equal(self.profits, other.profits)
            and np.array_equal(self.weights, other.weights)
        )

    def real(self, value: int) -> int | float:
        """A profit or weight of this instance in the units of its file."""
        return real_value(value, self.decimals)


def real_value(value: int, decimals: int) -> int | float:
    """`value / 10**decimals`: an integer if it is one, else the float that prints as that decimal."""
    whole, rest = divmod(int(value), 10**decimals)
    return int(value) / 10**decimals if rest else whole


def checked_items(profits: ArrayLike, weights: ArrayLike, capacity: int) -> tuple[Integers, Integers, int]:
    """A caller's profits[n], weights[n] and capacity as 64-bit integers, or an `InputError`."""
    profits, weights = np.asarray(profits), np.asarray(weights)
    require(profits.ndim == 1 and profits.shape == weights.shape, "give one profit and one weight an item")
    require_range("the number of items", len(profits), 1, MAX_ITEMS)
    require(
        profits.dtype.kind in "iu" and weights.dtype.kind in "iu" and isinstance(capacity, int | np.integer),
        "profits, weights and capacity must be integers: multiply decimal values by 10**decimals",
    )
    require(
        profits.min() >= 0 and weights.min() > 0 and capacity >= 0,
        "weights must be above zero, and profits and the capacity zero or more",
    )
    require(
        max(profits.sum(dtype=float), weights.sum(dtype=float), capacity) <= MAX_TOTAL,
        "the capacity, total profit and total weight must each be at most 10^15",
    )
    return np.ascontiguousarray(profits, np.int64), np.ascontiguousarray(weights, np.int64), int(capacity)


def offsets_of(sizes: ArrayLike) -> Integers:
    """Where each of the groups with sizes[groups] starts in a flat array, and the end: [groups + 1]."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


class InstanceSet(Sequence[Instance]):
    """Instances by column. Instance i has the items `offsets[i]:offsets[i + 1]` of the flat arrays.

    `names`, `capacities` and `decimals` have one entry an instance. So has `table`, which holds whatever
    else the source says of them (target, stored features, solvers' profits), and may have no columns.
    """

    def __init__(
        self,
        names: Iterable[str],
        profits: ArrayLike,
        weights: ArrayLike,
        offsets: ArrayLike,
        capacities: ArrayLike,
        decimals: ArrayLike = 0,
        table: pd.DataFrame | None = None,
    ) -> None:
        self.names = list(names)
        self.profits, self.weights, self.offsets, self.capacities = (
            # Read-only arrays would make numba compile every kernel a second time.
            np.require(array, np.int64, ["C", "W"])
            for array in (profits, weights, offsets, capacities)
        )
        self.decimals: Integers = np.broadcast_to(np.asarray(decimals), len(self.names)).astype(np.int64)
        self.table = pd.DataFrame(index=range(len(self))) if table is None else table.reset_index(drop=True)

    @classmethod
    def of(cls, instances: Iterable[Instance], table: pd.DataFrame | None = None) -> InstanceSet:
        """The set of the given instances."""
        members = list(instances)
        nothing = np.empty(0, np.int64)
        return cls(
            [member.name for member in members],
            np.concatenate([nothing, *(member.profits for member in members)]),
            np.concatenate([nothing, *(member.weights for member in members)]),
            offsets_of([len(member.profits) for member in members]),
            [member.capacity for member in members],
            [member.decimals for member in members],
            table,
        )

    @classmethod
    def join(cls, parts: Sequence[InstanceSet]) -> InstanceSet:
        """One or more sets, one after the other. A column that a part lacks is null in its rows."""
        if len(parts) == 1:
            return parts[0]
        tables = [part.table for part in parts]
        return cls(
            [name for part in parts for name in part.names],
            np.concatenate([part.profits for part in parts]),
            np.concatenate([part.weights for part in parts]),
            offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.capacities for part in parts]),
            np.concatenate([part.decimals for part in parts]),
            pd.concat(tables) if any(len(table.columns) for table in tables) else None,
        )

    @property
    def sizes(self) -> Integers:
        """The number of items of each instance."""
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<InstanceSet of {len(self):,} instances>"

    @overload
    def __getitem__(self, index: int) -> Instance: ...

    @overload
    def __getitem__(self, index: slice) -> InstanceSet: ...

    def __getitem__(self, index: int | slice) -> Instance | InstanceSet:
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        row = range(len(self))[operator.index(index)]
        items = slice(self.offsets[row], self.offsets[row + 1])
        capacity, decimals = int(self.capacities[row]), int(self.decimals[row])
        return Instance(self.names[row], self.profits[items], self.weights[items], capacity, decimals)

    def take(self, rows: ArrayLike) -> InstanceSet:
        """The instances at the positions `rows`, in that order."""
        rows = np.asarray(rows, np.int64)
        sizes = self.sizes[rows]
        offsets = offsets_of(sizes)
        items = np.arange(offsets[-1]) + np.repeat(self.offsets[:-1][rows] - offsets[:-1], sizes)
        return InstanceSet(
            [self.names[row] for row in rows.tolist()],
            self.profits[items],
            self.weights[items],
            offsets,
            self.capacities[rows],
            self.decimals[rows],
            self.table.iloc[rows],
        )
