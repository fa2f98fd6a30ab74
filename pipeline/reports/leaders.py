"""When and where each strategy of a sweep has the best mean rank. This describes, and tests nothing."""

from itertools import groupby

import numpy as np

from pipeline.reports.ranks import Ranks
from pipeline.reports.tables import listed

_AXES = {"c": "the capacity's share of the total weight", "rho": "the correlation of profit and weight"}
_MOSTLY = 2 / 3


def over_time(ranks: Ranks) -> str:
    """A sentence on who is first at each budget. Of many changes, it tells the last four."""
    totals = ranks.rank.sum(axis=0, dtype=np.int64)
    firsts = [
        [name for name, total in zip(ranks.strategies, row, strict=True) if total == row.min()]
        for row in totals
    ]
    spells = []
    for names, pairs in groupby(zip(firsts, ranks.budgets, strict=True), key=lambda pair: pair[0]):
        budgets = [budget for _, budget in pairs]
        when = f"from {budgets[0]:,} to {budgets[-1]:,}" if budgets[1:] else f"at {budgets[0]:,}"
        if len(names) == 1:
            spells.append(f"{names[0]} {when}")
    opening = "After earlier changes, the" if len(spells) > 4 else "The"
    return f"{opening} best mean rank goes to {listed(spells[-4:])} evaluations." if spells else ""


def over_instances(ranks: Ranks) -> str:
    """A sentence on which kinds of the benchmark's instances each strategy wins, at the last budget."""
    settings = np.nan_to_num(np.stack([ranks[axis][:, 0, 0] for axis in _AXES], axis=1))
    kinds, kind_of = np.unique(settings, axis=0, return_inverse=True)
    totals = np.zeros((len(kinds), len(ranks.strategies)))
    np.add.at(totals, kind_of.ravel(), ranks.rank[:, -1])
    is_first = totals == totals.min(axis=1, keepdims=True)
    wins = (is_first & (is_first.sum(axis=1, keepdims=True) == 1)).T
    parts = [
        f"{ranks.strategies[place]} wins {wins[place].sum()}{_region(kinds, wins[place])}"
        for place in np.argsort(-wins.sum(axis=1), kind="stable")[:4]
        if wins[place].any()
    ]
    if len(kinds) == 1 or not parts:
        return ""
    return f"Of the {len(kinds)} kinds of instance, at the last budget {listed(parts)}."


def _region(kinds: np.ndarray, wins: np.ndarray) -> str:
    """The limit on one setting that best sums up the `wins`, if it holds most of them and little else."""
    best, words = 0.0, ""
    for title, values in zip(_AXES.values(), kinds.T, strict=True):
        for limit in np.unique(values):
            for side, inside in (("most", values <= limit), ("least", values >= limit)):
                both = (wins & inside).sum()
                overlap = both / (wins | inside).sum()
                is_telling = both >= _MOSTLY * wins.sum() and wins[inside].mean() > max(
                    0.5, 1.2 * wins.mean()
                )
                if is_telling and overlap > best:
                    best, words = overlap, f" (mostly where {title} is at {side} {limit:g})"
    return words
