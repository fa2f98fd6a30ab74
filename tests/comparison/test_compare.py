"""`compare`: its figures beside independent calculations, its verdicts, and solvers that misbehave."""

import functools
import itertools
import json
import os
import shutil
import sys
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import knapscape
from knapscape.commands.common.text import describe
from knapscape.commands.compare import tasks
from knapscape.execution.journal import Journal
from tests.reporting.pages import Report, assert_latex_fits

HERE = {"ray": "serial", "tracking": "none"}


def packings(count, items=40, seed=0):
    return [
        {"sizes": sizes, "capacity": 150}
        for sizes in np.random.default_rng(seed).integers(20, 101, (count, items))
    ]


def next_fit(sizes, capacity, order=None):
    bins, number, room = np.empty(len(sizes), int), 0, capacity
    for item in range(len(sizes)) if order is None else order:
        if sizes[item] > room:
            number, room = number + 1, capacity
        bins[item], room = number, room - sizes[item]
    return bins


def a_bin_each(sizes, capacity):
    return np.arange(len(sizes))


def unseeded(sizes, capacity):
    return next_fit(sizes, capacity, np.random.permutation(len(sizes)))


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Without the report, which takes most of a small run's time."""
    monkeypatch.setattr("knapscape.commands.common.reports.report", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield lambda *words, **keys: knapscape.compare(*words, **{"problem": "binpacking", **HERE, **keys})
    sys.modules.pop("growing", None)


def test_the_published_gaps_of_first_and_best_fit(compare, reference):
    run = compare(files=reference / "binpacking/binpack1.txt", portfolio=["FF", "BF"])
    expected = pd.read_csv(reference / "binpacking/index.csv")[:20]
    bounds, results = np.ceil(expected["total_size"] / 150), run.table("results")
    for name, published in (("FF", "6.42%"), ("BF", "5.81%")):
        own = results[results["solver"] == name]
        assert (
            own["score"].tolist() == expected[f"bins_{name}"].tolist()
            and own["yardstick"].tolist() == bounds.tolist()
        )
        assert f"{run.summary['solvers'][name]['total_gap']:.2%}" == published and published in describe(run)
    assert "⌈total size / capacity⌉" in describe(run)


def test_ranks_tests_and_effects_equal_independent_calculations(compare):
    names, instances = ["FF", "BF", "WF", "FFD"], packings(90)
    run = compare(files=instances, portfolio=names)
    bins = (
        run.table("results")
        .pivot(index="name", columns="solver", values="score")
        .loc[run.table("instances")["name"]]
    )
    bounds = [-(-int(own["sizes"].sum()) // 150) for own in instances]
    gaps = {
        name: [Fraction(int(used), bound) - 1 for used, bound in zip(bins[name], bounds, strict=True)]
        for name in names
    }
    for name in names:
        figures = run.summary["solvers"][name]
        assert figures["mean_gap"] == pytest.approx(float(sum(gaps[name]) / 90))
        assert figures["mean_rank"] == pytest.approx(bins.rank(axis=1)[name].mean())
    pairs, tested = run.table("pairs"), 0
    for row in pairs.itertuples():
        leads = np.array(
            [float(b - a) for a, b in zip(gaps[row.first], gaps[row.second], strict=True) if a != b]
        )
        ranks = stats.rankdata(abs(leads))
        assert (row.wins, row.losses) == ((leads > 0).sum(), (leads < 0).sum())
        assert row.effect == pytest.approx((ranks[leads > 0].sum() - ranks[leads < 0].sum()) / ranks.sum())
        if len(leads) > 50:
            tested += 1
            assert row.p_value == pytest.approx(stats.wilcoxon(leads).pvalue, rel=1e-9, abs=0)
    rising = pairs.sort_values("p_value")
    holm = list(
        itertools.accumulate((min(1, p * (6 - place)) for place, p in enumerate(rising["p_value"])), max)
    )
    assert tested > 2 and rising["corrected"].tolist() == pytest.approx(holm, rel=1e-9, abs=0)
    assert run.summary["leaders"] == ["FFD"] and ["FF", "WF"] in run.summary["ahead"]
    each = float(sum(map(min, *gaps.values())) / 90)
    assert run.summary["best"]["solver"] == "FFD" and run.summary["best"]["each"] == pytest.approx(each)


def test_a_failing_solver_loses_that_instance_and_no_more(compare, tmp_path):
    def unruly(sizes, capacity):
        faults = {
            21: lambda: time.sleep(60),
            22: lambda: os._exit(3),
            23: lambda: 1 / 0,
            24: lambda: sizes * 0,
        }
        return faults.get(sizes[0], lambda: next_fit(sizes, capacity))()

    instances = packings(12)
    for row, instance in enumerate(instances):
        instance["sizes"][0] = 20 + (row if row < 5 else 0)
    run = compare(files=instances, portfolio=["NF", unruly], solver={"timeout": 0.2})
    built_in, own = (rows for _, rows in run.table("results").groupby("solver"))
    assert own["failure"].fillna("").tolist() == ["", "timeout", "crash", "error", "invalid", *[""] * 7]
    assert (own["score"].to_numpy() == built_in["score"].to_numpy()).sum() == 8
    assert run.summary["solvers"]["unruly"]["mean_rank"] == pytest.approx((8 * 1.5 + 4 * 2) / 12)
    with pytest.raises(knapscape.InputError, match="ZeroDivisionError"):
        knapscape.replay(run, 2, portfolio=["NF", unruly])
    runs = (knapscape.export(run, tmp_path / "aslib", "aslib") / "algorithm_runs.arff").read_text()
    assert [runs.count(f",{status}\n") for status in ("ok", "timeout", "crash", "other")] == [20, 1, 2, 1]
    table = pd.read_csv(knapscape.export(run, tmp_path / "isa", "isa") / "metadata.csv")
    assert table["algo_NF"].tolist() == built_in["score"].tolist() and set(table["source"]) == {"given"}


def test_the_example_passes_over_a_rival_that_always_ties(compare):
    run = compare(files=packings(8), portfolio=["NF", next_fit, a_bin_each])
    (example,) = json.loads((run.path / "examples.json").read_text())
    assert run.summary["mine"] == "next_fit"
    assert [own["solver"] for own in example["answers"]] == ["next_fit", "a_bin_each"]
    assert example["answers"][0]["score"] < example["answers"][1]["score"]


def test_a_stochastic_solver_gets_runs_and_the_same_seed_the_same_table(compare):
    first, again, other = (
        compare(files=packings(6), portfolio=["FF", unseeded], seed=seed) for seed in (1, 1, 2)
    )
    scores = [run.table("results")["score"].tolist() for run in (first, again, other)]
    assert scores[0] == scores[1] != scores[2] and first.summary["stochastic"] == ["unseeded"]
    assert first.table("results").groupby("solver").size().to_dict() == {"FF": 6, "unseeded": 60}


def test_the_verdict_says_whether_the_items_were_sorted(compare):
    instances = [own | {"sizes": -np.sort(-own["sizes"])} for own in packings(30, 120)]
    given = compare(files=instances, portfolio=["FF", "FFD"])
    assert "sorted, largest first, so an online rule is tested as an offline one" in describe(given)
    assert given.summary["ahead"] == [] and given.summary["observations"] == 30
    shuffled = compare(files=instances, portfolio=["FF", "FFD", "NF", next_fit], compare={"shuffles": 3})
    assert "3 random orders" in describe(shuffled) and ["FFD", "FF"] in shuffled.summary["ahead"]
    scores = shuffled.table("results").pivot(index=["name", "order"], columns="solver", values="score")
    assert len(scores) == 90 and scores["NF"].equals(scores["next_fit"])


def test_too_few_instances_and_copies_give_no_winner(compare):
    assert compare(files=packings(6), portfolio=["FFD", "NF"]).summary["ahead"] == [["FFD", "NF"]]
    few = compare(files=packings(5), portfolio=["FFD", "NF"])
    assert not few.summary["ahead"] and "needs 6 instances or more" in describe(few)
    copies = [
        own | {"sizes": own["sizes"] + (np.arange(40) == row)} for row, own in enumerate(packings(2) * 15)
    ]
    run = compare(files=copies, portfolio=["FFD", "NF"])
    assert (run.summary["observations"], run.summary["ahead"]) == (2, [])


def test_a_generate_run_lends_its_problem_and_counts_by_passes(compare):
    found = knapscape.generate(
        problem="tsp", tsp={"cities": 10}, search={"generations": 3, "repeats": 3}, **HERE
    )
    run = knapscape.compare(files=found, **HERE)
    assert (run.summary["observed"], run.summary["ahead"]) == ("3 passes", [])
    columns = ["name", "score_NN", "score_Greedy", "score_TwoOpt"]
    pd.testing.assert_frame_equal(
        run.table("instances")[columns], found.table("instances")[columns], check_dtype=False
    )
    with pytest.raises(knapscape.InputError, match="a run of the problem tsp"):
        compare(files=found)


GROWING = """
import numpy as np

def fits(size, room):
    return size <= room

def first(sizes, capacity):
    open("calls", "a").write("first ")
    return np.arange(len(sizes)) * fits(1, {limit})
"""
SECOND = 'def second(item, bins):\n    open("calls", "a").write("second ")\n    return item - bins\n'


def test_adding_a_solver_runs_only_that_solver(compare, tmp_path):
    def callers(source, **keys):
        (tmp_path / "growing.py").write_text(source)
        (tmp_path / "calls").write_text("")
        sys.modules.pop("growing", None)
        shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
        run = compare(**keys)
        return run, set((tmp_path / "calls").read_text().split())

    source = GROWING.format(limit=2)
    before, called = callers(source, files=packings(8), portfolio=["FF", "growing.*"])
    assert called == {"first"} and before.summary["portfolio"] == ["FF", "growing.first"]
    for keys in ({"like": before}, {"files": before}):
        after, called = callers(source + SECOND, **keys)
        assert called == {"second"} and after.summary["reused_calls"] == 16
        pd.testing.assert_frame_equal(after.table("results")[:16], before.table("results"))
    assert callers(GROWING.format(limit=3) + SECOND, files=after)[1] == {"first"}
    assert callers(source + SECOND, files=after, seed=1)[1] == {"first", "second"}


def test_a_program_runs_again_if_any_of_its_code_has_changed(compare, tmp_path):
    (tmp_path / "outer.sh").write_text("echo call >> calls\n. ./inner.sh\n")
    run, found = None, []
    for bins in (40, 40, 39):
        (tmp_path / "inner.sh").write_text(f"echo {bins}\n")
        run = compare(files=run or packings(2), portfolio={"mine": "sh -e outer.sh {instance}"})
        found.append((run.summary["solvers"]["mine"]["mean_score"], run.summary["reused_calls"]))
    assert found == [(40, 0), (40, 2), (39, 0)]


@pytest.mark.parametrize("is_program", [False, True])
def test_a_solver_runs_again_if_a_file_that_it_reads_has_changed(compare, tmp_path, is_program):
    def reader(sizes, capacity, kind="bins"):
        with Path("calls").open("a") as log:
            log.write("call")
        return int((Path("data") / f"{kind}.txt").read_text())

    (tmp_path / "read.sh").write_text("echo call >> calls\ncat data/*\n")
    (tmp_path / "calls").touch()
    (tmp_path / "data").mkdir()
    run, found = None, []
    for bins in ("40", None, None, "39\n"):
        if bins:
            (tmp_path / "data/bins.txt").write_text(bins)
        (tmp_path / "calls").write_text("")  # what it writes is no input
        run = compare(
            files=run or packings(2), portfolio={"mine": "sh read.sh {instance}" if is_program else reader}
        )
        found.append((run.summary["solvers"]["mine"]["mean_score"], run.summary["reused_calls"]))
    assert found == [(40, 0), (40, 2), (40, 2), (39, 0)]


def test_an_interrupted_comparison_of_dicts_resumes_to_the_same_table(compare, tmp_path, monkeypatch):
    keys = {"files": packings(20), "portfolio": ["FF", unseeded], "compare": {"runs": 2, "shuffles": 2}}
    whole, added, add = compare(**keys), [], Journal.add

    def stop_soon(journal, outcome):
        add(journal, outcome)
        added.append(outcome.key)
        if len(added) == 100:
            raise KeyboardInterrupt

    monkeypatch.setattr(tasks, "LONGEST_TASK", 0)  # so that each task hands back all but one call
    monkeypatch.setattr(Journal, "add", stop_soon)
    with pytest.raises(KeyboardInterrupt):
        compare(**keys, out="stopped")
    resumed = knapscape.resume(shutil.move("stopped", "moved"), portfolio=keys["portfolio"])
    assert len(added) == len(set(added))
    tables = [run.table("results").drop(columns="seconds") for run in (resumed, whole)]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    "text",
    [
        "instance_0 : 12\nINSTANCE_1.txt : 30 (old)\nlost : 7\n",
        "My results\n\nInstance;Source;Best known\r\ninstance_0;a;12\r\ninstance_1;b;30\r\nlost;c;7\r\n",
        '{"instance_0": 12, "instance_1": 30, "lost": 7}',
    ],
)
def test_known_scores_that_are_unused_impossible_or_beaten_are_named(compare, tmp_path, text):
    def boastful(sizes, capacity):
        return int(next_fit(sizes, capacity).max()) + 1

    (tmp_path / "known").write_text(text)
    run = compare(files=packings(3), portfolio=["NF", boastful], compare={"known": "known"})
    table, warnings = run.table("instances"), " ".join(run.summary["warnings"])
    assert table["yardstick"][:2].tolist() == [12, 30] and table["yardstick_kind"].tolist() == [
        "known",
        "known",
        "bound",
    ]
    assert "for no instance: 'lost'" in warnings and "beyond the bound: instance_0" in warnings
    assert "NF beats the known score on 1 instance: instance_1" in warnings
    assert run.summary["failures"] == {"boastful": {"invalid": 1}}


class Partition(knapscape.Problem):
    maximise = False
    fields = {"numbers": knapscape.Numbers(1, 9, (2, 8))}

    def score(self, instance, sides):
        return abs(instance["numbers"] @ np.where(sides, 1, -1))


def test_a_yardstick_of_zero_gives_no_gaps_and_still_a_verdict(compare):
    instances = [{"numbers": [size, size]} for size in range(1, 9)]
    portfolio = {"even": lambda numbers: [0, 1], "lopsided": lambda numbers: [1, 1]}
    run = compare(files=instances, problem=Partition, portfolio=portfolio)
    assert (
        run.summary["ahead"] == [["even", "lopsided"]]
        and run.summary["solvers"]["lopsided"]["mean_gap"] is None
    )
    assert run.summary["solvers"]["lopsided"]["mean_score"] == 9 and "There are no gaps" in describe(run)


def test_knapsacks_keep_their_units_and_their_constraints(compare):
    single = {"name": "single", "profits": [1.5, 1, 1], "weights": [3, 2, 2], "capacity": 4}
    double = {
        "name": "double",
        "profits": [9, 8, 6, 4],
        "weights": [[5, 4, 3, 2], [2, 4, 3, 3]],
        "capacity": [8, 7],
    }
    run = compare(files=[single, double], problem="knapsack", portfolio=["MaP"])
    assert run.table("results")[["score", "yardstick", "gap"]].values.tolist() == [
        [1.5, 2, 0.25],
        [15, 15, 0],
    ]
    assert compare(files=run, problem="knapsack").summary["reused_calls"] == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "name the instances"),
        ({"files": [{"x": [1, 2, 3], "y": [1, 2, 3]}]}, r"files\[0\] is no instance of binpacking"),
        ({"files": packings(2), "compare": {"mine": "nobody"}}, "not in the portfolio"),
        ({"files": packings(2), "compare": {"known": "absent.csv"}}, "No such file"),
        ({"files": packings(2), "portfolio": [lambda sizes: 0]}, "must take"),
        ({"files": packings(1) * 100_001}, "the limit is 100,000"),
    ],
)
def test_bad_input_is_refused_before_any_folder(compare, tmp_path, keys, message):
    with pytest.raises(knapscape.InputError, match=message):
        compare(**keys)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    long_name = "my_rules.a_rule_with_a_rather_long_name_v2"
    instances = [own | {"set": ("small & 5%", "large")[row % 2]} for row, own in enumerate(packings(14))]
    portfolio = {
        "FF": "FF",
        "SS": "SS",
        long_name: functools.partial(unseeded),
        "<b>": lambda sizes, capacity: 1 / 0,
    }
    out = tmp_path_factory.mktemp("reported") / "run"
    return knapscape.compare(files=instances, problem="binpacking", portfolio=portfolio, out=out, **HERE)


def test_the_report_has_the_verdict_the_sets_and_the_figures(reported):
    page = Report(reported.path)
    assert describe(reported).partition(". ")[0] in page.text and "b" not in page.tags
    assert {"critical-difference", "performance-profile"} <= set(page.figures)
    by_set = pd.read_csv(reported.path / "tables/sets.csv").set_index(["Set", "Solver"])["Mean gap (%)"]
    expected = 100 * reported.table("results").groupby(["set", "solver"])["gap"].mean()
    assert by_set[expected.index].tolist() == pytest.approx(expected.tolist(), nan_ok=True)


def test_the_latex_compiles_and_fits_an_articles_page(reported, tmp_path):
    assert_latex_fits(sorted(reported.path.glob("tables/*.tex")), tmp_path)
