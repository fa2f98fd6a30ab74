"""Which of several solvers or strategies is ahead of which.

Among many tests some succeed by chance. So tests that are read together are corrected together, and only a
corrected p-value puts one ahead.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knapscape.analysis import statistics
from knapscape.reporting.tables import Number


class Duel(NamedTuple):
    """A paired test of two rivals."""

    first: str
    second: str
    difference: Number
    """The mean of the first's measure minus the second's. Lower is better."""
    wins: int
    """The groups of relatives, or else the instances, in which the first does better than the second."""
    losses: int
    p_value: float
    effect: float
    """The rank-biserial correlation: 1 if the first wins every observation, and -1 if it loses them all."""
    corrected: float = math.nan
    """The p-value after `correct`."""

    @property
    def ahead(self) -> str | None:
        """The rival that the corrected test finds better, if it finds one."""
        if self.corrected < statistics.LEVEL:
            return self.first if self.effect > 0 else self.second
        return None


def correct(duels: Sequence[Duel], untested: int = 0) -> list[Duel]:
    """The `duels`, with Holm's correction for their number and for so many pairs that are `untested`."""
    p_values = statistics.holm([test.p_value for test in duels], untested).tolist()
    return [test._replace(corrected=p_value) for test, p_value in zip(duels, p_values, strict=True)]


class Contest(NamedTuple):
    """The corrected tests between all rivals in one setting."""

    rivals: Sequence[str]
    duels: Sequence[Duel]
    friedman: tuple[float, float] | None
    """Friedman's statistic and its corrected p-value, if there are enough rivals and observations."""

    @property
    def leaders(self) -> Sequence[str]:
        """The fewest rivals of which each is ahead of all the rest by every test. Often there is none."""
        if self.friedman is not None and self.friedman[1] >= statistics.LEVEL:
            return []
        behind: dict[str, set[str]] = {name: set() for name in self.rivals}
        for test in self.duels:
            if test.ahead:
                behind[test.ahead] |= {test.first, test.second} - {test.ahead}
        order = sorted(behind, key=lambda name: -len(behind[name]))
        for size in range(1, len(order)):
            if all(behind[name].issuperset(order[size:]) for name in order[:size]):
                return order[:size]
        return []

    @property
    def sole_leader(self) -> str | None:
        """The rival that is ahead of all the others, if there is one."""
        return self.leaders[0] if len(self.leaders) == 1 else None


def friedman_by_groups(ranks: np.ndarray, groups: np.ndarray) -> tuple[float, float] | None:
    """Friedman's test of ranks[instances, rivals], in which each of the `groups` is one observation."""
    distinct, groups = np.unique(groups, return_inverse=True)
    if ranks.shape[1] < 3 or len(distinct) < statistics.FEWEST_FOR_FRIEDMAN:
        return None
    totals = np.zeros((len(distinct), ranks.shape[1]))
    np.add.at(totals, groups, ranks)
    return statistics.friedman(totals)
