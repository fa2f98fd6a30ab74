from types import SimpleNamespace

import numpy as np

from pipeline.reports import leaders


class Planted(SimpleNamespace):
    def __getitem__(self, column):
        return getattr(self, column)[:, None, None]


def two_strategies(first_wins, budgets, **columns):
    """`first_wins` is a boolean for each instance and budget."""
    rank = np.where(np.array(first_wins)[:, :, None], [1, 2], [2, 1])
    return Planted(strategies=["LP", "QP"], budgets=budgets, rank=rank, **columns)


def test_each_spell_in_the_lead_is_told_and_a_tie_is_not():
    ranks = two_strategies([[True, True, True, False], [True, True, False, False]], [10, 20, 50, 1000])
    assert (
        leaders.over_time(ranks) == "The best mean rank goes to LP from 10 to 20 and QP at 1,000 evaluations."
    )


def test_a_region_is_named_only_where_there_is_one():
    c, rho = (axis.ravel() for axis in np.meshgrid([0.1, 0.2, 0.3, 0.4], [-0.5, 0, 0.5, 0.9]))
    told = leaders.over_instances(two_strategies((rho > 0.6)[:, None], [10], c=c, rho=rho))
    assert "QP wins 12 (mostly where the correlation of profit and weight is at most 0.5)" in told
    assert "LP wins 4 (mostly where the correlation of profit and weight is at least 0.9)" in told
    chequered = np.indices((4, 4)).sum(axis=0).reshape(16, 1) % 2 == 0
    assert leaders.over_instances(two_strategies(chequered, [10], c=c, rho=rho)).endswith(
        "LP wins 8 and QP wins 8."
    )
