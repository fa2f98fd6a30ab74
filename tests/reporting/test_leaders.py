"""When and where a strategy is said to lead."""

import numpy as np

from knapscape.analysis.relatives import Relatives
from knapscape.commands.sweep.contest import contests_at
from knapscape.commands.sweep.ranks import Ranks
from knapscape.commands.sweep.text import over_instances, over_time

C, RHO = (np.tile(axis.ravel(), 10) for axis in np.meshgrid([0.1, 0.2, 0.3, 0.4], [-0.5, 0, 0.5, 0.9]))


class TwoStrategies(Ranks):
    """`first_wins` is a boolean for each instance and budget."""

    def __init__(self, first_wins, budgets):
        self.strategies, self.budgets = ["LP", "QP"], budgets
        self.rank = np.where(np.array(first_wins)[:, :, None], [1, 2], [2, 1])
        self.relatives = Relatives(np.arange(len(self.rank)), "instance", 0)

    def __getitem__(self, column):
        return {"c": C, "rho": RHO}[column][:, None, None]


def test_each_spell_in_the_lead_is_told_and_a_slight_lead_is_not():
    first_wins = np.arange(100)[:, None] < [90, 80, 58, 10]
    told = over_time(TwoStrategies(first_wins, [10, 20, 50, 1000]))
    assert told == "The lead over all the others goes to LP from 10 to 20 and QP at 1,000 evaluations."


def test_a_region_is_named_only_where_there_is_one():
    told = over_instances(TwoStrategies((RHO > 0.6)[:, None], [10]))
    assert "QP where the correlation of profit and weight is at most 0.5" in told
    assert "LP where the correlation of profit and weight is at least 0.9" in told
    chequered = np.tile(np.indices((4, 4)).sum(axis=0).ravel() % 2 == 0, 10)
    assert over_instances(TwoStrategies(chequered[:, None], [10])) == ""
    assert over_instances(TwoStrategies(np.ones((160, 1), bool), [10])) == ""


def test_equal_strategies_are_parted_no_more_often_than_the_level_allows():
    random, budgets, verdicts = np.random.default_rng(0), list(range(10, 20)), []
    for _ in range(200):
        ranks = TwoStrategies(random.random((160, len(budgets))) < 0.5, budgets)
        is_named = any(contest.leaders for contest in contests_at(ranks, budgets[:3]).values())
        verdicts.append([is_named, bool(over_time(ranks)), bool(over_instances(ranks))])
    assert np.mean(verdicts, axis=0).max() <= 0.07
