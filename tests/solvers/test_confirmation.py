"""The test of who is ahead, on simulated scores whose truth is known."""

import numpy as np
import pytest

from knapscape.solvers.confirmation import Claim, Confirmation
from knapscape.solvers.tolerance import Tolerance, tolerance_of

NOISES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "coin": lambda random, shape: random.integers(2, size=shape),
    "rare": lambda random, shape: -50.0 * (random.random(shape) < 0.03),
    "heavy": lambda random, shape: random.standard_cauchy(shape),
}


def confirmed(leads, noise, seed, **claim):
    """Which candidates pass, and the calls that it took, if the first solver is ahead by `leads`."""
    random, calls = np.random.default_rng([seed, 1]), []
    claim = {"least_lead": 1e-9, "runs": 30, "risk": 0.1} | claim
    test = Confirmation(len(leads), Claim(0, [True, True], True, **claim), seed)
    for rows, seeds in test.rounds():
        calls.append(seeds.size)
        scores = noise(random, (*seeds.shape, 2)) + np.column_stack([leads[rows], 0 * leads[rows]])
        test.add(rows, np.exp(-scores) if claim.get("timed") else scores)
    return test.holds, sum(calls)


@pytest.mark.parametrize("noise", NOISES)
def test_equal_solvers_are_told_apart_no_more_often_than_the_risk_however_many_are_tried(noise):
    results = [confirmed(np.zeros(200), NOISES[noise], seed) for seed in range(30)]
    assert sum(holds.any() for holds, _ in results) <= 3
    assert np.mean([calls for _, calls in results]) < 4 * 200 * 30


def test_a_lead_far_below_the_noise_is_found_among_many_ties():
    leads = np.where(np.arange(400) < 100, 0.3, 0)
    holds, _ = confirmed(leads, NOISES["normal"], 0, risk=2.5e-4)
    assert holds[:100].sum() >= 20 and not holds[100:].any()


def test_a_clear_lead_takes_one_round():
    holds, calls = confirmed(np.full(1000, 10.0), NOISES["normal"], 0, risk=2.5e-4)
    assert holds.all() and calls == 30_000


def test_times_must_differ_by_the_margin():
    def jitter(random, shape):
        return 0.05 * random.normal(size=shape) - 5 * (random.random(shape) < 0.02)

    leads = np.log(np.repeat([1.0, 1.2, 2.0], 50))
    holds, _ = confirmed(leads, jitter, 0, timed=True, least_lead=0.25, runs=10, risk=0.001)
    assert not holds[:100].any() and holds[100:].mean() > 0.9


def test_rounding_is_no_difference_and_a_whole_unit_is():
    tolerance = tolerance_of([(np.array([0.1, 0.7, 1.3]), 3)])
    assert tolerance.difference(0.1 + 0.2, 0.3) == tolerance.difference(2e-16, 0.0) == 0
    assert tolerance.difference(1e12 + 1, 1e12) == 1 and tolerance.difference(3e-10, 2e-10) > 0
    assert Tolerance().difference(0.1 + 0.2, 0.3) > 0
    singles = np.random.default_rng(0).random(6, np.float32).astype(float)
    assert tolerance.difference(1.0000002, 1.0000001) > 0
    assert tolerance.widened([singles]).difference(1.0000002, 1.0000001) == 0
    assert tolerance_of([(np.array([0.1, 0.7, 1e18]),)]).difference(0.5001, 0.5) > 0


@pytest.mark.parametrize(
    "score",
    [lambda values: abs(values[::2].sum() - values[1::2].sum()), lambda values: float(values.sum()) / 3],
    ids=["terms cancel", "single precision on the way"],
)
def test_single_against_double_precision_is_rounding_but_a_small_lead_is_not(score):
    instances = np.random.default_rng(0).random((500, 8)) * 100
    double, single = (
        np.array([score(each) for each in instances.astype(kind)], float) for kind in (float, np.float32)
    )
    exact = tolerance_of([(each,) for each in instances[:6]])
    assert not exact.widened([double[:6], single[:6]]).difference(double, single).any()
    assert exact.widened([double[:6], double[:6] * 1.00001]).difference(double, double * 1.00001).all()
