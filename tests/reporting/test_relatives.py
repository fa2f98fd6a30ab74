"""Near-copies stay together: in ASlib's folds, in the trees' folds, and through every export."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.common.text import describe
from knapscape.commands.sweep.ranks import Ranks
from knapscape.constraints.parameters import LANDSCAPE, TECHNIQUES
from knapscape.io.names import file_stems
from tests.reporting.pages import QUIET, last_first
from tests.reporting.planted import planted_sweep, report_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports", "no_figures")]


@pytest.fixture(scope="module")
def generated(tmp_path_factory, no_reports):
    options = ["descriptor=features", "search.generations=2", "search.repeats=12"]
    return knapscape.generate(*QUIET, *options, f"out={tmp_path_factory.mktemp('generated')}/run")


def folds_of(run, folder):
    rows = (knapscape.export(run, folder, "aslib") / "cv.arff").read_text().split("@DATA\n")[1].splitlines()
    return pd.Series({name.strip("'"): int(fold) for name, _, fold in (row.rsplit(",", 2) for row in rows)})


@pytest.mark.parametrize("route", ["generate", "run", "kp", "csv"])
def test_a_pass_lies_in_one_fold_wherever_its_instances_went(generated, tmp_path, caplog, route):
    run = generated
    if route != "generate":
        files = run.path if route == "run" else knapscape.export(run, tmp_path / route, route, keep=60)
        run = knapscape.sweep(*QUIET, "ea.budget=10", "ea.runs=1", f"out={tmp_path}/sweep", files=files)
    folds = folds_of(run, tmp_path / "aslib")
    passes = generated.table("instances").set_index("name")["repeat"]
    assert set(folds.groupby(passes).nunique()) == {1}
    assert set(folds) == set(range(1, 11))
    assert "too few" not in caplog.text


@pytest.mark.parametrize("route", ["generate", "run", "csv", "kp", "renamed"])
def test_relatives_are_found_whatever_the_solvers_are_called(tmp_path, route):
    portfolio = {"most (80%)": last_first, "Def": "Def"}
    options = ["descriptor=features", "search.generations=2", "search.repeats=3"]
    run = knapscape.generate(*QUIET, *options, portfolio=portfolio, out=tmp_path / "run")
    stored = run.table("instances")
    assert set(stored["target"]) == set(portfolio)
    if route != "generate":
        files = knapscape.export(run, tmp_path / route, route) if route in ("csv", "kp") else run.path
        if route == "renamed":
            files = tmp_path / "renamed.parquet"
            stored.drop(columns="name").to_parquet(files)
        run = knapscape.sweep(*QUIET, "ea.budget=10", "ea.runs=1", f"out={tmp_path}/sweep", files=files)
        assert "from 3 passes" in describe(run)
    folds = folds_of(run, tmp_path / "aslib")
    if route == "kp":  # the files are read in the order of their names
        folds = folds[file_stems(stored["name"])]
    assert pd.factorize(folds)[0].tolist() == stored["repeat"].tolist()


@pytest.mark.parametrize("format", ["kp", "orlib"])
def test_near_copies_count_once_under_any_names(tmp_path, format):
    options = ["method=paper", "descriptor=features", "search.generations=30", "search.repeats=3"]
    generated = knapscape.generate(*QUIET, *options, out=tmp_path / "run")
    files = sorted(knapscape.export(generated, tmp_path / "all", format, solve=0).glob("*-*"))[::5]
    (tmp_path / "mine").mkdir()
    for number, file in enumerate(files):
        file.rename(tmp_path / "mine" / f"case{number:04}{file.suffix}")
    swept = knapscape.sweep(
        *QUIET, "ea.budget=100", "ea.runs=1", out=tmp_path / "sweep", files=tmp_path / "mine"
    )

    origins = generated.table("instances").set_index("name").loc[[file.stem for file in files]]
    groups = pd.Series(Ranks(swept).relatives.groups, origins.index)
    assert groups.nunique() <= origins["family"].nunique() < len(files) / 2
    assert groups.groupby(origins["family"]).nunique().max() == 1
    assert origins.groupby(groups)["repeat"].nunique().max() == 1
    assert f"from {groups.nunique()} groups" in describe(swept) and "near-copies" in report_of(swept).text
    assert folds_of(swept, tmp_path / "aslib").groupby(groups.to_numpy()).nunique().max() == 1
    trained = knapscape.train(swept.path, *QUIET, out=tmp_path / "trees")
    assert "held-out groups" in describe(trained)

    # A sweep of an earlier release did not store the groups.
    swept.table("instances").drop(columns="group").to_parquet(swept.path / "instances.parquet")
    assert Ranks(swept).relatives.groups.tolist() == groups.tolist()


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
    return knapscape.train(sweep.path, *QUIET, f"out={folder}/trees")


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


def as_of_an_earlier_release(run, held_out=None):
    """Give `run` the summary that a release wrote, and return its bytes."""
    summary = {key: value for key, value in run.summary.items() if key != "held_out"} | {"format": 1}
    (run.path / "summary.json").write_text(json.dumps(summary | ({"held_out": held_out} if held_out else {})))
    return (run.path / "summary.json").read_bytes()


def verdicts_on(run):
    return report_of(run).text, describe(run), knapscape.runs(run)[0]["headline"]


def test_an_accuracy_that_leaked_is_shown_as_that_wherever_the_runs_are(tmp_path):
    stored = as_of_an_earlier_release(trained_on(tmp_path / "first", 6))
    moved = knapscape.Run((tmp_path / "first").rename(tmp_path / "moved") / "trees")
    for text in verdicts_on(moved):
        assert "leaked" in text and "held-out" not in text
    assert "Cross-validated, leaked (%)" in report_of(moved).table("accuracy")
    assert (moved.path / "summary.json").read_bytes() == stored


def test_passes_that_left_out_some_near_copies_leaked_too(tmp_path):
    names = [*(f"Def-{repeat}-{at}" for repeat in range(3) for at in range(2)), "mine", "its copy"]
    sweep = planted_sweep(tmp_path, [list(TECHNIQUES)] * len(names), names)
    run = knapscape.train(sweep.path, *QUIET, out=tmp_path / "trees")
    as_of_an_earlier_release(run, {"unit": "pass", "warning": None})
    assert all("held-out" in text and "leaked" not in text for text in verdicts_on(run))
    table = sweep.table("instances").drop(columns="group")
    table.assign(profits=[*table["profits"][:-1], table["profits"].iloc[-2]]).to_parquet(
        sweep.path / "instances.parquet"
    )
    assert all("leaked" in text for text in verdicts_on(run))


def test_an_earlier_accuracy_is_sound_only_while_its_sweep_shows_it(tmp_path):
    orders = [list(TECHNIQUES)] * 8
    sweep = planted_sweep(tmp_path, orders)
    earlier, today = (
        knapscape.train(sweep.path, *QUIET, out=tmp_path / name) for name in ("earlier", "today")
    )
    as_of_an_earlier_release(earlier)
    assert all("held-out" in text for text in verdicts_on(earlier))
    shutil.rmtree(sweep.path)
    assert all("unchecked" in text for text in verdicts_on(earlier))
    planted_sweep(tmp_path, orders)  # another in its place
    assert all("unchecked" in text for text in verdicts_on(earlier))
    assert all("held-out" in text for text in verdicts_on(today))
