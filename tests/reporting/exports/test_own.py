"""Exports of users' problems, and of knapsacks with users' features and solvers."""

import numpy as np
import pandas as pd
import pytest
import yaml

import knapscape
from knapscape import InputError, export, read_instances
from tests.reporting.pages import last_first
from tests.reporting.routes import TINY, across, down, routes, trace

pytestmark = pytest.mark.usefixtures("no_reports")

FEATURES = ['=a, "b"', "it's 9%", "repetition", "waits_0", ".x[0]"]
SOLVERS = ["+left, right", "down"]


@pytest.fixture(scope="module")
def own(tmp_path_factory, no_reports):
    return routes(
        tmp_path_factory.mktemp("own") / "run",
        portfolio=dict(zip(SOLVERS, [across, down], strict=True)),
        features={"toll": "toll", **dict.fromkeys(FEATURES, trace)},
    )


def test_csv_holds_every_value_of_instances_of_differing_sizes(own, tmp_path):
    table = pd.read_csv(export(own, tmp_path / "own.csv", "csv"))
    stored = own.table("instances")
    assert list(table)[:9] == [
        *("name", "target", "toll", '\'=a, "b"', "it's 9%", "repetition", "feature_waits_0", ".x[0]"),
        "costs_0_0",
    ]
    np.testing.assert_allclose(table[["toll", "feature_waits_0"]], stored[["toll", "waits_0"]], rtol=1e-12)
    assert stored["waits"].map(len).nunique() > 1
    for row, (costs, waits) in enumerate(zip(stored["costs"], stored["waits"], strict=True)):
        matrix = table.filter(regex="^costs_").loc[row].to_numpy().reshape(4, 4)
        np.testing.assert_array_equal(matrix[: len(costs), : len(costs)], np.stack(costs))
        assert np.isfinite(matrix).sum() == len(costs) ** 2
        np.testing.assert_allclose(table.filter(regex="^waits_").loc[row].dropna(), waits, rtol=1e-12)


def test_isa_has_the_runs_features_and_scores(own, tmp_path):
    table = pd.read_csv(export(own, tmp_path, "isa", keep=5) / "metadata.csv")
    stored = own.table("instances").set_index("name").loc[table.pop("instances").str.removeprefix("'")]
    assert list(table) == [
        "source",
        *(f"feature_{x}" for x in ["toll", *FEATURES]),
        *(f"algo_{x}" for x in SOLVERS),
    ]
    np.testing.assert_allclose(
        table.iloc[:, 1:], stored[["toll", *FEATURES, *(f"score_{x}" for x in SOLVERS)]]
    )


def test_aslib_says_that_scores_are_minimised_and_which_solver_is_deterministic(own, tmp_path):
    description = yaml.safe_load((export(own, tmp_path, "aslib") / "description.txt").read_text())
    assert (description["performance_measures"], description["maximize"]) == (["score"], [False])
    assert [each["deterministic"] for each in description["metainfo_algorithms"].values()] == [True, False]
    assert description["features_deterministic"][1:4] == [*FEATURES[:2], "feature_repetition"]
    header = (tmp_path / "feature_values.arff").read_text()
    assert "@ATTRIBUTE 'it\\'s 9%' NUMERIC\n@ATTRIBUTE feature_repetition NUMERIC\n" in header
    readme = (tmp_path / "readme.txt").read_text()
    assert "Routes" in readme and "minimised" in readme and "each pass lies in one fold" in readme


@pytest.mark.parametrize(
    ("format", "cause"),
    [
        ("kp", "Routes, a problem without the format kp: use json, csv, isa, aslib"),
        ("ioh", "holds the progress of EA runs"),
    ],
)
def test_a_format_that_the_problem_lacks_is_refused(own, tmp_path, format, cause):
    with pytest.raises(InputError, match=cause):
        export(own, tmp_path / "new", format)
    assert not (tmp_path / "new").exists()


def test_knapsacks_read_back_whatever_their_features_and_solvers_are_called(tmp_path):
    names = ["Capacity", "p_0", "W3", "mean", "Name", "weight", "profit", "a;b;c", "=1"]
    features = {"std": "std", **dict.fromkeys(names, lambda profits, weights, capacity: profits[0] + 0.5)}
    portfolio = {"Def": "Def", "default": last_first}
    run = knapscape.generate(*TINY, features=features, portfolio=portfolio, out=tmp_path / "run")
    again = read_instances(export(run, tmp_path / "wide.csv", "csv"))
    assert list(again) == list(read_instances(run))
    assert again.table["target"].tolist() == run.table("instances")["target"].tolist()
    assert set(again.table["target"]) == set(portfolio)
    assert {"std", "feature_mean", "feature_p_0", "a;b;c"} <= set(again.table)
