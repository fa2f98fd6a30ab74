"""Instances as text, in two layouts that the reader takes back with every value exact."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline.problems.knapsack.instance import Instance


def kp_text(instance: "Instance") -> str:
    """A plain file: `items capacity`, then `profit weight` for each item."""
    profits = _exact(instance.profits.tolist(), instance.decimals)
    weights = _exact(instance.weights.tolist(), instance.decimals)
    (capacity,) = _exact([instance.capacity], instance.decimals)
    return "\n".join([f"{len(profits)} {capacity}", *map(" ".join, zip(profits, weights, strict=True)), ""])


def wide_table(instances: Sequence["Instance"]) -> tuple[list[str], Iterator[list[str]]]:
    """The titles `capacity`, `p_0`, … and `w_0`, …, and each instance's cells, padded with empty ones."""
    width = max(len(instance.profits) for instance in instances)

    def cells(instance: "Instance") -> list[str]:
        row = _exact([instance.capacity], instance.decimals)
        for values in (instance.profits, instance.weights):
            row += _exact(values.tolist(), instance.decimals) + [""] * (width - len(values))
        return row

    return ["capacity", *(f"{letter}_{item}" for letter in "pw" for item in range(width))], map(
        cells, instances
    )


def _exact(scaled: Sequence[int], decimals: int) -> list[str]:
    """Scaled integers as decimal text, without a detour through floating point."""
    if decimals == 0:
        return list(map(str, scaled))
    return [f"{value // 10**decimals}.{value % 10**decimals:0{decimals}}" for value in scaled]
