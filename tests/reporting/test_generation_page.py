import json
import shutil

import numpy as np
import pytest

import knapscape
from knapscape.commands.common.text import describe
from knapscape.reporting.page import Page
from tests.reporting.pages import AWKWARD, QUIET, Report

SMALL = (*QUIET, "preset=quick", "search.generations=40")


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    out = tmp_path_factory.mktemp("evolve") / "run"
    return knapscape.evolve(
        *SMALL, "meta.generations=2", "meta.population=4", "search.repeats=3", f"out={out}"
    )


def test_the_page_of_evolve_holds_what_the_folder_does(evolved):
    report, passes = Report(evolved.path), evolved.table("passes")
    assert report.figures == {
        *("wins", "winner-map", "examples", "instance-space", "coverage"),
        *("learning-curve", "learned-and-random"),
    }
    wins = report.table("wins").set_index("Solver")["All passes"]
    assert wins[wins > 0].to_dict() == evolved.table("instances")["target"].value_counts().to_dict()
    means = passes.groupby("descriptor")["solver_bins"].mean()
    row = report.table("learned-and-random").set_index("Measure").loc["solver_bins"]
    assert row["Difference"] == pytest.approx(means["learned"] - means["random"], abs=1e-4)
    assert "overstates" in report.text
    assert describe(evolved).splitlines()[0] in report.text


def with_passes(evolved, folder, **columns):
    """The report of `evolved`, had its three learned and three random passes given these values."""
    shutil.copytree(evolved.path, folder)
    evolved.table("passes").assign(**columns).to_parquet(folder / "passes.parquet")
    knapscape.report(folder)
    return Report(folder)


def test_a_mean_has_one_interval_within_its_range_and_a_lead_needs_evidence(evolved, tmp_path, monkeypatch):
    figures = {}
    monkeypatch.setattr(Page, "figure", lambda page, name, figure, caption: figures.update({name: figure}))
    columns = {"bins": [160, 160, 150, 0, 0, 9], "solver_bins": [600, 500, 400, 450, 520, 410]}
    report = with_passes(evolved, tmp_path / "run", **columns, pair_cells=77, wins_MPW=[410, 410, 300] * 2)
    coverage, compared = (
        report.table(name).set_index("Measure") for name in ("coverage", "learned-and-random")
    )
    for end in ("", " low", " high"):
        np.testing.assert_array_equal(coverage[f"Per pass{end}"], compared[f"Learned network{end}"][:4])
    bins = compared.loc["bins"]
    assert (bins["Learned network high"], bins["Random networks low"], bins["Difference high"]) == (
        160,
        0,
        160,
    )
    drawn = [x for line in figures["learned-and-random"].axes[0].lines for x in line.get_xdata()]
    assert (min(drawn), max(drawn)) == (0, 160)
    assert report.table("wins").set_index("Solver").loc["MPW", "Per pass high"] == 10 * 41
    assert np.isnan(coverage.loc["pair_cells", "Per pass low"]) and "unknown, not zero" in report.text
    assert "cannot be told apart from random networks" in describe(knapscape.Run(report.folder))


@pytest.mark.slow
def test_a_moved_run_gives_the_same_files_again(evolved, tmp_path, cli):
    moved = shutil.copytree(
        evolved.path, tmp_path / "moved", ignore=shutil.ignore_patterns("*.html", "figures")
    )
    assert cli("report", "moved").stdout.strip() == str(moved / "report.html")
    for figure in (evolved.path / "figures").iterdir():
        assert (moved / "figures" / figure.name).read_bytes() == figure.read_bytes()
    assert str(evolved.path) not in Report(moved).text


@pytest.mark.slow
def test_awkward_solver_names_stay_text(evolved, tmp_path):
    folder = shutil.copytree(evolved.path, tmp_path / "run")
    summary = evolved.summary
    names = dict(zip(summary["portfolio"], AWKWARD, strict=True))
    summary |= {"portfolio": AWKWARD, "wins": {names[name]: count for name, count in summary["wins"].items()}}
    (folder / "summary.json").write_text(json.dumps(summary))
    (folder / "examples.json").unlink()
    instances = evolved.table("instances")
    columns = {f"{kind}_{old}": f"{kind}_{new}" for old, new in names.items() for kind in ("wins", "profit")}
    renamed = instances.assign(target=instances["target"].map(names)).rename(columns=columns)
    renamed.to_parquet(folder / "instances.parquet")
    evolved.table("passes").rename(columns=columns).to_parquet(folder / "passes.parquet")
    knapscape.report(folder)  # "$x^$" is not valid mathtext, so a figure that parsed it would fail
    report = Report(folder)
    assert all(name in report.text for name in AWKWARD)


@pytest.mark.usefixtures("no_figures")
def test_the_files_hold_the_examples_and_the_margins_in_full(tmp_path):
    def share(profits, weights, capacity, seed):  # its means have many digits
        return int(profits.sum() * 0.8) + seed % 7

    portfolio = {"Def": "Def", "share": share}
    keys = ("descriptor=features", "knapsack.items=150", "search.repeats=1")
    run = knapscape.generate(*SMALL, *keys, portfolio=portfolio, out=tmp_path / "run")
    report, stored = Report(run.path), run.table("instances").set_index("name")
    latex = (run.path / "tables/example-instances.tex").read_text()
    examples = report.table("examples").merge(report.table("example-instances")).to_dict("records")
    assert len(examples) == 2 and "… (150 numbers)" in report.text
    for example in examples:
        instance = stored.loc[example["Instance"]]
        assert (example["share"], example["capacity"]) == (instance["profit_share"], instance["capacity"])
        for key in ("profits", "weights"):
            assert example[key] == " ".join(map(str, instance[key])) and example[key] in latex
    wins = report.table("wins").set_index("Solver")
    for solver, margins in run.summary["margins"].items():
        assert wins.loc[solver, "Median margin"] == margins["median"]
        assert wins.loc[solver, "Largest margin, %"] == 100 * margins["largest_relative"]
    [pair] = report.table("head-to-head").to_dict("records")
    assert pair["First's largest lead, %"] == pytest.approx(wins.loc["Def", "Largest margin, %"], rel=1e-12)


@pytest.mark.usefixtures("no_figures")
def test_winners_drawn_by_lot_get_no_region(tmp_path):
    run = knapscape.generate(*SMALL, "descriptor=features", "search.repeats=10", out=tmp_path / "run")
    table, random, named = run.table("instances"), np.random.default_rng(0), 0
    for _ in range(4):
        lots = random.choice(run.summary["portfolio"], len(table))
        table.assign(target=lots).to_parquet(run.path / "instances.parquet")
        knapscape.report(run.path)
        named += (~Report(run.path).table("regions")["Its best region"].str.startswith("none")).sum()
    assert named <= 1


def test_one_pass_without_a_win(tmp_path):
    run = knapscape.generate(
        *SMALL, "descriptor=features", "search.repeats=1", "search.min_gap=40000", f"out={tmp_path}/run"
    )
    report = Report(run.path)
    assert "found no instance" in report.text
    assert report.figures == {"wins"}
    assert list(report.table("coverage")["Per pass"]) == [0, 0, 0, 0]


def test_random_networks_are_the_passes_of_their_own_run(tmp_path):
    run = knapscape.generate(
        *SMALL, "descriptor=random", "search.store=false", "slurm.account=our-grant", f"out={tmp_path}/run"
    )
    report = Report(run.path)
    per_pass = report.table("coverage").set_index("Measure")["Per pass"]
    assert per_pass.to_dict() == pytest.approx(run.summary["per_pass"])
    assert "kind: random" in report.text and "our-grant" not in report.text


def test_an_unfinished_run_is_refused(evolved, tmp_path):
    shutil.copy(evolved.path / "config.yaml", tmp_path)
    summary = {key: evolved.summary[key] for key in ("format", "command", "provenance")}
    (tmp_path / "summary.json").write_text(
        json.dumps(summary | {"status": "interrupted", "has_results": False})
    )
    with pytest.raises(knapscape.InputError, match=r"interrupted.*knapscape resume"):
        knapscape.report(tmp_path)
    assert not (tmp_path / "report.html").exists()
