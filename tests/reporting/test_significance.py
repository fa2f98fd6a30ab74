"""What a sweep's page and its headline say of who is ahead."""

import re

import pytest
from scipy import stats

import knapscape
from knapscape.commands.common.text import describe
from knapscape.constraints.techniques.built_in import BUILT_IN
from tests.reporting.pages import QUIET
from tests.reporting.planted import planted_sweep, report_of

pytestmark = pytest.mark.usefixtures("no_reports", "no_figures")

A, B, C, D = "LP", "QP", "FR", "BO"


def headline(run):
    return describe(run).splitlines()[0]


@pytest.mark.parametrize(
    ("first", "ahead"), [(60, ["neither", "neither"]), (62, ["neither", A]), (70, [A, A])]
)
def test_a_pair_has_one_p_value_whoever_else_runs_and_its_verdict_follows_the_correction(
    tmp_path, first, ahead
):
    orders = [[A, B, C, D]] * first + [[B, C, D, A]] * (100 - first)
    pairs = [[name for name in order if name in (A, B)] for order in orders]
    among_four, alone = (
        report_of(planted_sweep(tmp_path / name, each)).table("pairwise-tests").iloc[0]
        for name, each in (("four", orders), ("two", pairs))
    )
    assert [among_four["Ahead"], alone["Ahead"]] == ahead
    corrected = ["Corrected p-value", "Ahead"]
    assert among_four.drop(corrected).to_dict() == alone.drop(corrected).to_dict()
    assert among_four["p-value"] == pytest.approx(2 * stats.binom.cdf(100 - first, 100, 0.5))
    assert among_four["Difference in mean rank"] == pytest.approx((100 - 2 * first) / 100)


@pytest.mark.parametrize(
    ("orders", "claim"),
    [
        ([[A, B, C]] * 18 + [[B, A, C]] * 2, "LP (mean rank 1.10) is ahead of all the others"),
        ([[A, B, C]] * 11 + [[B, A, C]] * 9, "LP and QP (mean ranks 1.45 and 1.55) are ahead of FR"),
        ([[A, B, C, D]] * 60 + [[B, C, D, A]] * 40, "no strategy is significantly ahead"),
        # QP has the best mean rank, and yet LP beats it, and everyone else, on most instances.
        ([[A, B, C, D]] * 70 + [[B, C, D, A]] * 30, "LP (mean rank 1.90) is ahead of all the others"),
        # Each lead of LP is significant alone, but not after the correction that the page shows.
        ([[A, B, C, D]] * 62 + [[B, C, D, A]] * 38, "no strategy is significantly ahead"),
        ([[A, B]] * 5, "too few to tell"),
        # Even seven wins of seven could not pass the correction for six pairs.
        ([[A, B, C, D]] * 7, "too few to tell"),
    ],
)
def test_the_headline_names_only_leaders_that_the_tests_find(tmp_path, orders, claim):
    run = planted_sweep(tmp_path, orders)
    assert claim in headline(run)
    [listed] = knapscape.runs(run)
    assert claim.replace("too few to tell", "no strategy") in listed["headline"]


def test_a_sweep_without_its_ranks_is_listed_without_a_verdict(tmp_path):
    run = planted_sweep(tmp_path, [[A, B]] * 20)
    (run.path / "ranks.parquet").unlink()
    assert knapscape.runs(run)[0]["headline"].startswith("no verdict")


def test_no_verdict_parts_two_strategies_that_are_the_same(tmp_path):
    same = dict.fromkeys(("one", "other"), BUILT_IN["QP"])
    keys = ("benchmark.seeds=1", "benchmark.items=30", "ea.runs=1", "ea.budget=100", "seed=1")
    run = knapscape.sweep(*QUIET, *keys, strategies=same, out=tmp_path / "run")
    means = [figures["mean_rank"] for figures in run.summary["ranks"]["100"].values()]
    assert means[0] != means[1]
    report = report_of(run)
    assert set(report.table("pairwise-tests")["Ahead"]) == {"neither"}
    for text in (report.text, describe(run), knapscape.runs(run)[0]["headline"]):
        assert "no strategy is significantly ahead" in text
        assert not re.search(r"goes to|\b(one|other) (wins|\(\d)", text)


def test_ranks_from_shared_seeds_are_marked_if_a_strategy_switches(tmp_path):
    keys = ("benchmark.seeds=1", "benchmark.items=20", "ea.runs=1", "ea.budget=10", "ea.shared_seeds=true")
    for strategies in (["QP", "RS"], ["QP", "FR"]):
        run = knapscape.sweep(*QUIET, *keys, strategies=strategies, out=tmp_path / strategies[1])
        assert ("flatters" in report_of(run).text) == ("RS" in strategies)


def test_near_copies_count_as_one_observation(tmp_path):
    # LP wins six passes of ten. As 300 independent instances, that would be p < 0.001.
    orders = [[A, B]] * 180 + [[B, A]] * 120
    names = [
        f"{solver}-{repeat}-{at}" for repeat in range(10) for solver in ("Def", "MaP") for at in range(15)
    ]
    run = planted_sweep(tmp_path, orders, names)
    report = report_of(run)
    (test,) = report.table("pairwise-tests").to_dict("records")
    assert (test["Ahead"], test["First wins"], test["Second wins"]) == ("neither", 6, 4)
    by_pass = stats.ttest_1samp([1] * 6 + [2] * 4, 0).confidence_interval()
    row = report.table("ranks").iloc[0]
    assert (row["Mean rank low"], row["Mean rank high"]) == pytest.approx(by_pass, abs=1e-5)
    assert row["Best (%) high"] - row["Best (%) low"] > 50
    assert "300 instances from 10 passes" in headline(run) and "no strategy" in headline(run)
    assert headline(run) in report.text and "too few" not in report.text


def test_too_few_passes_get_a_warning_and_no_test(tmp_path, caplog):
    names = [f"Def-{repeat}-{at}" for repeat in range(2) for at in range(20)]
    run = planted_sweep(tmp_path, [[A, B]] * 40, names)
    report = report_of(run)
    assert "only 2 passes" in caplog.text and "only 2 passes" in report.text
    assert "tables/pairwise-tests.csv" not in report.links and "LP" not in headline(run)
