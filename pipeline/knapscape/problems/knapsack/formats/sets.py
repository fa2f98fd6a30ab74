"""The knapsacks that `read_instances` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knapscape.arrays import Integers
from knapscape.io.stored import StoredInstances
from knapscape.problems.knapsack.instance import Instance
from knapscape.solvers.solver import Arguments


@dataclass(eq=False, repr=False)
class InstanceSet(Sequence[Instance]):
    """Instances by column. There may be millions, so an `Instance` is made only when it is asked for."""

    names: list[str]
    values: list[Arguments]
    """Profits, weights and capacity."""
    decimals: Integers
    table: pd.DataFrame
    """Whatever else the files say, such as a target or stored features. It may have no columns."""

    @classmethod
    def of(cls, files: Sequence[StoredInstances]) -> "InstanceSet":
        """The instances of one or more `files`. A column that a file lacks is null in its rows."""
        table = pd.concat([file.table for file in files], ignore_index=True)
        scales: list[Any] = [file.scales for file in files]
        return cls(
            table["name"].tolist(),
            [values for file in files for values in file.instances or ()],
            np.log10(np.concatenate(scales)).round().astype(np.int64),
            table.drop(columns=["name", "capacity"], errors="ignore"),
        )

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<InstanceSet of {len(self):,} instances>"

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            table = self.table.iloc[index].reset_index(drop=True)
            return InstanceSet(self.names[index], self.values[index], self.decimals[index], table)
        profits, weights, capacity = self.values[index]
        return Instance(self.names[index], profits, weights, capacity, int(self.decimals[index]))
