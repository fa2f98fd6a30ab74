"""Sweeps of users' techniques, of whole solvers, and of instances with several constraints."""

import json
import logging
import os
import signal
import time

import numba
import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape import InputError, Technique
from knapscape.commands.sweep import run as sweep
from knapscape.config.compose import configure
from knapscape.config.keywords import from_keywords
from tests.reporting.pages import Report

pytestmark = pytest.mark.slow

LOCAL = {"ray": "serial", "tracking": "none"}
SMALL = {
    "benchmark": {"items": 40, "seeds": 2, "constraints": 3},
    "ea": {"budget": 1000, "runs": 2, "shared_seeds": True},
}
ODD = "../my $t_1$ <b>"


def rules(profits, violations, evaluations, rng):
    order = np.argsort(-profits, kind="mergesort")
    return order[np.argsort(violations.sum(axis=1)[order], kind="mergesort")]


def shuffled(profits, weights, capacity, seed):
    packed = np.zeros(len(profits), bool)
    for item in np.random.default_rng(seed).permutation(len(packed)):
        packed[item] = True
        packed[item] = np.all(weights @ packed <= capacity)
    return packed


def emptying(packed, profits, weights, capacities, rng):
    packed &= (weights @ packed <= capacities).all()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    own = {ODD: rules, "fast": numba.njit(rules), "empty": Technique(rules, emptying)}
    strategies = {name: name for name in ("LP", "QP", "FR", "BO", "auto", "SR", "repair")} | own
    out = tmp_path_factory.mktemp("several") / "run"
    return knapscape.sweep(
        strategies=strategies, references=["MPW", shuffled], tracking="none", out=out, **SMALL
    )


def test_on_ray_a_users_rules_give_the_rows_of_fr(run):
    for name in ("runs", "solutions"):
        by_name = run.table(name).set_index("strategy")
        first, *others = (by_name.loc[each].reset_index(drop=True) for each in ("FR", ODD, "fast"))
        for other in others:
            pd.testing.assert_frame_equal(
                *(each.drop(columns="technique", errors="ignore") for each in (first, other))
            )
    assert run.table("runs").eval("technique == strategy").all()


def test_the_instances_are_chu_and_beasleys_and_read_back(run):
    table, instances = run.table("instances"), knapscape.read_instances(run)
    assert table["c"].tolist() == [0.25, 0.25, 0.5, 0.5, 0.75, 0.75] and table["optimum"].isna().all()
    for one, c in zip(instances, table["c"], strict=True):
        assert one.weights.shape == (3, 40) and 1 <= one.weights.min() <= one.weights.max() <= 1000
        assert (one.capacity == (c * one.weights.sum(axis=1)).astype(int)).all()
        assert -1 < min(extra := one.profits - one.weights.mean(axis=0)) < 100 < 400 < max(extra) < 500
    np.testing.assert_allclose(table["upper_bound"], knapscape.inspect(run, optimum=False).table["lp_bound"])


def test_the_best_solution_of_each_instance(run):
    final = run.table("runs").query("budget == 1000 and violation == 0").groupby("instance")["profit"].max()
    for one, row in zip(knapscape.read_instances(run), run.table("best").to_dict("records"), strict=True):
        assert row["profit"] == one.profits[row["items"]].sum() == final[one.name]
        assert row["violation"] == 0 and (one.weights[:, row["items"]].sum(axis=1) <= one.capacity).all()


def test_references_and_repairs_are_marked(run):
    table = run.table("references")
    assert table.query("solver == 'MPW' and run == 1")["profit"].tolist() == (
        knapscape.inspect(run, optimum=False).table["profit_MPW"].tolist()
    )
    assert table.query("solver == 'shuffled'")["profit"].nunique() > 6
    assert run.summary["reference_gaps"] == pytest.approx(table.groupby("solver")["gap"].mean().to_dict())
    assert run.summary["not_black_box"] == ["repair", "empty"]
    assert "MPW" not in set(run.table("ranks")["strategy"])
    latex = (run.path / "tables/ranks.tex").read_text()
    for wrapping in (r"\allowbreak{}", r"\raggedright\let\\\tabularnewline "):
        latex = latex.replace(wrapping, "")
    assert (
        "repair (not black-box)" in latex
        and "outside the budget & shuffled" in latex
        and r"\$t\_1\$" in latex
    )
    assert {"performance", "gap", "winners", "landscape"} <= set(Report(run.path).figures)


def test_exports_and_trees(run, tmp_path):
    assert list(knapscape.read_instances(knapscape.export(run, "files", "orlib"))) == list(
        knapscape.read_instances(run)
    )
    metadata = pd.read_csv(knapscape.export(run, "isa", "isa") / "metadata.csv")
    assert metadata["feature_constraints"].eq(3).all() and metadata[f"algo_{ODD}"].equals(metadata["algo_FR"])
    assert "tightness" in (knapscape.export(run, "aslib", "aslib") / "feature_values.arff").read_text()
    assert pd.read_csv(knapscape.export(run, "two.csv", "csv", keep=2)).shape == (2, 1 + 6 + 40 * 4 + 3)
    logs = list(knapscape.export(run, "ioh", "ioh").glob("*/IOHprofiler_f1_*.json"))
    assert {json.loads(log.read_text())["algorithm"]["name"] for log in logs} == set(
        run.summary["strategies"]
    )
    with pytest.raises(InputError, match="use the format orlib"):
        knapscape.export(run, "kp", "kp")
    policy = knapscape.train(run, **LOCAL)
    again = knapscape.sweep(
        files=run, strategies=["trees", "LA"], policy=policy.path, ea=SMALL["ea"], **LOCAL
    )
    assert again.table("runs")["technique"].nunique() > 1


def test_files_of_both_kinds_with_decimals(tmp_path, no_reports):
    (tmp_path / "one.kp").write_text("3 5\n3 4\n2 2\n2 3\n")
    (tmp_path / "two.csv").write_text("profit,w1,w2\n1.5,1,4\n2,2,1\n4,3,3\ncapacity,5,5\n")
    run = knapscape.sweep(
        files=["one.kp", "two.csv"], strategies=["auto", "repair"], references=["MaP"], **LOCAL
    )
    assert [(row.profit, row[-1].tolist()) for row in run.table("best").itertuples()] == [
        (4, [1, 2]),
        (6, [1, 2]),
    ]
    assert run.table("references").groupby("instance")["profit"].mean().tolist() == [3, 6]
    assert list(knapscape.read_instances(run)) == list(knapscape.read_instances("one.kp", "two.csv"))


def late(profits, violations, evaluations, rng):
    return np.arange(len(profits)) * (evaluations < 500)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"strategies": [late]},
            r"technique late failed on train_m3_c0.25_0: it returned \[0, 0.*each row's index",
        ),
        ({"strategies": [numba.njit(late)]}, "technique late failed on train_m3_c0.25_0: it returned"),
        (
            {"strategies": {"a": lambda p, v, t, rng: 1 / 0}},
            "technique a failed on train.*ZeroDivisionError.*line",
        ),
        (
            {"strategies": {"a": lambda p, v, t, rng: os.kill(os.getpid(), signal.SIGSEGV)}},
            "a failed on .*signal 11",
        ),
        ({"strategies": {"FR": rules}}, "FR is built in"),
        ({"strategies": {"a": "FR"}}, "cannot be renamed"),
        ({"strategies": ["MPW"]}, r"use references=\[MPW\]"),
        ({"strategies": ["nowhere.rules"]}, "cannot import technique nowhere.rules"),
        (
            {"references": {"a": lambda profits, weights, capacity: profits > 0}},
            "solver a failed on .*infeasible",
        ),
        ({"benchmark": {"constraints": 500, "items": 5000}}, "at most 1,000,000"),
    ],
)
def test_mistakes_are_named_before_any_work(keys, message, tmp_path):
    with pytest.raises(InputError, match=message):
        knapscape.sweep(**SMALL | keys, **LOCAL)
    assert not list(tmp_path.iterdir())


def test_a_reference_cannot_pass_the_bound():
    with pytest.raises(InputError, match=r"solver a failed on .* no solution scores more than"):
        knapscape.sweep(references={"a": lambda profits, weights, capacity: profits.sum()}, **SMALL, **LOCAL)


def test_a_long_sweep_is_announced(caplog):
    def slow(profits, violations, evaluations, rng):
        time.sleep(0.001)
        return np.random.default_rng().permutation(len(profits))

    words, objects = from_keywords({"strategies": [slow], "ea": {"runs": 10}, **LOCAL})
    with caplog.at_level(logging.INFO):
        sweep.prepare(configure("sweep", words, objects=objects))
    assert "two results for one seed" in caplog.text and "numba.njit" in caplog.text
    assert float(caplog.text.split("will take about ")[1].split(" hours")[0].replace(",", "")) >= 300


def test_resume_needs_the_same_technique_again(tmp_path, monkeypatch, no_reports):
    with monkeypatch.context() as patch:
        patch.setattr(sweep.SweepTables, "mean_ranks", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            knapscape.sweep(strategies=["QP", rules], references=[shuffled], out="run", **SMALL, **LOCAL)
    with pytest.raises(InputError, match=r"strategies=\.\.\., references=\.\.\."):
        knapscape.resume("run")
    with pytest.raises(InputError, match="technique rules has changed"):
        knapscape.resume(
            "run", strategies={"rules": lambda p, v, t, rng: np.argsort(p)}, references=[shuffled]
        )
    resumed = knapscape.resume("run", strategies=["QP", rules], references=[shuffled])
    whole = knapscape.sweep(strategies=["QP", rules], references=[shuffled], **SMALL, **LOCAL)
    for name in ("runs", "best", "references"):
        pd.testing.assert_frame_equal(resumed.table(name), whole.table(name))
