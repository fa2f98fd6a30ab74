"""Which strategy of a sweep is ahead of which. The tables, the findings and the listings all ask here.

Among many tests some succeed by chance. So tests that are read together are corrected together, and only a
corrected p-value puts a strategy ahead.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from knapscape.analysis import statistics
from knapscape.commands.sweep.ranks import Ranks
from knapscape.reporting.tables import Number

Setting = tuple[int, np.ndarray | slice]
"""A budget, and which of the instances count."""
ALL = slice(None)


class Duel(NamedTuple):
    """Two strategies at one budget. Only `corrected` depends on the sweep's other strategies."""

    first: str
    second: str
    difference: Number
    """The first's mean rank minus the second's, when only these two are ranked: from -1 to 1."""
    wins: int
    """The groups of relatives, or else the instances, in which the first does better than the second."""
    losses: int
    p_value: float
    corrected: float = math.nan
    """The p-value after `correct`."""

    @property
    def ahead(self) -> str | None:
        """The strategy that the corrected sign test finds better, if it finds one."""
        if self.corrected < statistics.LEVEL:
            return self.first if self.wins > self.losses else self.second
        return None


def duel(ranks: Ranks, budget: int, first: str, second: str, inside: np.ndarray | slice = ALL) -> Duel:
    """Set `first` against `second`. A group of relatives goes to the one that wins more of its instances."""
    # The size of a difference in rank counts the strategies in between, so only its sign is used.
    signs = np.sign(ranks.at(ranks.rank, budget, first) - ranks.at(ranks.rank, budget, second))[inside]
    groups = ranks.relatives.groups[inside]
    by_group = np.bincount(groups, signs)
    wins, losses = int((by_group < 0).sum()), int((by_group > 0).sum())
    difference = statistics.mean(signs, 2, -1, 1, groups)
    return Duel(first, second, difference, wins, losses, statistics.sign_test(wins, losses))


def correct(duels: Sequence[Duel]) -> list[Duel]:
    """The `duels`, with Holm's correction for their number."""
    p_values = statistics.holm([test.p_value for test in duels]).tolist()
    return [test._replace(corrected=p_value) for test, p_value in zip(duels, p_values, strict=True)]


class Contest(NamedTuple):
    """The corrected tests between all strategies in one setting."""

    strategies: Sequence[str]
    duels: Sequence[Duel]
    friedman: tuple[float, float] | None
    """Friedman's statistic and its corrected p-value, if there are enough strategies and observations."""

    @property
    def leaders(self) -> Sequence[str]:
        """The fewest strategies of which each is ahead of all the rest by every test. Often there is none."""
        if self.friedman is not None and self.friedman[1] >= statistics.LEVEL:
            return []
        behind: dict[str, set[str]] = {name: set() for name in self.strategies}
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
        """The strategy that is ahead of all the others, if there is one."""
        return self.leaders[0] if len(self.leaders) == 1 else None


def contests(ranks: Ranks, settings: Sequence[Setting]) -> list[Contest]:
    """A contest in each setting, corrected for the pairs of all the settings together."""
    pairs = list(combinations(ranks.strategies, 2))
    duels = correct([duel(ranks, budget, *pair, inside) for budget, inside in settings for pair in pairs])
    friedmans = [_friedman(ranks, *setting) for setting in settings]
    p_values = statistics.holm([test[1] if test else 1.0 for test in friedmans]).tolist()
    return [
        Contest(ranks.strategies, duels[at * len(pairs) : (at + 1) * len(pairs)], test and (test[0], p_value))
        for at, (test, p_value) in enumerate(zip(friedmans, p_values, strict=True))
    ]


def contests_at(ranks: Ranks, budgets: Sequence[int]) -> dict[int, Contest]:
    """The `contests` on all instances, by budget."""
    return dict(zip(budgets, contests(ranks, [(budget, ALL) for budget in budgets]), strict=True))


def _friedman(ranks: Ranks, budget: int, inside: np.ndarray | slice) -> tuple[float, float] | None:
    distinct, groups = np.unique(ranks.relatives.groups[inside], return_inverse=True)
    if len(ranks.strategies) < 3 or len(distinct) < statistics.FEWEST_FOR_FRIEDMAN:
        return None
    totals = np.zeros((len(distinct), len(ranks.strategies)))
    np.add.at(totals, groups, ranks.rank[inside, ranks.budgets.index(budget)])
    return statistics.friedman(totals)
