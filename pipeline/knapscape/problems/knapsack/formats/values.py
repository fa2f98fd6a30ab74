"""The one check of the values that any file gives a knapsack.

Values travel as doubles. Within the limits each has at most 15 digits, so its double names it exactly, and
the integer behind it can be recovered without rounding.
"""

import numpy as np
from numpy.typing import NDArray

from knapscape.arrays import Integers
from knapscape.io.arrays import Records
from knapscape.io.tables.notation import Column
from knapscape.problems.knapsack.instance import MAX_DECIMALS, MAX_ITEMS, MAX_TOTAL, InstanceSet

_POWERS = 10 ** np.arange(MAX_DECIMALS + 1)


def item_counts(counts: Column) -> Integers:
    """The numbers of items that headers announce."""
    wrong = counts.values != np.rint(counts.values).clip(1, MAX_ITEMS)
    counts.refuse(wrong, f"the number of items must be a whole number from 1 to {MAX_ITEMS:,}, not {{}}")
    return counts.values.astype(np.int64)


def exact_instances(parsed: Records) -> InstanceSet:
    """Check every value, and scale each instance by the least power of ten that makes it whole."""
    (profits, weights), capacities = parsed.arrays, parsed.capacities
    assert capacities is not None
    starts, sizes = parsed.offsets[:-1], np.diff(parsed.offsets)
    capacities.refuse(sizes == 0, "the instance has no items")
    capacities.refuse(sizes > MAX_ITEMS, f"the instance has more than the limit of {MAX_ITEMS:,} items")
    for kind, column in ("profit", profits), ("weight", weights), ("capacity", capacities):
        check_values(kind, column)
    weights.refuse(weights.values == 0, "the weight is zero; weights must be above zero")

    decimals = decimals_of(capacities).astype(np.int64)
    for column in profits, weights:
        decimals = np.maximum(decimals, np.maximum.reduceat(decimals_of(column), starts))
    scaled = [column.values for column in (profits, weights, capacities)]
    if decimals.any():
        scales = _POWERS[decimals].astype(float)
        item_scales = np.repeat(scales, sizes)
        scaled = [np.rint(scaled[0] * item_scales), np.rint(scaled[1] * item_scales)]
        scaled.append(np.rint(capacities.values * scales))
    totals = [np.add.reduceat(values, starts, dtype=float) for values in scaled[:2]]
    Column(decimals, capacities.place).refuse(
        np.maximum.reduce([*totals, scaled[2]]) > MAX_TOTAL,
        "the capacity, total profit or total weight is past the limit of 10^15, counted in units of the "
        "last of {} decimal places; round or scale the values",
    )
    return InstanceSet(parsed.names, scaled[0], scaled[1], parsed.offsets, scaled[2], decimals, parsed.others)


def check_values(kind: str, column: Column) -> None:
    """Raise for a profit, weight or capacity that is missing, negative or too large."""
    advice = "; write it with the items or give --capacity" if kind == "capacity" else ""
    column.refuse(np.isnan(column.values), f"the {kind} is missing{advice}")
    column.refuse(column.values < 0, f"the {kind} {{}} is negative")
    column.refuse(column.values > MAX_TOTAL, f"the {kind} {{}} is past the limit of 10^15")


def decimals_of(column: Column) -> NDArray[np.int8]:
    """The number of decimal places that each value needs."""
    values = column.values
    places = np.zeros(len(values), np.int8)
    left = np.flatnonzero(values != np.rint(values))
    for power in _POWERS[1:] if len(left) else ():
        places[left] += 1
        left = left[np.rint(values[left] * power) / power != values[left]]
    places[left] += 1
    column.refuse(places > MAX_DECIMALS, f"{{}} has more than {MAX_DECIMALS} decimal places; round it")
    return places
