"""One instance with several constraints, and sets that hold some."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from knapscape.arrays import Integers
from knapscape.problems.knapsack.instance import Instance, InstanceSet, real_value


@dataclasses.dataclass(frozen=True, eq=False)
class MultiInstance:
    """As `Instance`, with weights[constraints, items] and a capacity[constraints]. A weight may be zero."""

    name: str
    profits: Integers
    weights: Integers
    capacity: Integers
    decimals: int = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MultiInstance) and all(
            map(np.array_equal, dataclasses.astuple(self), dataclasses.astuple(other))
        )

    def real(self, value: int) -> int | float:
        """A profit or weight of this instance in the units of its file."""
        return real_value(value, self.decimals)


AnyInstance = Instance | MultiInstance


def rows_of(instance: AnyInstance) -> tuple[Integers, Integers]:
    """The weights[constraints, items] and capacities[constraints] of either kind of instance."""
    return np.atleast_2d(instance.weights), np.atleast_1d(instance.capacity)


class MixedSet(list[AnyInstance]):
    """Instances of which some may have several constraints. `table` is as in an `InstanceSet`."""

    def __init__(self, instances: Iterable[AnyInstance], table: pd.DataFrame | None = None) -> None:
        super().__init__(instances)
        self.table = pd.DataFrame(index=range(len(self))) if table is None else table.reset_index(drop=True)

    @classmethod
    def join(cls, parts: Sequence["InstanceSet | MixedSet"]) -> "MixedSet":
        """The `parts`, one after the other."""
        return cls((each for part in parts for each in part), pd.concat([part.table for part in parts]))

    @property
    def names(self) -> list[str]:
        """The name of each instance."""
        return [each.name for each in self]

    @names.setter
    def names(self, names: Sequence[str]) -> None:
        self[:] = [dataclasses.replace(each, name=name) for each, name in zip(self, names, strict=True)]

    def __repr__(self) -> str:
        return f"<MixedSet of {len(self):,} instances>"


def as_set(instances: Sequence[Any], table: pd.DataFrame | None = None) -> InstanceSet | MixedSet:
    """An `InstanceSet`, unless some of the `instances` have several constraints."""
    is_mixed = any(isinstance(each, MultiInstance) for each in instances)
    return MixedSet(instances, table) if is_mixed else InstanceSet.of(instances, table)
