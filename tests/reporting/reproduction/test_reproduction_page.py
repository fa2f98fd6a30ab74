import pandas as pd
import pytest

import knapscape
from tests.manual import assert_shown, commands
from tests.reporting.pages import QUIET, Report, assert_latex_fits


@pytest.mark.slow
def test_a_quick_reproduction(cli, tmp_path):
    [example] = commands("docs/reproduction.md")
    assert_shown("docs/reproduction.md", cli(*example, *QUIET, "out=run").stdout)
    run = knapscape.Run.open(tmp_path / "run")
    report = Report(run.path)
    assert "This run's sizes are not the papers'" in report.text
    assert "Figure 4 is drawn only for" in report.text
    assert report.figures >= {
        *(f"constraints-figure-{number}" for number in (1, 2, "3-LP", 4, 5)),
        *(f"improved-{name}" for name in ("descriptors", "ablation", "objective", "margin")),
        "novelty-learning-curve",
        "instance-space",
        "auto-performance",
    }

    # The page counts bins from the instances; the stages and `coverage` do it on their own.
    ours = report.table("novelty-table-3").set_index("Quantity")["Ours"]
    evolved = knapscape.Run(run.path / "evolve-paper").summary
    assert ours["NS_NN: bins filled"] == evolved["coverage"]["published_bins"]
    assert ours["NS_NN: instances for MPW"] == evolved["wins"]["MPW"]
    pca = [ours[f"NS_PCA{size}D: bins filled"] for size in (8, 6, 4)]
    assert max(pca) <= ours["NS_PCAc: bins filled"] < sum(pca)
    overlaps = report.table("novelty-table-4").set_index("Quantity")["Ours"].filter(like="NS_NN / NS_f8D")
    assert overlaps.iloc[:-1].sum() == overlaps.iloc[-1] <= ours["NS_NN: bins filled"]

    table = report.table("constraints-table-2").set_index("Quantity")
    swept = knapscape.Run(run.path / "sweep-train").summary["ranks"]["1000"]
    assert table.loc["LP at 1,000: mean rank", "Ours"] == pytest.approx(swept["LP"]["mean_rank"], abs=1e-5)
    assert table.loc["LP at 1,000: mean rank", "Verdict"] == "differs"
    assert table.loc["LP at 100,000: mean rank", "Verdict"] == "not run"
    assert list(report.table("constraints-table-3")["Verdict"]) == ["matches"] * 16

    trees = report.table("constraints-trees").set_index("Quantity")["Ours"]
    for technique, tree in knapscape.Run(run.path / "train").summary["trees"].items():
        assert trees[f"{technique}: root"] == (tree["root"] or "none")
        accuracy = float(trees[f"{technique}: training accuracy (%)"])
        assert accuracy == pytest.approx(100 * tree["training_accuracy"], abs=1e-4)

    def solver_bins(stage):
        return knapscape.Run(run.path / stage).summary["per_pass"]["solver_bins"]

    objective = report.table("improved-objective").set_index("Search")["Difference in solver_bins"]
    loss = solver_bins("ablation-pooled-objective") - solver_bins("evolve-improved")
    assert objective["Learned for bins"] == pytest.approx(loss, abs=0.01)
    assert "pooled-objective" not in list(report.table("improved-ablation")["Search"])
    descriptors = report.table("improved-descriptors").set_index("Search")["solver_bins"]
    for label, stage in {"Scaled features": "improved-scaled", "Raw features": "improved-features"}.items():
        assert descriptors[label] == pytest.approx(solver_bins(stage), abs=0.01)

    # Two passes give wide intervals, or none, and neither settles anything.
    names = ("novelty-best-fitness", "novelty-table-3", "novelty-table-4")
    table = pd.concat(map(report.table, names)).query("Verdict != 'not run'").set_index("Quantity")
    width = table["Ours high"] - table["Ours low"]
    assert set(table["Verdict"][~(width > 0)]) == {"undecided"}
    assert "matches" not in set(table["Verdict"][width > table["Published"] / 2])
    assert table.loc["NS_f8D: instances for MPW", "Ours high"] <= 2 * 10 * 201
    for name in ("descriptors", "ablation", "objective", "margin"):
        table = report.table(f"improved-{name}")
        assert not (table[["bins high", "solver_bins high"]] > [160, 640]).any(axis=None)

    for stage in (name for name in run.summary["stages"] if name.startswith("sweep-")):
        assert knapscape.Run(run.path / stage).config["ea"]["shared_seeds"] is (stage != "sweep-auto")
    against_qp = report.table("policies-against-qp").set_index(["Policy", "Evaluations"])
    ranks = knapscape.Run(run.path / "sweep-auto").table("ranks").query("budget == 1000")
    ranks = ranks.pivot(index="instance", columns="strategy", values="rank")
    alone = (ranks["auto"] > ranks["QP"]).mean() - (ranks["auto"] < ranks["QP"]).mean()
    assert against_qp.loc[("auto, own seeds", 1000), "Difference in rank"] == pytest.approx(alone, abs=1e-5)
    assert list(against_qp["Ahead"] != "neither") == list(against_qp["Corrected p-value"] < 0.05)
    # The best two of the four techniques are level at 1,000 evaluations, so neither is named alone.
    assert "As written, QP and FR (" in report.text

    files = [*(run.path / "figures").glob("*.png"), *(run.path / "tables").iterdir()]
    assert sum(file.stat().st_size for file in files) < 4_000_000

    assert {f"./{stage}/report.html" for stage in run.summary["stages"]} <= report.links
    assert "Pick an instance" in Report(run.path / "evolve-paper").text
    findings = report.table("findings")
    assert len(findings) == 7 and set(findings["Verdict"]) == {"not tested"}
    assert_latex_fits(sorted(run.path.glob("**/tables/*.tex")), tmp_path)


@pytest.mark.parametrize(
    "override", ["ea=fitted", "benchmark=test", "ea.shared_seeds=false", "search.store=false"]
)
def test_a_setting_that_would_mislabel_the_stages_is_refused(tmp_path, override):
    with pytest.raises(knapscape.InputError, match="for each stage"):
        knapscape.reproduce("preset=quick", *QUIET, override, f"out={tmp_path}/run")
    assert not (tmp_path / "run").exists()


def test_a_budget_too_small_for_the_trees_is_refused_before_any_stage(tmp_path):
    with pytest.raises(knapscape.InputError, match="the trees need"):
        knapscape.reproduce("preset=quick", *QUIET, "ea.budget=50", f"out={tmp_path}/run")
    assert not (tmp_path / "run").exists()
