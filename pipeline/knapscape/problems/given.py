"""Checking the numbers that a user gives, and making decimals whole."""

from typing import Any

import numpy as np


def numbers_of(name: str, value: Any, *axes: int) -> np.ndarray:
    """`value` as an array of finite numbers with so many `axes`. Raises `ValueError` if it is none."""
    form = " or ".join(("one number", "a list of numbers", "a matrix of numbers")[count] for count in axes)
    try:
        array = np.array(value)
    except ValueError:
        raise ValueError(f"{name} must be {form}, but its rows differ in length") from None
    if array.dtype.kind not in "iuf" or array.ndim not in axes or not array.size:
        raise ValueError(f"{name} must be {form}, not {value!r:.60}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds {array[~np.isfinite(array)].flat[0]}")
    return array


def decimal_places(values: np.ndarray, most: int) -> np.ndarray:
    """How many each of the flat `values` needs, or `most` + 1 where that many do not suffice."""
    places = np.zeros(len(values), np.int8)
    left = np.flatnonzero(values != np.rint(values))
    for power in 10 ** np.arange(1, most + 1) if len(left) else ():
        places[left] += 1
        left = left[np.rint(values[left] * power) / power != values[left]]
    places[left] += 1
    return places


def made_whole(arrays: list[np.ndarray], most: int) -> tuple[list[np.ndarray], int]:
    """`arrays` times the least power of ten that makes them whole, and that power.

    So an exact fit stays exact. Raises `ValueError` if a number would then be above `most`.
    """
    largest = max(float(np.abs(array).max()) for array in arrays)
    if largest > most:
        raise ValueError(f"{largest:g} is above the limit of {most:,}")
    scale = 10 ** max(int(decimal_places(array.ravel().astype(float), 18).max()) for array in arrays)
    if largest * scale > most or scale > 10**18:
        raise ValueError(f"it has too many decimals: as whole numbers, its values may be up to {most:,}")
    return [np.round(array * float(scale)).astype(np.int64) for array in arrays], scale
