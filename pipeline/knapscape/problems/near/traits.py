"""The *traits* by which an instance is like the given ones, or not.

A search pushes its own features to their limits, and would take all else along. So the traits are those
features, the rest of the problem's, and plain statistics of each list of numbers.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from knapscape.arrays import Floats
from knapscape.kernels.jit import allocating_kernel
from knapscape.problems.checked import CheckedProblem, Feature
from knapscape.problems.fields.graph import Graph
from knapscape.problems.fields.together import Fields, Values
from knapscape.problems.functions import values_of
from knapscape.solvers.solver import Arguments

_STATISTICS = (
    *("mean", "spread", "skew", "lowest tenth", "median", "highest tenth"),
    *("distinct values", "trend", "likeness of neighbours", "sortedness"),
)


class Traits:
    """Those of instances of `problem` that have these `fields`. The run's `features` come first."""

    def __init__(self, problem: CheckedProblem, features: Sequence[Feature], fields: Fields) -> None:
        self._problem, self._fields, self._steered = problem, fields, features
        chosen = [feature.name for feature in features if not feature.function]
        self._own = [*chosen, *(name for name in problem.features if name not in chosen)]
        self._added = [(place, feature) for place, feature in enumerate(features) if feature.function]
        self._places = [place for place, feature in enumerate(features) if not feature.function]
        self._places += range(len(features), len(self._own) + len(self._added))
        self._singles = [key for key, field in fields.by_key.items() if not field.axes]

    @property
    def names(self) -> list[str]:
        """In words."""
        names = [feature.name for feature in self._steered]
        names += [*self._own[len(names) - len(self._added) :], *self._singles]
        for keys, _, _ in self._fields.items:
            names += [f"the number of {keys[0]}", f"the repeats among the {keys[0]}"]
            columns = [key for key in keys for _ in range(1 + self._is_points(key))]
            names += [f"the {what} of the {key}" for key, what in itertools.product(columns, _STATISTICS)]
        return names

    def of(self, instances: Sequence[Arguments]) -> Floats:
        """Shape (instances, `names`)."""
        problem = self._problem
        features = np.empty((len(instances), len(self._own) + len(self._added)))
        features[:, self._places] = problem.feature_table(instances, self._own)
        for place, feature in self._added:
            features[:, place] = values_of(feature, problem, lambda: problem.storage.copies(instances))
        return np.hstack([features, [self._plain(problem.keyed(instance)) for instance in instances]])

    def _is_points(self, key: str) -> bool:
        field = self._fields.by_key[key]
        return field.axes == 2 and not isinstance(field, Graph)

    def _plain(self, instance: Values) -> Floats:
        """A graph counts as the list of its degrees."""
        parts: list[Sequence[float] | Floats] = [[instance[key] for key in self._singles]]
        for keys, _, _ in self._fields.items:
            is_graph = [isinstance(self._fields.by_key[key], Graph) for key in keys]
            lists = [
                instance[key].sum(0) if flag else instance[key]
                for key, flag in zip(keys, is_graph, strict=True)
            ]
            parts.append(_statistics(np.ascontiguousarray(np.column_stack(lists).T, float)))
        return np.concatenate(parts)


@allocating_kernel
def _statistics(columns: Floats) -> Floats:
    """The number of items, the share that repeat another, and then the `_STATISTICS` of each of `columns`."""
    count, width = columns.shape[1], len(_STATISTICS)
    found, mixture = np.zeros(2 + width * len(columns)), np.zeros(count)
    for place in range(len(columns)):
        values, at = columns[place], 2 + width * place
        mean = values.sum() / count
        squares = cubes = by_place = products = before = 0.0
        rises = falls = 0
        for item in range(count):
            offset = values[item] - mean
            squares, cubes = squares + offset**2, cubes + offset**3
            by_place, products = by_place + offset * (item / count - 0.5), products + offset * before
            rises, falls = rises + (item > 0 and offset > before), falls + (item > 0 and offset < before)
            mixture[item], before = (
                mixture[item] * math.pi + values[item],
                offset,
            )  # equal for equal items only
        ordered, spread = np.sort(values), math.sqrt(squares / count)
        found[at], found[at + 1] = mean, spread
        found[at + 3], found[at + 4] = ordered[count // 10], ordered[count // 2]
        found[at + 5], found[at + 6] = ordered[count - 1 - count // 10], _distinct(ordered) / count
        found[at + 9] = int(falls == 0) - int(rises == 0)
        if ordered[0] < ordered[-1]:
            found[at + 2], found[at + 7] = cubes / count / spread**3, by_place / count / spread
            found[at + 8] = products / squares
    found[0], found[1] = count, 1 - _distinct(np.sort(mixture)) / count
    return found


@allocating_kernel
def _distinct(ordered: Floats) -> int:
    count = 1
    for item in range(1, len(ordered)):
        count += ordered[item] != ordered[item - 1]
    return count
