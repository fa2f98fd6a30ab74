"""`worst` on a cost: fixed sizes, classes, bands and timeouts, and what an export of it holds."""

import json
import time
from types import SimpleNamespace

import numpy as np
import pytest

import knapscape
from benchmarks import suspects
from knapscape.commands.common.reports import report
from knapscape.commands.worst.examples import pasted_test
from knapscape.commands.worst.text import worst_finding
from knapscape.problems.checked import problem_named
from knapscape.problems.knapsack.kinds import CLASSES, Kind
from knapscape.search.worst.assessment import Assessor
from knapscape.search.worst.finds import Find, Verdict
from knapscape.search.worst.shrinking import shrink
from knapscape.solvers.outcome import Failure, Outcome
from tests.reporting.pages import Report

pytestmark = pytest.mark.usefixtures("no_reports")

HERE = ("ray=serial", "tracking=none", "search.repeats=1")
RULES = {
    "weakly_correlated": lambda p, w: abs(p - w) <= 100,
    "strongly_correlated": lambda p, w: p == w + 100,
    "inverse_strongly_correlated": lambda p, w: w == p + 100,
    "almost_strongly_correlated": lambda p, w: abs(p - w - 100) <= 2,
    "subset_sum": lambda p, w: p == w,
    "similar_weights": lambda p, w: (w >= 100_000) & (w <= 100_100) & (p <= 1000),
    "multiple_strongly_correlated": lambda p, w: p - w == np.where(w % 6 == 0, 300, 200),
    "profit_ceiling": lambda p, w: p == 3 * np.ceil(w / 3),
    "circle": lambda p, w: abs(p - 2 / 3 * np.sqrt(4e6 - (w - 2000) ** 2)) <= 1,
} | {
    name: lambda p, w: np.array(len(np.unique((p / w).round(9))) <= 2)
    for name in CLASSES
    if "spanner" in name
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [*RULES, "mixed"])
def test_a_class_follows_its_rule_within_its_limits(name):
    rng, kind = np.random.default_rng(0), Kind(name, 1, 1000)
    for _ in range(100):
        items = kind.items(50, rng)
        assert kind.limits[0] <= np.min(items) and np.max(items) <= kind.limits[1]
        assert RULES[name](*items).all() if name in RULES else np.max(items) <= 1000


@pytest.mark.slow
def test_the_classical_baseline_is_one_command():
    words = ["search.generations=10", "method=random", "knapsack.kind=strongly_correlated"]
    table = knapscape.generate(*HERE, *words).table("instances")
    assert len(table) == table["family"].nunique() > 20
    assert all((row.profits == row.weights + 100).all() for row in table.itertuples())


def by_table(profits, weights, capacity):
    best = np.zeros(capacity + 1, int)
    for profit, weight in zip(profits, weights, strict=True):
        if weight <= capacity:
            best[weight:] = np.maximum(best[weight:], best[: len(best) - weight] + profit)
    return best[-1]


@pytest.mark.slow
def test_the_work_of_optimum_is_a_cost_and_an_export_keeps_the_worst_of_each_family(tmp_path):
    keys = {"items": 25, "min_items": 25}
    run = knapscape.worst("optimum", *HERE, "search.generations=100", against="none", knapsack=keys)
    table = run.table("instances").set_index("name")
    assert set(table["items"]) == {25} and max(map(max, table["profits"])) <= 1000
    assert run.summary["search_severity"] > run.summary["random"]["severity"] > 100
    manifest = json.loads((knapscape.export(run, "five", "kp", keep=5) / "manifest.json").read_text())
    works = [own["scores"]["optimum"] for own in manifest["instances"]]
    assert sorted(works) == sorted(table.groupby("family")["severity"].max())[-5:]
    assert len({own["family"] for own in manifest["instances"]}) == 5
    read = {own.name: own for own in knapscape.read_instances("five")}
    for record in manifest["instances"]:
        instance = {key: getattr(read[record["file"]], key) for key in ("profits", "weights", "capacity")}
        assert record["optimum"] == by_table(**instance)
        assert record["severity"] == knapscape.score("optimum", instance, against="none")
    (tmp_path / "one.json.manifest.json").write_text("mine")
    with pytest.raises(knapscape.InputError, match="already exists"):
        knapscape.export(run, "one.json", "json")
    assert not (tmp_path / "one.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problem", "keys"),
    [("binpacking", {"items": 20, "min_items": 20}), ("tsp", {"cities": 22, "min_cities": 22})],
)
def test_the_other_problems_have_a_least_size_and_a_work(problem, keys):
    search = {"generations": 25, "population": 3}
    run = knapscape.worst("optimum", *HERE, against="none", problem=problem, search=search, **{problem: keys})
    assert set(run.table("instances")["items"]) == set(keys.values()) and run.summary["severity"] > 0


@pytest.mark.slow
def test_a_band_holds_its_finds_or_says_how_near_it_came():
    run = knapscape.worst(suspects.nodes, *HERE, "search.generations=200", band=[200, 300])
    table = run.table("instances")
    assert table["family"].nunique() >= 5
    assert "assert 200 <= knapscape.score(" in pasted_test(run, run.summary["examples"][0])
    assert all(
        200 <= suspects.nodes(row.profits, row.weights, row.capacity) <= 300 for row in table.itertuples()
    )
    run = knapscape.worst(
        suspects.nodes, *HERE, "search.generations=20", "knapsack.items=5", band=[1000, 2000]
    )
    assert not run.summary["instances"] and 5 < run.summary["band"]["nearest"] < 64
    assert f"The nearest had {run.summary['band']['nearest']:.0f}." in worst_finding(run)
    for keys, message in (
        ({"band": [2, 1]}, "low above 0"),
        ({"band": [1, 2], "against": "MaP"}, "for a cost"),
    ):
        with pytest.raises(knapscape.InputError, match=message):
            knapscape.worst("MPW", **keys)


def hangs_on_heavy_items(profits, weights, capacity):
    time.sleep(10 * (len(weights) > 4 and weights.mean() > 700))
    return int(weights.sum())


@pytest.mark.slow
def test_a_timeout_is_the_hardest_find_and_is_exported_first(tmp_path):
    keys = {"knapsack": {"items": 5, "min_items": 5}, "solver": {"timeout": 0.2}, "against": "none"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("knapscape.search.worst.shrinking._HANGING_SECONDS", 0.5)
        run = knapscape.worst(
            hangs_on_heavy_items, *HERE, search={"generations": 12, "population": 3}, **keys
        )
    table = run.table("instances")
    assert table["timed_out"].tolist() == [weights.mean() > 700 for weights in table["weights"]]
    assert run.summary["timeouts"] == np.isinf(table["severity"]).sum() > 0
    knapscape.export(run, "one.json", "json", keep=1)
    (record,) = json.loads((tmp_path / "one.json.manifest.json").read_text())["instances"]
    assert record["timed_out"] and record["scores"] == {"hangs_on_heavy_items": None}
    report(run.path)
    assert "the hardest finds" in Report(run.path).text


def test_calls_that_nearly_time_out_end_the_shrinking_of_a_timeout(monkeypatch):
    def just_in_time(cases, seeds, timeout):
        tried.append(cases)
        time.sleep(0.05)
        return [Verdict(1, 0, 1, 1, True, 0)]

    monkeypatch.setattr("knapscape.search.worst.shrinking._HANGING_SECONDS", 0.2)
    caller, tried = SimpleNamespace(timed=False, solvers=[], timeout=1), []
    assessor = Assessor(problem_named("knapsack", "knapsack"), caller, "none", None)
    assessor.on_seeds = just_in_time
    late = Verdict.of_failure(0, Outcome(failure=Failure("timeout", "")), 0)
    find = Find([list(range(100, 130)), list(range(200, 230)), 3000], late)
    assert shrink(assessor, find, None, 5000, 0) == find and 1 <= len(tried) <= 4
