"""A *recipe* makes a larger instance for each whole number k, from the one for k = 1."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from knapscape.problems.fields.blocks import listed_items
from knapscape.problems.fields.numbers import Number, Numbers
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.plain import Plain, plain, planted_in
from knapscape.solvers.solver import Arguments

_MOST_SINGLES, _MOST_THRESHOLDS = 3, 8


class Recipe(NamedTuple):
    """Either the items are repeated, or some of the numbers grow."""

    instance: Plain
    cuts: Sequence[int] = ()
    """Where each stretch of items ends that comes k times. There are none if numbers grow."""
    grown: Mapping[str, float] = {}
    """By key, the least number that is multiplied by k."""
    solution: Any = None
    """A good one for k = 1, if that is known."""

    @classmethod
    def of(cls, case: Arguments, cuts: Sequence[int]) -> "Recipe":
        """The one that repeats the blocks of a planted `case`."""
        return cls(plain(case), cuts, {}, planted_in(case))

    def copies(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """For each item of the instance for `k`: the item that it is a copy of, and which copy it is."""
        stretches = [np.arange(start, end) for start, end in itertools.pairwise([0, *self.cuts])]
        places = np.concatenate([np.tile(own, k) for own in stretches])
        return places, np.concatenate([np.arange(k).repeat(len(own)) for own in stretches])

    def values(self, fields: Fields, k: int) -> Values:
        """The instance for `k`, as stored values."""
        values = {key: np.array(value) for key, value in zip(fields.by_key, self.instance, strict=True)}
        if self.cuts:
            values |= fields.taken(values, repeated_keys(fields), self.copies(k)[0].tolist())
        for key, least in self.grown.items():
            values[key] = np.where(values[key] >= least, k * values[key], values[key])
        return {key: value if value.ndim else value.item() for key, value in values.items()}


def repeated_keys(fields: Fields) -> list[str]:
    """Those of the lists whose items a recipe repeats."""
    items = listed_items(fields)
    return items.keys if items else []


def repeating(fields: Fields, instance: Plain, solution: Any) -> Iterator[Recipe]:
    """Each item k times, or the whole list. Each single number may grow with it, unless it is fixed."""
    count = len(instance[list(fields.by_key).index(repeated_keys(fields)[0])])
    for keys in _free_singles(fields):
        for cuts in dict.fromkeys([tuple(range(1, count + 1)), (count,)]):
            yield Recipe(instance, cuts, dict.fromkeys(keys, 0), solution)


def widening(fields: Fields, instance: Plain) -> Iterator[Recipe]:
    """The larger numbers grow: those of all lists or of one, and perhaps some single numbers."""
    values = dict(zip(fields.by_key, instance, strict=True))
    lists = [key for key, field in fields.by_key.items() if isinstance(field, Numbers)]
    for keys in dict.fromkeys([tuple(lists), *((key,) for key in lists)]):
        numbers = np.unique(np.concatenate([values[key] for key in keys]))
        steps = numbers[1:] / np.maximum(numbers[:-1], 1e-300)
        for least in numbers[1:][np.argsort(-steps, kind="stable")][:_MOST_THRESHOLDS].tolist():
            for singles in _free_singles(fields):
                yield Recipe(instance, (), dict.fromkeys(keys, least) | dict.fromkeys(singles, 0))


def _free_singles(fields: Fields) -> list[tuple[str, ...]]:
    return [keys for keys in subsets_of_singles(fields) if all(fields.by_key[key].can_vary for key in keys)]


def subsets_of_singles(fields: Fields) -> list[tuple[str, ...]]:
    """The fields do not say which single numbers go with a list, as a capacity does. So each set is tried."""
    singles = [key for key, field in fields.by_key.items() if isinstance(field, Number)][:_MOST_SINGLES]
    return [keys for count in range(len(singles) + 1) for keys in itertools.combinations(singles, count)]
