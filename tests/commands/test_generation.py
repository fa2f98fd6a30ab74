import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import knapscape
from knapscape.problems.knapsack.settings import HEURISTICS, STANDARD_FEATURES
from tests.problems.knapsack import plain

pytestmark = pytest.mark.usefixtures("no_reports")

QUIET = ("ray=serial", "tracking=none")
SMALL = (*QUIET, "search.generations=40", "search.repeats=2")


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    sizes = ("meta.generations=3", "meta.population=4", "meta.repetitions=2", "meta.finalist_passes=2")
    return knapscape.evolve(*SMALL, *sizes, f"out={tmp_path_factory.mktemp('runs') / 'evolve'}")


def test_stored_instances_agree_with_plain_python(evolved):
    table = evolved.table("instances")
    assert table["name"].is_unique
    assert table["target"].value_counts().to_dict() == {k: n for k, n in evolved.summary["wins"].items() if n}
    for row in table.to_dict("records"):
        instance = row["profits"].tolist(), row["weights"].tolist(), row["capacity"]
        np.testing.assert_allclose([row[name] for name in STANDARD_FEATURES], plain.features(*instance))
        profits = {name: plain.heuristic_profit(name, *instance) for name in HEURISTICS}
        assert profits == {name: row[f"profit_{name}"] for name in HEURISTICS}
        assert row["gap"] == profits.pop(row["target"]) - max(profits.values()) >= 1


def test_the_summary_follows_from_the_tables(evolved):
    summary, generations, finalists = (
        evolved.summary,
        evolved.table("generations"),
        evolved.table("finalists"),
    )
    assert len(generations) == 2 * 3 * 4
    assert summary["best_by_repetition"] == generations.groupby("repetition")["fitness"].max().tolist()
    assert summary["chosen"]["score"] == finalists["score"].max()
    assert (finalists["finalist"] == "mean").sum() == 2
    (measured,) = knapscape.coverage(evolved.path)["sets"]
    assert summary["coverage"].items() <= measured.items()
    assert summary["ceilings"] == {
        "bins": 160,
        "published_bins": 168,
        "solver_bins": 640,
        "pair_cells": 11200,
    }


def test_generate_repeats_the_last_step_of_evolve(evolved, tmp_path):
    run = knapscape.generate(*SMALL, f"descriptor.path={evolved.path}", f"out={tmp_path / 'run'}")
    pd.testing.assert_frame_equal(run.table("instances"), evolved.table("instances"))


@pytest.mark.parametrize(
    ("override", "inputs", "outputs"),
    [
        ("descriptor=features", 8, None),
        ("descriptor=performance", 4, None),
        ("descriptor=pca6", 6, 2),
        ("descriptor=pca4 descriptor.instances={}", 4, 2),
    ],
)
def test_each_descriptor_generates_and_is_saved(evolved, tmp_path, override, inputs, outputs):
    overrides = [word.format(evolved.path) for word in override.split()]
    run = knapscape.generate(*SMALL, "method=paper", *overrides, f"out={tmp_path / 'run'}")
    saved = json.loads((run.path / "descriptor.json").read_text())
    assert len(saved["inputs"]) == inputs
    assert [len(layer["biases"]) for layer in saved["layers"]] == ([outputs] if outputs else [])
    assert run.summary["wins"]["MPW"] > 100


@pytest.mark.slow
def test_the_shipped_descriptor_fills_the_space_and_beats_random_networks(tmp_path):
    words = (*QUIET, "search.store=false", "seed=77", "search.repeats=120")
    shipped, random = (
        knapscape.generate(*words, f"descriptor={kind}", f"out={tmp_path / kind}").table("passes")
        for kind in ("network", "random")
    )
    means = shipped.mean(numeric_only=True)
    assert (means[["bins", "solver_bins", "pair_cells"]] >= [158, 590, 8500]).all()
    assert (means.filter(like="wins_") >= 1000).all()
    # Random networks meet those thresholds too.
    assert ttest_rel(shipped["solver_bins"], random["solver_bins"], alternative="greater").pvalue < 0.001


def test_coverage_keeps_the_ranges_of_a_run(tmp_path):
    run = knapscape.generate(*SMALL, "knapsack.items=200", f"out={tmp_path / 'run'}")
    (measured,) = knapscape.coverage(run.path / "instances.parquet", overrides=["coverage.bins=20"])["sets"]
    assert run.summary["coverage"].items() <= measured.items()


def test_no_win_is_a_result_with_a_warning(cli, tmp_path):
    result = cli("generate", *SMALL, "knapsack.capacity_ratio=1", "out=run")
    assert "warning: No instance was found" in result.stderr
    assert knapscape.Run.open(tmp_path / "run").table("instances").empty


def test_bad_input_is_one_line_before_any_folder(cli, tmp_path):
    (tmp_path / "bad.json").write_text(
        '{"format": 1, "inputs": ["std"], "centre": [], "scale": [], "layers": []}'
    )
    for word, cause in (("descriptor.path=bad.json", "centre has shape"), ("search.kk=1", "search.kk")):
        (line,) = cli("generate", word, status=2).stderr.splitlines()
        assert cause in line
    assert [path.name for path in tmp_path.iterdir()] == ["bad.json"]
