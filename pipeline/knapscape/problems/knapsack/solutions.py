"""Checking and scoring the solutions that solvers return."""

from typing import Any

import numpy as np

from knapscape.solvers.outcome import Failed

TOLERANCE = 1e-6
"""How far from 0 or 1 an item's entry may be. MIP solvers return such values."""


def packed_items(solution: Any, items: int) -> np.ndarray:
    """A solver's `solution` as one boolean for each of `items`. Raises `ValueError` for any other form."""
    try:
        entries = np.asarray(solution)
    except ValueError:
        entries = np.array(None)
    if entries.dtype.kind not in "biuf":
        raise ValueError(f"it returned a {type(solution).__name__}")
    if _are_indices(entries, items):
        raise Failed(
            "invalid",
            f"it returned {entries[:5].tolist()}{' and more' if len(entries) > 5 else ''} for {items} items, "
            "which look like the packed items' indices. A solver must return one boolean or 0/1 for each "
            "item, as np.isin(range(len(profits)), indices) does",
            is_misread=True,
        )
    if entries.shape != (items,):
        raise ValueError(
            f"it returned a {type(solution).__name__} of shape {entries.shape} for {items} items"
        )
    if entries.dtype.kind == "b":
        return entries
    packed = entries > 0.5
    wrong = ~(abs(entries.astype(float) - packed) <= TOLERANCE)
    if wrong.any():
        raise ValueError(f"it returned {entries[wrong][0]} for item {wrong.argmax()}")
    return packed


def _are_indices(entries: np.ndarray, items: int) -> bool:
    """Whether `entries` are different items, and cannot be a zero or a one for each."""
    if entries.ndim != 1 or entries.dtype.kind not in "iu" or not 0 < len(entries) <= items:
        return False
    if len(entries) == items and entries.max() <= 1:
        return False
    return entries.min() >= 0 and entries.max() < items and len(np.unique(entries)) == len(entries)


def profit_of(solution: Any, profits: np.ndarray, weights: np.ndarray, capacity: Any) -> int:
    """The profit of `solution`. Raises `ValueError` if it has the wrong form, or does not fit."""
    packed = packed_items(solution, len(profits))
    if ((weight := weights @ packed) > capacity).any():
        raise ValueError(f"its solution is infeasible, as it weighs {weight} and the capacity is {capacity}")
    return int(profits @ packed)
