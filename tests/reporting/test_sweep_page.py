import pandas as pd
import pytest

import knapscape
from knapscape.commands.common.text import describe
from knapscape.commands.sweep.ranks import Ranks
from knapscape.commands.train.page import tree_figure
from knapscape.constraints.ranking import rank
from tests.reporting.pages import AWKWARD, QUIET, Report


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    return knapscape.sweep(
        *QUIET,
        "benchmark.seeds=1",
        "benchmark.items=100",
        "benchmark.correlations=[-0.7,0,0.7]",
        "benchmark.capacity_ratios=[0.05,0.2,0.4,0.6]",
        "strategies=[LP,QP,FR,BO,LA]",
        "ea.runs=2",
        "ea.budget=2000",
        f"out={tmp_path_factory.mktemp('sweep')}/run",
    )


def test_the_page_of_a_sweep_holds_what_the_folder_does(swept):
    report = Report(swept.path)
    assert report.figures == {"performance", "gap", "winners", "landscape", "selections"}
    table = report.table("ranks")
    assert len(table) == 5 * len(swept.summary["budgets"])
    for row in table.to_dict("records"):
        figures = swept.summary["ranks"][str(row["Evaluations"])][row["Strategy"]]
        assert [row["Mean rank"], row["Best (%)"] / 100, row["Worst (%)"] / 100] == pytest.approx(
            [figures["mean_rank"], figures["best"], figures["worst"]], abs=1e-5
        )
    assert len(report.table("pairwise-tests")) == 20
    assert "Friedman" in report.text
    assert describe(swept).splitlines()[0] in report.text


def test_the_switching_run_selects_among_its_candidates(swept):
    steps = Report(swept.path).table("switching-LA")
    assert list(steps["Evaluations"]) == swept.summary["budgets"][:-1]
    for candidates, selected in zip(steps["Candidates"], steps["Selected"], strict=True):
        assert candidates == "none" or selected in candidates.split(", ")


def test_a_subset_is_ranked_among_itself(swept):
    ranks = Ranks(swept, ["BO", "LP", "FR"])
    assert (ranks.rank == rank(ranks["success"], ranks["profit"], ranks["violation"])).all()
    rows = swept.table("ranks").query("strategy == 'LP' and budget == 100").set_index("instance")
    assert list(ranks.at(ranks["fvc"], 100, "LP")) == list(rows.loc[ranks.names, "fvc"])


def test_the_page_of_train(swept, tmp_path):
    run = knapscape.train(swept.path, *QUIET, f"out={tmp_path}/run")
    report = Report(run.path)
    assert report.figures == {"tree-LP", "tree-QP", "tree-FR", "tree-BO"}
    held_out = [100 * tree["held_out_accuracy"] for tree in run.summary["trees"].values()]
    assert list(report.table("accuracy")["Held out (%)"]) == pytest.approx(held_out, abs=1e-4)
    assert describe(run).splitlines()[0] in report.text


def test_a_deep_tree_is_cut_short_and_says_so():
    tree = leaf = {"best": True, "right": 3, "wrong": 1}
    for threshold in range(9):
        tree = {"feature": "fsr", "threshold": threshold, "below": tree, "above": leaf}
    labels = [text.get_text() for text in tree_figure("LP", tree).axes[0].texts]
    assert labels.count("best (3/1)") == 6 and "4 more leaves" in labels


@pytest.mark.parametrize(
    ("names", "overrides"),
    [(AWKWARD, ["strategies=[QP,LA]", "ea.budget=300"]), (AWKWARD[:1], ["strategies=[LA]", "ea.budget=10"])],
)
def test_a_small_sweep_over_files_lists_its_instances(tmp_path, names, overrides):
    items = {"profits": [[6, 5, 5]] * len(names), "weights": [[4, 3, 3]] * len(names)}
    pd.DataFrame({"name": names, "capacity": 6, **items}).to_parquet(tmp_path / "own.parquet")
    run = knapscape.sweep(
        *QUIET, *overrides, "ea.runs=1", f"out={tmp_path}/run", files=tmp_path / "own.parquet"
    )
    report = Report(run.path)
    assert all(name in report.text for name in names)
    assert list(report.table("instances")["Optimum"]) == [10] * len(names)
    assert "winners" not in report.figures and "Friedman" not in report.text


@pytest.mark.usefixtures("no_figures")
def test_small_profits_keep_their_digits(tmp_path):
    (tmp_path / "small.kp").write_text("3 6\n0.000006 4\n0.0000051 3\n0.0000052 3\n")
    keys = ("strategies=[FR]", "ea.budget=100", "ea.runs=1", f"out={tmp_path}/run")
    run = knapscape.sweep(*QUIET, *keys, files=tmp_path / "small.kp")
    [row] = Report(run.path).table("instances").to_dict("records")
    assert row["Optimum"] == row["FR"] == 0.0000103
    assert "1.03e-05 & proved & 0.00001030" in (run.path / "tables/instances.tex").read_text()
