import math

import numpy as np
import pytest
from scipy import stats

from pipeline.reports import statistics


def test_mean_has_students_interval_and_skips_missing_values():
    number = statistics.mean([1, 2, math.nan, 6])
    interval = stats.ttest_1samp([1, 2, 6], 0).confidence_interval()
    assert (number.value, number.low, number.high) == pytest.approx((3, *interval))
    assert statistics.mean([1, 2, 6], lowest=0).low == 0


def test_one_observation_has_no_interval():
    assert str(statistics.mean([4])) == "4.00"
    assert str(statistics.mean([])) == "n/a"
    assert str(statistics.jackknife(7, [0])) == "7"


def test_a_share_of_zero_is_still_uncertain():
    assert str(statistics.percentage(np.zeros(216, bool))) == "0.0 [0.0, 1.7]"


def test_the_jackknife_of_a_sum_is_the_interval_of_the_mean_scaled_up():
    values = np.array([50, 61, 47, 58])
    total, mean = statistics.jackknife(values.sum(), values.sum() - values), statistics.mean(values)
    assert (total.low, total.high) == pytest.approx((4 * mean.low, 4 * mean.high))


def test_the_simulated_error_of_a_mean_is_the_known_one():
    values = np.arange(10.0)
    assert statistics.normal_statistic(values, np.mean, 1).high == pytest.approx(
        statistics.mean(values).high, abs=0.1
    )


def test_the_interval_of_a_deviation_is_the_tabled_one():
    number = statistics.deviation(np.arange(10), 2)
    assert (number.low / number.value, number.high / number.value) == pytest.approx((0.688, 1.826), abs=1e-3)


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.9, 0.6]) == pytest.approx([1, 1])


def test_tests_find_a_steady_lead_and_nothing_in_ties():
    ranks = np.tile([1.0, 1.0, 3.0], (20, 1))
    p_values = statistics.pairwise(ranks)
    assert p_values[0, 1] == 1 and p_values[0, 2] < 0.001
    assert statistics.friedman(ranks)[1] < 0.001
    assert statistics.friedman(np.ones((20, 3))) == (0, 1)
