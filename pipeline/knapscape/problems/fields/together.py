"""The fields of one problem. Those that share a length describe the same *items*, and change in step."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from knapscape.errors import InputError, require
from knapscape.problems.fields.base import Field, correlation
from knapscape.problems.fields.chance import below, between
from knapscape.problems.fields.numbers import Number, Numbers

Values = dict[str, Any]
"""An instance: each key's value."""

FIELDS_FORM = (
    "fields is a dict from names to Number, Numbers, Points or Graph, such as "
    '{"times": Numbers(1, 100, count=(2, 30)), "machines": Number(2, 5)}'
)
_SHARE_OF_ITEM_CHANGES = 0.3
_TRIES = 20


class Items(NamedTuple):
    """The `keys` of the fields that share a length, from `least` to `most`."""

    keys: list[str]
    least: int
    most: int


class Fields:
    """The `declared` fields. Raises `InputError` if they contradict each other.

    The methods take and give instances of stored values, and never change one.
    """

    def __init__(self, declared: Mapping[str, Field]) -> None:
        require(isinstance(declared, Mapping), f"{FIELDS_FORM}, not {declared!r:.60}")
        for key, field in declared.items():
            require(isinstance(field, Field), f"{FIELDS_FORM}, but {key} is {field!r:.60}")
            require(
                isinstance(key, str) and key.isidentifier(),
                f"{FIELDS_FORM}, but {key!r} cannot be the name of a solver's parameter",
            )
        self.by_key = dict(declared)
        lists: dict[str, list[str]] = {}
        for key in (key for key, field in declared.items() if field.length is not None):
            lists.setdefault(self._owner_of_length(key), []).append(key)
        self.items: list[Items] = []
        for owner, keys in lists.items():
            length: Any = declared[owner].length
            self.items.append(
                Items(keys, *(length if isinstance(length, tuple | list) else (length, length)))
            )
        # A list has many numbers to change.
        self._varied = [
            key for key, field in declared.items() if field.can_vary for _ in range(4 if field.axes else 1)
        ]

    @property
    def can_vary(self) -> bool:
        """Whether they allow more than one instance."""
        return bool(self._varied) or any(items.least < items.most for items in self.items)

    def random(self, rng: Generator) -> Values:
        """Uniform lengths, and then each field's own random value."""
        lengths = self._lengths([between(items.least, items.most, rng) for items in self.items])
        return {key: field.random(lengths.get(key, 0), rng) for key, field in self.by_key.items()}

    def plain_start(self, rng: Generator) -> Values:
        """An instance from which to look for worst cases. Those mostly have few items, and many ties."""
        lengths = self._lengths(
            [
                between(least, most if below(4, rng) == 0 else min(most, least + 8), rng)
                for _, least, most in self.items
            ]
        )
        return {key: field.plain_start(lengths.get(key, 0), rng) for key, field in self.by_key.items()}

    def mutate(self, values: Values, rng: Generator) -> Values:
        """One small change, to a value or to the items."""
        for _ in range(_TRIES):
            if self.items and (not self._varied or rng.random() < _SHARE_OF_ITEM_CHANGES):
                changed = self._with_other_items(values, self.items[below(len(self.items), rng)], rng)
            else:
                key = self._varied[below(len(self._varied), rng)]
                changed = {key: self.by_key[key].mutated(values[key], _others(values, key), rng)}
            if not all(np.array_equal(value, values[key]) for key, value in changed.items()):
                break
        return values | changed

    def move(self, values: Values, rng: Generator) -> Values:
        """One large change, to a field or to the number of items."""
        resizable = [items for items in self.items if items.least < items.most]
        for _ in range(_TRIES):
            if resizable and (not self._varied or below(5, rng) == 0):
                keys, least, most = resizable[below(len(resizable), rng)]
                length, wanted = len(values[keys[0]]), between(least, most, rng)
                places = np.sort(np.resize(rng.permutation(length), wanted)).tolist()
                changed = self.taken(values, keys, places)
            else:
                key = self._varied[below(len(self._varied), rng)]
                changed = {key: self.by_key[key].moved(values[key], _others(values, key), rng)}
            if not all(np.array_equal(value, values[key]) for key, value in changed.items()):
                break
        return values | changed

    def shuffled(self, values: Values, rng: Generator) -> Values:
        """The same instance, with its items in a random order."""
        for keys, _, _ in self.items:
            values = values | self.taken(values, keys, rng.permutation(len(values[keys[0]])).tolist())
        return values

    def features(self, values: Values) -> dict[str, float]:
        """Each length that varies, each field's own features, and how linked lists of numbers correlate."""
        found: dict[str, float] = {}
        for keys, least, most in self.items:
            if least < most:
                found[f"{keys[0]}_count"] = len(values[keys[0]])
            lists = [key for key in keys if self.by_key[key].axes == 1 and self.by_key[key].can_vary]
            for one, other in itertools.combinations(lists, 2):
                found[f"{one}_{other}_correlation"] = correlation(values[one], values[other])
        for key, field in self.by_key.items():
            found |= field.features(key, values[key])
        return found

    def stored(self, instance: Any) -> Values:
        """What a user or a file gives, as stored values.

        Raises `ValueError` if it does not fit the fields.
        """
        if not isinstance(instance, Mapping):
            raise ValueError(f"it is a {type(instance).__name__}, and no dict")
        if instance.keys() != self.by_key.keys():
            raise ValueError(f"it has the keys {list(instance)}, but the fields are {list(self.by_key)}")
        values = {}
        for key, field in self.by_key.items():
            try:
                values[key] = field.stored(instance[key])
            except ValueError as error:
                raise ValueError(f"{key} {error}") from None
        for (first, *others), _, _ in self.items:
            if not len(values[first]):
                raise ValueError(f"{first} is empty")
            for key in (key for key in others if len(values[key]) != len(values[first])):
                raise ValueError(f"{first} has {len(values[first]):,} items, and {key} {len(values[key]):,}")
        return values

    def handed(self, values: Values) -> Values:
        """The instance as users' code gets it."""
        return {key: field.handed(values[key]) for key, field in self.by_key.items()}

    def taken(self, values: Values, keys: Sequence[str], places: Sequence[int]) -> Values:
        """The items at these `places`, of the fields with these `keys`."""
        return {key: self.by_key[key].taken(values[key], places) for key in keys}

    def _owner_of_length(self, key: str) -> str:
        """The field that states the length of the field `key`."""
        chain = [key]
        while isinstance(named := self.by_key[chain[-1]].length, str):
            field = self.by_key[chain[-1]]
            if named not in self.by_key or self.by_key[named].length is None:
                raise field.refuse(
                    f"{chain[-1]} takes its length from {named!r}, which is no field with a length. "
                    "A count can name only a field that is itself a list, and no Number"
                )
            if named in chain:
                raise field.refuse(f"the length of {' and '.join(chain)} is stated nowhere")
            chain.append(named)
        return chain[-1]

    def _lengths(self, of_items: Sequence[int]) -> dict[str, int]:
        return {key: length for items, length in zip(self.items, of_items, strict=True) for key in items.keys}

    def _with_other_items(self, values: Values, items: Items, rng: Generator) -> Values:
        """The fields of `items` after one item is added, copied, dropped, split, merged or moved."""
        places = list(range(len(values[items.keys[0]])))
        item, other = below(len(places), rng), below(len(places), rng)
        kinds = ["copy over", "swap", "shift"]
        kinds += ["add", "copy", "split"] if len(places) < items.most else []
        kinds += ["drop", "drop", "merge"] if len(places) > items.least else []
        kind = kinds[below(len(kinds), rng)]
        match kind:
            case "copy over":
                places[item] = other
            case "swap":
                places[item], places[other] = other, item
            case "shift":
                places.insert(other, places.pop(item))
            case "add" | "copy":
                places.insert(item, other)
            case "split":
                places.insert(item, item)
            case _:
                del places[item]
        changed, share = self.taken(values, items.keys, places), rng.random()
        for key in items.keys:
            field, before = self.by_key[key], values[key]
            if kind == "add":
                changed[key] = field.redrawn(changed[key], item, rng)
            elif kind == "split" and isinstance(field, Numbers):
                part = field.span.nearest(share * before[item].item())
                changed[key][item : item + 2] = part, field.span.nearest(before[item].item() - part)
            elif kind == "merge" and isinstance(field, Numbers) and other != item:
                changed[key][places.index(other)] = field.span.nearest((before[item] + before[other]).item())
        return changed


def _others(values: Values, key: str) -> list[Any]:
    """The numbers of the other fields. A graph has none."""
    return [
        value for name, value in values.items() if name != key and getattr(value, "dtype", None) != np.bool_
    ]


def with_keys(declared: Mapping[str, Field], keys: Mapping[str, Any]) -> dict[str, Field]:
    """The `declared` fields under a run's `fields` keys, such as {"times": {"count": [2, 8]}}."""
    changed = dict(declared)
    for key, value in keys.items():
        require(
            key in declared,
            f"fields.{key} is none of the problem's fields: {', '.join(declared) or 'it has none'}",
        )
        field: Any = declared[key]
        if isinstance(field, Number) and not isinstance(value, Mapping):
            ends = value if isinstance(value, list) else [value, value]
            require(len(ends) == 2, f"fields.{key} must be a number or [low,high], not {value}")
            value = {"low": ends[0], "high": ends[1]}
        known = [parameter.name for parameter in dataclasses.fields(field)]
        require(
            isinstance(value, Mapping) and set(value) <= set(known),
            f"the keys of the field {key} are {', '.join(f'fields.{key}.{name}' for name in known)}",
        )
        try:
            changed[key] = dataclasses.replace(
                field, **{name: _like(getattr(field, name), new, key) for name, new in value.items()}
            )
        except InputError as error:
            raise InputError(f"fields.{key}: {error}") from None
    return changed


def _like(declared: Any, given: Any, key: str) -> Any:
    """A key's value in the type of the `declared` one, so that it cannot change what solvers get."""
    if isinstance(declared, str):
        raise InputError(f"{key} has the length of {declared}, so set it there")
    if isinstance(declared, float) and isinstance(given, int):
        return float(given)
    if isinstance(given, float) and not isinstance(declared, float):
        require(given.is_integer(), f"it takes whole numbers, not {given}")
        return int(given)
    return tuple(given) if isinstance(given, list) else given
