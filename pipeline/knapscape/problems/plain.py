"""The *plain* form of an instance is a list of numbers and lists, as JSON holds it.

Shrinking lowers its size.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from knapscape.solvers.solver import Arguments

Plain = list[Any]


def plain(arguments: Arguments) -> Plain:
    """The inverse of `CheckedProblem.restored`."""
    return [np.asarray(value).tolist() for value in arguments]


def size_of(instance: Sequence[Any]) -> tuple[int, float]:
    """What shrinking lowers: first the count of an instance's numbers, and then the sum of their sizes."""
    arrays = [np.abs(np.array(each, float)) for each in instance]
    return sum(each.size for each in arrays), float(sum(each.sum() for each in arrays))


def items_of(instance: Sequence[Any]) -> int:
    """The length of the instance's first list."""
    return next((len(each) for each in instance if isinstance(each, list | np.ndarray)), len(instance))
