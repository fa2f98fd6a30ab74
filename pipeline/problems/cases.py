"""What `worst` needs from a problem: instances of any size up to a limit, their optimum, and smaller ones.

A *case* is an instance in the form that its problem varies, perhaps with a good solution planted in it. A
*plain* instance is a list with a number or a list for each of `Problem.parameters`, as JSON holds it.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels.rng import Random
from pipeline.problems.protocol import Arguments, Floats, Problem

Case = Any
Plain = list[Any]


class Count(NamedTuple):
    """A whole number that says how large an instance is, and its range on the map of worst cases."""

    of: Callable[[Plain], int]
    least: int
    most: int


class Cases(ABC):
    """The cases of one `problem`. Nobody changes a case once it is made."""

    problem: Problem
    sizes: tuple[int, int] | None = None
    """The fewest and the most items, if the problem says."""
    unserved = ""
    """Why the optimum cannot serve as the yardstick, if it cannot."""
    needs_solutions = False
    """Whether `nearness` looks at the solver's solution."""

    @abstractmethod
    def random(self, random: Random) -> Case:
        """A case as plain random sampling would draw it."""

    @abstractmethod
    def start(self, earlier: Plain | None, random: Random) -> Case:
        """Where a climb begins: anywhere, or at or near an `earlier` find."""

    @abstractmethod
    def vary(self, case: Case, random: Random) -> Case:
        """`case` with one change."""

    @abstractmethod
    def optimum(self, case: Case) -> tuple[float, float]:
        """Quickly, the best score known, and a bound that no score passes. They are equal if it is proved."""

    @abstractmethod
    def solution(self, case: Case) -> tuple[float, Any]:
        """The best score that the exact solver finds, and its solution, or None."""

    @abstractmethod
    def features(self, instances: Sequence[Arguments], names: Sequence[str]) -> Floats:
        """The built-in features of these `names`, shape (instances, names)."""

    @abstractmethod
    def smaller(self, instance: Plain) -> Iterator[Plain]:
        """Instances that are one step simpler, the largest steps first."""

    def counts(self) -> dict[str, Count]:
        """The measures of size by which the map is split, besides the features."""
        return {"items": Count(items_of, *self.sizes)} if self.sizes else {}

    def plain(self, case: Case) -> Plain:
        """The instance of `case`."""
        return case

    def case_of(self, instance: Plain) -> Case:
        """The inverse of `plain`."""
        return instance

    def arguments(self, case: Case) -> Arguments:
        """The instance as solvers get it."""
        return self.arguments_of(self.plain(case))

    def arguments_of(self, instance: Plain) -> Arguments:
        """As `arguments`, for a plain instance."""
        return self.problem.restored(
            tuple([np.array(each) if type(each) is list else each for each in instance])
        )

    def nearness(self, instance: Arguments, solution: Any) -> float:
        """What the search adds to the solver's score. It gives a slope where scores are coarse."""
        return 0.0

    def rounding(self, instance: Plain) -> float:
        """How far the problem's own rounding, as of distances, may move the difference of two scores."""
        return 0.0

    def magnified(self, instance: Plain) -> Plain:
        """`instance` on a scale so large that its `rounding` does not matter."""
        return instance

    def _size(self, random: Random) -> int:
        """The number of items for `random`: the most, or half the time any."""
        least, most = self.sizes or (1, 1)
        return most if random.below(2) else between(least, most, random)


def size_of(instance: Plain) -> tuple[int, float]:
    """What shrinking lowers: first the count of an instance's numbers, and then the sum of their sizes."""
    arrays = [np.abs(np.array(each, float)) for each in instance]
    return sum(each.size for each in arrays), float(sum(each.sum() for each in arrays))


def items_of(instance: Plain) -> int:
    """The length of the instance's first list."""
    return next((len(each) for each in instance if isinstance(each, list)), len(instance))


def between(low: int, high: int, random: Random) -> int:
    """A whole number from `low` to `high`."""
    return low + int(random.unit() * (high - low + 1))


def step(reach: float, random: Random) -> int:
    """A step up or down, of 1 to `reach`. Each order of magnitude is as likely."""
    return int((reach + 1) ** random.unit()) * (2 * random.below(2) - 1)


def fewer(count: int, least: int) -> Iterator[list[int]]:
    """The places to keep of `count`: without a half, a quarter, …, one item, and then without any two."""
    length = count // 2
    while length:
        for start in range(0, count if count - length >= least else 0, length):
            yield [*range(start), *range(start + length, count)]
        length //= 2
    for pair in itertools.combinations(range(count), 2) if least + 2 <= count <= 20 else ():
        yield [place for place in range(count) if place not in pair]


def drops(value: int, least: int) -> Iterator[int]:
    """What to take from `value`: all that it has above `least`, half of that, and so on down to 1."""
    drop = value - least
    while drop > 0:
        yield drop
        drop //= 2


def lowered(values: list[int], least: int) -> Iterator[list[int]]:
    """`values` with all copies of one value made smaller, and then with each single one."""
    for repeated in sorted({value for value in values if values.count(value) > 1}):
        for drop in drops(repeated, least):
            yield [value - drop * (value == repeated) for value in values]
    for place, value in enumerate(values):
        for drop in drops(value, least):
            yield [*values[:place], value - drop, *values[place + 1 :]]


def divisors(greatest: int) -> Iterator[float]:
    """What to divide all numbers by: powers of two from about `greatest` down, and then a few others."""
    yield from (2.0**power for power in range(greatest.bit_length() - 1, 0, -1))
    yield from (3.0, 1.5, 1.2)
