"""Our own format: one row an instance, with `name`, `capacity` and the lists `profits` and `weights`."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knapscape.problems.knapsack.instance import InstanceSet

_COLUMNS = ["name", "capacity", "profits", "weights"]


def to_arrow(instances: InstanceSet) -> pa.Table:
    """The four columns in real units: int64, or doubles if any value has decimals. Both read back exactly."""
    columns: list[NDArray[Any]] = [instances.capacities, instances.profits, instances.weights]
    if instances.decimals.any():
        scales = 10**instances.decimals
        item_scales = np.repeat(scales, instances.sizes)
        columns = [columns[0] / scales, columns[1] / item_scales, columns[2] / item_scales]
    offsets = pa.array(instances.offsets, pa.int32())
    profits, weights = (pa.ListArray.from_arrays(offsets, values) for values in columns[1:])
    return pa.table([pa.array(instances.names, pa.string()), columns[0], profits, weights], names=_COLUMNS)
