"""Instances that are dicts of numbers and arrays: checked, copied and stored."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from knapscape.solvers.solver import Arguments

if TYPE_CHECKING:
    import pyarrow as pa

INSTANCE_FORM = (
    'An instance is a dict of numbers and arrays, such as {"sizes": np.array([3, 5]), "limit": 7}. '
    "For a graph, subclass knapscape.Problem and declare a field knapscape.Graph"
)

# NumPy's kinds of numbers, from the narrowest to the widest. A column holds its own kind, and narrower ones.
_WIDTHS = {"b": 0, "i": 1, "u": 1, "f": 2}
_TYPES = (np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64))
_WORDS = ("booleans", "whole numbers", "fractions")


class _Column(NamedTuple):
    """One key of an instance: its number of axes, 0 for a number, and the place of its type in `_TYPES`."""

    key: str
    axes: int
    width: int
    is_list: bool
    """Whether the user keeps it in a list or a tuple, and not in an array."""

    def checked(self, value: Any) -> Any:
        """A copy of `value`. Raises `ValueError` if the column could not hold it."""
        array = as_array(self.key, value)
        # An empty list cannot show how many axes it would have.
        if array.ndim != self.axes and not (array.shape == (0,) and self.axes):
            raise ValueError(f"{self.key} has {array.ndim} axes, but had {self.axes} in the first instances")
        if _WIDTHS[array.dtype.kind] > self.width and array.size:
            now, before = _WORDS[_WIDTHS[array.dtype.kind]], _WORDS[self.width]
            raise ValueError(f"{self.key} holds {now}, but held only {before} in the first instances")
        if self.axes:
            return copy.deepcopy(value) if self.is_list else array.copy()
        return value if np.isscalar(value) else array[()]


class Storage:
    """The keys and types that hold all of some `examples`. Raises `ValueError` if none do."""

    def __init__(self, examples: Iterable[Any]) -> None:
        largest: dict[str, Any] = {}
        widths: dict[str, int] = {}
        for instance in examples:
            _require_keys(instance, largest or instance)
            for key, value in instance.items():
                if not isinstance(key, str) or not key.isidentifier():
                    raise ValueError(f"its key {key!r} cannot be the name of a solver's parameter")
                array = as_array(key, value)
                if array.size:
                    widths[key] = max(widths.get(key, 0), _WIDTHS[array.dtype.kind])
                if key not in largest or array.size > np.size(largest[key]):
                    largest[key] = copy.deepcopy(value)
        self.keys: tuple[str, ...] = tuple(largest)
        self._example = list(largest.values())
        self._columns = [
            _Column(key, np.ndim(value), widths.get(key, 2), isinstance(value, list | tuple))
            for key, value in largest.items()
        ]
        self.axes = {column.key: column.axes for column in self._columns}
        # These run several times for each evaluation, so each column's functions are looked up once.
        self._first = dict.fromkeys(self.keys)
        self._usual = [
            (column, _TYPES[column.width] if column.axes and not column.is_list else None)
            for column in self._columns
        ]
        self._copiers: list[Callable[[Any], Any]] = [
            copy.deepcopy if column.is_list else np.ndarray.copy if column.axes else _same
            for column in self._columns
        ]

    def checked(self, instance: Any) -> Arguments:
        """A copy of the values of `instance`, in order. Raises `ValueError` if they do not fit."""
        if type(instance) is not dict or instance.keys() != self._first.keys():
            _require_keys(instance, self._first)
        values = []
        for column, dtype in self._usual:
            value = instance[column.key]
            is_usual = type(value) is np.ndarray and value.dtype is dtype and value.ndim == column.axes
            values.append(value.copy() if is_usual else column.checked(value))
        return tuple(values)

    def restored(self, values: Arguments) -> Arguments:
        """As `checked`, for values from a table, which has lost their containers and widened their types."""
        return self.checked(dict(zip(self.keys, map(_like, values, self._example), strict=True)))

    def copies(self, instances: Sequence[Arguments]) -> list[Arguments]:
        """Each of the `checked` `instances`, with new arrays. They are copied a key at a time."""
        return list(zip(*map(map, self._copiers, zip(*instances, strict=True)), strict=True))

    def pack(self, instances: Sequence[Arguments]) -> dict[str, np.ndarray]:
        """For each key, the values of all instances end to end, and each one's shape."""
        packed = {}
        for place, (key, axes, width, _) in enumerate(self._columns):
            arrays = [np.asarray(instance[place]) for instance in instances]
            flat = [np.empty(0, _TYPES[width]), *arrays]
            packed[f"values of {key}"] = np.concatenate(flat, None, dtype=_TYPES[width], casting="unsafe")
            packed[f"shapes of {key}"] = np.array(
                [array.shape + (0,) * (axes - array.ndim) for array in arrays], int
            ).reshape(len(arrays), axes)
        return packed

    def columns(self, packed: Mapping[str, np.ndarray]) -> dict[str, "pa.Array"]:
        """A column for each key. An array becomes a list, and a matrix a list of its rows."""
        import pyarrow as pa

        result = {}
        for key, axes, *_ in self._columns:
            column, shapes = pa.array(packed[f"values of {key}"]), packed[f"shapes of {key}"]
            for axis in reversed(range(axes)):
                lengths = np.repeat(shapes[:, axis], shapes[:, :axis].prod(axis=1))
                column = pa.LargeListArray.from_arrays(np.concatenate([[0], lengths.cumsum()]), column)
            result[key] = column
        return result


def _like(value: Any, example: Any) -> Any:
    """A number or an array in the containers of `example`, and in its types where they hold it exactly."""
    array = np.asarray(value)
    if isinstance(example, list | tuple) and array.ndim:
        # A row such as (machine, time) has a type for each place.
        models = example if len(example) == len(array) else [(example or [0.0])[0]] * len(array)
        return (tuple if isinstance(example, tuple) else list)(map(_like, array, models))
    model = np.asarray(example)
    if array.shape == (0,) and model.ndim > 1:
        array = array.reshape(0, *model.shape[1:])
    narrowed = array.astype(model.dtype)
    array = narrowed if np.array_equal(narrowed, array) else array
    return array if array.ndim else array.item()


def _same(number: Any) -> Any:
    return number


def _require_keys(instance: Any, first: Any) -> None:
    if not isinstance(instance, Mapping):
        raise ValueError(f"it is a {type(instance).__name__}")
    if not instance:
        raise ValueError("it is an empty dict")
    if instance.keys() != first.keys():
        raise ValueError(f"it has the keys {list(instance)}, but the first instance had {list(first)}")


def as_array(key: str, value: Any) -> np.ndarray:
    """The value of an instance's `key` as an array. Raises `ValueError` if that would lose anything."""
    # NumPy would make a graph the array of its nodes, and strip a table of its labels.
    inner = value
    while isinstance(inner, list | tuple) and inner:
        inner = inner[0]
    is_plain = isinstance(inner, list | tuple | np.ndarray | np.generic | int | float)
    if not is_plain or isinstance(inner, np.matrix | np.ma.MaskedArray):
        kind = f"{type(inner).__module__.partition('.')[0]}.{type(inner).__name__}".removeprefix("builtins.")
        raise ValueError(f"{key} {'is' if inner is value else 'holds'} a {kind}, and no number or array")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"the rows of {key} differ in length") from None
    if array.dtype.kind not in _WIDTHS:
        raise ValueError(f"{key} is a {type(value).__name__} that does not hold plain 64-bit numbers")
    if array.dtype.kind == "u" and array.max(initial=0) >= 2**63:
        raise ValueError(f"{key} holds a whole number of 2**63 or more")
    return array
