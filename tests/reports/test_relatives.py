"""Near-copies stay together: in ASlib's folds, in the trees' folds, and through every export."""

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.constraints.parameters import LANDSCAPE, TECHNIQUES
from pipeline.reports.text import describe
from tests.reports.pages import QUIET
from tests.reports.planted import planted_sweep, report_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports", "no_figures")]


@pytest.fixture(scope="module")
def generated(tmp_path_factory, no_reports):
    options = ["descriptor=features", "search.generations=2", "search.repeats=12"]
    return pipeline.generate(*QUIET, *options, f"out={tmp_path_factory.mktemp('generated')}/run")


def folds_of(run, folder):
    rows = (pipeline.export(run, folder, "aslib") / "cv.arff").read_text().split("@DATA\n")[1].splitlines()
    return pd.Series({name.strip("'"): int(fold) for name, _, fold in (row.rsplit(",", 2) for row in rows)})


@pytest.mark.parametrize("route", ["generate", "run", "kp", "csv"])
def test_a_pass_lies_in_one_fold_wherever_its_instances_went(generated, tmp_path, caplog, route):
    run = generated
    if route != "generate":
        files = run.path if route == "run" else pipeline.export(run, tmp_path / route, route, keep=60)
        run = pipeline.sweep(*QUIET, "ea.budget=10", "ea.runs=1", f"out={tmp_path}/sweep", files=files)
    folds = folds_of(run, tmp_path / "aslib")
    passes = generated.table("instances").set_index("name")["repeat"]
    assert set(folds.groupby(passes).nunique()) == {1}
    assert set(folds) == set(range(1, 11))
    assert "too few" not in caplog.text


@pytest.mark.parametrize("route", ["generate", "run", "csv", "renamed"])
def test_relatives_are_found_whatever_the_solvers_are_called(tmp_path, route):
    portfolio = {"most (80%)": lambda profits, weights, capacity: 0.8 * profits.sum(), "Def": "Def"}
    options = ["descriptor=features", "search.generations=2", "search.repeats=3"]
    run = pipeline.generate(*QUIET, *options, portfolio=portfolio, out=tmp_path / "run")
    stored = run.table("instances")
    assert set(stored["target"]) == set(portfolio)
    if route != "generate":
        files = pipeline.export(run, tmp_path / "wide.csv", "csv") if route == "csv" else run.path
        if route == "renamed":
            files = tmp_path / "renamed.parquet"
            stored.drop(columns="name").to_parquet(files)
        run = pipeline.sweep(*QUIET, "ea.budget=10", "ea.runs=1", f"out={tmp_path}/sweep", files=files)
        assert "from 3 passes" in describe(run)
    assert pd.factorize(folds_of(run, tmp_path / "aslib"))[0].tolist() == stored["repeat"].tolist()


@pytest.mark.parametrize(
    ("names", "groups", "warning"),
    [
        (["Def-0-0", "MaP-0-0", "Def-1-0", "my.solve_2-1-7"], [0, 0, 1, 1], "only 2 passes:"),
        (["Def-0-0", "Def-0-1", "QP-0-0", "QP-0-1"], [0, 0, 1, 1], "only 2 searches of one pass:"),
        (["Def-0-0", "Def-0-1"], [0, 0], "only 1 search of one pass:"),
        (["a/Def-3-0", "b_Def-3-0", "Def-3-1_2", "Def-3-1~2", "Def-4-0"], [0, 0, 0, 0, 1], "only 2 passes:"),
        (["Def-0-0", "MaP-0-0", "mine", "yours"], [0, 0, 1, 2], "only 1 pass and 2 other instances:"),
        (["kp-100-1", "kp-100-2", "HELP-1-1", "HELP-1-2", "Def-0-0", "Def-1-0"], [0, 1, 2, 3, 4, 5], None),
    ],
)
def test_names_tell_relatives_and_too_few_get_a_warning(tmp_path, caplog, names, groups, warning):
    run = planted_sweep(tmp_path, [["LP"]] * len(names), names)
    caplog.clear()
    assert pd.factorize(folds_of(run, tmp_path / "aslib"))[0].tolist() == groups
    for text in (caplog.text, (tmp_path / "aslib" / "readme.txt").read_text()):
        assert warning in text if warning else "too few" not in text


def trained_on(folder, passes):
    """Trees on passes of ten equal instances, whose features say nothing of their winner."""
    random = np.random.default_rng(0)
    orders = [order for _ in range(passes) for order in [random.permutation(TECHNIQUES).tolist()] * 10]
    sweep = planted_sweep(
        folder, orders, [f"Def-{repeat}-{at}" for repeat in range(passes) for at in range(10)]
    )
    ranks = sweep.table("ranks")
    ranks[list(LANDSCAPE)] = random.random((passes, 5))[pd.factorize(ranks["instance"])[0] // 10]
    ranks.to_parquet(sweep.path / "ranks.parquet")
    return pipeline.train(sweep.path, *QUIET, f"out={folder}/trees")


def test_trees_get_no_credit_for_knowing_an_instances_relatives(tmp_path, caplog):
    run = trained_on(tmp_path, 40)
    for tree in run.summary["trees"].values():
        assert tree["training_accuracy"] > 0.95 and tree["held_out_accuracy"] < 0.8
    assert "held-out passes" in describe(run) and "whole passes" in report_of(run).text
    assert "too few" not in caplog.text


@pytest.mark.parametrize(("passes", "finding"), [(3, "held-out passes"), (1, "The trees are untested")])
def test_train_warns_of_too_few_passes(tmp_path, caplog, passes, finding):
    run = trained_on(tmp_path, passes)
    page = report_of(run).text
    assert "too few for 5 folds" in caplog.text and "too few for 5 folds" in page
    assert finding in describe(run) and finding in page
