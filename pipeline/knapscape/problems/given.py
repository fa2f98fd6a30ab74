"""Checking the values of an instance that a user types in Python."""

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


def made_whole(arrays: list[np.ndarray], most: int) -> tuple[list[np.ndarray], int]:
    """`arrays` times the least power of ten that makes them whole, and that power.

    So an exact fit stays exact. Raises `ValueError` if a number would then be above `most`.
    """
    largest, scale = max(float(np.abs(array).max()) for array in arrays), 1
    if largest > most:
        raise ValueError(f"{largest:g} is above the limit of {most:,}")
    while any((np.round(array * float(scale)) / scale != array).any() for array in arrays):
        scale *= 10
        if largest * scale > most or scale > 10**18:
            raise ValueError(f"it has too many decimals: as whole numbers, its values may be up to {most:,}")
    return [np.round(array * float(scale)).astype(np.int64) for array in arrays], scale
