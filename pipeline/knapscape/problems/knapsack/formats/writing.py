"""Instances as text. The reader takes it back exactly, but for a wide table of several constraints."""

from collections.abc import Iterator, Sequence

import numpy as np

from knapscape.errors import require
from knapscape.io import writing
from knapscape.problems.knapsack.instance import Instance


def kp_text(instance: Instance) -> str:
    """A plain file: `items capacity`, then `profit weight` for each item."""
    require(instance.weights.ndim == 1, f"{instance.name} has several constraints: use the format orlib")
    profits = _exact(instance.profits.tolist(), instance.decimals)
    weights = _exact(instance.weights.tolist(), instance.decimals)
    (capacity,) = _exact([instance.capacity], instance.decimals)
    return "\n".join([f"{len(profits)} {capacity}", *map(" ".join, zip(profits, weights, strict=True)), ""])


def orlib_text(instance: Instance) -> str:
    """A file of OR-Library with one instance, whose optimum is given as 0, for unknown."""
    weights = np.atleast_2d(instance.weights)
    rows = (instance.profits, *weights, np.atleast_1d(instance.capacity))
    lines = (" ".join(_exact(row.tolist(), instance.decimals)) for row in rows)
    return "\n".join(["1", f"{len(instance.profits)} {len(weights)} 0", *lines, ""])


def wide_table(instances: Sequence[Instance]) -> tuple[list[str], Iterator[list[str]]]:
    """The titles `capacity`, `p_0`, … and `w_0`, …, and each instance's cells, padded with empty ones."""
    if any(instance.weights.ndim > 1 for instance in instances):
        return writing.wide_table(("profits", "weights", "capacity"), list(map(_real_rows, instances)))
    width = max(len(instance.profits) for instance in instances)

    def cells(instance: Instance) -> list[str]:
        row = _exact([instance.capacity], instance.decimals)
        for values in (instance.profits, instance.weights):
            row += _exact(values.tolist(), instance.decimals) + [""] * (width - len(values))
        return row

    titles = ["capacity", *(f"{letter}_{item}" for letter in "pw" for item in range(width))]
    return titles, map(cells, instances)


def _real_rows(instance: Instance) -> tuple[np.ndarray, ...]:
    """The profits, the weights as a matrix and the capacities, in the units of the instance's file."""
    arrays = instance.profits, np.atleast_2d(instance.weights), np.atleast_1d(instance.capacity)
    return tuple(array / 10**instance.decimals for array in arrays) if instance.decimals else arrays


def _exact(scaled: Sequence[int], decimals: int) -> list[str]:
    """Scaled integers as decimal text, without a detour through floating point."""
    if decimals == 0:
        return list(map(str, scaled))
    return [f"{value // 10**decimals}.{value % 10**decimals:0{decimals}}" for value in scaled]
