"""Which strategy of a sweep is ahead of which. The tables and the headlines all ask here."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipeline.reports import statistics
from pipeline.reports.ranks import Ranks
from pipeline.reports.tables import Number


class Duel(NamedTuple):
    """Two strategies at one budget. Nothing in it depends on the sweep's other strategies."""

    first: str
    second: str
    difference: Number
    """The first's mean rank minus the second's, when only these two are ranked: from -1 to 1."""
    wins: int
    """The groups of relatives, or else the instances, in which the first does better than the second."""
    losses: int
    p_value: float

    @property
    def ahead(self) -> str | None:
        """The strategy that the sign test finds better, if it finds one."""
        if self.p_value >= statistics.LEVEL:
            return None
        return self.first if self.wins > self.losses else self.second


def duel(ranks: Ranks, budget: int, first: str, second: str) -> Duel:
    """Set `first` against `second`. A group of relatives goes to the one that wins more of its instances."""
    # The size of a difference in rank counts the strategies in between, so only its sign is used.
    signs = np.sign(ranks.at(ranks.rank, budget, first) - ranks.at(ranks.rank, budget, second))
    by_group = np.bincount(ranks.relatives.groups, signs)
    wins, losses = int((by_group < 0).sum()), int((by_group > 0).sum())
    difference = ranks.mean(signs, 2, -1, 1)
    return Duel(first, second, difference, wins, losses, statistics.sign_test(wins, losses))


class Contest:
    """The tests between all strategies of `ranks` at one `budget`."""

    def __init__(self, ranks: Ranks, budget: int) -> None:
        self._strategies = ranks.strategies
        self.duels = [duel(ranks, budget, *pair) for pair in combinations(ranks.strategies, 2)]
        self.corrected: list[float] = statistics.holm([each.p_value for each in self.duels]).tolist()
        """The p-values of the duels, with Holm's correction for their number."""
        self.friedman: tuple[float, float] | None = None
        """Friedman's statistic and p-value, if there are enough strategies and observations."""
        if len(ranks.strategies) > 2 and ranks.relatives.count >= statistics.FEWEST_FOR_FRIEDMAN:
            totals = np.zeros((ranks.relatives.count, len(ranks.strategies)))
            np.add.at(totals, ranks.relatives.groups, ranks.rank[:, ranks.budgets.index(budget)])
            self.friedman = statistics.friedman(totals)

    @property
    def leaders(self) -> Sequence[str]:
        """The fewest strategies of which each is ahead of all the rest by every test. Often there is none."""
        if self.friedman is not None and self.friedman[1] >= statistics.LEVEL:
            return []
        behind: dict[str, set[str]] = {name: set() for name in self._strategies}
        for each, p_value in zip(self.duels, self.corrected, strict=True):
            if each.ahead and p_value < statistics.LEVEL:
                behind[each.ahead] |= {each.first, each.second} - {each.ahead}
        order = sorted(behind, key=lambda name: -len(behind[name]))
        for size in range(1, len(order)):
            if all(behind[name].issuperset(order[size:]) for name in order[:size]):
                return order[:size]
        return []
