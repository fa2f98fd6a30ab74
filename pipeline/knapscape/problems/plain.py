"""The *plain* form of an instance is a list of numbers and lists, as JSON holds it.

Shrinking lowers its size.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Plain = list[Any]

_LISTS = (list, np.ndarray)


def plain(arguments: Sequence[Any]) -> Plain:
    """The inverse of `CheckedProblem.restored`."""
    return [np.asarray(value).tolist() for value in arguments]


def planted_in(arguments: Sequence[Any]) -> Any:
    """The solution that an instance was built round, or None."""
    known = getattr(arguments, "solution", None)
    return known and list(known.solution)


def size_of(instance: Sequence[Any]) -> tuple[int, float]:
    """What shrinking lowers: first the count of an instance's numbers, and then the sum of their sizes."""
    arrays = [np.abs(np.array(value, float)) for value in instance]
    return sum(array.size for array in arrays), float(sum(array.sum() for array in arrays))


def items_of(instance: Sequence[Any]) -> int:
    """The length of the instance's first list."""
    for value in instance:
        if isinstance(value, _LISTS):
            return len(value)
    return len(instance)


def noun_of(instance: Mapping[str, Any]) -> str:
    """What `items_of` counts in a user's instance as JSON holds it, such as "nodes" or "edges"."""
    for key, value in instance.items():
        if isinstance(value, dict):  # a graph
            return "nodes"
        if isinstance(value, list):
            has_nodes = any(isinstance(own, dict) and own["nodes"] == len(value) for own in instance.values())
            has_rows = key.endswith("s") and value and isinstance(value[0], list) and len(value[0]) <= 3
            return "nodes" if has_nodes else key if has_rows else "items"
    return "numbers"
