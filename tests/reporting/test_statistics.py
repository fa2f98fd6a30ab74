import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from knapscape.analysis import statistics
from knapscape.commands.generate.report.passes import Passes

WIDE = (-100, 100)


def test_mean_has_students_interval_and_skips_missing_values():
    number = statistics.mean([1, 2, math.nan, 6], 2, *WIDE)
    interval = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert (number.value, number.low, number.high) == pytest.approx((3, *interval))
    assert str(statistics.mean([1, 2, 6], 2, 0, 7)) == "3.00 [0.00, 7.00]"


def test_copies_of_an_observation_do_not_narrow_an_interval():
    groups = np.repeat([5, 0, 2], 50)
    copied = statistics.mean(np.repeat([1, 2, 6], 50), 2, *WIDE, groups)
    assert str(copied) == str(statistics.mean([1, 2, 6], 2, *WIDE))


def test_intervals_over_unequal_groups_hold_the_truth_about_19_times_in_20():
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        groups = np.repeat(np.arange(10), random.integers(5, 60, 10))
        values = random.normal(size=10)[groups] + 0.3 * random.normal(size=len(groups))
        number = statistics.mean(values, 2, *WIDE, groups)
        held.append(number.low < 0 < number.high)
    assert 0.91 < np.mean(held) < 0.98


def test_one_observation_has_no_interval():
    assert str(statistics.mean([4], 2, *WIDE)) == "4.00"
    assert str(statistics.mean([], 2, *WIDE)) == "n/a"
    assert str(statistics.jackknife(7, [0], 100)) == "7"
    assert str(statistics.mean([1, 2, 6], 2, *WIDE, np.zeros(3, int))) == "3.00"
    assert str(statistics.percentage(np.array([True, False]), np.zeros(2, int))) == "50.0"


def test_equal_observations_have_no_interval():
    assert str(statistics.mean([0.1] * 7, 2, *WIDE)) == "0.10"
    assert str(statistics.mean([0.1] * 7, 2, *WIDE, np.array([0, 0, 0, 1, 1, 1, 1]))) == "0.10"
    assert str(statistics.jackknife(21, [21, 21], 100)) == "21"
    assert str(statistics.deviation([3, 3], 1, 100)) == "0.0"
    assert str(statistics.normal_statistic([3, 3], np.max, 0, 100)) == "3"


def test_no_interval_leaves_the_range_of_its_measure():
    assert str(statistics.jackknife(116, [90, 105], 168)) == "116 [0, 168]"
    assert str(statistics.normal_statistic([100, 150], np.max, 0, 160)) == "150 [0, 160]"
    assert statistics.deviation([100, 150], 1, 160).high == pytest.approx(np.std([0, 160], ddof=1))


def test_a_share_of_zero_is_still_uncertain():
    assert str(statistics.percentage(np.zeros(216, bool))) == "0.0 [0.0, 1.7]"
    assert str(statistics.percentage(np.zeros(2160, bool), np.arange(2160) % 216)) == "0.0 [0.0, 1.7]"


def test_the_jackknife_of_a_sum_is_the_interval_of_the_mean_scaled_up():
    values = np.array([50, 61, 47, 58])
    total = statistics.jackknife(values.sum(), values.sum() - values, 400)
    mean = statistics.mean(values, 2, *WIDE)
    assert (total.low, total.high) == pytest.approx((4 * mean.low, 4 * mean.high))


def test_the_simulated_error_of_a_mean_is_the_known_one():
    values = np.arange(10.0)
    assert statistics.normal_statistic(values, np.mean, 1, 100).high == pytest.approx(
        statistics.mean(values, 2, *WIDE).high, abs=0.1
    )


def test_the_interval_of_a_deviation_is_the_tabled_one():
    number = statistics.deviation(np.arange(10), 2, 100)
    assert (number.low / number.value, number.high / number.value) == pytest.approx((0.688, 1.826), abs=1e-3)


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.9, 0.6]) == pytest.approx([1, 1])


def test_tests_find_a_steady_lead_and_nothing_in_ties():
    fewest = statistics.FEWEST_FOR_SIGN_TEST
    assert statistics.sign_test(fewest, 0) < statistics.LEVEL < statistics.sign_test(fewest - 1, 0)
    assert statistics.sign_test(0, 0) == 1
    for wins, losses in [(3, 3), (4, 3), (62, 38), (1000, 1200)]:
        assert statistics.sign_test(wins, losses) == pytest.approx(
            stats.binomtest(wins, wins + losses).pvalue
        )


def test_a_lead_over_passes_is_corrected_for_the_other_comparisons():
    def passes(values):
        return Passes(pd.DataFrame({"bins": values}), {"bins": 99})

    ours, slight, level = passes([5, 6, 7, 9]), passes([4, 4, 4, 4]), passes([6, 5, 8, 8])
    assert statistics.t_test([1, 2, 3, 5]) == pytest.approx(stats.ttest_1samp([1, 2, 3, 5], 0).pvalue)
    assert ours.compared_with("bins", slight) == ["beats"]
    assert slight.compared_with("bins", ours) == ["falls behind"]
    assert ours.compared_with("bins", slight, level) == ["cannot be told apart from"] * 2
    assert ours.compared_with("bins", ours)[0].startswith("cannot be tested")
    assert statistics.friedman(np.tile([1.0, 1.0, 3.0], (20, 1)))[1] < 0.001
    assert statistics.friedman(np.ones((20, 3))) == (0, 1)
