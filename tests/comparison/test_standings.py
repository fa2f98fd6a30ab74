"""The tests of who is ahead, and the grouping of many near-copies."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from knapscape.analysis import standings
from knapscape.analysis.near_copies import group_near_copies
from knapscape.analysis.standings import Standings
from knapscape.analysis.statistics import signed_rank_test
from knapscape.commands.compare.figures import untold_stretches


def contest_of(scores, mine="0"):
    names, bound = list(map(str, range(scores.shape[1]))), np.full(len(scores), 10.0)
    return Standings(names, scores, scores / 10 - 1, bound, False, np.arange(len(scores))).contest(mine)


@pytest.mark.parametrize("seed", range(4))
def test_with_ties_the_p_value_is_that_of_all_signs(seed):
    differences = np.random.default_rng(seed).choice([-2.0, -1, 0, 1, 1, 2, 3], 9)
    assert signed_rank_test(differences)[0] == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_equally_large_differences_give_the_sign_test():
    differences = np.array([0.3 - 0.2] * 12 + [0.1 - 0.2] * 4 + [0] * 50)
    assert signed_rank_test(differences) == pytest.approx((stats.binomtest(12, 16).pvalue, 0.5))


@pytest.mark.parametrize(("instances", "solvers"), [(32, 2), (200, 2), (30, 4)])
def test_solvers_that_are_the_same_seldom_get_a_winner(instances, solvers):
    def named(lead):
        scores = np.random.default_rng(0).integers(11, 13, (400, instances, solvers)).astype(float)
        scores[..., 0] -= lead
        return np.mean(
            [any(duel.ahead for duel in contest_of(own).duels) for own in scores[: 20 if lead else 400]]
        )

    assert named(0) <= 0.07 and named(1) == 1


def test_of_too_many_pairs_those_of_the_best_and_of_mine_are_tested(monkeypatch):
    scores = 11 + np.arange(8) + np.random.default_rng(0).random((20, 8))
    whole = {duel[:2]: duel.corrected for duel in contest_of(scores).duels}
    monkeypatch.setattr(standings, "_MOST_PAIRS", 7)
    contest = contest_of(scores, mine="5")
    assert len(contest.duels) == 7 + 6 and contest.leaders == ["0"]
    assert all(duel.corrected >= whole[tuple(sorted(duel[:2]))] for duel in contest.duels)


def test_a_bar_of_the_diagram_joins_no_pair_that_is_told_apart():
    told_apart = set(map(frozenset, ["ac", "ad", "ae", "be", "ce", "de"]))
    assert untold_stretches(list("abcde"), told_apart) == [(0, 1), (1, 3)]


@pytest.mark.parametrize("items", [12, 60])
def test_near_copies_are_found_among_too_many_instances_for_all_pairs(items):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1000, size=(8000, items))
    sizes[4000:4500, 1:] = sizes[:500, 1:]
    groups = group_near_copies([pa.array(sizes.tolist())], np.ones(8000, bool))
    assert (groups[4000:4500] == groups[:500]).mean() > 0.98 and len(set(groups)) > 7470
