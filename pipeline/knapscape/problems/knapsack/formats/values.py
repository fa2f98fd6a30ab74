"""The one check of the values that any file gives a knapsack.

Values travel as doubles. Within the limits each has at most 15 digits, so its double names it exactly, and
the integer behind it can be recovered without rounding.
"""

from itertools import pairwise

import numpy as np

from knapscape.arrays import Integers
from knapscape.constraints.benchmark import MOST_CONSTRAINTS, MOST_WEIGHTS
from knapscape.errors import InputError
from knapscape.io.arrays import Records
from knapscape.io.page import LeftOut
from knapscape.io.tables.notation import Column
from knapscape.problems.given import decimal_places
from knapscape.problems.knapsack.instance import MAX_DECIMALS, MAX_ITEMS, MAX_TOTAL, offsets_of
from knapscape.solvers.solver import Arguments


def item_counts(counts: Column) -> Integers:
    """The numbers of items that headers announce."""
    wrong = counts.values != np.rint(counts.values).clip(1, MAX_ITEMS)
    counts.refuse(wrong, f"the number of items must be a whole number from 1 to {MAX_ITEMS:,}, not {{}}")
    return counts.values.astype(np.int64)


def exact_instances(records: Records) -> tuple[list[Arguments], Integers]:
    """Each instance, checked and scaled by the least power of ten that makes it whole, and those powers."""
    assert records.capacities is not None
    # The profits, the weights and the capacities, and how many of each an instance has.
    columns, constraints = [*records.arrays, records.capacities], records.capacity_counts
    counts = [records.sizes, records.sizes * constraints, constraints]
    _check_sizes(records)
    for kind, column in zip(("profit", "weight", "capacity"), columns, strict=True):
        _check_values(kind, column)
    is_weightless = (columns[1].values == 0) & np.repeat(constraints == 1, counts[1])
    columns[1].refuse(is_weightless, "the weight is zero; weights must be above zero")

    offsets, decimals = list(map(offsets_of, counts)), np.zeros(len(constraints), np.int64)
    for column, own in zip(columns, offsets, strict=True):
        places = decimal_places(column.values, MAX_DECIMALS)
        column.refuse(places > MAX_DECIMALS, f"{{}} has more than {MAX_DECIMALS} decimal places; round it")
        decimals = np.maximum(decimals, np.maximum.reduceat(places, own[:-1]))
    scales, parts = 10**decimals, []
    for column, own, combined in zip(columns, offsets, (np.add, np.add, np.maximum), strict=True):
        values = column.values
        if decimals.any():
            values = np.rint(values * np.repeat(scales.astype(float), np.diff(own)))
        Column(decimals, records.place).refuse(
            combined.reduceat(values, own[:-1], dtype=float) > MAX_TOTAL,
            "the capacity, total profit or total weight is past the limit of 10^15, counted in units of the "
            "last of {} decimal places; round or scale the values",
        )
        whole = np.require(values, np.int64, ["C", "W"])  # numba would compile again for read-only arrays
        parts.append([whole[start:end] for start, end in pairwise(own.tolist())])
    return list(map(_shaped, *parts)), scales


def _shaped(profits: Integers, weights: Integers, capacities: Integers) -> Arguments:
    """An instance as solvers get it: with one constraint, its weights are flat and its capacity a number."""
    if len(capacities) == 1:
        return profits, weights, capacities.item()
    return profits, weights.reshape(len(capacities), -1), capacities


def _check_sizes(records: Records) -> None:
    sizes, constraints = Column(records.sizes, records.place), records.capacity_counts
    sizes.refuse(sizes.values == 0, "the instance has no items")
    is_large = (constraints > MOST_CONSTRAINTS) | (sizes.values * constraints > MOST_WEIGHTS)
    for row in np.flatnonzero(is_large & (constraints > 1))[:1].tolist():
        raise InputError(
            f"{sizes.place(row)}: {sizes.values[row]:,} items with {constraints[row]:,} constraints are past "
            f"the limits of {MOST_CONSTRAINTS:,} constraints and {MOST_WEIGHTS:,} weights"
        )
    sizes.refuse(
        sizes.values > MAX_ITEMS, f"the instance has more than the limit of {MAX_ITEMS:,} items", LeftOut
    )


def _check_values(kind: str, column: Column) -> None:
    """Raise for a profit, weight or capacity that is missing, negative or too large."""
    advice = "; write it with the items or give --capacity" if kind == "capacity" else ""
    column.refuse(np.isnan(column.values), f"the {kind} is missing{advice}")
    column.refuse(column.values < 0, f"the {kind} {{}} is negative")
    column.refuse(column.values > MAX_TOTAL, f"the {kind} {{}} is past the limit of 10^15")
