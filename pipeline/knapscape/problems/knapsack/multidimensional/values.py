"""The one check of the values that a file gives an instance with several constraints."""

import numpy as np

from knapscape.constraints.benchmark import MOST_CONSTRAINTS, MOST_WEIGHTS
from knapscape.errors import require
from knapscape.io.arrays import Records
from knapscape.io.tables.notation import Column
from knapscape.problems.knapsack.formats.values import check_values, decimals_of, exact_instances
from knapscape.problems.knapsack.instance import MAX_TOTAL
from knapscape.problems.knapsack.multidimensional.instance import AnyInstance, MultiInstance


def exact_instance(name: str, profits: Column, weights: Column, capacities: Column) -> AnyInstance:
    """As `exact_instances`, for one instance. `weights` holds one constraint's, then the next one's."""
    items, constraints, place = len(profits.values), len(capacities.values), capacities.place(0)
    if constraints == 1:
        return exact_instances(Records([name], [profits, weights], np.array([0, items]), capacities))[0]
    require(items and constraints, f"{place}: the instance has no items or no constraints")
    require(
        constraints <= MOST_CONSTRAINTS and items * constraints <= MOST_WEIGHTS,
        f"{place}: {items:,} items with {constraints:,} constraints are past the limits of "
        f"{MOST_CONSTRAINTS:,} constraints and {MOST_WEIGHTS:,} weights",
    )
    columns = {"profit": profits, "weight": weights, "capacity": capacities}
    for kind, column in columns.items():
        check_values(kind, column)
    decimals = max(int(decimals_of(column).max()) for column in columns.values())
    scaled = [np.rint(column.values * 10.0**decimals) for column in columns.values()]
    require(
        max(scaled[0].sum(), scaled[1].sum(), scaled[2].max()) <= MAX_TOTAL,
        f"{place}: a capacity, the total profit or the total of all weights is past the limit of 10^15, "
        f"counted in units of the last of {decimals} decimal places; round or scale the values",
    )
    own_profits, own_weights, capacity = (values.astype(np.int64) for values in scaled)
    return MultiInstance(name, own_profits, own_weights.reshape(constraints, items), capacity, decimals)
