"""Which strategy of a sweep is ahead of which. The tables, the findings and the listings all ask here."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from knapscape.analysis import statistics
from knapscape.analysis.contest import Contest, Duel, correct, friedman_by_groups
from knapscape.commands.sweep.ranks import Ranks

Setting = tuple[int, np.ndarray | slice]
"""A budget, and which of the instances count."""
ALL = slice(None)


def duel(ranks: Ranks, budget: int, first: str, second: str, inside: np.ndarray | slice = ALL) -> Duel:
    """Set `first` against `second`. A group of relatives goes to the one that wins more of its instances."""
    # The size of a difference in rank counts the strategies in between, so only its sign is used.
    signs = np.sign(ranks.at(ranks.rank, budget, first) - ranks.at(ranks.rank, budget, second))[inside]
    groups = ranks.relatives.groups[inside]
    by_group = np.bincount(groups, signs)
    wins, losses = int((by_group < 0).sum()), int((by_group > 0).sum())
    difference = statistics.mean(signs, 2, -1, 1, groups)
    effect = (wins - losses) / max(wins + losses, 1)
    return Duel(first, second, difference, wins, losses, statistics.sign_test(wins, losses), effect)


def contests(ranks: Ranks, settings: Sequence[Setting]) -> list[Contest]:
    """A contest in each setting, corrected for the pairs of all the settings together."""
    pairs = list(combinations(ranks.strategies, 2))
    duels = correct([duel(ranks, budget, *pair, inside) for budget, inside in settings for pair in pairs])
    friedmans = [
        friedman_by_groups(ranks.rank[inside, ranks.budgets.index(budget)], ranks.relatives.groups[inside])
        for budget, inside in settings
    ]
    p_values = statistics.holm([test[1] if test else 1.0 for test in friedmans]).tolist()
    return [
        Contest(ranks.strategies, duels[at * len(pairs) : (at + 1) * len(pairs)], test and (test[0], p_value))
        for at, (test, p_value) in enumerate(zip(friedmans, p_values, strict=True))
    ]


def contests_at(ranks: Ranks, budgets: Sequence[int]) -> dict[int, Contest]:
    """The `contests` on all instances, by budget."""
    return dict(zip(budgets, contests(ranks, [(budget, ALL) for budget in budgets]), strict=True))
