"""Our own format with several constraints: `capacity` holds a list, and `weights` a list of lists."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from knapscape.arrays import Integers
from knapscape.errors import require
from knapscape.io.stored import lists_in, plain_columns, row_names
from knapscape.io.tables.notation import Column
from knapscape.problems.knapsack.instance import InstanceSet, offsets_of
from knapscape.problems.knapsack.multidimensional.instance import AnyInstance, MixedSet, as_set, rows_of
from knapscape.problems.knapsack.multidimensional.values import exact_instance

_FLAT = ("profits", "capacity")


def to_arrow(instances: Sequence[AnyInstance]) -> pa.Table:
    """The four columns in real units: int64, or doubles if any value has decimals."""
    has_decimals = any(each.decimals for each in instances)

    def real(values: Integers, one: AnyInstance) -> np.ndarray:
        return values / 10**one.decimals if has_decimals else values

    return pa.table(
        {
            "name": [one.name for one in instances],
            "capacity": [real(rows_of(one)[1], one) for one in instances],
            "profits": [real(one.profits, one) for one in instances],
            "weights": [list(real(rows_of(one)[0], one)) for one in instances],
        }
    )


def has_several(table: pa.Table) -> bool:
    """Whether `table` has this format."""
    return "capacity" in table.column_names and pa.types.is_nested(table["capacity"].type)


def instances_in(path: Path, table: pa.Table, rows: Integers, stem: str) -> InstanceSet | MixedSet:
    """The instances in `table`, which holds the `rows` of the Parquet file at `path`."""
    others, instances = plain_columns(table), []
    for row, name in enumerate(row_names(others, stem, rows)):
        place = f"{path}, row {rows[row] + 1}"
        (_, profits), (_, capacities) = (lists_in(path, key, table[key][row : row + 1]) for key in _FLAT)
        nested = table["weights"][row : row + 1].combine_chunks()
        require(hasattr(nested, "value_lengths"), f"{place}: `weights` must hold a list for each capacity")
        sizes, weights = lists_in(path, "weights", pa.chunked_array([nested.flatten()]))
        require(
            np.array_equal(offsets_of(sizes), len(profits) * np.arange(len(capacities) + 1)),
            f"{place}: `weights` must hold {len(capacities)} lists of {len(profits)}, one for each capacity",
        )
        columns = (Column(values, lambda _, at=place: at) for values in (profits, weights, capacities))  # type: ignore[misc]
        instances.append(exact_instance(name, *columns))
    return as_set(instances, others.drop(columns="name", errors="ignore"))
