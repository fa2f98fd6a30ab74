"""`stress` as users run it: planted breaks, true ones, failures, and what its samples are good for."""

import json
import os
import re
import time

import numpy as np
import pandas as pd
import pytest

import knapscape
from benchmarks.packers import best_fit, waiting, weibull
from knapscape.commands.common.text import describe
from knapscape.execution.journal import Journal
from tests.reporting.pages import Report

HERE = {"ray": "serial", "tracking": "none"}
HOME = weibull(6, 300, np.random.default_rng(0))


def wasting(when):
    """Best fit. But `when(sizes, capacity)` holds, each item gets its own bin."""
    return lambda sizes, capacity: (
        np.arange(len(sizes)) if when(sizes, capacity) else best_fit(sizes, capacity)
    )


@pytest.fixture
def stress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    best_fit(**HOME[0])  # loaded before any guard forks

    def run(solver, /, shifts, combinations=0, report=False, **keys):
        usual = {"files": HOME, "problem": "binpacking", "against": "BF", **HERE}
        efforts = {"shifts": shifts, "combinations": combinations, "most_samples": 256}
        with monkeypatch.context() as patch:
            if not report:
                patch.setattr("knapscape.commands.common.reports.report", lambda *_: None)
            return knapscape.stress(solver, **usual | keys, stress=efforts)

    return run


def verdict_of(run):
    """What is said after the solver is named."""
    said, start = describe(run), f"{run.summary['solver']} was put under stress. "
    assert said.startswith(start)
    return said.removeprefix(start)


def shifts_of(run):
    return [found["shifts"] for found in run.summary["breaks"]]


def test_it_finds_the_least_change_on_each_side_and_names_what_held(stress):
    solver = wasting(lambda sizes, capacity: len(sizes) < 90 or capacity > 220 or not (sizes % 7).any())
    run = stress(solver, ["items", "capacity", "step", "order"])
    assert shifts_of(run) == [{"items": 80}, {"step": 7}, {"capacity": 250}]
    said = verdict_of(run)
    assert said.startswith("Level with BF on your data. Behind ")
    assert "at 80 items or less (+" in said and "with sizes in multiples of 7 (+" in said
    assert (
        "It held at all values tried of items from 300 to 1,200, order from -1 to 1 and capacity from 90 to "
        "100." in said
    )
    assert 80 in run.summary["left_out"]["invalid"]["capacity"] and not run.summary["failures"]


def test_two_shifts_that_are_harmless_alone_are_found_together_and_shrunk(stress):
    solver = wasting(lambda sizes, capacity: len(sizes) > 550 and capacity > 140)
    run = stress(solver, ["items", "capacity", "spread"], combinations=36)
    assert shifts_of(run) == [{"items": 600, "capacity": 150}]


def test_true_breaks_show_again_on_the_stored_samples_and_a_mended_solver_passes_them(stress, tmp_path):
    home = weibull(5, 1000, np.random.default_rng(1))
    run = stress(waiting, ["items", "spread", "unit"], files=home, report=True)
    summary, samples = run.summary, run.table("instances")
    own, rival = (np.array([solve(**each).max() + 1 for each in home]) for solve in (waiting, best_fit))
    assert summary["home"]["behind"] == pytest.approx(own.sum() / rival.sum() - 1, rel=0.01)
    assert summary["home"]["standing"] == "open" and summary["home"]["resampled"]["standing"] == "ahead"
    assert {name for shifts in shifts_of(run) for name in shifts} == {"items", "spread", "unit"}
    assert samples["break"].isna().sum() == 20

    compared = knapscape.compare(files=run, portfolio=[waiting, "BF"], **HERE).table("standings")
    means = compared.dropna(subset="set").pivot(index="set", columns="solver", values="mean_score")
    assert (means["waiting"] > means["BF"]).to_dict() == {name: name != "home" for name in samples["set"]}
    with knapscape.Bench(run) as bench:
        assert bench.evaluate("BF").scores.sum() == pytest.approx(
            (means["BF"] * samples["set"].value_counts()).sum()
        )
    for format in ("json", "csv"):
        exported = knapscape.export(run, tmp_path / format, format, keep=len(means), solve=0)
        again = knapscape.compare(files=exported, problem="binpacking", portfolio=["BF"], **HERE)
        assert sorted(again.table("instances")["set"]) == sorted(means.index)
    with pytest.raises(knapscape.InputError, match="run `knapscape compare` on it"):
        knapscape.export(run, tmp_path / "isa", "isa")

    page, curves = Report(run.path), run.table("shifts").dropna(subset="break")
    assert page.figures == {
        "shifts",
        "examples",
        *(f"break-{place}" for place in range(len(summary["breaks"]))),
    }
    assert sorted(curves["behind"]) == sorted(found["behind"] for found in summary["breaks"])
    (example,) = json.loads((run.path / "examples.json").read_text())
    (tmp_path / "sample.json").write_text(re.search(r'\{"knapscape": .*\}', page.text)[0])
    saved = knapscape.compare(files="sample.json", problem="binpacking", portfolio=[waiting, "BF"], **HERE)
    assert {name: own["mean_score"] for name, own in saved.summary["solvers"].items()} == {
        own["solver"]: own["score"] for own in example["answers"]
    }
    assert "times the spread of the sizes" in page.text.partition("what each shift means")[2][:600]
    opened = page.table("decisions-0").set_index("Shifts")
    assert (opened["BF"] == 0).all() and (opened["waiting"] > 0).all()

    for solver, verdict in ((best_fit, "mended"), (waiting, "still behind")):
        later = stress(solver, ["unit"], files=run, against=None, problem=None)
        assert describe(later).count(f": {verdict}, ") == len(summary["breaks"])
        assert later.summary["home"]["instances"] == 5 and later.summary["against"] == "BF"
    assert len(later.summary["breaks"]) == len(summary["breaks"])


@pytest.mark.parametrize(
    ("fault", "kind"),
    [(lambda: 1 / 0, "error"), (lambda: os._exit(3), "crash"), (lambda: time.sleep(60), "timeout")],
)
def test_a_failure_is_a_break_that_can_be_replayed(stress, fault, kind):
    def solve(sizes, capacity):
        if capacity > 280:
            fault()
        return np.arange(len(sizes)) if capacity > 120 else best_fit(sizes, capacity)

    run = stress(solve, ["capacity"], solver={"timeout": 0.3})
    behind, failing = run.summary["breaks"]
    assert behind["shifts"] == {"capacity": 125} and behind["failure"] is None
    assert failing["shifts"] == {"capacity": 300} and failing["behind"] is None
    assert f"It fails at a capacity of 300 ({kind})" in describe(run)
    assert run.table("failures").iloc[0][["shifts", "capacity"]].tolist() == ["capacity=300", 300]
    with pytest.raises(knapscape.InputError, match="failed again"):
        knapscape.replay(run, portfolio=[solve])


def test_no_shift_is_blamed_for_a_failure_at_home_or_of_the_rival(stress):
    def fussy(sizes, capacity):
        assert sizes[0] % 4
        return best_fit(sizes, capacity)

    def small_bins_only(sizes, capacity):
        assert capacity < 200
        return best_fit(sizes, capacity)

    run = stress(fussy, ["items"])
    assert not run.summary["breaks"] and verdict_of(run).startswith("It already fails on ")
    run = stress(wasting(lambda sizes, capacity: capacity >= 200), ["capacity"], against=small_bins_only)
    assert not run.summary["breaks"] and 500 in run.summary["left_out"]["rival"]["capacity"]


@pytest.mark.parametrize("is_rival", [False, True])
def test_without_a_score_at_home_no_shift_is_tried(stress, is_rival):
    def slow(sizes, capacity):
        time.sleep(0.2)
        return best_fit(sizes, capacity)

    solver, rival = ("NF", slow) if is_rival else (slow, "NF")
    run = stress(solver, ["large"], against=rival, files=HOME[:2], solver={"timeout": 0.02}, report=True)
    start = "slow failed on your data" if is_rival else "It already fails on your data"
    assert verdict_of(run).startswith(start) and "No shift could be tried." in Report(run.path).text


def test_being_behind_at_home_is_the_headline_and_one_instance_is_named(stress):
    run = stress("NF", ["order"], files=HOME[:1])
    assert verdict_of(run).startswith("Already ") and "Home is a single instance" in describe(run)
    assert all(
        found["behind"] > 2 * run.summary["home"]["resampled"]["behind"] for found in run.summary["breaks"]
    )


def test_the_rival_is_of_the_solvers_kind(stress):
    def sorts(sizes, capacity):
        order = np.argsort(-sizes, kind="stable")
        return best_fit(sizes[order], capacity)[order.argsort()]

    online, offline = ["FF", "BF", "WF", "NF", "SS", "Harmonic"], ["FFD", "BFD"]
    kinds = [
        (lambda item, bins: item - bins, online),
        (best_fit, online),
        (lambda sizes, capacity: best_fit(sizes, capacity).max() + 1, online),
        (sorts, offline),
        (lambda sizes, capacity: sorts(sizes, capacity).max() + 1, offline),
    ]
    # On sorted data, an offline solver packs as an online one does.
    home = [
        {"sizes": -np.sort(-own["sizes"]), "capacity": 100}
        for own in weibull(3, 60, np.random.default_rng(2))
    ]
    for solver, expected in kinds:
        assert stress(solver, ["large"], files=home, against=None).summary["rival_candidates"] == expected
    assert (
        stress("NF", ["large"], files=weibull(2, 2000, np.random.default_rng(3)), against=None).summary[
            "against"
        ]
        == "SS"
    )
    assert "sees all items" in stress("BF", ["large"], against="FFD").summary["warnings"][0]


@pytest.mark.parametrize(
    ("solver", "keys", "cause"),
    [
        ("FF", {"shifts": ["colour"]}, "stress.shifts has the unknown name 'colour'; choose from items"),
        ("BF", {}, "BF cannot be its own rival"),
        ("FF", {"against": "none"}, "stress needs a rival"),
        (lambda sizes, capacity: 1 / 0, {}, "failed on instance_3: ZeroDivisionError"),
        ("NN", {"problem": "tsp", "files": (), "against": None}, "no other solver of the kind of NN"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(stress, tmp_path, solver, keys, cause):
    with pytest.raises(knapscape.InputError, match=cause):
        stress(solver, **{"shifts": None} | keys)
    assert not list(tmp_path.iterdir())


class Jobs(knapscape.Problem):
    maximise = False
    fields = {"times": knapscape.Numbers(1, 100, count=(5, 40)), "machines": knapscape.Number(2, 6)}

    def valid(self, instance):
        return instance["machines"] != 6

    def shifts(self, instances):
        def with_giant(instance, time, rng):
            instance["times"][-1] = time
            return instance

        own = knapscape.Shift(with_giant, [200, 400, 800], home=100, text="with a last job of {}")
        return super().shifts(instances) | {"giant": own}


def test_a_users_problem_gets_shifts_from_its_fields_and_its_own(stress):
    def solve(times, machines):
        return times.sum() / machines * (2 if times.max() > 300 or machines > 4 else 1)

    home = [{"times": times, "machines": 3} for times in np.random.default_rng(0).integers(1, 101, (4, 20))]
    run = stress(
        solve, None, problem=Jobs, files=home, against=lambda times, machines: times.sum() / machines
    )
    assert shifts_of(run) == [{"machines": 5}, {"giant": 400}] and run.summary["left_out"]["invalid"] == {
        "machines": [6]
    }
    assert "with a last job of 400 or more (+100%)" in describe(run)
    assert 1.5 in run.summary["left_out"]["limit"]["scale"] and "fields.* widen" in describe(run)
    with pytest.raises(knapscape.InputError, match="the shift items has no value to try"):
        stress(
            solve,
            ["items"],
            problem=Jobs,
            files=home,
            against=lambda times, machines: 1,
            fields={"times": {"count": 20}},
        )
    assert {"items", "scale", "spread", "order", "kinds", "step"} < set(run.table("shifts"))


@pytest.mark.slow
def test_ray_and_a_resumed_run_give_the_same_findings(stress, tmp_path, monkeypatch):
    keys = {"shifts": ["items", "capacity", "kinds"], "combinations": 6}
    here, on_ray = (stress(waiting, **keys, ray=mode) for mode in ("serial", "local"))
    add, count = Journal.add, iter(range(60))

    def stopping(journal, finished):
        if next(count, None) is None:
            raise KeyboardInterrupt
        add(journal, finished)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "add", stopping)
        stress(waiting, **keys, out="stopped")
    resumed = knapscape.resume("stopped", portfolio=[waiting], **HERE)
    for other in (on_ray, resumed):
        assert json.dumps(other.summary["breaks"]) == json.dumps(here.summary["breaks"]) != "[]"
        for name in ("shifts", "instances"):
            pd.testing.assert_frame_equal(other.table(name), here.table(name))
