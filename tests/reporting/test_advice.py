"""A search without wins is told what can help, and nothing else."""

import re

import pytest

import knapscape
from knapscape.commands.common.text import describe
from tests.reporting.pages import QUIET
from tests.reporting.routes import across, routes

pytestmark = pytest.mark.usefixtures("no_reports")

TINY = (*QUIET, "descriptor=features", "search.generations=1", "search.repeats=1")
FIXED = "knapsack.capacity=fixed"


@pytest.mark.parametrize(
    ("overrides", "cause", "keys"),
    [
        (["knapsack.capacity_ratio=1", "search.min_gap=50"], "Every item fits,", ["knapsack.capacity_ratio"]),
        ([FIXED, "knapsack.fixed_capacity=50000"], "Every item fits,", ["knapsack.fixed_capacity"]),
        ([FIXED, "knapsack.fixed_capacity=40000"], "in nearly all", ["knapsack.fixed_capacity"]),
        (
            [FIXED, "knapsack.fixed_capacity=9", "knapsack.min_value=10"],
            "No item",
            ["knapsack.fixed_capacity"],
        ),
        (["knapsack.capacity_ratio=0.01", "knapsack.min_value=600"], "No item", ["knapsack.capacity_ratio"]),
        (["search.min_gap=60000"], "No profit is above 50,000", ["search.min_gap"]),
        (["search.min_gap=20000"], "Try", ["search.generations", "search.min_gap"]),
    ],
)
def test_the_warning_and_the_finding_name_the_cause(tmp_path, caplog, overrides, cause, keys):
    run = knapscape.generate(*TINY, *overrides, f"out={tmp_path}")
    for text in (caplog.messages[-1], describe(run).splitlines()[0]):
        assert cause in text
        assert re.findall(r"(?:search|knapsack)\.\w+", text) == keys


def test_whole_profits_leave_no_smaller_gap_than_one(tmp_path, caplog):
    knapscape.generate(*TINY, f"out={tmp_path}")
    assert caplog.messages[-1].endswith(" wins. Try more search.generations.")


def test_the_means_of_a_users_solvers_may_differ_by_fractions(tmp_path, caplog):
    source = "def half(p, w, c, seed):\n    return seed % 2\n\ndef nothing(p, w, c):\n    return 0\n"
    (tmp_path / "fractional.py").write_text(source)
    options = [*TINY, "portfolio=[fractional.half,fractional.nothing]", f"plugin_dir={tmp_path}"]
    run = knapscape.generate(*options, f"out={tmp_path}/first")
    assert "search.min_gap if your solvers' means can differ by less than 1" in describe(run)
    assert knapscape.generate(*options, "search.min_gap=0.1", f"out={tmp_path}/second").summary["instances"]


def test_pca_without_instances_does_not_blame_the_gap(tmp_path):
    with pytest.raises(knapscape.InputError, match=r"found no win\. Every item fits") as error:
        knapscape.generate(*TINY, "descriptor=pca", "knapsack.capacity_ratio=1", f"out={tmp_path}")
    assert "min_gap" not in str(error.value)


def test_no_setting_lets_a_solver_beat_the_optimum(tmp_path, caplog):
    run = knapscape.generate(*TINY, "portfolio=[MaP,optimum]", f"out={tmp_path}")
    for text in (caplog.messages[-1], describe(run).splitlines()[0]):
        assert "No other solver can win" in text and "search." not in text


def test_a_users_problem_is_advised_without_the_knapsacks_keys(tmp_path):
    finding = describe(routes(tmp_path, portfolio={"one": across, "same": across})).splitlines()[0]
    assert "mutate()" in finding
    assert re.findall(r"(?:search|knapsack)\.\w+", finding) == ["search.generations"]
