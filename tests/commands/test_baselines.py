"""Families, margins and random instances: in the summary, the report, `coverage` and `--keep`."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import knapscape
from knapscape.commands.common.reports import report as build_report
from knapscape.commands.common.text import describe
from tests.reporting.pages import QUIET, Report
from tests.search.test_families import by_definition

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_reports")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("spread") / "run"
    run = knapscape.generate(*QUIET, method="spread", search={"repeats": 2}, seed=4711, out=out)
    build_report(out)
    return run


def arrays(instances):
    return [np.array([getattr(each, name) for each in instances]) for name in ("profits", "weights")]


def test_every_solver_wins_at_nearly_every_correlation_and_in_many_families(run):
    for _, rows in run.table("instances").groupby(["repeat", "target"]):
        assert np.count_nonzero(np.histogram(rows["correlation"], 20, (-1, 1))[0]) >= 18
        assert rows["family"].nunique() >= 700


def test_the_summary_the_report_and_coverage_give_the_tables_figures(run, cli):
    table, summary, report = run.table("instances"), run.summary, Report(run.path)
    families = table.groupby("target")["family"].nunique().to_dict()
    assert summary["families"] == families == report.table("wins").set_index("Solver")["Families"].to_dict()
    assert table["family"].nunique() == sum(families.values()) == run.table("passes")["families"].sum()
    for solver, rows in table.groupby("target"):
        relative = rows["gap"] / rows[f"profit_{solver}"]
        expected = [rows["gap"].median(), rows["gap"].max(), relative.median(), relative.max()]
        assert list(summary["margins"][solver].values()) == pytest.approx(expected)
    random = summary["random_instances"]["coverage"]
    assert 0 < random["bins"] < summary["coverage"]["bins"] / 2
    assert f"as many random instances span {random['bins'] / summary['ceilings']['bins']:.0%}" in describe(
        run
    )

    [found] = json.loads(cli("coverage", run.path, "--json").stdout)["sets"]
    assert (found["families"], found["random_instances"]) == (table["family"].nunique(), random)
    assert found["margins"] == summary["margins"]
    text = cli("coverage", run.path, "coverage.bins=10").stdout
    assert "families" in text and "As many random instances" in text and "median margin" in text


def test_coverage_finds_the_families_of_any_files_and_counts_copies_once(run, tmp_path):
    table = run.table("instances")
    table.drop(columns="family").to_parquet(tmp_path / "bare.parquet")
    [found] = knapscape.coverage(tmp_path / "bare.parquet", run.path, pool=True)["sets"]
    assert (found["instances"], found["families"]) == (2 * len(table), table["family"].nunique())
    assert found["random_instances"]["pair_cells"] > run.summary["random_instances"]["coverage"]["pair_cells"]


def test_runs_of_different_methods_are_measured_on_all_their_features(run, tmp_path):
    other = knapscape.generate(*QUIET, "preset=quick", "method=improved", out=tmp_path / "other")
    result = knapscape.coverage(run.path, other.path)
    assert list(result["ranges"]) == [*run.summary["ranges"], *other.summary["ranges"]]
    assert result["sets"][0]["bins"] > result["sets"][1]["bins"] > other.summary["coverage"]["bins"]


@pytest.mark.parametrize("method", ["spread", "improved"])
def test_keep_takes_a_hundred_families(run, tmp_path, method):
    if method == "improved":  # and as a run that does not store its families
        run = knapscape.generate(*QUIET, "search.repeats=1", out=tmp_path / "run")
        run.table("instances").drop(columns="family").to_parquet(run.path / "instances.parquet")
    kept = knapscape.export(run, tmp_path / "kept.csv", "csv", keep=100)
    assert len(set(by_definition(*arrays(knapscape.read_instances(kept))))) == 100
    assert pd.read_csv(kept)["target"].nunique() == 4


def test_keep_takes_every_family_before_a_second_member_of_any(tmp_path):
    run = knapscape.generate(*QUIET, "preset=quick", "method=paper", out=tmp_path / "run")
    families = run.table("instances").set_index("name")["family"]
    kept = pd.read_csv(knapscape.export(run, tmp_path / "kept.csv", "csv", keep=families.nunique() + 5))
    assert kept["name"].nunique() == families.nunique() + 5
    assert set(families[kept["name"]]) == set(families)


def test_head_to_head_and_examples_follow_the_table(run):
    table, report = run.table("instances").set_index("name"), Report(run.path)
    for row in report.table("head-to-head").to_dict("records"):
        ahead = table[f"profit_{row['First']}"] > table[f"profit_{row['Second']}"]
        assert row["First ahead, %"] == pytest.approx(100 * ahead.mean(), abs=1e-4)
        assert row["First ahead, %"] + row["Tied, %"] + row["Second ahead, %"] == pytest.approx(100)
    examples = report.table("examples").merge(report.table("example-instances"))
    assert list(examples["Winner"]) == run.summary["portfolio"]
    for row in examples.to_dict("records"):
        stored = table.loc[row["Instance"]]
        assert (stored["target"], stored["profit_MiW"]) == (row["Winner"], row["MiW"])
        assert row["weights"].split() == list(map(str, stored["weights"]))


def with_winners(run, folder, choose):
    """The report of `run`, had `choose` given each instance's winner."""
    shutil.copytree(run.path, folder)
    table = run.table("instances")
    table.assign(target=choose(table)).to_parquet(folder / "instances.parquet")
    build_report(folder)
    return Report(folder)


def test_a_planted_region_is_found(run, tmp_path):
    def choose(table):
        inside = (table["mean_p"] > table["mean_p"].median()) & (table["cv_w"] < table["cv_w"].median())
        return np.where(inside, "Def", "MaP")

    report = with_winners(run, tmp_path / "run", choose)
    region = report.table("regions").set_index("Solver").loc["Def"]
    assert [part.split()[:2] for part in region["Its best region"].split(" and ")] == [
        ["mean_p", "≥"],
        ["cv_w", "<"],
    ]
    assert min(region["Wins there, %"], region["Its wins that lie there, %"]) > 90
    by_map, single, _ = report.table("selection")["Accuracy, %"]
    assert by_map > 95 and single < 85


def test_accuracy_is_that_on_the_passes_that_were_not_learned_from(run, tmp_path):
    def choose(table):
        return np.where((table["correlation"] > 0) == (table["repeat"] == 0), "Def", "MaP")

    report = with_winners(run, tmp_path / "run", choose)
    assert report.table("selection")["Accuracy, %"][0] < 15
    assert report.table("regions")["Its best region"].str.startswith("none").all()


def test_tiny_instances_have_the_same_families_in_the_run_and_in_its_export(tmp_path):
    sizes = {"knapsack": {"items": 5, "max_value": 6}, "search": {"generations": 40, "repeats": 5}}
    run = knapscape.generate(*QUIET, method="spread", **sizes, out=tmp_path / "run")
    sets = knapscape.coverage(run.path, knapscape.export(run, tmp_path / "all.csv", "csv"))["sets"]
    assert [each["families"] for each in sets] == [sum(run.summary["families"].values())] * 2
