"""The instances of a user's problem, which are dicts of numbers and arrays: checked, copied and stored."""

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pipeline.problems.protocol import Arguments

if TYPE_CHECKING:
    import pyarrow as pa

FORM = 'An instance is a dict of numbers and arrays, such as {"sizes": np.array([3, 5]), "limit": 7}'

# NumPy's kinds of numbers. A column holds those of its own width, and narrower ones.
_WIDTHS = {"b": 0, "i": 1, "u": 1, "f": 2}
_TYPES = (np.bool_, np.int64, np.float64)
_WORDS = ("booleans", "whole numbers", "fractions")


class Field(NamedTuple):
    """One key of an instance: its number of axes, 0 for a number, and the place of its type in `_TYPES`."""

    key: str
    axes: int
    width: int


def fields_of(instances: Sequence[Any]) -> list[Field]:
    """The fields that hold all of some `instances`. Raises `ValueError`, with the reason, if none do."""
    for instance in instances:
        _require_keys(instance, instances[0])
    fields = []
    for key in instances[0]:
        if not isinstance(key, str) or not key.isidentifier():
            raise ValueError(f"its key {key!r} is no name that a solver's parameter could have")
        arrays = [_as_array(key, instance[key]) for instance in instances]
        width = max((_WIDTHS[array.dtype.kind] for array in arrays if array.size), default=2)
        fields.append(Field(key, arrays[0].ndim, width))
    return fields


def checked(instance: Any, fields: Sequence[Field]) -> Arguments:
    """A copy of the values of `instance`, in order. Raises `ValueError` if they do not fit `fields`."""
    try:
        values = [instance[field.key] for field in fields]
    except (TypeError, LookupError):
        values = []
    if not values or len(instance) != len(fields):
        _require_keys(instance, {field.key: None for field in fields})
    for (key, axes, width), value in zip(fields, values, strict=True):
        array = _as_array(key, value)
        if array.ndim != axes:
            raise ValueError(f"{key} has {array.ndim} axes, but had {axes} in the first instances")
        if _WIDTHS[array.dtype.kind] > width and array.size:
            now, before = _WORDS[_WIDTHS[array.dtype.kind]], _WORDS[width]
            raise ValueError(f"{key} holds {now}, but held only {before} in the first instances")
    return copied(values)


def copied(values: Sequence[Any]) -> Arguments:
    """`values` with a copy of each array or list."""
    return tuple(
        [
            value.copy()
            if type(value) is np.ndarray
            else value
            if np.isscalar(value)
            else copy.deepcopy(value)
            for value in values
        ]
    )


def pack(instances: Sequence[Arguments], fields: Sequence[Field]) -> dict[str, np.ndarray]:
    """For each field, the values of all instances end to end, and each one's shape."""
    packed = {}
    for place, (key, axes, width) in enumerate(fields):
        arrays = [np.asarray(instance[place]) for instance in instances]
        flat = [np.empty(0, _TYPES[width]), *(array.ravel() for array in arrays)]
        packed[f"values of {key}"] = np.concatenate(flat, dtype=_TYPES[width], casting="unsafe")
        packed[f"shapes of {key}"] = np.array([each.shape for each in arrays], int).reshape(len(arrays), axes)
    return packed


def columns(packed: Mapping[str, np.ndarray], fields: Sequence[Field]) -> dict[str, "pa.Array"]:
    """A column for each field. An array becomes a list, and a matrix a list of its rows."""
    import pyarrow as pa

    result = {}
    for field in fields:
        column, shapes = pa.array(packed[f"values of {field.key}"]), packed[f"shapes of {field.key}"]
        for axis in reversed(range(field.axes)):
            lengths = np.repeat(shapes[:, axis], shapes[:, :axis].prod(axis=1))
            column = pa.LargeListArray.from_arrays(np.concatenate([[0], lengths.cumsum()]), column)
        result[field.key] = column
    return result


def _require_keys(instance: Any, first: Any) -> None:
    if not isinstance(instance, Mapping) or not instance:
        raise ValueError(
            "it is an empty dict" if isinstance(instance, Mapping) else f"it is a {type(instance).__name__}"
        )
    if instance.keys() != first.keys():
        raise ValueError(f"it has the keys {list(instance)}, but the first instance had {list(first)}")


def _as_array(key: str, value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"the rows of {key} differ in length") from None
    if array.dtype.kind not in _WIDTHS:
        raise ValueError(f"{key} is a {type(value).__name__} that does not hold plain 64-bit numbers")
    if array.dtype.kind == "u" and array.max(initial=0) >= 2**63:
        raise ValueError(f"{key} holds a whole number of 2**63 or more")
    return array
