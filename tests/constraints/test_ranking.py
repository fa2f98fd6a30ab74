from fractions import Fraction

import numpy as np

from knapscape.constraints.ranking import rank, standing


def test_the_papers_table_1():
    ranks = rank([0.9, 1.0, 1.0, 0.0], [75263.7, 75050.5, 75191.6, np.nan], [0.6, 0, 0, 25676.1])
    assert ranks.tolist() == [3, 2, 1, 4]


def test_ties_share_the_lowest_rank_and_violation_counts_only_without_success():
    ranks = rank([0.5, 0.5, 0, 0, 0], [7, 7, np.nan, np.nan, np.nan], [1, 9, 3, 2, 3])
    assert ranks.tolist() == [1, 1, 4, 3, 4]


def test_large_profits_tie_only_when_they_are_equal():
    profit = 10**13 + np.random.default_rng(0).integers(10**12, size=5000)
    one_more = profit + np.eye(1, 5000, dtype=np.int64)[0]
    profits = np.stack([profit, profit[::-1], one_more])
    assert standing(profits, np.zeros_like(profits)).rank.tolist() == [2, 2, 1]


def test_standing_matches_the_rules_in_exact_arithmetic():
    generator = np.random.default_rng(1)
    profits = generator.integers(1, 4, (300, 5, 3))
    violations = generator.integers(0, 3, (300, 5, 3))
    found = standing(profits, violations)
    for case in range(300):
        keys = []
        for strategy, (profit, violation) in enumerate(zip(profits[case], violations[case], strict=True)):
            feasible = profit[violation == 0].tolist()
            merit = Fraction(sum(feasible), len(feasible)) if feasible else -int(violation.sum())
            keys.append((len(feasible), merit))
            np.testing.assert_equal(found.profit[case, strategy], float(merit) if feasible else np.nan)
            assert found.success[case, strategy] == len(feasible) / 3
            assert found.violation[case, strategy] == violation.mean()
        assert found.rank[case].tolist() == [1 + sum(other > key for other in keys) for key in keys]
