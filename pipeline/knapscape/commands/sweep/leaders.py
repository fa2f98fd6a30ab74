"""When and where one strategy of a sweep is ahead of all the others, by corrected tests."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from knapscape.commands.sweep.contest import ALL, Contest, contests, contests_at
from knapscape.commands.sweep.ranks import Ranks
from knapscape.reporting.tables import listed

_AXES = {"c": "the capacity's share of the total weight", "rho": "the correlation of profit and weight"}
_MOST_TOLD = 4


def _sole_leader(contest: Contest) -> str | None:
    leaders = contest.leaders
    return leaders[0] if len(leaders) == 1 else None


def over_time(ranks: Ranks) -> str:
    """A sentence on who leads at each budget. Of many changes, it tells the last few."""
    leaders = {budget: _sole_leader(contest) for budget, contest in contests_at(ranks, ranks.budgets).items()}
    spells = []
    for name, spell in groupby(leaders, key=leaders.__getitem__):
        budgets = list(spell)
        when = f"from {budgets[0]:,} to {budgets[-1]:,}" if budgets[1:] else f"at {budgets[0]:,}"
        if name:
            spells.append(f"{name} {when}")
    if not spells:
        return ""
    opening = "After earlier changes, the" if len(spells) > _MOST_TOLD else "The"
    return f"{opening} lead over all the others goes to {listed(spells[-_MOST_TOLD:])} evaluations."


def over_instances(ranks: Ranks) -> str:
    """A sentence on which strategy leads in which part of the benchmark, at the last budget.

    It tells of each the part where its lead is surest, and is empty if the parts add nothing to the whole.
    """
    regions = dict(_regions(ranks))
    budget = ranks.budgets[-1]
    whole, *found = contests(ranks, [(budget, ALL), *((budget, inside) for inside in regions.values())])
    leaders = list(map(_sole_leader, found))
    if set(leaders) <= {None, _sole_leader(whole)}:
        return ""
    leads = [
        (_weakest_lead(contest, name), name, words)
        for words, contest, name in zip(regions, found, leaders, strict=True)
        if name
    ]
    surest: dict[str, str] = {}
    for _, name, words in sorted(leads):
        surest.setdefault(name, f"{name} where {words}")
    return f"At the last budget, the lead goes to {listed(list(surest.values())[:_MOST_TOLD])}."


def _weakest_lead(contest: Contest, leader: str) -> float:
    return max(each.p_value for each in contest.duels if each.ahead == leader)


def _regions(ranks: Ranks) -> Iterator[tuple[str, np.ndarray]]:
    """Each part of the benchmark that one limit on one setting cuts off: its words, and bool[instances]."""
    for axis, title in _AXES.items():
        values = np.nan_to_num(ranks[axis][:, 0, 0])  # with several constraints there is no correlation
        limits = np.unique(values)
        for limit in limits[:-1]:
            yield f"{title} is at most {limit:g}", values <= limit
        for limit in limits[1:]:
            yield f"{title} is at least {limit:g}", values >= limit
